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

/// As [`nearest`], or else the name closest in length that holds `word`, or that `word` starts with.
pub fn nearest_or_overlapping<'a>(
    word: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    let typed = word.to_lowercase();
    let overlaps = |name: &&str| {
        let name = name.to_lowercase();
        typed.len().min(name.len()) >= SHORTEST_PART && (name.contains(&typed) || typed.starts_with(&name))
    };
    nearest(word, names.clone())
        .or_else(|| names.filter(overlaps).min_by_key(|name| name.len().abs_diff(word.len())))
}
