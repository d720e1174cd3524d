//! Guesses what a mistyped name was meant to be.

/// Comparing takes quadratic time, and nobody mistypes a longer name.
const MAX_NAME_BYTES: usize = 200;
const SHORTEST_PART: usize = 4;

/// The name that `word` is most likely a misspelling of, in any case. A longer word may have more slips.
pub fn nearest<T: AsRef<str>>(word: &str, names: impl IntoIterator<Item = T>) -> Option<T> {
    let word = Some(word).filter(|word| word.len() <= MAX_NAME_BYTES)?.to_lowercase();
    let length = word.chars().count();
    let allowed = match length {
        ..2 => 0,
        2..6 => 1,
        6..12 => 2,
        _ => 3,
    };
    let near = names.into_iter().filter(|name| name.as_ref().chars().count().abs_diff(length) <= allowed);
    let scored = near.map(|name| (strsim::osa_distance(&word, &name.as_ref().to_lowercase()), name));
    let (distance, name) = scored.min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))?;
    (distance <= allowed).then_some(name)
}

/// As [`nearest`], or else the shortest name that `word` is a part of.
pub fn nearest_or_longer<'a>(word: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let part = word.to_lowercase();
    let holds_it = |name: &&str| part.len() >= SHORTEST_PART && name.to_lowercase().contains(&part);
    nearest(word, names.clone()).or_else(|| names.filter(holds_it).min_by_key(|name| name.len()))
}
