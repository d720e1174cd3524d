//! Fences in places where the CommonMark parser does not look for them.

use super::CodeBlock;
use crate::document::excerpt::{Excerpt, indent_of, lines, span_in};
use crate::document::step::Form;
use crate::text::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fence {
    pub mark: char,
    pub length: usize,
}

impl Fence {
    /// `line` starts after its indentation.
    pub fn opening(line: &str) -> Option<Self> {
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = line.trim_start_matches(mark);
        let length = line.len() - info.len();
        (length >= 3 && !(mark == '`' && info.contains('`'))).then_some(Self { mark, length })
    }

    pub fn is_closed_by(self, line: &str) -> bool {
        let rest = line.trim_start_matches(self.mark);
        line.len() - rest.len() >= self.length && rest.trim().is_empty()
    }
}

/// The closed fences in raw HTML or indented code.
pub fn within(outer: &Excerpt, form: Form) -> Vec<CodeBlock> {
    let mut blocks = Vec::new();
    let mut lines = lines(&outer.text);
    while let Some((start, line)) = lines.next() {
        let opening = line.trim_start().trim_start_matches("<!--").trim();
        let Some(fence) = Fence::opening(opening) else { continue };
        let closes = |(_, line): &(usize, &str)| fence.is_closed_by(line.trim().trim_end_matches("-->"));
        let Some((end, closing)) = lines.find(closes) else { break };
        blocks.push(CodeBlock {
            span: outer.map.span(span_in(&outer.text, opening).start..end + closing.trim_end().len()),
            form,
            info: outer.map.span(span_in(&outer.text, opening[fence.length..].trim())),
            body: dedent(outer, start + line.len()..end, indent_of(line)),
            ..CodeBlock::default()
        });
    }
    blocks
}

pub fn dedent(excerpt: &Excerpt, span: Span, by: usize) -> Excerpt {
    let mut result = Excerpt::default();
    for (start, line) in lines(&excerpt.text[span.clone()]) {
        let start = span.start + start;
        result.copy(excerpt, start + indent_of(line).min(by)..start + line.len());
    }
    result
}
