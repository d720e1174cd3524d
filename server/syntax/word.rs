//! Reads one word: its quotes, escapes and expansions. Each substitution is parsed again, because the
//! parser drops a body that it cannot read without reporting it.

use super::parse::{MAX_NESTING, statements};
use super::tree::{Gap, GapKind, Modifier, Part, SubstitutionKind};
use crate::text::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    /// The elements of an array, which may have comments between them.
    Array,
    Double,
    Heredoc,
    Verbatim,
}

pub(super) struct Scanner<'a> {
    pub source: &'a str,
    pub offset: usize,
    pub depth: usize,
    pub gaps: &'a mut Vec<Gap>,
    /// Where the parser found substitutions, in order. Counting brackets would misread `case` and here-documents.
    pub substitutions: &'a [Span],
}

/// Resolves backslash escapes as `$'…'`, `printf` and `echo -e` do.
pub fn unescape(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let number = |skip: usize, radix: u32, most: usize| {
            let digits = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u32::from_str_radix(&after[skip..skip + digits], radix).ok()?;
            Some((char::from_u32(code)?, skip + digits))
        };
        let decoded = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('e' | 'E') => Some(('\u{1b}', 1)),
            Some(c @ ('\\' | '\'' | '"')) => Some((c, 1)),
            Some('x') => number(1, 16, 2),
            Some('u') => number(1, 16, 4),
            Some('U') => number(1, 16, 8),
            Some('0'..='7') => number(0, 8, 3),
            _ => None,
        };
        let (c, length) = decoded.unwrap_or(('\\', 0));
        result.push(c);
        rest = &after[length..];
    }
    result + rest
}

impl Scanner<'_> {
    pub fn parts(&mut self, span: Span, quoting: Quoting) -> Vec<Part> {
        let mut parts = Vec::new();
        if self.depth > MAX_NESTING {
            self.gaps.push(Gap {
                kind: GapKind::TooComplex,
                span: self.offset + span.start..self.offset + span.end,
            });
        } else if quoting == Quoting::Verbatim {
            push_text(&mut parts, &self.source[span], true);
        } else {
            self.depth += 1;
            self.read(span, quoting, &mut parts);
            self.depth -= 1;
        }
        parts
    }

    fn read(&mut self, Span { start: mut at, end }: Span, quoting: Quoting, parts: &mut Vec<Part>) {
        let source = self.source;
        let bare = matches!(quoting, Quoting::None | Quoting::Array);
        let mut in_quotes = false;
        while let Some(c) = source.get(at..end).and_then(|rest| rest.chars().next()) {
            let rest = &source[at..end];
            let quoted = in_quotes || !bare;
            at += match c {
                '\\' => escape(rest, quoted, quoting, parts),
                '\'' if !quoted => {
                    let text = rest[1..].split('\'').next().unwrap_or_default();
                    push_text(parts, text, true);
                    text.len() + 2
                }
                '"' if quoting != Quoting::Heredoc => {
                    in_quotes = !in_quotes;
                    push_text(parts, "", true);
                    1
                }
                '#' if quoting == Quoting::Array && !quoted && source[..at].ends_with([' ', '\t', '\n']) => {
                    rest.find('\n').unwrap_or(rest.len())
                }
                '`' => self.backticks(at..end, quoted, parts),
                '$' => self.dollar(at..end, quoted, parts),
                '<' | '>' if !quoted && rest[1..].starts_with('(') => {
                    let kind = if c == '<' { SubstitutionKind::Readable } else { SubstitutionKind::Writable };
                    self.substitution(at..end, kind, true, parts)
                }
                _ => {
                    let special = ['\\', '\'', '"', '#', '`', '$', '<', '>'];
                    let length =
                        c.len_utf8() + rest[c.len_utf8()..].split(special).next().map_or(0, str::len);
                    push_text(parts, &rest[..length], quoted);
                    length
                }
            };
        }
    }

    /// This and the like return how many bytes they read from the start of `span`.
    fn dollar(&mut self, span: Span, quoted: bool, parts: &mut Vec<Part>) -> usize {
        let after = &self.source[span.start + 1..span.end];
        match after.bytes().next() {
            Some(b'\'') if !quoted => {
                let length = unescaped(&after[1..], b'\'');
                push_text(parts, &unescape(&after[1..1 + length]), true);
                length + 3
            }
            Some(b'"') if !quoted => 1,
            Some(b'(') if !is_arithmetic(after) => {
                self.substitution(span, SubstitutionKind::Output, quoted, parts)
            }
            Some(open @ (b'(' | b'[' | b'{')) => {
                let length = bracketed(after);
                let inside = span.start + 2..span.start + 1 + length;
                let part = if open == b'{' {
                    self.parameter(inside, quoted, span.start..(span.start + length + 2).min(span.end))
                } else {
                    Part::Computed(self.parts(inside, Quoting::Double))
                };
                parts.push(part);
                length + 2
            }
            _ => {
                let length =
                    if after.starts_with(|c: char| c.is_ascii_digit()) { 1 } else { name_length(after) };
                if length == 0 {
                    push_text(parts, "$", quoted);
                } else {
                    let span = self.offset + span.start..self.offset + span.start + length + 1;
                    let name = after[..length].to_owned();
                    parts.push(Part::Variable { name, modifier: Modifier::None, quoted, span });
                }
                length + 1
            }
        }
    }

    fn parameter(&mut self, inside: Span, quoted: bool, whole: Span) -> Part {
        let text = &self.source[inside.clone()];
        let (name, operation) = text.split_at(name_length(text));
        let operator = operation.strip_prefix(':').unwrap_or(operation);
        let quoting = if quoted { Quoting::Double } else { Quoting::None };
        let operand = inside.end + 1 - operator.len()..inside.end;
        let modifier = match (operation, operator.bytes().next()) {
            ("", _) => Modifier::None,
            ("[@]" | "[*]", _) => Modifier::Elements,
            ("%/" | "%%/", _) => Modifier::TrimSlash,
            (_, Some(b'?')) => Modifier::Required(self.parts(operand, quoting)),
            (_, Some(sign @ (b'-' | b'='))) => {
                Modifier::Default { word: self.parts(operand, quoting), assign: sign == b'=' }
            }
            _ => return Part::Computed(self.parts(inside, quoting)),
        };
        let span = self.offset + whole.start..self.offset + whole.end;
        Part::Variable { name: name.to_owned(), modifier, quoted, span }
    }

    fn substitution(
        &mut self,
        span: Span,
        kind: SubstitutionKind,
        quoted: bool,
        parts: &mut Vec<Part>,
    ) -> usize {
        let known = self.substitutions.binary_search_by_key(&span.start, |known| known.start).ok();
        let close = known
            .map(|index| self.substitutions[index].end)
            .filter(|&end| end > span.start + 2 && end <= span.end && self.source[..end].ends_with(')'))
            .map_or_else(
                || span.start + 1 + bracketed(&self.source[span.start + 1..span.end]),
                |end| end - 1,
            );
        let start = span.start + 2;
        let body = statements(&self.source[start..close], self.offset + start, self.depth, self.gaps);
        parts.push(Part::Substitution { kind, body, quoted });
        close + 1 - span.start
    }

    fn backticks(&mut self, span: Span, quoted: bool, parts: &mut Vec<Part>) -> usize {
        let start = span.start + 1;
        let text = &self.source[start..start + unescaped(&self.source[start..span.end], b'`')];
        let at = self.offset + start;
        // Removing the escapes would move every span, so each becomes a space, or a `$(` and `)`.
        let mut nested = false;
        let mut plain = String::with_capacity(text.len());
        for (index, piece) in text.split("\\`").enumerate() {
            if index > 0 {
                nested = !nested;
                plain.push_str(if nested { "$(" } else { " )" });
            }
            plain.push_str(&piece.replace("\\$(", " $("));
        }
        if text.contains("\\\\`") {
            self.gaps.push(Gap { kind: GapKind::TooComplex, span: at..at + text.len() });
        }
        let body = statements(&plain, at, self.depth, self.gaps);
        parts.push(Part::Substitution { kind: SubstitutionKind::Output, body, quoted });
        text.len() + 2
    }
}

fn escape(rest: &str, quoted: bool, quoting: Quoting, parts: &mut Vec<Part>) -> usize {
    let is_escaped = |c: char| !quoted || "$`\\".contains(c) || (c == '"' && quoting != Quoting::Heredoc);
    match rest[1..].chars().next() {
        Some('\n') => 2,
        Some(c) if is_escaped(c) => {
            push_text(parts, &rest[1..1 + c.len_utf8()], true);
            1 + c.len_utf8()
        }
        _ => {
            push_text(parts, "\\", true);
            1
        }
    }
}

fn push_text(parts: &mut Vec<Part>, more: &str, more_quoted: bool) {
    match parts.last_mut() {
        Some(Part::Text { text, quoted }) if *quoted == more_quoted => text.push_str(more),
        _ => parts.push(Part::Text { text: more.to_owned(), quoted: more_quoted }),
    }
}

fn name_length(text: &str) -> usize {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    if length == 0 && text.starts_with(['@', '*', '#', '?', '-', '$', '!']) { 1 } else { length }
}

/// `((1 + 2))` is arithmetic; `((a); b)` is a subshell in a substitution.
fn is_arithmetic(text: &str) -> bool {
    text.starts_with("((") && text.get(1 + bracketed(&text[1..])..).is_some_and(|rest| rest.starts_with("))"))
}

/// The offset of the first `wanted` that no backslash precedes, or else the length.
fn unescaped(text: &str, wanted: u8) -> usize {
    let mut escaped = false;
    let found = text.bytes().position(|byte| {
        let is_it = byte == wanted && !escaped;
        escaped = byte == b'\\' && !escaped;
        is_it
    });
    found.unwrap_or(text.len())
}

/// The offset of the bracket that closes the one `text` starts with, or else the length.
fn bracketed(text: &str) -> usize {
    let bytes = text.as_bytes();
    let (open, close) = match bytes.first() {
        Some(b'{') => (b'{', b'}'),
        Some(b'[') => (b'[', b']'),
        _ => (b'(', b')'),
    };
    let (mut at, mut depth) = (0, 0usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'\'' => at += memchr::memchr(byte, &bytes[at + 1..]).map_or(0, |length| length + 1),
            b'"' => {
                let length = unescaped(&text[at + 1..], byte);
                at += if at + 1 + length < text.len() { length + 1 } else { 0 };
            }
            _ if byte == open => depth += 1,
            _ if byte == close && depth <= 1 => return at,
            _ if byte == close => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}
