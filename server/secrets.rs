//! Recognises secrets and masks them in text and in streams.
#![allow(unused)]

/// A cheap handle: clones share what they know.
#[derive(Debug, Clone, Default)]
pub struct Masker {}

impl Masker {
    pub fn add(&self, value: &str) {}
    /// Masks known values and well-known key formats.
    pub fn mask(&self, text: &str) -> String {
        text.to_owned()
    }
}

/// TOKEN, PASSWORD, KEY or SECRET, unless the name ends in _NAME, _FILE or _PATH.
pub fn is_secret_name(name: &str) -> bool {
    todo!()
}

/// Where well-known key formats occur.
pub fn find_keys(text: &str) -> Vec<crate::text::Span> {
    todo!()
}
