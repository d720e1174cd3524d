//! Reads on through text that may be coloured, and whose end may not have arrived.

use crate::text::Span;

pub const ESCAPE: u8 = 0x1b;

pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
    /// Whether it looked past the end, so that more text could change what was read.
    pub ran_out: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at, ran_out: false }
    }

    pub fn peek(&mut self) -> Option<u8> {
        let byte = self.bytes.get(self.at).copied();
        self.ran_out |= byte.is_none();
        byte
    }

    /// In any case.
    pub fn eat(&mut self, text: &str) -> bool {
        let start = self.at;
        for wanted in text.bytes() {
            if !self.peek().is_some_and(|byte| byte.eq_ignore_ascii_case(&wanted)) {
                self.at = start;
                return false;
            }
            self.at += 1;
        }
        true
    }

    pub fn take(&mut self, mut fits: impl FnMut(u8) -> bool) -> Span {
        let start = self.at;
        while self.peek().is_some_and(&mut fits) {
            self.at += 1;
        }
        start..self.at
    }

    pub fn skip_colours(&mut self) {
        while self.eat("\x1b[") {
            self.take(|byte| byte.is_ascii_digit() || byte == b';');
            self.at += usize::from(self.peek().is_some());
        }
    }

    /// Colours too. Returns whether there was a blank.
    pub fn skip_blanks(&mut self) -> bool {
        let mut has_blank = false;
        loop {
            self.skip_colours();
            if self.take(|byte| matches!(byte, b' ' | b'\t')).is_empty() {
                return has_blank;
            }
            has_blank = true;
        }
    }

    /// A quote, which may itself be escaped inside another string.
    pub fn eat_quote(&mut self) -> Option<&'static str> {
        ["\"", "'", "\\\""].into_iter().find(|quote| self.eat(quote))
    }

    /// Up to the closing quote, if the line has one.
    pub fn take_quoted(&mut self, quote: &str) -> Option<Span> {
        let start = self.at;
        loop {
            let end = self.at;
            if self.eat(quote) {
                return Some(start..end);
            }
            if quote == "\"" {
                self.eat("\\");
            }
            self.peek().filter(|byte| !matches!(byte, b'\r' | b'\n'))?;
            self.at += 1;
        }
    }

    /// Whether only a comment or closing punctuation is left on the line.
    pub fn ends_line(&mut self) -> bool {
        self.skip_blanks();
        self.peek().is_none_or(|byte| b"\r\n#\"'".contains(&byte))
    }
}

/// Whether a word that starts after `before` is only the rest of a longer one.
pub fn continues_word(before: &[u8]) -> bool {
    let mut backwards = before.iter().rev().take(16);
    let Some(last) = backwards.next().filter(|byte| byte.is_ascii_alphanumeric()) else { return false };
    let ends_colour = matches!(last, b'm' | b'K')
        && backwards.find(|byte| !byte.is_ascii_digit() && **byte != b';') == Some(&b'[');
    !ends_colour
}
