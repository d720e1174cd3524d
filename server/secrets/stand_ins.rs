//! Hides text from a model in such a way that what it writes still works once the text is put back.

use super::{MASK, SHORTEST_UNLABELLED, masked, values};
use crate::text::{Edit, Span, apply};

const PREFIX: &str = "HIDDEN_";

/// Numbered words in place of text that looks random. It may be a key, or only a checksum that a command needs.
#[derive(Default)]
pub struct StandIns(Vec<String>);

impl StandIns {
    pub fn hide(&mut self, text: &str) -> String {
        let edit = |span: Span| {
            let hidden = &text[span.clone()];
            let index = self.0.iter().position(|known| known == hidden).unwrap_or_else(|| {
                self.0.push(hidden.to_owned());
                self.0.len() - 1
            });
            Edit { span, text: word(index) }
        };
        let edits: Vec<Edit> =
            values::random_parts(text, SHORTEST_UNLABELLED).into_iter().map(edit).collect();
        apply(text, &edits)
    }

    /// What a model must be told about them.
    pub fn explanation(&self) -> Option<String> {
        (!self.0.is_empty())
            .then(|| format!("Words such as {} stand for real values. Copy them unchanged.", word(0)))
    }

    /// What was hidden holds no quote or backslash, so it can go back into JSON as it is.
    pub fn reveal(&self, text: &str) -> String {
        self.0
            .iter()
            .enumerate()
            .fold(text.to_owned(), |text, (index, hidden)| text.replace(&word(index), hidden))
    }
}

fn word(index: usize) -> String {
    format!("{PREFIX}{}_VALUE", index + 1)
}

pub fn restore(original: &str, secrets: &[Span], proposed: &str) -> String {
    // As the model saw it: what stands before and after each mask.
    let seen = masked(original, secrets);
    let mut removed = 0;
    let places: Vec<(&str, &str, &str)> = (secrets.iter().enumerate())
        .filter_map(|(index, secret)| {
            let at = secret.start - removed + index * MASK.len();
            removed += secret.len();
            Some((seen.get(..at)?, original.get(secret.clone())?, seen.get(at + MASK.len()..)?))
        })
        .collect();
    let edits = proposed.match_indices(MASK).filter_map(|(at, _)| {
        let (before, after) = (&proposed[..at], &proposed[at + MASK.len()..]);
        let likeness = |place: &(&str, &str, &str)| {
            (shared(place.0.bytes().rev(), before.bytes().rev()), shared(place.2.bytes(), after.bytes()))
        };
        let best = places.iter().max_by_key(|place| likeness(place))?;
        let is_tied = places.iter().any(|other| other.1 != best.1 && likeness(other) == likeness(best));
        // A blank alone says nothing, and `***` may be the guide's own decoration.
        let line = before.rsplit('\n').next().unwrap_or_default();
        let is_alike = likeness(best).0 >= 2 || (line.trim().is_empty() && likeness(best).1 > 0);
        (is_alike && !is_tied).then(|| Edit { span: at..at + MASK.len(), text: best.1.to_owned() })
    });
    apply(proposed, &edits.collect::<Vec<_>>())
}

/// How far two texts agree, within a line.
fn shared(one: impl Iterator<Item = u8>, other: impl Iterator<Item = u8>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b && *a != b'\n').count()
}
