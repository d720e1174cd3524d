//! Carries edits over from the text that they were made for to the text as it is now.

use crate::text::{Edit, Span};
use similar::{DiffTag, TextDiff};
use std::time::Duration;

const DIFF_PATIENCE: Duration = Duration::from_millis(500);

/// Whole lines of an old text, and what became of them.
struct Piece {
    old: Span,
    new: Span,
    is_same: bool,
}

/// The same edits in `new`; `None` if text that one of them replaces has changed.
pub fn rebased(edits: &[Edit], old: &str, new: &str) -> Option<Vec<Edit>> {
    let pieces = pieces(old, new);
    edits.iter().map(|edit| moved(edit, &pieces)).collect()
}

/// The edits that turn `old` into `new`, sparing the lines that stay.
pub fn differences(old: &str, new: &str) -> Vec<Edit> {
    let changed = pieces(old, new).into_iter().filter(|piece| !piece.is_same);
    changed.map(|piece| Edit { span: piece.old, text: new[piece.new].to_owned() }).collect()
}

fn pieces(old: &str, new: &str) -> Vec<Piece> {
    let starts = |text: &str| {
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect::<Vec<_>>()
    };
    let (old_starts, new_starts) = (starts(old), starts(new));
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(&old, &new);
    let piece = |(tag, old, new): (DiffTag, Span, Span)| Piece {
        old: old_starts[old.start]..old_starts[old.end],
        new: new_starts[new.start]..new_starts[new.end],
        is_same: tag == DiffTag::Equal,
    };
    diff.ops().iter().map(|operation| piece(operation.as_tag_tuple())).collect()
}

/// The same edit in the new text. An insertion always finds a place; a replacement needs its text untouched.
fn moved(edit: &Edit, pieces: &[Piece]) -> Option<Edit> {
    let Span { start, end } = edit.span;
    let around = |piece: &&Piece| piece.old.start <= start && end <= piece.old.end;
    let span = match pieces.iter().filter(around).rfind(|piece| piece.is_same) {
        Some(piece) => start - piece.old.start + piece.new.start..end - piece.old.start + piece.new.start,
        None if start == end => {
            let offset = pieces.iter().rfind(around).map_or(0, |piece| piece.new.end);
            // The line before it may have been left unfinished.
            let line_end = if edit.text.contains("\r\n") { "\r\n" } else { "\n" };
            let lead = if offset == 0 || edit.text.starts_with(line_end) { "" } else { line_end };
            return Some(Edit { span: offset..offset, text: format!("{lead}{}", edit.text) });
        }
        None => return None,
    };
    Some(Edit { span, text: edit.text.clone() })
}
