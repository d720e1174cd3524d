//! Text gathered from pieces of a document, which remembers where each came from.

use std::borrow::Cow;

use crate::text::Span;

#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    pub text: String,
    pub map: SourceMap,
}

/// Where each piece starts: in the excerpt, and in the document.
#[derive(Debug, Clone, Default)]
pub struct SourceMap(Vec<(usize, usize)>);

impl Excerpt {
    pub fn push(&mut self, text: &str, source: usize) {
        let at = self.text.len();
        let continues = self.map.0.last().is_some_and(|&(start, from)| from + (at - start) == source);
        if !continues && !text.is_empty() {
            self.map.0.push((at, source));
        }
        self.text.push_str(text);
    }

    /// Appends part of another excerpt.
    pub fn copy(&mut self, other: &Excerpt, span: Span) {
        let mut at = span.start;
        for &(next, _) in &other.map.0[other.map.pieces_up_to(at)..] {
            if next >= span.end {
                break;
            }
            self.push(&other.text[at..next], other.map.source(at));
            at = next;
        }
        self.push(&other.text[at..span.end], other.map.source(at));
    }

    pub fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.map.0.truncate(self.map.0.partition_point(|&(start, _)| start < length));
    }
}

impl SourceMap {
    pub fn source(&self, offset: usize) -> usize {
        let piece = self.pieces_up_to(offset).checked_sub(1).map(|index| self.0[index]);
        piece.map_or(0, |(start, source)| source.saturating_add(offset - start))
    }

    pub fn span(&self, span: Span) -> Span {
        let start = self.source(span.start);
        start..if span.is_empty() { start } else { self.source(span.end - 1).saturating_add(1).max(start) }
    }

    pub fn locate(&self, span: Span, within: &Span) -> Span {
        let Span { start, end } = self.span(span);
        start.clamp(within.start, within.end)..end.clamp(within.start, within.end)
    }

    fn pieces_up_to(&self, offset: usize) -> usize {
        self.0.partition_point(|&(start, _)| start <= offset)
    }
}

/// Each line with its line end, and where it starts.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

/// Where `part`, which must be a slice of `whole`, lies in it.
pub fn span_in(whole: &str, part: &str) -> Span {
    let start = part.as_ptr() as usize - whole.as_ptr() as usize;
    start..start + part.len()
}

pub fn shift(span: Span, by: usize) -> Span {
    span.start + by..span.end + by
}

/// The bytes of leading spaces and tabs.
pub fn indent_of(line: &str) -> usize {
    line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// A lone CR ends a line, but the parsers do not know that everywhere. Offsets stay the same.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut plain = Cow::Borrowed(text);
    for at in memchr::memchr_iter(b'\r', text.as_bytes()).filter(|at| !text[at + 1..].starts_with('\n')) {
        plain.to_mut().replace_range(at..=at, "\n");
    }
    plain
}
