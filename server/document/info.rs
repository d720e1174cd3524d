//! Splits a fence's info string into its language, title and attributes.

use serde_json::Value;

use super::excerpt::span_in;
use crate::text::Span;

/// Spans are in the info string.
#[derive(Debug, Default)]
pub struct Info {
    /// In lower case.
    pub language: String,
    pub title: Option<String>,
    pub pairs: Vec<Pair>,
    /// The braces and what they hold.
    pub braces: Option<Span>,
    pub is_json: bool,
    /// Why the attributes cannot be read.
    pub error: Option<String>,
}

#[derive(Debug)]
pub struct Pair {
    pub key: String,
    /// A list is joined with commas.
    pub value: String,
    pub key_span: Span,
    /// With its quotes.
    pub value_span: Span,
}

impl Info {
    pub fn parse(text: &str) -> Self {
        let tag = text.split([' ', '\t', '{', ',']).next().unwrap_or(text);
        let (language, title) = tag.split_once(':').map_or((tag, None), |(tag, title)| (tag, Some(title)));
        let mut info = Self { title: title.map(str::to_owned), ..Self::default() };
        if !language.contains('=') {
            info.language = language.trim_start_matches('.').trim_start_matches("language-").to_lowercase();
        }
        let rest = if language.contains('=') { text } else { &text[tag.len()..] };
        let Some(open) = rest.find('{').filter(|open| rest[..*open].matches('"').count() % 2 == 0) else {
            info.read_words(text, rest);
            return info;
        };
        let braces =
            &rest[open..rest.rfind('}').filter(|close| *close > open).map_or(rest.len(), |close| close + 1)];
        let inside = braces[1..].strip_suffix('}').unwrap_or(&braces[1..]);
        info.braces = Some(span_in(text, braces));
        info.is_json = inside.trim_start().starts_with(['"', '\'', '“']) || is_loose_json(inside);
        info.read_words(text, &rest[..open]);
        if info.is_json {
            info.read_json(text, braces)
        } else {
            info.read_words(text, inside)
        }
        // MyST writes `{code-block} bash`.
        if braces.len() == inside.len() + 2
            && matches!(inside, "code" | "code-block" | "code-cell" | "sourcecode")
        {
            info.language.clear();
        }
        info.read_words(text, &rest[open + braces.len()..]);
        info
    }

    pub fn get(&self, key: &str) -> Option<&Pair> {
        self.pairs.iter().rfind(|pair| pair.key == key)
    }

    fn read_json(&mut self, text: &str, braces: &str) {
        if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(braces) {
            self.error = error.to_string().split(" at line").next().map(str::to_owned);
            return;
        }
        let mut rest = &braces[1..];
        while let Some((key, key_text)) = next_value(&mut rest)
            && let Some((value, value_text)) = next_value(&mut rest)
        {
            let key_span = span_in(text, key_text.trim_matches('"'));
            self.push(Pair {
                key: plain(&key),
                value: plain(&value),
                key_span,
                value_span: span_in(text, value_text),
            });
        }
    }

    /// `key=value`, `key = "a value"`, a bare flag, or Pandoc's `.class` and `#name`.
    fn read_words(&mut self, text: &str, words: &str) {
        let mut rest = words;
        while let Some((word, key, raw)) = next_word(&mut rest) {
            let (key_span, value_span) = (span_in(text, key), span_in(text, raw));
            let is_flag = key.len() == word.len();
            if raw.starts_with(['"', '\'']) && raw.matches(&raw[..1]).count() == 1 {
                self.error = Some("a quote is never closed".to_owned());
            }
            if let Some(name) = word.strip_prefix('#') {
                self.push(Pair {
                    key: "name".into(),
                    value: name.into(),
                    key_span,
                    value_span: span_in(text, name),
                });
            } else if is_flag && self.language.is_empty() {
                self.language = word.trim_start_matches('.').to_lowercase();
            } else if !word.starts_with('.') {
                let value = if is_flag { "true" } else { raw.trim_matches(['"', '\'']) };
                self.push(Pair { key: key.to_owned(), value: value.to_owned(), key_span, value_span });
            }
        }
    }

    fn push(&mut self, pair: Pair) {
        if matches!(pair.key.as_str(), "title" | "filename" | "file") {
            self.title = Some(pair.value.clone());
        }
        self.pairs.push(pair);
    }
}

/// The whole word, its key, and its value with any quotes.
fn next_word<'a>(rest: &mut &'a str) -> Option<(&'a str, &'a str, &'a str)> {
    let start = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
    let first = Some(&start[..word_length(start)]).filter(|word| !word.is_empty())?;
    let key = first.split('=').next().unwrap_or(first);
    let Some(after) = start[key.len()..].trim_start().strip_prefix('=') else {
        *rest = &start[first.len()..];
        let flag = first.trim_end_matches(',');
        return Some((flag, flag, &flag[flag.len()..]));
    };
    let spaced = after.trim_start();
    let value = &spaced[..word_length(spaced)];
    // In `cwd= name=a`, the next word is a pair of its own.
    let is_next_pair = spaced.len() < after.len() && value.contains('=') && !value.starts_with(['"', '\'']);
    let value = if is_next_pair { &after[..0] } else { value };
    let (word, after) = start.split_at(span_in(start, value).end);
    *rest = after;
    Some((word, key, value.trim_end_matches(',')))
}

/// Up to the first space outside quotes. An apostrophe inside a word is no quote.
fn word_length(text: &str) -> usize {
    let mut quote = None;
    let end = text.char_indices().find(|&(at, c)| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || (c == '\'' && at == 0) => quote = Some(c),
            _ => {}
        }
        quote.is_none() && c.is_whitespace()
    });
    end.map_or(text.len(), |(at, _)| at)
}

/// A scalar as its text, and a list joined with commas.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// `{ssh: "db1"}` must not pass for a step with no attributes.
fn is_loose_json(inside: &str) -> bool {
    inside.split_once(':').is_some_and(|(key, _)| super::attributes::is_known(key.trim()))
}

fn next_value<'a>(rest: &mut &'a str) -> Option<(Value, &'a str)> {
    let start = rest.trim_start_matches([' ', '\t', ':', ',']);
    let mut values = serde_json::Deserializer::from_str(start).into_iter();
    let value = values.next()?.ok()?;
    let (source, after) = start.split_at(values.byte_offset());
    *rest = after;
    Some((value, source))
}
