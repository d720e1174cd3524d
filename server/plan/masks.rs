//! A model sees masks in place of secrets, and may copy them into what it writes.

use std::collections::HashMap;

use super::Assistant;
use crate::secrets::{MASK, Masker};

/// Gives each line that a model kept from the masked `original` its secret back.
pub fn restore_secrets(masker: &Masker, original: &str, proposed: &str) -> String {
    masker.add_assignments(original);
    let mut unmasked: HashMap<String, Option<&str>> = HashMap::new();
    for line in original.lines().map(str::trim).filter(|line| masker.holds_secret(line)) {
        // Lines that differ only in their secrets cannot be told apart.
        let known = unmasked.entry(masker.mask(line)).or_insert(Some(line));
        *known = known.filter(|known| *known == line);
    }
    let restore = |line: &str| match unmasked.get(line.trim()) {
        Some(Some(secret_line)) => line.replacen(line.trim(), secret_line, 1),
        _ => line.to_owned(),
    };
    proposed.split_inclusive('\n').map(restore).collect()
}

pub fn loses_a_secret(original: &str, proposed: &str) -> bool {
    proposed.matches(MASK).count() > original.matches(MASK).count()
}

impl Assistant {
    pub(super) fn warn_of_masks(&self, original: &str, proposed: &str) {
        if self.masker.holds_secret(original) && loses_a_secret(original, proposed) {
            self.front.warn(&format!(
                "The model wrote {MASK} where a secret was hidden from it. Put a variable there before you run it."
            ));
        }
    }
}
