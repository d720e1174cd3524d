//! Learns the lines that are typed to a program while echo is off.

use super::{CONTEXT, Masker};

const PROMPT_WORDS: [&str; 8] =
    ["password", "passphrase", "passcode", "secret", "token", "api key", "pin:", "パスワード"];
/// More is a pasted file, or the drawing of a full-screen program.
const LONGEST_LINE: usize = 16 << 10;
const ERASE: [u8; 2] = [0x08, 0x7f];
/// Ctrl-C and Ctrl-U.
const DISCARD: [u8; 2] = [0x03, 0x15];

pub struct Typing {
    masker: Masker,
    /// Unattended input is never echoed, so its echo proves nothing.
    is_by_person: bool,
    /// The end of the output, from its last line's start.
    prompt: Vec<u8>,
    line: Vec<u8>,
    /// The output since the line's first key.
    echoed: Vec<u8>,
    /// Entered where the terminal's mode cannot be seen, as over ssh. The next line end shows whether it was echoed.
    doubtful: Option<Vec<u8>>,
}

impl Typing {
    pub fn new(masker: Masker, is_by_person: bool) -> Self {
        Self {
            masker,
            is_by_person,
            prompt: Vec::new(),
            line: Vec::new(),
            echoed: Vec::new(),
            doubtful: None,
        }
    }

    /// `echo` is the terminal's mode, if that can be seen.
    pub fn typed(&mut self, keys: &[u8], echo: Option<bool>) {
        for key in keys {
            match key {
                b'\r' | b'\n' => self.enter(echo),
                _ if ERASE.contains(key) => while self.line.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
                _ if DISCARD.contains(key) => self.line.clear(),
                _ if self.line.len() < LONGEST_LINE => self.line.push(*key),
                _ => {}
            }
        }
    }

    /// Call it before the output is masked.
    pub fn printed(&mut self, bytes: &[u8]) {
        if !self.line.is_empty() || self.doubtful.is_some() {
            let line_end = memchr::memchr(b'\n', bytes).filter(|_| self.doubtful.is_some());
            let room = LONGEST_LINE.saturating_sub(self.echoed.len());
            self.echoed.extend(bytes[..line_end.unwrap_or(bytes.len())].iter().take(room));
            if line_end.is_some() {
                self.finish();
            }
        }
        let recent = &bytes[bytes.len().saturating_sub(CONTEXT)..];
        self.prompt.extend_from_slice(recent);
        let start = memchr::memrchr(b'\n', &self.prompt).map_or(0, |at| at + 1);
        self.prompt.drain(..start.max(self.prompt.len().saturating_sub(CONTEXT)));
    }

    /// No more echo will come for the last line.
    pub fn finish(&mut self) {
        let echoed = std::mem::take(&mut self.echoed);
        let Some(line) = self.doubtful.take() else { return };
        // A line editor draws between the characters.
        let mut shown = echoed.iter();
        if !line.iter().all(|byte| shown.any(|shown| shown == byte)) {
            self.learn(&line);
        }
    }

    fn enter(&mut self, echo: Option<bool>) {
        let line = std::mem::take(&mut self.line);
        let prompt = String::from_utf8_lossy(&self.prompt).to_lowercase();
        match echo {
            _ if line.is_empty() => {}
            Some(true) => self.echoed.clear(),
            Some(false) => self.learn(&line),
            None if self.is_by_person => self.doubtful = Some(line),
            None if PROMPT_WORDS.iter().any(|word| prompt.contains(word)) => self.learn(&line),
            None => {}
        }
    }

    fn learn(&self, line: &[u8]) {
        let line = String::from_utf8_lossy(line).replace("\x1b[200~", "").replace("\x1b[201~", "");
        // With other escape codes, it is the arrow keys in a menu.
        if !line.contains('\x1b') {
            self.masker.add(&line);
        }
    }
}
