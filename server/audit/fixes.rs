//! Quick fixes, offered only where the text has a shape for which one is sure.

use std::collections::HashMap;

use super::Finding;
use super::rules::PROGRAMS;
use crate::syntax::{Kind, Modifier, Part, Script, Statement, Word};
use crate::text::{Edit, Fix, Span};

pub fn attach(text: &str, script: &Script, findings: &mut [Finding]) {
    if findings.iter().all(|finding| fixer(&finding.rule).is_none()) {
        return;
    }
    let mut commands: HashMap<usize, Site> = HashMap::new();
    script.visit(&mut |statement| match &statement.kind {
        Kind::Pipeline(stages) if stages.len() == 2 => {
            commands.insert(stages[0].span.start, Site { text, script, statement });
        }
        Kind::Command(_) => {
            commands.entry(statement.span.start).or_insert(Site { text, script, statement });
        }
        _ => {}
    });
    for finding in findings {
        let site = commands.get(&finding.span.start);
        finding.fix = fixer(&finding.rule).zip(site).and_then(|(fixer, site)| fixer(site));
    }
}

/// For a step that is `ssh HOST` and then commands for that host: the host, and the script without that line.
pub fn move_to_host(script: &str) -> Option<(&str, &str)> {
    let (first, rest) = script.split_once('\n')?;
    let host = first.strip_prefix("ssh ")?.trim();
    let rest = rest.strip_suffix("\nexit\n").map_or(rest, |kept| &rest[..=kept.len()]);
    let is_plain =
        host.chars().all(|c| c.is_ascii_alphanumeric() || "@._-".contains(c)) && !host.starts_with('-');
    let moves_again = |line: &str| {
        matches!(line.split_whitespace().next(), Some("ssh" | "su" | "exit" | "logout"))
            || ["sudo su", "sudo -i", "sudo -s"].iter().any(|opener| line.starts_with(opener))
    };
    (is_plain && !rest.lines().any(moves_again)).then_some((host, rest))
}

struct Site<'a> {
    text: &'a str,
    script: &'a Script,
    statement: &'a Statement,
}

fn fixer(rule: &str) -> Option<fn(&Site) -> Option<Fix>> {
    Some(match rule {
        "delete-empty-variable" => require_variables,
        "git-force-push" => push_with_lease,
        "run-download" => download_first,
        "lines-after-shell" => feed_nested_shell,
        _ => return None,
    })
}

fn require_variables(site: &Site) -> Option<Fix> {
    let is_path = |word: &&Word| {
        word.parts.iter().any(|part| matches!(part, Part::Text { text, .. } if text.contains('/')))
    };
    let parts = words(site.statement)?.iter().skip(1).filter(is_path).flat_map(|word| &word.parts);
    let edits: Vec<Edit> = parts
        .filter_map(|part| match part {
            Part::Variable { name, modifier: Modifier::None, span, .. } if name != "HOME" => {
                Some(edit(span.clone(), format!("${{{name}:?}}")))
            }
            _ => None,
        })
        .collect();
    Some(Fix { title: format!("Stop if it is empty: {}", edits.first()?.text), edits })
}

fn push_with_lease(site: &Site) -> Option<Fix> {
    let words = words(site.statement)?;
    let is_force = |word: &&Word| matches!(word.literal().as_deref(), Some("-f" | "--force"));
    let forces_otherwise = |text: String| text.starts_with('+') || text == "--mirror";
    let edits: Vec<Edit> =
        words.iter().filter(is_force).map(|word| edit(word.span.clone(), "--force-with-lease")).collect();
    (!edits.is_empty() && !words.iter().filter_map(Word::literal).any(forces_otherwise))
        .then(|| Fix { title: "Use --force-with-lease".to_owned(), edits })
}

/// For `curl URL | [sudo] [NAME=value] sh [-s -- ARGUMENTS]`.
fn download_first(site: &Site) -> Option<Fix> {
    const FILE: &str = "downloaded.sh";
    let Kind::Pipeline(stages) = &site.statement.kind else { return None };
    let [download, run] = stages.as_slice() else { return None };
    let literal = |word: &Word| word.literal().unwrap_or_default();
    let run_words = words(run)?;
    let shell = run_words.iter().position(|word| PROGRAMS.shells.has(&literal(word)))?;
    let is_stdin_flag = |word: &&Word| matches!(literal(word).as_str(), "-" | "-s" | "--");
    let flags = run_words[shell + 1..].iter().take_while(is_stdin_flag).count();
    let has_other_options = flags == 0 && run_words.len() > shell + 1;
    if !matches!(literal(words(download)?.first()?).as_str(), "curl" | "wget") || has_other_options {
        return None;
    }
    let pause = format!(" > {FILE} && cat {FILE} && read -rp 'Press Enter to run it. ' && ");
    let edits = vec![
        edit(download.span.end..run.span.start, pause),
        edit(run_words[shell].span.end..run_words[shell + flags].span.end, format!(" {FILE}")),
    ];
    Some(Fix { title: "Download it, read it, then run it".to_owned(), edits })
}

/// For `ssh host`, `sudo -i` or `su -` on a line of its own: the lines after it become its input.
fn feed_nested_shell(Site { text, script, statement }: &Site) -> Option<Fix> {
    const END: &str = "END_OF_STEP";
    let at = script.statements.iter().position(|top| top.span == statement.span)?;
    let later = &script.statements[at + 1..];
    let between = text.get(statement.span.end..later.first()?.span.start)?;
    // After an `exit`, the lines are meant for this shell again.
    let leaves = |each: &Statement| matches!(text.get(each.span.clone()), Some("exit" | "logout"));
    if !between.contains('\n') || text.contains(END) || later.iter().rev().skip(1).any(leaves) {
        return None;
    }
    let shell = match words(statement)?.first()?.literal()?.as_str() {
        "ssh" => " bash",
        "sudo" | "su" | "newgrp" => "",
        _ => return None,
    };
    let end = text.trim_end().len();
    let edits = vec![
        edit(statement.span.end..statement.span.end, format!("{shell} <<'{END}'")),
        edit(later[0].span.start..later[0].span.start, "set -e\n"),
        edit(end..end, format!("\n{END}")),
    ];
    Some(Fix { title: "Run the lines after it in that shell".to_owned(), edits })
}

fn words(statement: &Statement) -> Option<&[Word]> {
    match &statement.kind {
        Kind::Command(command) => Some(&command.words),
        _ => None,
    }
}

fn edit(span: Span, text: impl Into<String>) -> Edit {
    Edit { span, text: text.into() }
}
