//! Remembers where a run put its values into a step, so that they can be taken out of an edit or a repair again.

use similar::{Algorithm, DiffOp};

use crate::text::{self, Edit, Span, is_name_char};

/// A shorter value is looked for only where it was put, unless it is no longer there.
const SHORTEST_DISTINCT: usize = 3;

#[derive(Clone, Default)]
pub(super) struct Filling {
    /// The step's own text, and the same with the values in.
    written: String,
    filled: String,
    /// Each span of `filled` that holds a value, with the text that the guide has there.
    undo: Vec<Edit>,
}

impl Filling {
    pub fn new(written: &str, mut edits: Vec<Edit>) -> Self {
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        let (mut filled, mut undo, mut from) = (String::new(), Vec::new(), 0);
        for Edit { span, text } in edits.into_iter().filter(|edit| written[edit.span.clone()] != edit.text) {
            filled += &written[from..span.start];
            undo.push(Edit {
                span: filled.len()..filled.len() + text.len(),
                text: written[span.clone()].to_owned(),
            });
            filled += &text;
            from = span.end;
        }
        filled += &written[from..];
        Self { written: written.to_owned(), filled, undo }
    }

    pub fn filled(&self) -> &str {
        &self.filled
    }

    /// Other text of the step, such as a file's path, with the values of the placeholders that it shares.
    pub fn fill_in(&self, text: &str) -> String {
        let placeholders = self.undo.iter().filter(|undo| !undo.text.is_empty());
        placeholders
            .fold(text.to_owned(), |text, undo| text.replace(&undo.text, &self.filled[undo.span.clone()]))
    }

    /// `amended`, which was made from the filled text, with the guide's own words in place of each value.
    /// `None` if one of `values` would still be saved.
    pub fn without_values<'v>(
        &self,
        amended: &str,
        mut values: impl Iterator<Item = &'v str>,
    ) -> Option<String> {
        let kept = kept_spans(&self.filled, amended);
        let moved = |span: &Span| {
            let (old, new) = kept.iter().find(|(old, _)| old.start <= span.start && span.end <= old.end)?;
            Some(span.start - old.start + new.start..span.end - old.start + new.start)
        };
        let mut edits: Vec<Edit> = self
            .undo
            .iter()
            .filter_map(|undo| Some(Edit { span: moved(&undo.span)?, text: undo.text.clone() }))
            .collect();
        for undo in &self.undo {
            let put = &self.filled[undo.span.clone()];
            let has_stayed = moved(&undo.span).is_some();
            // The value may have been moved, copied or quoted in another way.
            let forms = put.split_inclusive('\n').chain([put.trim_matches(['\'', '"'])]);
            for form in forms
                .filter(|form| !form.trim().is_empty() && (!has_stayed || form.len() >= SHORTEST_DISTINCT))
            {
                for span in whole_words(amended, form) {
                    let is_old = kept.iter().any(|(_, new)| new.start <= span.start && span.end <= new.end);
                    let overlaps =
                        edits.iter().any(|edit| edit.span.start < span.end && span.start < edit.span.end);
                    if !overlaps && (!is_old || undo.text.is_empty()) {
                        edits.push(Edit { span, text: undo.text.clone() });
                    }
                }
            }
        }
        let bare = text::apply(amended, &edits);
        let is_left = |value: &str| {
            value.len() >= SHORTEST_DISTINCT
                && whole_words(&bare, value).count() > whole_words(&self.written, value).count()
        };
        (!values.any(is_left) && !bare.contains("MDSTEP_SECRET_")).then_some(bare)
    }
}

/// The stretches that both texts share, as spans of each.
fn kept_spans(old: &str, new: &str) -> Vec<(Span, Span)> {
    let [(old_words, old_starts), (new_words, new_starts)] = [old, new].map(words);
    let kept = |operation: DiffOp| match operation {
        DiffOp::Equal { old_index, new_index, len } => Some((
            old_starts[old_index]..old_starts[old_index + len],
            new_starts[new_index]..new_starts[new_index + len],
        )),
        _ => None,
    };
    similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words)
        .into_iter()
        .filter_map(kept)
        .collect()
}

/// Names and single other characters, with the offset of each and of the end.
fn words(text: &str) -> (Vec<&str>, Vec<usize>) {
    let mut starts: Vec<usize> =
        text.char_indices().map(|(at, _)| at).filter(|&at| is_boundary(text, at)).collect();
    starts.push(text.len());
    (starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect(), starts)
}

fn whole_words<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = Span> + 't {
    let spans = text.match_indices(word).map(|(at, word)| at..at + word.len());
    spans.filter(|span| is_boundary(text, span.start) && is_boundary(text, span.end))
}

fn is_boundary(text: &str, at: usize) -> bool {
    !(text[..at].ends_with(is_name_char) && text[at..].starts_with(is_name_char))
}
