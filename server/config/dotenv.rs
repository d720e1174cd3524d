//! Reads `.env` files, which mostly belong to other programs: a line that makes no sense spoils only itself.

use std::collections::HashMap;

/// A value may name earlier ones, which may not make it grow without bound.
const MAX_VALUE_BYTES: usize = 16 << 10;

pub struct Variable {
    pub name: String,
    pub line: usize,
    /// `None` if the rest of the line is not an assignment.
    pub value: Option<String>,
}

/// With `expand`, `${NAME}` outside single quotes is the environment's value, or else an earlier line's.
pub fn parse(text: &str, expand: bool) -> Vec<Variable> {
    let mut variables = Vec::new();
    let mut earlier = HashMap::new();
    let (mut rest, mut line) = (text, 1);
    while !rest.is_empty() {
        let start = rest.trim_start_matches(is_blank);
        let start = start.strip_prefix("export").filter(|s| s.starts_with(is_blank)).unwrap_or(start);
        let start = start.trim_start_matches(is_blank);
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let (name, after) = start.split_at(start.find(|c| !is_in_name(c)).unwrap_or(start.len()));
        let assigned = after.trim_start_matches(is_blank).strip_prefix('=').and_then(read_value);
        let after = assigned.as_ref().map_or(after, |value| value.after);
        // A name alone passes the environment's value on, in Docker's files.
        if !name.is_empty() && (assigned.is_some() || !ends_line(after)) {
            let value = assigned.map(|value| match expand && value.expands {
                true => expanded(&value.text, &earlier),
                false => value.text,
            });
            earlier.insert(name, value.clone().unwrap_or_default());
            variables.push(Variable { name: name.to_owned(), line, value });
        }
        let next = after.split_once('\n').map_or("", |(_, next)| next);
        line += rest[..rest.len() - next.len()].matches('\n').count();
        rest = next;
    }
    variables
}

struct RawValue<'a> {
    text: String,
    expands: bool,
    after: &'a str,
}

fn read_value(source: &str) -> Option<RawValue<'_>> {
    let trimmed = source.trim_start_matches(is_blank);
    if let Some(quote) = trimmed.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        return read_quoted(&trimmed[1..], quote);
    }
    let (line, after) = source.split_at(source.find('\n').unwrap_or(source.len()));
    let comment = line.match_indices('#').find(|&(at, _)| line[..at].ends_with(is_blank));
    let text = line[..comment.map_or(line.len(), |(at, _)| at)].trim().to_owned();
    Some(RawValue { text, expands: true, after })
}

/// It may span lines, but must end one, so that a stray quote does not swallow the settings below it.
fn read_quoted(source: &str, quote: char) -> Option<RawValue<'_>> {
    let mut text = String::new();
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        if c == quote {
            let after = chars.as_str();
            return ends_line(after).then_some(RawValue { text, expands: quote == '"', after });
        }
        let is_escape = c == '\\' && quote == '"' && chars.as_str().starts_with(['"', '\\']);
        text.push(if is_escape { chars.next()? } else { c });
    }
    None
}

fn expanded(text: &str, earlier: &HashMap<&str, String>) -> String {
    let mut result = String::new();
    let mut rest = text;
    while result.len() < MAX_VALUE_BYTES
        && let Some((before, reference)) = rest.split_once("${")
        && let Some((inner, after)) = reference.split_once('}')
    {
        let (name, fallback) = inner.split_once(":-").unwrap_or((inner, ""));
        let value = std::env::var(name).ok().or_else(|| earlier.get(name).cloned());
        result.push_str(before);
        result.push_str(value.as_deref().filter(|value| !value.is_empty()).unwrap_or(fallback));
        rest = after;
    }
    result.truncate(result.floor_char_boundary(MAX_VALUE_BYTES));
    result + rest
}

fn ends_line(rest: &str) -> bool {
    matches!(rest.trim_start_matches(is_blank).chars().next(), None | Some('\n' | '#'))
}

fn is_blank(c: char) -> bool {
    c != '\n' && (c.is_whitespace() || c == '\u{feff}')
}
