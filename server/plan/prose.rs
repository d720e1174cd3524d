//! Puts outside text into Markdown as text, so that it can make no block, link, tag or attribute.

use url::Url;

use crate::text::{backslashed, is_deceptive, squeeze};

pub fn one_line(text: &str) -> String {
    squeeze(text).replace(is_deceptive, "")
}

/// One line, in which only code spans and emphasis keep their meaning.
pub fn escape(text: &str) -> String {
    let line = one_line(text);
    let pieces: Vec<&str> = line.split('`').collect();
    let inner = pieces.get(1..pieces.len() - 1).unwrap_or_default();
    let has_plain_spans = pieces.len() % 2 == 1 && !inner.contains(&"");
    let piece = |(index, piece): (usize, &&str)| match index % 2 {
        1 if has_plain_spans => (*piece).to_owned(),
        _ => backslashed(piece, "\\<[]{}"),
    };
    let pieces: Vec<String> = pieces.iter().enumerate().map(piece).collect();
    escape_start(pieces.join(if has_plain_spans { "`" } else { "\\`" }))
}

pub fn link(title: &str, url: &Url) -> String {
    // The parser of addresses has already encoded spaces and angle brackets.
    let address = url.as_str().replace('\\', "%5C").replace('`', "%60");
    match escape(title) {
        title if title.is_empty() => format!("<{address}>"),
        title => format!("[{title}]({})", address.replace('(', "%28").replace(')', "%29")),
    }
}

fn escape_start(mut line: String) -> String {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let starts_a_block = match digits {
        0 => line.starts_with(['#', '>', '-', '+', '*', '_', '~', '=', ':', '!', '?', '|', '$', '%', '/']),
        _ => line[digits..].starts_with(['.', ')']),
    };
    if starts_a_block {
        line.insert(digits, '\\');
    }
    line
}
