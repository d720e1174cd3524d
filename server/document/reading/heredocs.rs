//! Heredocs whose terminator bash would miss, taking the commands after it for data.

use super::lines::{Line, judge};
use crate::document::excerpt::{indent_of, lines};
use crate::document::{Problem, Step};
use crate::syntax::scan::{Heredoc, Scan};

/// Whether `text` starts with the terminator and stray spaces, and no true terminator follows.
pub fn is_padded_end(heredoc: &Heredoc, text: &str) -> bool {
    let mut lines =
        text.lines().map(|line| if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line });
    let resembles = |line: &str| line.trim_end_matches([' ', '\t']) == heredoc.delimiter;
    lines.next().is_some_and(|line| resembles(line) && line != heredoc.delimiter)
        && lines.find(|line| resembles(line) || line.contains("<<")) != Some(heredoc.delimiter.as_str())
}

/// An error where commands would be lost. Otherwise a warning, since bash ends the heredoc with the step.
pub fn unended_heredoc(step: &Step, scan: &Scan) -> Option<Problem> {
    let open = scan.open_heredoc();
    let heredoc = open.or_else(|| scan.heredocs.iter().find(|heredoc| runs_into_next(step, heredoc)))?;
    let (body, delimiter) = (step.script.get(heredoc.body.clone())?, &heredoc.delimiter);
    let near_miss = lines(body).find(|(_, line)| line.trim() == delimiter.as_str());
    let loses_commands = near_miss.is_some() || body.lines().any(|line| judge(line) == Line::Command);
    let report = if loses_commands && step.doubt.is_none() { Problem::error } else { Problem::warning };
    let message = format!(
        "This here-document does not end where it should, so the lines after it are data. End it with `{delimiter}` alone at the start of a line."
    );
    let problem = report("unclosed-heredoc", step.locate(heredoc.word.clone()), message);
    let Some((at, line)) = near_miss else { return Some(problem) };
    let start = heredoc.body.start + at;
    let span = step.locate(start..start + line.trim_end_matches('\n').len());
    Some(problem.fixed_by("Remove the spaces around the terminator", span, delimiter.as_str()))
}

/// Its own terminator is indented, so it ends at that of the next heredoc.
fn runs_into_next(step: &Step, heredoc: &Heredoc) -> bool {
    let body = step.script.get(heredoc.body.clone()).unwrap_or_default();
    let Some((before, after)) = body.split_once("<<") else { return false };
    before.lines().any(|line| indent_of(line) > 0 && line.trim() == heredoc.delimiter)
        && after.lines().next().is_some_and(|line| line.contains(&heredoc.delimiter))
}
