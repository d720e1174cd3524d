//! A word as one text, with a marker for each expansion, so that labels and flags can be read across them.

use crate::syntax::{Modifier, Part};

/// Private-use characters would not pass for a value, so a marker is letters and digits that no script holds.
const MARK: &str = "zq0x";

#[derive(Default)]
pub struct Flattener<'a> {
    expansions: Vec<&'a Part>,
}

/// What a stretch of flattened text is.
pub enum Value<'a> {
    Literal(String),
    Variable(&'a str),
    Mixed,
}

impl<'a> Flattener<'a> {
    pub fn flatten(&mut self, parts: &'a [Part]) -> String {
        let piece = |part: &'a Part| match part {
            Part::Text { text, .. } => text.clone(),
            _ => {
                self.expansions.push(part);
                format!("{MARK}{:06}", self.expansions.len() - 1)
            }
        };
        parts.iter().map(piece).collect()
    }

    pub fn value(&self, text: &str) -> Value<'a> {
        if !text.contains(MARK) {
            return Value::Literal(text.to_owned());
        }
        match text.strip_prefix(MARK).and_then(|index| self.expansions.get(index.parse::<usize>().ok()?)) {
            Some(Part::Variable { name, .. }) => Value::Variable(name),
            _ => Value::Mixed,
        }
    }
}

/// The text after the last expansion.
pub fn literal_end(text: &str) -> &str {
    text.rfind(MARK).and_then(|at| text.get(at + MARK.len() + 6..)).unwrap_or(text)
}

/// Calls `each` on every part, those inside other expansions included, but not those inside commands.
pub fn visit<'a>(parts: &'a [Part], each: &mut impl FnMut(&'a Part)) {
    for part in parts {
        each(part);
        if let Part::Computed(inner)
        | Part::Variable { modifier: Modifier::Default { word: inner, .. }, .. } = part
        {
            visit(inner, each);
        }
    }
}
