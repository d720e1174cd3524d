//! The secrets that have been learnt, and the search for them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use memchr::memmem;

use super::cursor::continues_word;
use super::values::Reach;
use super::{CONTEXT, Findings};

/// A longer value is looked for in pieces, so that a stream holds back little, and a part of it is found too.
const PIECE: usize = 64;
/// A line of a longer secret is masked by itself from this length.
const SHORTEST_LINE: usize = 8;

/// Where a program takes a secret: after `-p`, for `mysql`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub program: String,
    pub before: String,
}

#[derive(Clone, Default)]
pub struct Known {
    values: BTreeMap<String, Reach>,
    slots: BTreeSet<Slot>,
    search: OnceLock<Search>,
}

#[derive(Clone)]
struct Search {
    automaton: Option<AhoCorasick>,
    /// In the automaton's order.
    patterns: Vec<Pattern>,
    texts: BTreeSet<Vec<u8>>,
    first_bytes: [bool; 256],
    longest: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    text: Vec<u8>,
    /// How much of it comes before the secret.
    lead: usize,
    is_whole_word: bool,
    /// Must come earlier in the command.
    program: Option<String>,
}

impl Known {
    pub fn reach_of(&self, value: &str) -> Option<Reach> {
        self.values.get(value).copied()
    }

    pub fn add(&mut self, value: &str, reach: Reach) {
        self.values.insert(value.to_owned(), reach);
        self.search.take();
    }

    pub fn add_slot(&mut self, slot: Slot) {
        if self.slots.insert(slot) {
            self.search.take();
        }
    }

    pub fn find(&self, bytes: &[u8], findings: &mut Findings) {
        let search = self.search();
        for found in search.automaton.iter().flat_map(|automaton| automaton.find_overlapping_iter(bytes)) {
            let (pattern, before) = (&search.patterns[found.pattern()], &bytes[..found.start()]);
            let is_part =
                continues_word(before) || bytes.get(found.end()).is_some_and(u8::is_ascii_alphanumeric);
            let follows_program = pattern.program.as_ref().is_none_or(|program| {
                let recent = &bytes[found.start().saturating_sub(CONTEXT)..found.end()];
                let ends_command =
                    |at: &usize| recent[*at] == b'\n' && !recent[..*at].trim_ascii_end().ends_with(b"\\");
                let start = memchr::memrchr_iter(b'\n', recent).find(ends_command).unwrap_or(0);
                memmem::find(&recent[start..], program.as_bytes()).is_some()
            });
            if !(pattern.is_whole_word && is_part) && follows_program {
                findings.secrets.push(found.start() + pattern.lead..found.end());
            }
        }
    }

    /// Where the text ends with what may be the start of a value, or all of one that must end a word.
    pub fn unfinished(&self, bytes: &[u8]) -> Option<usize> {
        let Search { texts, first_bytes, longest, .. } = self.search();
        (bytes.len().saturating_sub(*longest)..bytes.len())
            .filter(|at| first_bytes[usize::from(bytes[*at])])
            .find(|at| {
                let tail = &bytes[*at..];
                let mut from = texts.range::<[u8], _>((Bound::Included(tail), Bound::Unbounded));
                from.next().is_some_and(|text| text.starts_with(tail))
            })
    }

    fn search(&self) -> &Search {
        self.search.get_or_init(|| {
            // A value that repeats itself has many equal pieces, and each would match everywhere.
            let patterns: BTreeSet<Pattern> =
                self.values.iter().flat_map(|(value, reach)| self.patterns(value, *reach)).collect();
            let patterns = Vec::from_iter(patterns);
            let texts = || patterns.iter().map(|pattern| &pattern.text);
            let mut first_bytes = [false; 256];
            texts().for_each(|text| first_bytes[usize::from(text[0])] = true);
            Search {
                automaton: (!patterns.is_empty()).then(|| AhoCorasick::new(texts()).ok()).flatten(),
                texts: texts().cloned().collect(),
                longest: texts().map(Vec::len).max().unwrap_or(0),
                first_bytes,
                patterns,
            }
        })
    }

    fn patterns(&self, value: &str, reach: Reach) -> Vec<Pattern> {
        let plain = |text: &str| Pattern {
            text: text.into(),
            lead: 0,
            is_whole_word: reach != Reach::Anywhere && value.len() <= PIECE,
            program: None,
        };
        if reach == Reach::InPlace {
            let in_slot = |slot: &Slot, quote: &str| Pattern {
                lead: slot.before.len() + quote.len(),
                program: Some(slot.program.clone()),
                ..plain(&format!("{}{quote}{value}", slot.before))
            };
            return self
                .slots
                .iter()
                .flat_map(|slot| ["", "'", "\""].map(|quote| in_slot(slot, quote)))
                .collect();
        }
        // A terminal changes line ends, so the whole of such a value would never match.
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE.min(value.len()));
        lines.flat_map(pieces).map(plain).collect()
    }
}

/// Each overlaps the next, so that what they find merges into one mask.
fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let last = line.len().saturating_sub(PIECE);
    let starts = (0..last).step_by(PIECE * 3 / 4).chain([last]);
    starts.map(|start| {
        &line[line.floor_char_boundary(start)..line.ceil_char_boundary((start + PIECE).min(line.len()))]
    })
}
