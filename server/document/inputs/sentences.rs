//! Cuts prose into sentences, each with the code spans in it.

use super::cues::{self, OTHER, SUBJECT};
use crate::text::{Span, clip, one_line};

const MAX_DESCRIPTION_BYTES: usize = 300;

pub struct Sentence<'a> {
    text: &'a str,
    pub span: Span,
    /// The contents of its code spans.
    pub code: &'a [Span],
}

/// The sentences of `prose`, a span of `text`. `code` holds every code span of the text, in order.
pub fn split<'a>(text: &'a str, prose: Span, code: &'a [Span]) -> Vec<Sentence<'a>> {
    let from = |offset: usize| code.partition_point(|span| span.start < offset);
    let mut next_code = from(prose.start);
    let mut sentences = Vec::new();
    let mut start = prose.start;
    for (at, c) in text[prose.clone()].char_indices().map(|(at, c)| (prose.start + at, c)) {
        while code.get(next_code).is_some_and(|span| span.end <= at) {
            next_code += 1;
        }
        let end = at + c.len_utf8();
        let is_code = code.get(next_code).is_some_and(|span| span.start <= at);
        if end == prose.end || (!is_code && ends_sentence(&text[start..at], c, &text[end..prose.end])) {
            if !text[start..end].trim_matches(is_margin).is_empty() {
                sentences.push(Sentence { text, span: start..end, code: &code[from(start)..from(end)] });
            }
            start = end;
        }
    }
    sentences
}

impl Sentence<'_> {
    pub fn source(&self) -> &str {
        &self.text[self.span.clone()]
    }

    /// Whether it ends in a colon, and so speaks of what follows.
    pub fn introduces(&self) -> bool {
        self.source().trim_end_matches(|c| is_margin(c) || c == '*').ends_with([':', '：'])
    }

    /// Whether it is an item of a list or a row of a table that starts with a code span.
    pub fn is_entry(&self) -> bool {
        let source = self.source().trim_start_matches(is_margin);
        after_bullet(source).is_some_and(|item| item.trim_start_matches([' ', '*']).starts_with('`'))
    }

    pub fn description(&self) -> String {
        clip(&plain(self.source()), MAX_DESCRIPTION_BYTES)
    }

    /// As cues see it: in lower case, with one mark for each code span or list of them.
    pub fn marked(&self, subject: Option<&Span>) -> String {
        let mut marked = String::new();
        let mut at = self.span.start;
        for (index, span) in self.code.iter().enumerate() {
            let gap = self.text.get(at..span.start).unwrap_or_default().replace(['`', SUBJECT, OTHER], "");
            if index == 0 || !cues::joins(&gap) {
                marked += &gap;
                marked.push(OTHER);
            }
            if subject == Some(span) {
                marked.pop();
                marked.push(SUBJECT);
            }
            at = span.end;
        }
        marked += &self.text.get(at..self.span.end).unwrap_or_default().replace(['`', SUBJECT, OTHER], "");
        plain(&marked).replace('*', "").to_lowercase()
    }
}

fn ends_sentence(before: &str, c: char, after: &str) -> bool {
    match c {
        '。' | '！' | '？' => true,
        '.' | '!' | '?' => {
            let is_abbreviation = ["e.g", "i.e", " eg", " ex"].iter().any(|short| before.ends_with(short));
            let is_number = before.ends_with(|c: char| c.is_ascii_digit())
                && before.len() < 16
                && before.trim_start_matches(is_margin).bytes().all(|byte| byte.is_ascii_digit());
            after.starts_with(char::is_whitespace) && !is_abbreviation && !is_number
        }
        '\n' => {
            let next = after.trim_start_matches([' ', '\t', '>']);
            next.starts_with(['\n', '\r']) || after_bullet(next).is_some()
        }
        _ => false,
    }
}

fn after_bullet(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let bullets: &[char] = if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '|'] };
    after_number.strip_prefix(bullets)?.strip_prefix(' ')
}

fn is_margin(c: char) -> bool {
    c.is_whitespace() || c == '>'
}

/// On one line, without the marks of quotes and lists.
fn plain(source: &str) -> String {
    let lines: Vec<&str> = source.lines().map(|line| line.trim_start_matches(is_margin)).collect();
    let joined = lines.join(" ");
    one_line(after_bullet(joined.trim_start()).unwrap_or(&joined).trim())
}
