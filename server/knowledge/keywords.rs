//! Ranks records by the words they share with a query (BM25).

use std::collections::{BTreeSet, HashMap};

use crate::rank::terms;

/// The usual BM25 constants: how fast repeats stop counting, and how much length weighs.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// Records are terse, so these are rare in them and would otherwise look significant.
const FILLER: [&str; 16] =
    ["a", "an", "and", "are", "do", "for", "how", "i", "in", "is", "it", "of", "on", "that", "the", "to"];

/// A lone kana, which comes before this, is a particle.
const FIRST_KANJI: char = '\u{3400}';

pub struct Keywords {
    /// For each term, the records that hold it and how often.
    postings: HashMap<String, Vec<(usize, f32)>>,
    lengths: Vec<f32>,
}

impl Keywords {
    pub fn new(texts: impl Iterator<Item = String>) -> Self {
        let mut index = Self { postings: HashMap::new(), lengths: Vec::new() };
        for (record, text) in texts.enumerate() {
            let stems = stems(&text);
            index.lengths.push(stems.len() as f32);
            for stem in stems {
                let postings = index.postings.entry(stem).or_default();
                match postings.last_mut() {
                    Some((last, count)) if *last == record => *count += 1.0,
                    _ => postings.push((record, 1.0)),
                }
            }
        }
        index
    }

    /// A score for each record; 0 where nothing matches.
    pub fn scores(&self, query: &str) -> Vec<f32> {
        let total = self.lengths.len() as f32;
        let mean_length = self.lengths.iter().sum::<f32>() / total;
        let mut scores = vec![0.0; self.lengths.len()];
        let stems = stems(query);
        let wanted =
            BTreeSet::from_iter(stems.iter().chain(stems.iter().flat_map(|stem| self.pairs_with(stem))));
        for postings in wanted.into_iter().filter_map(|stem| self.postings.get(stem)) {
            let holders = postings.len() as f32;
            let rarity = (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln();
            for &(record, count) in postings {
                let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.lengths[record] / mean_length;
                scores[record] += rarity * count * (SATURATION + 1.0) / (count + SATURATION * length);
            }
        }
        scores
    }

    /// A lone character such as `列` is indexed only in pairs with its neighbours.
    fn pairs_with(&self, stem: &str) -> Vec<&String> {
        if !stem.parse::<char>().is_ok_and(|c| c >= FIRST_KANJI) {
            return Vec::new();
        }
        self.postings.keys().filter(|term| term.contains(stem)).collect()
    }
}

/// An option such as `-n` is also a term of its own, with its case, since `-N` is another.
fn stems(text: &str) -> Vec<String> {
    let words = terms(text).into_iter().filter(|term| !FILLER.contains(&term.as_str())).map(stem);
    let options =
        text.split([' ', '\n', ',', '=', '[']).filter(|word| word.len() > 1 && word.starts_with('-'));
    words.chain(options.map(str::to_owned)).collect()
}

/// Enough to make `lines`, `sorted` and `numerically` meet `line`, `sorting` and `numeric`.
fn stem(term: String) -> String {
    if term.ends_with("ss") {
        return term;
    }
    let mut shortened =
        ["ally", "ing", "ed", "es", "al", "s", "e"].iter().filter_map(|end| term.strip_suffix(end));
    shortened.find(|stem| stem.len() >= 3).map_or_else(|| term.clone(), str::to_owned)
}
