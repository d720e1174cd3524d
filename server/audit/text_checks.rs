//! Checks on the characters of a script, whatever it would run.

use super::{Finding, Policy};
use crate::secrets::find_keys;
use crate::text::{Edit, Fix, is_deceptive};

const MAX_FINDINGS: usize = 1000;

/// One finding for each line that has any.
pub fn hidden_characters(text: &str, policy: &Policy) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let hidden: Vec<(usize, char)> =
            line.char_indices().filter(|&(at, c)| is_hidden(line, at, c)).collect();
        if let Some(&(at, c)) = hidden.first().filter(|_| findings.len() < MAX_FINDINGS) {
            let span = |at: usize, c: char| start + at..start + at + c.len_utf8();
            let edits =
                hidden.iter().map(|&(at, c)| Edit { span: span(at, c), text: String::new() }).collect();
            let fix = Some(Fix { title: "Remove the hidden characters".to_owned(), edits });
            let finding =
                policy.finding("hidden-characters", &format!("U+{:04X}", u32::from(c)), span(at, c));
            findings.extend(finding.map(|finding| Finding { fix, ..finding }));
        }
        start += line.len();
    }
    findings
}

pub fn written_secrets(text: &str, policy: &Policy) -> Vec<Finding> {
    let is_sample = |key: &str| {
        let key = key.to_ascii_lowercase();
        ["example", "xxxx", "your", "redacted", "..."].iter().any(|sign| key.contains(sign))
    };
    let keys =
        find_keys(text).into_iter().filter(|span| text.get(span.clone()).is_some_and(|key| !is_sample(key)));
    keys.take(MAX_FINDINGS).filter_map(|span| policy.finding("secret-in-document", "", span)).collect()
}

/// Joiners are ordinary inside emoji and in Arabic and Indic words.
fn is_hidden(line: &str, at: usize, c: char) -> bool {
    let joins_letters = || {
        let neighbours = [line[..at].chars().next_back(), line[at + c.len_utf8()..].chars().next()];
        neighbours.iter().all(|each| each.is_some_and(|each| !each.is_ascii() && !is_deceptive(each)))
    };
    is_deceptive(c) && !(matches!(c, '\u{200c}' | '\u{200d}') && joins_letters())
}
