//! Reads planner-shell's cache, whose plans have a bare command under each numbered heading.

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use super::CachedPlan;
use crate::error::{Error, Result};
use crate::text::{fenced, is_name_char};

/// Its plans as runbooks, the oldest first. It does not record their system, so the caller names one.
pub fn planner_shell(path: &Path, os_family: &str) -> Result<Vec<CachedPlan>> {
    let failed = |reason: &str| {
        Error::bad_input(format!(
            "Cannot import {}: {reason}. Name planner-shell's .plan_cache.db.",
            path.display()
        ))
    };
    if !path.is_file() {
        return Err(failed("there is no such file"));
    }
    let read = || -> rusqlite::Result<Vec<Option<CachedPlan>>> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let sql = "SELECT * FROM plans WHERE task_text IS NOT NULL AND plan IS NOT NULL ORDER BY timestamp";
        connection.prepare(sql)?.query_map([], |row| Ok(plan_of(row, os_family)))?.collect()
    };
    let plans = read().map_err(|error| match error {
        rusqlite::Error::SqlInputError { msg, .. } => failed(&msg),
        error => failed(&error.to_string()),
    })?;
    Ok(plans.into_iter().flatten().collect())
}

/// Puts what stands under each `## N.` heading into a code block, unless it has one already.
pub fn fence_commands(plan: &str) -> String {
    let mut sections: Vec<(Option<&str>, Vec<&str>)> = vec![(None, Vec::new())];
    let mut heredoc_end = None;
    for line in plan.trim_start_matches('\u{feff}').lines() {
        if heredoc_end.is_none() && line.starts_with("## ") && (is_numbered(line) || is_after_gap(&sections))
        {
            sections.push((Some(line), Vec::new()));
        } else if let Some((heading, body)) = sections.last_mut() {
            heredoc_end = match heredoc_end {
                Some(end) => (line.trim() != end).then_some(end),
                None => heading.and(heredoc_delimiter(line)),
            };
            body.push(line);
        }
    }
    let texts =
        sections.iter().map(|(heading, body)| section(*heading, body)).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join("\n")
}

/// Its vectors are left behind: it does not say which model made them.
fn plan_of(row: &Row<'_>, os_family: &str) -> Option<CachedPlan> {
    let text = |column: &str| match row.get_ref(column).ok()? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) if !bytes.trim_ascii().is_empty() => {
            Some(String::from_utf8_lossy(bytes).into_owned())
        }
        _ => None,
    };
    let task = text("task_text")?;
    let entry = match text("url").or_else(|| text("markdown_file")) {
        Some(source) => {
            CachedPlan { task: task.trim().to_owned(), ..CachedPlan::for_document(&source, &task, os_family) }
        }
        None => CachedPlan::for_task(&task, os_family),
    };
    Some(CachedPlan { markdown: fence_commands(&text("plan")?), ..entry })
}

fn section(heading: Option<&str>, lines: &[&str]) -> String {
    let is_filler = |line: &&str| matches!(line.trim(), "" | "---");
    let start = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or(lines.len());
    let end = lines.iter().rposition(|line| !is_filler(line)).map_or(start, |last| last + 1).max(start);
    let body: String = lines[start..end].iter().map(|line| format!("{line}\n")).collect();
    let before_heredoc = lines.iter().take_while(|line| heredoc_delimiter(line).is_none());
    let has_fence =
        before_heredoc.map(|line| line.trim_start()).any(|l| l.starts_with("```") || l.starts_with("~~~"));
    match heading {
        None => body,
        Some(heading) if body.is_empty() => format!("{heading}\n"),
        Some(heading) if has_fence || !is_numbered(heading) => format!("{heading}\n\n{body}"),
        Some(heading) => format!("{heading}\n\n{}", fenced("bash", without_backticks(&body))),
    }
}

/// A command that is one code span would otherwise run as a substitution.
fn without_backticks(body: &str) -> &str {
    let inner = body.trim().strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    inner.filter(|inner| !inner.contains(['`', '\n'])).unwrap_or(body)
}

fn is_numbered(heading: &str) -> bool {
    let name = heading.trim_start_matches(['#', ' ']);
    name.strip_prefix("Step ").unwrap_or(name).starts_with(|c: char| c.is_ascii_digit())
}

/// Straight after a command, `## text` is a shell comment.
fn is_after_gap(sections: &[(Option<&str>, Vec<&str>)]) -> bool {
    sections.last().and_then(|(_, body)| body.last()).is_some_and(|line| line.trim().is_empty())
}

fn heredoc_delimiter(line: &str) -> Option<&str> {
    let word = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let word = word.split(|c| !is_name_char(c)).next()?;
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_').then_some(word)
}
