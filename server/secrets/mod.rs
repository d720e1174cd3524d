//! Recognises secrets and masks them in text and in streams.

mod formats;
mod stream;

use std::collections::BTreeSet;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use parking_lot::RwLock;

pub use stream::MaskedStream;

use crate::text::{Span, is_name_char};

pub const MASK: &str = "***";

/// A guessed secret shorter than this would mask ordinary words and numbers.
const SHORTEST_GUESS: usize = 4;
/// A line of a longer secret is masked by itself from this length.
const SHORTEST_LINE: usize = 8;

/// A cheap handle: clones share what they know.
#[derive(Clone, Default)]
pub struct Masker {
    known: Arc<RwLock<Known>>,
}

#[derive(Default)]
struct Known {
    values: BTreeSet<String>,
    searcher: Option<AhoCorasick>,
}

impl Masker {
    pub fn add(&self, value: &str) {
        let value = value.trim();
        if value.is_empty() || self.known.read().values.contains(value) {
            return;
        }
        let mut known = self.known.write();
        known.values.insert(value.to_owned());
        // A terminal changes line ends, so the whole of such a value would never match.
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
        known.values.extend(lines.map(str::to_owned));
        known.searcher = AhoCorasick::new(&known.values).ok();
    }

    /// Adds the value if the variable's name looks secret.
    pub fn add_variable(&self, name: &str, value: &str) {
        let is_switch =
            || ["true", "false", "none", "null"].iter().any(|word| value.eq_ignore_ascii_case(word));
        if value.len() >= SHORTEST_GUESS && is_secret_name(name) && !is_switch() {
            self.add(value);
        }
    }

    /// Adds the literal values that `script` assigns to secret-looking names, so that they are known before it runs.
    pub fn add_assignments(&self, script: &str) {
        for (at, _) in script.match_indices('=') {
            let before = &script[..at];
            let name = &before[before.trim_end_matches(is_name_char).len()..];
            let starts_a_word =
                before[..at - name.len()].chars().next_back().is_none_or(|c| c.is_whitespace() || c == ';');
            if starts_a_word && is_secret_name(name) {
                self.add_variable(name, literal_word(&script[at + 1..]).unwrap_or_default());
            }
        }
    }

    /// Adds the values of secret-looking keys in a file such as a `.env`, or YAML, JSON, TOML or INI.
    pub fn add_settings(&self, text: &str) {
        let quoting = |c: char| c.is_whitespace() || "\"'{}[]".contains(c);
        for entry in text.lines().chain(text.split([',', '\n'])) {
            let Some((key, value)) = entry.split_once([':', '=']) else { continue };
            self.add_variable(
                key.trim_matches(quoting).rsplit(quoting).next().unwrap_or(key),
                value.trim_matches(quoting),
            );
        }
    }

    /// Masks known values and well-known key formats.
    pub fn mask(&self, text: &str) -> String {
        let mut masked = Vec::with_capacity(text.len());
        write_masked(text.as_bytes(), 0..text.len(), &self.find(text.as_bytes()), &mut masked);
        String::from_utf8(masked)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// As [`Masker::mask`], with no copy of a text that holds no secret.
    pub fn into_masked(&self, text: String) -> String {
        if self.holds_secret(&text) { self.mask(&text) } else { text }
    }

    pub fn holds_secret(&self, text: &str) -> bool {
        !self.find(text.as_bytes()).is_empty()
    }

    /// In order, with overlapping secrets merged.
    fn find(&self, bytes: &[u8]) -> Vec<Span> {
        let mut spans = formats::find(bytes);
        if let Some(searcher) = &self.known.read().searcher {
            spans.extend(searcher.find_overlapping_iter(bytes).map(|found| found.range()));
        }
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        spans
    }
}

impl std::fmt::Debug for Masker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Masker")
    }
}

/// TOKEN, PASSWORD, KEY or SECRET, unless the name ends in _NAME, _FILE, _PATH, _DIR or _SIZE.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase().replace(['-', ' ', '.'], "_");
    if ["_NAME", "_FILE", "_PATH", "_DIR", "_SIZE"].iter().any(|suffix| name.ends_with(suffix)) {
        return false;
    }
    // KEY and TOKEN must end a word, which spares KEYBOARD and TOKENIZER.
    let is_secret_word = |word: &str| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        word == "PASS" || ["KEY", "KEYS", "TOKEN", "TOKENS"].iter().any(|end| word.ends_with(end))
    };
    ["PASSWORD", "PASSWD", "PASSPHRASE", "SECRET"].iter().any(|word| name.contains(word))
        || name.ends_with("_PWD")
        || name.split('_').any(is_secret_word)
}

/// Where well-known key formats occur.
pub fn find_keys(text: &str) -> Vec<Span> {
    formats::find(text.as_bytes())
}

/// The shell word that starts `text`, if nothing in it is expanded.
fn literal_word(text: &str) -> Option<&str> {
    let word = match text.chars().next()? {
        '\'' => return text[1..].split('\'').next(),
        '"' => text[1..].split('"').next()?,
        _ => text.split(|c: char| c.is_whitespace() || ";&|)".contains(c)).next()?,
    };
    (!word.contains(['$', '`', '\\', '<', '('])).then_some(word)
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
