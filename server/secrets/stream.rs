//! Masks output that arrives in pieces, also when a secret is split between two of them.

use super::{CONTEXT, Masker, write_masked};

/// While a person types, this many bytes may show before they are taken for the start of a secret.
const ECHO_ALLOWANCE: usize = 2;
/// The echo of one key.
const KEY_BYTES: usize = 4;

pub struct MaskedStream {
    masker: Masker,
    /// Bytes that were passed on and are kept as context, then bytes that are held back.
    window: Vec<u8>,
    passed: usize,
    echoing: bool,
    out: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    AnyStart,
    /// A person must see the prompt and their own keys, although `Token: ` looks like a label.
    KnownValues,
    Nothing,
}

impl MaskedStream {
    pub fn new(masker: Masker) -> Self {
        Self { masker, window: Vec::new(), passed: 0, echoing: false, out: Vec::new() }
    }

    /// What can be shown now. Bytes that might start a secret wait for the next piece.
    pub fn push(&mut self, bytes: &[u8]) -> &[u8] {
        let is_key = self.echoing && bytes.len() <= KEY_BYTES && !bytes.contains(&b'\n');
        self.echoing &= !bytes.contains(&b'\n');
        self.window.extend_from_slice(bytes);
        self.release(if is_key { Hold::KnownValues } else { Hold::AnyStart })
    }

    /// The program waits for a person, whose keys must echo at once. Returns the end of a prompt that was held back.
    pub fn expect_echo(&mut self) -> &[u8] {
        self.echoing = true;
        self.release(Hold::KnownValues)
    }

    /// Whatever was held back.
    pub fn finish(&mut self) -> &[u8] {
        self.release(Hold::Nothing)
    }

    fn release(&mut self, hold: Hold) -> &[u8] {
        self.out.clear();
        let (window, length) = (&self.window, self.window.len());
        let value = self.masker.0.read().known.unfinished(window);
        let mut findings = self.masker.find(window);
        let mut until = match hold {
            Hold::AnyStart => value.into_iter().chain(findings.unfinished).min(),
            Hold::KnownValues => value.filter(|start| length - start > ECHO_ALLOWANCE),
            Hold::Nothing => None,
        }
        .unwrap_or(length);
        if hold == Hold::KnownValues {
            // A value that is being typed would get a mask for each key.
            findings
                .secrets
                .retain(|secret| secret.end < length || length - self.passed.max(secret.start) > KEY_BYTES);
        }
        if let Some(cut) = findings.secrets.iter().find(|secret| secret.start < until && until < secret.end) {
            until = cut.start;
        }
        if until > self.passed {
            write_masked(window, self.passed..until, &findings.secrets, &mut self.out);
            self.passed = until;
        }
        let forget = self.passed.saturating_sub(CONTEXT);
        self.window.drain(..forget);
        self.passed -= forget;
        &self.out
    }
}
