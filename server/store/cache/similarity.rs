//! What makes two tasks alike: their terms and their embeddings.

use std::collections::HashSet;

use super::CachedPlan;
use crate::rank;

/// How many plans each half of a search puts forward.
pub const SHORTLIST: usize = 100;

const MAX_QUERY_TERMS: usize = 64;
const MAX_DIMENSIONS: usize = 16_384;

/// Sharing only these does not make tasks alike.
const FILLERS: [&str; 22] = [
    "a", "an", "and", "as", "at", "by", "do", "for", "from", "how", "i", "in", "is", "it", "me", "my", "of",
    "on", "please", "the", "to", "with",
];

const SUFFIXES: [&str; 7] = ["ations", "ation", "ing", "ed", "es", "e", "s"];

#[derive(Debug, Clone)]
pub struct Match {
    pub plan: CachedPlan,
    /// From 0 to 1.
    pub score: f64,
}

#[derive(Debug, Clone)]
pub struct Embedding {
    pub model: String,
    pub vector: Vec<f32>,
}

pub struct Query {
    pub terms: Vec<String>,
    pub embedding: Option<Embedding>,
    pub os_family: Option<String>,
    pub expired: i64,
    pub alpha: f64,
}

/// A vector as one signed byte for each dimension, after its length as a float.
///
/// A search reads every vector, and this makes that a quarter of the bytes. A cosine moves by about 0.001.
pub struct Packed(pub Vec<u8>);

impl Embedding {
    pub(super) fn is_usable(&self) -> bool {
        self.vector.len() <= MAX_DIMENSIONS && self.length().is_normal()
    }

    /// Vectors can be compared only if this is the same.
    pub(super) fn space(&self) -> String {
        format!("{}/{}", self.model, self.vector.len())
    }

    pub(super) fn length(&self) -> f32 {
        self.vector.iter().map(|x| x * x).sum::<f32>().sqrt()
    }

    pub(super) fn packed(&self) -> Packed {
        let scale = 127.0 / self.vector.iter().fold(0.0, |largest, x| x.abs().max(largest));
        let bytes: Vec<u8> = self.vector.iter().map(|x| (x * scale).round() as i8 as u8).collect();
        Packed([&(dot(&bytes, &bytes) as f32).sqrt().to_le_bytes(), bytes.as_slice()].concat())
    }
}

impl Packed {
    /// `None` if `other` is not a packed vector of the same size.
    pub fn cosine(&self, other: &[u8]) -> Option<f64> {
        let ((own_length, own), (other_length, other)) =
            (self.0.split_first_chunk()?, other.split_first_chunk()?);
        let lengths = f32::from_le_bytes(*own_length) * f32::from_le_bytes(*other_length);
        let cosine = f64::from(dot(own, other)) / f64::from(lengths);
        (own.len() == other.len() && cosine.is_finite()).then(|| cosine.clamp(0.0, 1.0))
    }
}

/// The terms by which a plan is found; none for a plan from a document.
pub fn plan_terms(plan: &CachedPlan) -> Vec<String> {
    if plan.source.is_some() {
        return Vec::new();
    }
    rank::terms(&format!("{} {}", plan.task, plan.title)).into_iter().map(stem).collect()
}

pub fn query_terms(task: &str) -> Vec<String> {
    let mut terms = rank::terms(task);
    let is_filler = |term: &String| FILLERS.contains(&term.as_str());
    if !terms.iter().all(is_filler) {
        terms.retain(|term| !is_filler(term));
    }
    let mut seen = HashSet::new();
    terms.into_iter().map(stem).filter(|term| seen.insert(term.clone())).take(MAX_QUERY_TERMS).collect()
}

/// The share of the query's terms that the plan has.
pub fn coverage(query: &Query, plan: &CachedPlan) -> f64 {
    let held = plan_terms(plan);
    query.terms.iter().filter(|term| held.contains(term)).count() as f64 / query.terms.len().max(1) as f64
}

/// The first [`SHORTLIST`] with a score above 0, the best first.
pub fn shortlist<T>(scored: impl IntoIterator<Item = (T, f64)>) -> Vec<T> {
    let mut scored: Vec<_> = scored.into_iter().filter(|(_, score)| *score > 0.0).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored.into_iter().take(SHORTLIST).map(|(item, _)| item).collect()
}

/// Enough to join `install`, `installing` and `installation`, in the same way on every back end.
fn stem(term: String) -> String {
    let stem = SUFFIXES.iter().find_map(|suffix| term.strip_suffix(suffix).filter(|stem| stem.len() >= 4));
    stem.map(str::to_owned).unwrap_or(term)
}

fn dot(a: &[u8], b: &[u8]) -> i32 {
    a.iter().zip(b).fold(0, |sum, (&x, &y)| sum.wrapping_add(i32::from(x as i8) * i32::from(y as i8)))
}
