//! The parts of a hybrid search: terms in any script, cosine, and the fusion of rankings.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// The usual constant of reciprocal rank fusion: it keeps one list's first place from deciding alone.
const RANK_OFFSET: f32 = 60.0;

/// Lower-case words, and overlapping pairs of characters for scripts that are written without spaces.
///
/// A term holds only letters and digits. `Nginxを設定` gives `nginx`, `を設` and `設定`.
pub fn terms(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.nfkc().flat_map(char::to_lowercase).collect();
    let mut terms = Vec::new();
    for run in characters.chunk_by(|&a, &b| class(a) == class(b)) {
        match class(run[0]) {
            Class::Separator => {}
            Class::Unspaced if run.len() > 1 => terms.extend(run.windows(2).map(String::from_iter)),
            Class::Unspaced | Class::Word => terms.push(String::from_iter(run)),
        }
    }
    terms
}

/// 0 when the lengths differ or a vector is zero.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |x: &[f32], y: &[f32]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f32>();
    let cosine = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
    if a.len() == b.len() && cosine.is_finite() { cosine } else { 0.0 }
}

/// Merges lists that are each best first into one, by reciprocal rank. Ties keep their first order.
pub fn fuse<T: Clone + Eq + std::hash::Hash>(rankings: &[Vec<T>]) -> Vec<(T, f32)> {
    let mut fused: Vec<(T, f32)> = Vec::new();
    let mut places = HashMap::new();
    for (rank, item) in rankings.iter().flat_map(|ranking| ranking.iter().enumerate()) {
        let place = *places.entry(item).or_insert_with(|| {
            fused.push((item.clone(), 0.0));
            fused.len() - 1
        });
        fused[place].1 += 1.0 / (RANK_OFFSET + 1.0 + rank as f32);
    }
    fused.sort_by(|a, b| b.1.total_cmp(&a.1));
    fused
}

#[derive(PartialEq)]
enum Class {
    Separator,
    Word,
    Unspaced,
}

fn class(c: char) -> Class {
    match c {
        _ if !c.is_alphanumeric() => Class::Separator,
        // Thai and Lao, kana, Han, and Hangul, whose particles join their word.
        '\u{e00}'..='\u{eff}' | '々' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' => Class::Unspaced,
        '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}' => Class::Unspaced,
        _ => Class::Word,
    }
}
