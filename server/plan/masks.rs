//! A model sees masks in place of secrets, and may copy them into what it writes.

use super::Assistant;
use crate::document::Document;
use crate::secrets::{MASK, Masker};

/// Gives the masks that a model kept from the script `original` their secrets back.
pub fn restore_secrets(masker: &Masker, original: &str, proposed: &str) -> String {
    masker.learn_script(original);
    masker.restore(original, proposed)
}

/// For a guide, or a task that quotes a command.
pub(super) fn learn_text(masker: &Masker, text: &str) {
    let document = Document::parse(text);
    masker.learn_guide(&document);
    if document.blocks.is_empty() {
        masker.learn_script(text);
    }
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
