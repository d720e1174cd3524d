//! Finds what a reader is meant to replace: `<your-token>`, `CHANGEME`, `vX.Y.Z`, `{{ name }}`.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;

use super::{hints, literals};
use crate::syntax::scan::{Quoting, Scan};
use crate::text::{Span, is_variable_name, program};

pub const MAX_NAME_BYTES: usize = 100;

#[derive(Debug, Clone)]
pub struct Placeholder {
    pub name: String,
    /// In the script.
    pub span: Span,
    /// Its text works as it stands, and the prose only offers to replace it.
    pub is_example: bool,
}

impl Placeholder {
    pub(super) fn new(name: &str, span: Span) -> Self {
        Self { name: name.to_owned(), span, is_example: false }
    }

    /// The variable whose whole value it is.
    pub(super) fn assigned_to<'a>(&self, script: &'a str) -> Option<&'a str> {
        let before = script[..self.span.start].trim_end_matches(['"', '\'']).strip_suffix('=')?;
        let name = before.rsplit([' ', '\n', '\t']).next()?;
        (is_variable_name(name)
            && script[self.span.end..]
                .trim_start_matches(['"', '\''])
                .starts_with(|c: char| c.is_whitespace() || c == ';'))
        .then_some(name)
    }

    /// Whether its name says nothing of what it stands for.
    pub(super) fn is_generic(&self) -> bool {
        is_change_me(&self.name) || is_crossed_out(&self.name) || self.name.eq_ignore_ascii_case("value")
    }
}

/// Replaces each placeholder that bash would misread with a plain word of the same length.
pub fn mask<'a>(script: &'a str, placeholders: &[Placeholder]) -> Cow<'a, str> {
    let mut masked = Cow::Borrowed(script);
    for Placeholder { span, .. } in placeholders {
        let text = &script[span.clone()];
        if text.ends_with(['>', '}', ']', '＞']) || text.contains(' ') {
            let word: String = text
                .bytes()
                .map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' })
                .collect();
            masked.to_mut().replace_range(span.clone(), &word);
        }
    }
    masked
}

/// `requested` holds what the prose says to replace.
pub fn in_shell(script: &str, scan: &Scan, mut requested: Vec<Placeholder>) -> Vec<Placeholder> {
    let quoting_at = |at: usize| {
        scan.marks.get(at).copied().filter(|mark| !matches!(mark, Quoting::Comment | Quoting::Escaped))
    };
    requested.retain(|placeholder| quoting_at(placeholder.span.start).is_some());
    let mut found = outermost(find(script, quoting_at), requested);
    if !found.is_empty() {
        let spared = spared(script, scan);
        found.retain(|placeholder| {
            let before = &spared[..spared.partition_point(|span| span.start <= placeholder.span.start)];
            before.last().is_none_or(|span| span.end < placeholder.span.end)
        });
    }
    found
}

/// In another language, only inside a string.
pub fn in_program(script: &str, requested: Vec<Placeholder>) -> Vec<Placeholder> {
    let mut found = in_text(script, requested);
    found.retain(|placeholder| literals::open_string(&script[..placeholder.span.start]).is_some());
    found
}

/// In a file's contents, or in statements, where they can stand anywhere.
pub fn in_text(script: &str, requested: Vec<Placeholder>) -> Vec<Placeholder> {
    let mut found = outermost(find(script, |_| Some(Quoting::Single)), requested);
    found.truncate(super::MAX_PLACEHOLDERS + 1);
    found
}

/// Both in order, without those that overlap an earlier or longer one.
fn outermost(mut found: Vec<Placeholder>, requested: Vec<Placeholder>) -> Vec<Placeholder> {
    found.extend(requested);
    found.sort_by_key(|placeholder| (placeholder.span.start, Reverse(placeholder.span.end)));
    found.dedup_by(|next, kept| next.span.start < kept.span.end);
    found
}

/// Where a placeholder is being looked for or shown, not used: sample output in `<<COMMENT`, and patterns.
fn spared(script: &str, scan: &Scan) -> Vec<Span> {
    let unread =
        |readers: &Span| scan.commands[readers.clone()].iter().all(|words| &script[words[0].clone()] == ":");
    let mut spans: Vec<Span> = scan
        .heredocs
        .iter()
        .filter(|heredoc| unread(&heredoc.readers))
        .map(|heredoc| heredoc.body.clone())
        .collect();
    for words in &scan.commands {
        if words.iter().take(2).any(|word| matches!(program(&script[word.clone()]), "sed" | "perl")) {
            spans.extend(words.iter().filter_map(|word| substitution_pattern(script, word)));
        }
    }
    spans.sort_by_key(|span| span.start);
    spans
}

/// The `old` of `s/old/new/`.
fn substitution_pattern(script: &str, word: &Span) -> Option<Span> {
    let rest = script[word.clone()].trim_start_matches(['"', '\'']).strip_prefix('s')?;
    let separator = rest.chars().next().filter(char::is_ascii_punctuation)?;
    let start = word.end - rest.len() + 1;
    Some(start..start + rest[1..].find(separator)?)
}

fn find(script: &str, quoting_at: impl Fn(usize) -> Option<Quoting>) -> Vec<Placeholder> {
    let bytes = script.as_bytes();
    let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut closing_tags = None;
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        let word = bytes[at..].iter().take_while(|byte| is_word_byte(byte)).count();
        let placeholder = quoting_at(at).and_then(|quoting| match byte {
            b'<' => angled(script, at, quoting, closing_tags.get_or_insert_with(|| closing_tags_of(script))),
            b'{' => templated(script, at, quoting).or_else(|| hints::braced(script, at, quoting)),
            b'$' => hints::braced(script, at, quoting),
            b'[' => hints::bracketed(script, at, quoting),
            b'/' => path(script, at),
            _ if word > 0 => bare(script, at..at + word),
            _ => None,
        });
        at = placeholder.as_ref().map_or(at + word.max(1), |placeholder| placeholder.span.end);
        found.extend(placeholder);
    }
    found
}

fn closing_tags_of(script: &str) -> HashSet<&str> {
    script.split("</").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0)).collect()
}

fn angled(script: &str, at: usize, quoting: Quoting, closing_tags: &HashSet<&str>) -> Option<Placeholder> {
    let (before, rest) = (&script[..at], &script[at + 1..]);
    let length = rest.bytes().take(MAX_NAME_BYTES).position(|byte| byte == b'>')?;
    let (name, after) = (&rest[..length], &rest[length + 1..]);
    let is_wordy = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || !c.is_ascii() || " _-./:@,|'()+#?".contains(c))
        && !name.ends_with([' ', '/', '-'])
        && !name.contains("://")
        && name.matches('(').count() == name.matches(')').count()
        && (quoting == Quoting::Bare || !name.contains('\''));
    if !is_wordy || before.ends_with(['<', '\\']) || closing_tags.contains(name.split(' ').next()?) {
        return None;
    }
    let is_syntax = match quoting {
        Quoting::Bare => is_redirection(name, after),
        Quoting::Arithmetic => before.trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ')'),
        _ => is_markup(before, name),
    };
    (!is_syntax).then(|| Placeholder::new(name, at..at + length + 2))
}

/// `sort <in>out`, `cat <in 2>/dev/null`, `cat <in | tr a b>out`.
fn is_redirection(name: &str, after: &str) -> bool {
    let has_target = !after.starts_with(['\n', ';', '|', ')']);
    let ends_in_descriptor = name.ends_with(" 2") || name.ends_with(" 1");
    let is_file = name.contains('.') && !name.contains([' ', '@']) && after.starts_with('/');
    after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '&' || c == '>') && !after.starts_with("&&")
        || (ends_in_descriptor && has_target && !after.starts_with(" -"))
        || name.contains("| ")
        || (is_file && after.starts_with("/dev/"))
}

/// Tags, addresses, generics, named groups and key names, which are text in quotes and heredocs.
fn is_markup(before: &str, name: &str) -> bool {
    const WORDS: [&str; 24] = [
        "br", "hr", "p", "b", "i", "li", "ul", "tr", "td", "div", "span", "html", "head", "body", "pre",
        "script", "h1", "h2", "none", "nil", "cr", "esc", "leader", "silent",
    ];
    let is_address =
        name.contains('@') && name.contains('.') && !name.contains(' ') && !name.contains("your");
    let stem = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    let word = &before[stem.len()..];
    let is_type = word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_generic_type = !stem.ends_with('$')
        && (is_type
            || stem.ends_with("::")
            || matches!(word, "vector" | "map" | "set" | "list" | "ptr" | "cast" | "template"));
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(name))
        || is_address
        || is_generic_type
        || before.ends_with("(?")
        || before.trim_end().ends_with("#include")
        || name.starts_with("C-")
}

/// A site generator's shortcode anywhere, and `{{ name }}` only where no quotes make it a template.
fn templated(script: &str, at: usize, quoting: Quoting) -> Option<Placeholder> {
    let rest = script[at..].strip_prefix("{{")?;
    let inside = &rest[..rest[..rest.floor_char_boundary(MAX_NAME_BYTES)].find("}}")?];
    let shortcode = inside.strip_prefix(['<', '%']).and_then(|inside| inside.strip_suffix(['>', '%']));
    let name = match shortcode {
        Some(call) => call.trim().trim_start_matches("param ").trim_matches('"'),
        None if quoting == Quoting::Bare => inside.trim(),
        None => return None,
    };
    let is_wordy = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c));
    let start = at - usize::from(script[..at].ends_with('$'));
    (is_wordy && !name.contains(" .") && name != "end")
        .then(|| Placeholder::new(name, start..at + inside.len() + 4))
}

fn path(script: &str, at: usize) -> Option<Placeholder> {
    let rest = script[at..].strip_prefix("/path/to/")?;
    let length =
        rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(byte)).count();
    let span = at..script.len() - rest.len() + length;
    let starts_word = script[..at].ends_with([' ', '=', '"', '\'', '\n', ':']) || at == 0;
    (starts_word && length > 0).then(|| Placeholder::new(&script[span.clone()], span))
}

fn bare(script: &str, word: Span) -> Option<Placeholder> {
    let span = hints::address(script, word.start).or_else(|| version(script, &word)).or_else(|| {
        let text = &script[word.clone()];
        let (before, after) = (&script[..word.start], &script[word.end..]);
        let is_marked =
            is_change_me(text) || is_yours(text) || (is_crossed_out(text) && !is_template(before));
        let is_variable = || {
            after.starts_with('=')
                || before.ends_with('$')
                || before.ends_with("${")
                || (is_variable_name(text)
                    && script.len() < 1 << 16
                    && (script.contains(&format!("${text}")) || script.contains(&format!("${{{text}"))))
        };
        is_marked
            .then(|| word.clone())
            .or_else(|| hints::run_together(script, &word))
            .filter(|_| !is_variable())
    })?;
    Some(Placeholder::new(&script[span.clone()], span))
}

/// `X.Y.Z` or `vX.Y.Z`, which starts with the last letter of `word`.
fn version(script: &str, word: &Span) -> Option<Span> {
    let last = word.end - 1;
    script.get(last..last + 5).filter(|text| text.eq_ignore_ascii_case("x.y.z"))?;
    let start = last - usize::from(script[word.start..last].ends_with('v'));
    let stands_apart = !script[..start].ends_with(|c: char| c.is_alphanumeric() || c == '.')
        && !script[last + 5..].starts_with(char::is_alphanumeric);
    stands_apart.then_some(start..last + 5)
}

fn is_change_me(word: &str) -> bool {
    const WORDS: [&str; 10] = [
        "changeme",
        "change_me",
        "change-me",
        "change_this",
        "changethis",
        "replaceme",
        "replace_me",
        "replace-me",
        "replace_this",
        "fill_me_in",
    ];
    word.len() >= 8 && WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn is_yours(word: &str) -> bool {
    const STARTS: [&str; 8] =
        ["YOUR_", "YOUR-", "your_", "your-", "REPLACE_WITH", "REPLACE-WITH", "CHANGEME_", "CHANGE_ME_"];
    word.len() > 5
        && (STARTS.iter().any(|start| word.starts_with(start))
            || word.ends_with("_HERE")
            || word.ends_with("-HERE"))
}

/// `XXXXXXXX` or `xxxxxxxx-xxxx-xxxx`. A plain run of lower-case letters is as often test data.
fn is_crossed_out(word: &str) -> bool {
    (5..=MAX_NAME_BYTES).contains(&word.len())
        && (word.starts_with("XXXX") || (word.starts_with("xxxx") && word.contains("-x")))
        && word.bytes().all(|byte| matches!(byte, b'x' | b'X' | b'-'))
}

fn is_template(before: &str) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(200))..];
    near.rsplit('\n').next().is_some_and(|line| line.contains("mktemp")) || before.ends_with('.')
}
