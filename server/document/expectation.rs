//! What a step must print, and whether it did.

use crate::text::{Span, diff};

pub(super) const WILDCARD: &str = "...";
/// Similarity takes quadratic time, so it looks at this much of each text.
const MAX_COMPARED_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Default)]
pub struct Expectation {
    pub text: String,
    /// Of its block.
    pub span: Span,
    /// The least Jaro-Winkler similarity that passes, as in Innovation Engine.
    pub similarity: Option<f64>,
    /// A regular expression that some part of the output must match, in place of the text.
    pub pattern: Option<String>,
    /// It is the sample output in the step's own block, in which blank lines do not count.
    pub is_sample: bool,
}

impl Expectation {
    /// `comment` is the value of Innovation Engine's `expected_similarity`.
    pub(super) fn new(text: &str, span: Span, comment: Option<&str>) -> Self {
        let value = comment.map(|value| value.trim_matches('"'));
        let similarity = value.and_then(|value| value.parse().ok());
        let pattern = value.filter(|_| similarity.is_none()).map(str::to_owned);
        Self { text: text.to_owned(), span, similarity, pattern, is_sample: false }
    }

    /// `output` is rendered text. The error is a diff.
    pub fn check(&self, output: &str) -> Result<(), String> {
        let as_json = self.similarity.and_then(|_| canonical_json(&self.text).zip(canonical_json(output)));
        let (expected, actual) = as_json.unwrap_or_else(|| (self.tidy(&self.text), self.tidy(output)));
        let verdict = match (&self.pattern, self.similarity) {
            (Some(pattern), _) => match regex::Regex::new(pattern) {
                Ok(regex) if regex.is_match(actual.trim_end()) => return Ok(()),
                Ok(_) => format!("Nothing in the output matches {pattern}\n"),
                Err(_) => format!("{pattern} is not a valid regular expression.\n"),
            },
            _ if matches(&expected, &actual) => return Ok(()),
            (None, Some(least)) => match strsim::jaro_winkler(head(&expected), head(&actual)) {
                score if score >= least => return Ok(()),
                score => format!("The similarity is {score:.2}, below {least}.\n"),
            },
            (None, None) => String::new(),
        };
        Err(format!("{verdict}--- expected\n+++ actual\n{}", diff(head(&expected), head(&actual))))
    }

    /// Without trailing spaces and outer blank lines, which nobody can see.
    pub(super) fn tidy(&self, text: &str) -> String {
        let lines = text.trim_end().lines().map(str::trim_end).skip_while(|line| line.is_empty());
        lines.filter(|line| !self.is_sample || !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
    }
}

/// Innovation Engine compares JSON by value, so layout and the order of keys do not count.
fn canonical_json(text: &str) -> Option<String> {
    let mut value: serde_json::Value = serde_json::from_str(text).ok()?;
    value.sort_all_objects();
    Some(format!("{value:#}\n"))
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_COMPARED_BYTES)]
}

/// `...` stands for any text; alone on a line, for any number of whole lines.
pub(super) fn matches(expected: &str, actual: &str) -> bool {
    let mut pieces = expected.split(WILDCARD).peekable();
    let mut previous = pieces.next().unwrap_or_default();
    let Some(mut at) = actual.starts_with(previous).then_some(previous.len()) else { return false };
    let mut opens_line = previous.is_empty() || previous.ends_with('\n');
    while let Some(piece) = pieces.next() {
        let lines_only = piece.strip_prefix('\n').filter(|_| opens_line);
        previous = lines_only.unwrap_or(piece);
        let mut starts = (at..=actual.len()).filter(|start| match lines_only {
            Some(_) => *start == 0 || actual.as_bytes()[start - 1] == b'\n',
            None => actual.is_char_boundary(*start),
        });
        let is_last = pieces.peek().is_none();
        let fits = |start: &usize| {
            if is_last { &actual[*start..] == previous } else { actual[*start..].starts_with(previous) }
        };
        let Some(start) = starts.find(fits) else { return false };
        at = start + previous.len();
        opens_line = piece.ends_with('\n');
    }
    at == actual.len()
}
