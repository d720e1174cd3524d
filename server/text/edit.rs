//! Changes to a text.

use super::Span;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// A quick fix. Its edits do not overlap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

/// Applies edits that do not overlap, in any order.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let mut result = text.to_owned();
    for edit in ordered.into_iter().rev() {
        result.replace_range(edit.span.clone(), &edit.text);
    }
    result
}

/// A unified diff of two texts, without file names.
pub fn diff(before: &str, after: &str) -> String {
    similar::TextDiff::from_lines(before, after).unified_diff().missing_newline_hint(false).to_string()
}
