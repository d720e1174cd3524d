//! Prose that sends the reader to another machine.

use crate::document::excerpt::span_in;
use crate::text::Span;

/// Nearly every paragraph fails this quick test.
fn may_speak_of_login(paragraph: &str) -> bool {
    ["og in", "ogin", "og on", "SSH", "ssh"].iter().any(|sign| paragraph.contains(sign))
}

/// Where a paragraph tells the reader to log in to another machine.
pub fn login_in(paragraph: &str) -> Option<Span> {
    const MACHINES: [&str; 10] =
        ["server", "host", "node", "machine", "instance", "vm", "bastion", "box", "primary", "replica"];
    if !may_speak_of_login(paragraph) {
        return None;
    }
    let words: Vec<&str> = paragraph.split_whitespace().take(400).collect();
    let lower: Vec<String> =
        words.iter().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()).collect();
    let lower: Vec<&str> = lower.iter().map(String::as_str).collect();
    (0..words.len()).find_map(|at| {
        let (length, is_ssh) = match &lower[at..] {
            ["log", "in" | "on", "to", ..] | ["ssh", "in", "to", ..] => (3, lower[at] == "ssh"),
            ["log", "into" | "onto", ..] | ["login", "to" | "into", ..] => (2, false),
            ["ssh", "into" | "to" | "onto", ..] => (2, true),
            _ => return None,
        };
        let is_machine = |word: &&str| {
            MACHINES.contains(&word.trim_end_matches('s')) || word.ends_with(|c: char| c.is_ascii_digit())
        };
        let named = lower[at + length..].iter().take(4).position(is_machine).or(is_ssh.then_some(0))?;
        Some(span_in(paragraph, words[at]).start..span_in(paragraph, words.get(at + length + named)?).end)
    })
}
