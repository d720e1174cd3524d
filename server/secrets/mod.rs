//! Recognises secrets and masks them in text and in streams.
//!
//! A secret is known by its shape (`formats`), by its label (`labels`), or because it was learnt (`known`) from an
//! input, a variable or a script. Scripts are read by `syntax::credentials`; nothing here splits shell text.

mod cursor;
mod formats;
mod known;
mod labels;
mod names;
mod stand_ins;
mod stream;
mod typing;
mod values;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

pub use known::Slot;
pub use names::{Hint, hint, is_secret, is_secret_name};
pub use stand_ins::StandIns;
pub use stream::MaskedStream;
pub use typing::Typing;

use self::known::Known;
use crate::text::Span;

pub const MASK: &str = "***";

/// A stream holds back no more while it waits for the end of a labelled value or a key.
const LONGEST_SECRET: usize = 256 << 10;
/// How far before a secret its label or program is looked for.
const CONTEXT: usize = 256;
/// With no label, shorter text is not taken for a secret, however random.
const SHORTEST_UNLABELLED: usize = 12;

/// A cheap handle: clones share what they know.
#[derive(Clone, Default)]
pub struct Masker(Arc<RwLock<Knowledge>>);

#[derive(Clone, Default)]
struct Knowledge {
    known: Known,
    variables: BTreeMap<String, Taint>,
}

/// What the scripts say about a variable, whatever its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Taint {
    /// The answer of a program that was given a secret: a count of rows, or a session's token.
    Fetched,
    /// Has had a secret inside it, as a database's address does.
    Holds,
    /// Made from a secret, as by `base64`.
    Derived,
    /// Used as a credential.
    Secret,
    /// Typed with echo off.
    Typed,
}

#[derive(Default)]
struct Findings {
    secrets: Vec<Span>,
    /// Where something starts that more text could make a secret, or a longer one.
    unfinished: Option<usize>,
}

impl Masker {
    /// A copy that learns by itself.
    pub fn fork(&self) -> Self {
        Self(Arc::new(RwLock::new(self.0.read().clone())))
    }

    /// A value that the user gave as a secret.
    pub fn add(&self, value: &str) {
        self.learn(value, true);
    }

    /// A value that stands as a secret somewhere. If it is weak, it is masked only in such places.
    pub fn add_found(&self, value: &str) {
        if !values::is_no_secret(value.trim()) {
            self.learn(value, false);
        }
    }

    /// Learns what is secret in a variable's value: all of it, a password inside it, or nothing.
    pub fn add_variable(&self, name: &str, value: &str) {
        let taint = self.taint(name);
        if taint == Some(Taint::Typed) {
            self.add(value);
        } else if taint == Some(Taint::Secret)
            || (taint == Some(Taint::Derived) && values::looks_random(value))
            || is_secret(name, value)
        {
            self.add_found(value);
        }
        self.add_labelled(value);
        if taint < Some(Taint::Holds) && self.holds_secret(value) {
            self.mark(name, Taint::Holds);
        }
    }

    /// Learns the values that a file or a program labels as secrets.
    pub fn add_labelled(&self, text: &str) {
        find_labelled(text)
            .into_iter()
            .filter_map(|span| text.get(span))
            .for_each(|value| self.add_found(value));
    }

    pub fn add_slot(&self, slot: Slot) {
        self.0.write().known.add_slot(slot);
    }

    pub fn mark(&self, variable: &str, taint: Taint) {
        let mut knowledge = self.0.write();
        let known = knowledge.variables.entry(variable.to_owned()).or_insert(taint);
        *known = taint.max(*known);
    }

    pub fn taint(&self, variable: &str) -> Option<Taint> {
        self.0.read().variables.get(variable).copied()
    }

    /// Whether a variable holds a secret or was made from one, and so must not be stored.
    pub fn withholds(&self, name: &str, value: &str) -> bool {
        let is_tainted = match self.taint(name) {
            None | Some(Taint::Holds) => false,
            Some(Taint::Fetched) => !values::random_parts(value, SHORTEST_UNLABELLED).is_empty(),
            Some(Taint::Secret) => !values::is_no_secret(value),
            Some(Taint::Derived | Taint::Typed) => !value.is_empty(),
        };
        is_tainted || is_secret(name, value) || self.holds_secret(value)
    }

    pub fn mask(&self, text: &str) -> String {
        masked(text, &self.find(text.as_bytes()).secrets)
    }

    /// As [`Masker::mask`], with no copy of a text that holds no secret.
    pub fn into_masked(&self, text: String) -> String {
        let secrets = self.find(text.as_bytes()).secrets;
        if secrets.is_empty() { text } else { masked(&text, &secrets) }
    }

    /// For text that leaves the machine: also masks whatever looks random.
    pub fn mask_strictly(&self, text: &str) -> String {
        let text = self.mask(text);
        masked(&text, &values::random_parts(&text, SHORTEST_UNLABELLED))
    }

    /// For a model's own text, which must still run. It was shown no secret, so a password in it is its invention.
    pub fn mask_known(&self, text: &str) -> String {
        let mut findings = Findings::default();
        formats::find(text.as_bytes(), &mut findings);
        self.0.read().known.find(text.as_bytes(), &mut findings);
        masked(text, &findings.merged().secrets)
    }

    pub fn holds_secret(&self, text: &str) -> bool {
        !self.find(text.as_bytes()).secrets.is_empty()
    }

    /// Gives each mask in `proposed` the secret that has the most alike surroundings in `original`.
    /// A mask that fits none, or several equally well, stays.
    pub fn restore(&self, original: &str, proposed: &str) -> String {
        stand_ins::restore(original, &self.find(original.as_bytes()).secrets, proposed)
    }

    fn learn(&self, value: &str, is_given: bool) {
        let value = value.trim();
        let reach = values::reach(value, is_given);
        if !value.is_empty() && self.0.read().known.reach_of(value) < Some(reach) {
            self.0.write().known.add(value, reach);
        }
    }

    fn find(&self, bytes: &[u8]) -> Findings {
        let mut findings = Findings::default();
        formats::find(bytes, &mut findings);
        labels::find(bytes, &mut findings);
        let knowledge = self.0.read();
        knowledge.known.find(bytes, &mut findings);
        if memchr::memmem::find(bytes, b"+ ").is_some() {
            let tainted = knowledge.variables.iter().filter(|(_, taint)| **taint >= Taint::Derived);
            tainted.for_each(|(name, _)| labels::find_assigned(name, bytes, &mut findings));
        }
        findings.merged()
    }
}

impl std::fmt::Debug for Masker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Masker")
    }
}

impl Findings {
    fn note_unfinished(&mut self, start: Option<usize>) {
        self.unfinished = self.unfinished.into_iter().chain(start).min();
    }

    /// In order, with overlapping secrets as one.
    fn merged(mut self) -> Self {
        self.secrets.sort_unstable_by_key(|span| span.start);
        self.secrets.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        self
    }
}

/// Where well-known key formats occur.
pub fn find_keys(text: &str) -> Vec<Span> {
    let mut findings = Findings::default();
    formats::find(text.as_bytes(), &mut findings);
    findings.secrets
}

/// Where the values are that the text itself labels as secrets.
pub fn find_labelled(text: &str) -> Vec<Span> {
    let mut findings = Findings::default();
    labels::find(text.as_bytes(), &mut findings);
    findings.secrets
}

fn masked(text: &str, secrets: &[Span]) -> String {
    let mut masked = Vec::with_capacity(text.len());
    write_masked(text.as_bytes(), 0..text.len(), secrets, &mut masked);
    String::from_utf8(masked).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Appends `bytes[part]` to `out`, with a mask for each secret that reaches into it.
fn write_masked(bytes: &[u8], part: Span, secrets: &[Span], out: &mut Vec<u8>) {
    let mut at = part.start;
    for secret in secrets.iter().filter(|secret| secret.end > part.start && secret.start < part.end) {
        out.extend_from_slice(&bytes[at..secret.start.max(at)]);
        out.extend_from_slice(MASK.as_bytes());
        at = secret.end.min(part.end);
    }
    out.extend_from_slice(&bytes[at..part.end]);
}
