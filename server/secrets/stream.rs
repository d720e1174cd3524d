//! Masks output that arrives in pieces, also when a secret is split between two of them.

use super::{Masker, formats, write_masked};

/// While a person types, this many bytes may show before they are taken for the start of a secret.
const ECHO_ALLOWANCE: usize = 2;

pub struct MaskedStream {
    masker: Masker,
    /// Bytes that were passed on and are kept as context, then bytes that are held back.
    window: Vec<u8>,
    passed: usize,
    echoing: bool,
    out: Vec<u8>,
}

impl MaskedStream {
    pub fn new(masker: Masker) -> Self {
        Self { masker, window: Vec::new(), passed: 0, echoing: false, out: Vec::new() }
    }

    /// What can be shown now. Bytes that might start a secret wait for the next piece.
    pub fn push(&mut self, bytes: &[u8]) -> &[u8] {
        self.window.extend_from_slice(bytes);
        let (value, key) = (self.unfinished_value(), formats::unfinished(&self.window));
        let held_value = value.filter(|start| !self.echoing || self.window.len() - start > ECHO_ALLOWANCE);
        let hold_from = [held_value, key].into_iter().flatten().min().unwrap_or(self.window.len());
        self.release(hold_from);

        let needed_from = [value, key].into_iter().flatten().fold(self.passed, usize::min);
        let forget = needed_from.saturating_sub(formats::LOOKBEHIND);
        self.window.drain(..forget);
        self.passed -= forget;
        &self.out
    }

    /// The program waits for a person, whose keys must echo at once. Returns the end of a prompt that was held back.
    pub fn expect_echo(&mut self) -> &[u8] {
        self.echoing = true;
        self.push(&[])
    }

    /// Whatever was held back.
    pub fn finish(&mut self) -> &[u8] {
        self.release(self.window.len());
        &self.out
    }

    fn release(&mut self, mut until: usize) {
        self.out.clear();
        let secrets = self.masker.find(&self.window);
        if let Some(cut) = secrets.iter().find(|secret| secret.start < until && until < secret.end) {
            until = cut.start;
        }
        if until > self.passed {
            write_masked(&self.window, self.passed..until, &secrets, &mut self.out);
            self.passed = until;
        }
    }

    /// Where the window ends with the start of a known value.
    fn unfinished_value(&self) -> Option<usize> {
        let known = self.masker.known.read();
        let starts = known.values.iter().filter_map(|value| {
            let value = value.as_bytes();
            let from = self.window.len().saturating_sub(value.len() - 1);
            memchr::memchr_iter(value[0], &self.window[from..])
                .map(|at| from + at)
                .find(|&start| value.starts_with(&self.window[start..]))
        });
        starts.min()
    }
}
