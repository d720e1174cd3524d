//! Characters that a word processor or an input method put where bash expects ASCII.

use crate::document::{Problem, Step};
use crate::syntax::scan::{Quoting, Scan};
use crate::text::{Edit, Fix};

const MAX_REPORTED: usize = 100;

pub fn typographic_problems(step: &Step, scan: &Scan) -> Vec<Problem> {
    if step.script.is_ascii() {
        return Vec::new();
    }
    let unquoted = step
        .script
        .char_indices()
        .filter(|(at, c)| !c.is_ascii() && scan.marks.get(*at) == Some(&Quoting::Bare));
    let found: Vec<(char, &str, Edit)> = unquoted
        .filter_map(|(at, c)| {
            let span = at..at + c.len_utf8();
            let (name, plain) = replacement(c, &step.script[..at], &step.script[span.end..])?;
            Some((c, name, Edit { span: step.locate(span), text: plain.to_owned() }))
        })
        .take(MAX_REPORTED)
        .collect();
    // Quotes come in pairs, and mending one alone would leave the line worse.
    let quotes: Vec<Edit> =
        found.iter().filter(|(_, name, _)| name.ends_with("quote")).map(|(.., edit)| edit.clone()).collect();
    let problem = |(c, name, edit): (char, &str, Edit)| {
        let plain = if edit.text == " " { "a plain space".to_owned() } else { format!("`{}`", edit.text) };
        let message =
            format!("This is {name} (U+{:04X}), which bash does not read as {plain}.", u32::from(c));
        let problem = Problem::warning("typographic-character", edit.span.clone(), message);
        let (title, edits) = if name.ends_with("quote") {
            ("Use straight quotes".to_owned(), quotes.clone())
        } else {
            (format!("Replace with {plain}"), vec![edit])
        };
        Problem { fix: Some(Fix { title, edits }), ..problem }
    };
    found.into_iter().map(problem).collect()
}

fn replacement(c: char, before: &str, after: &str) -> Option<(&'static str, &'static str)> {
    Some(match c {
        '\u{a0}' | '\u{202f}' | '\u{2007}' => ("a no-break space", " "),
        '\u{3000}' => ("a full-width space", " "),
        '\u{2000}'..='\u{200a}' => ("a typographic space", " "),
        '“' | '”' | '„' | '＂' => ("a typographic quote", "\""),
        '’' if before.ends_with(char::is_alphabetic) && after.starts_with(char::is_alphabetic) => {
            return None;
        }
        '‘' | '’' | '＇' => ("a typographic quote", "'"),
        '‐' | '‑' | '−' | '－' => ("a typographic hyphen", "-"),
        '–' | '—' | '―' if before.ends_with('-') || after.starts_with('-') => {
            ("a typographic dash", "-")
        }
        '–' | '—' | '―' if before.ends_with(char::is_whitespace) => {
            ("a typographic dash", dashes(c, after))
        }
        '｜' => ("a full-width bar", "|"),
        _ => return None,
    })
}

/// Editors turn `--` into either dash and `-` into the shorter, so the option's name must decide.
fn dashes(dash: char, after: &str) -> &'static str {
    let length =
        after.bytes().take(32).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'-').count();
    let is_word = length > 3 && after[..length].contains(['a', 'e', 'i', 'o', 'u']);
    if is_word || (dash != '–' && length != 1) { "--" } else { "-" }
}
