//! Quick fixes, offered only where the text has a shape for which one is sure.

use std::collections::HashMap;

use super::Finding;
use super::rules::PROGRAMS;
use crate::syntax::{Kind, Modifier, Part, Script, Statement, Word};
use crate::text::{Edit, Fix, Span};

pub fn attach(script: &Script, findings: &mut [Finding]) {
    if findings.iter().all(|finding| fixer(&finding.rule).is_none()) {
        return;
    }
    let mut commands: HashMap<usize, &Statement> = HashMap::new();
    script.visit(&mut |statement| match &statement.kind {
        Kind::Pipeline(stages) if stages.len() == 2 => {
            commands.insert(stages[0].span.start, statement);
        }
        Kind::Command(_) => {
            commands.entry(statement.span.start).or_insert(statement);
        }
        _ => {}
    });
    for finding in findings {
        let site = commands.get(&finding.span.start);
        finding.fix = fixer(&finding.rule).zip(site).and_then(|(fixer, site)| fixer(site));
    }
}

fn fixer(rule: &str) -> Option<fn(&Statement) -> Option<Fix>> {
    Some(match rule {
        "delete-empty-variable" => require_variables,
        "git-force-push" => push_with_lease,
        "run-download" => download_first,
        _ => return None,
    })
}

fn require_variables(statement: &Statement) -> Option<Fix> {
    let is_path = |word: &&Word| {
        word.parts.iter().any(|part| matches!(part, Part::Text { text, .. } if text.contains('/')))
    };
    let parts = words(statement)?.iter().skip(1).filter(is_path).flat_map(|word| &word.parts);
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

fn push_with_lease(statement: &Statement) -> Option<Fix> {
    let words = words(statement)?;
    let is_force = |word: &&Word| matches!(word.literal().as_deref(), Some("-f" | "--force"));
    let forces_otherwise = |text: String| text.starts_with('+') || text == "--mirror";
    let edits: Vec<Edit> =
        words.iter().filter(is_force).map(|word| edit(word.span.clone(), "--force-with-lease")).collect();
    (!edits.is_empty() && !words.iter().filter_map(Word::literal).any(forces_otherwise))
        .then(|| Fix { title: "Use --force-with-lease".to_owned(), edits })
}

/// For `curl URL | [sudo] [NAME=value] sh [-s -- ARGUMENTS]`.
fn download_first(statement: &Statement) -> Option<Fix> {
    const FILE: &str = "downloaded.sh";
    let Kind::Pipeline(stages) = &statement.kind else { return None };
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

fn words(statement: &Statement) -> Option<&[Word]> {
    match &statement.kind {
        Kind::Command(command) => Some(&command.words),
        _ => None,
    }
}

fn edit(span: Span, text: impl Into<String>) -> Edit {
    Edit { span, text: text.into() }
}
