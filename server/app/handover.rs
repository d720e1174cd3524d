//! The transcript of any past run, as Markdown that a colleague can read.

use std::time::Duration;

use jiff::Timestamp;

use crate::config::Settings;
use crate::error::Result;
use crate::front::{Outcome, StepResult};
use crate::gate::{Approver, Origin};
use crate::store::logs::{self, Entry, LoggedRun, Note};
use crate::text::{self, backslashed, fenced, one_line, visible};

/// Of a run (the latest if `None`), with every run that it resumed or shared its shell with, and all its rounds.
pub fn transcript(settings: &Settings, run: Option<&str>) -> Result<String> {
    let runs = logs::series(settings, run)?;
    let first = runs.first().cloned().unwrap_or_default();
    let mut page =
        format!("# Run of {}\n\n- Started: {}\n", plain(&first.subject.label()), date(&first.started_at));
    let mut operators: Vec<&str> = runs.iter().filter_map(|run| run.operator.as_deref()).collect();
    operators.dedup();
    if !operators.is_empty() {
        page += &format!("- Run by: {}\n", plain(&operators.join(", ")));
    }
    let mut places: Vec<&str> = Vec::new();
    for entry in runs.iter().flat_map(|run| &run.entries).filter(|entry| entry.approved_by.is_some()) {
        if !places.contains(&entry.target.as_str()) {
            places.push(&entry.target);
        }
    }
    if !places.is_empty() {
        page += &format!("- On: {}\n", plain(&places.join(", ")));
    }
    page += &format!("- Result: {}\n", plain(&result(&runs)));
    for (index, run) in runs.iter().enumerate() {
        page += &part(run, index, runs.len() > 1);
    }
    Ok(page)
}

/// That of the last run of each round.
fn result(runs: &[LoggedRun]) -> String {
    let is_last = |(index, run): &(usize, &LoggedRun)| {
        runs[index + 1..].iter().all(|later| later.subject.round != run.subject.round)
    };
    let said = |(_, run): (usize, &LoggedRun)| match &run.subject.round {
        Some(round) => format!("{round}: {}", ending(run)),
        None => ending(run),
    };
    runs.iter().enumerate().filter(is_last).map(said).collect::<Vec<_>>().join("; ")
}

fn ending(run: &LoggedRun) -> String {
    run.exit_code.map_or("not finished".to_owned(), |code| format!("exit code {code}"))
}

fn part(run: &LoggedRun, index: usize, is_one_of_several: bool) -> String {
    let mut text = String::new();
    if is_one_of_several {
        let what = run.subject.round.as_deref().unwrap_or(if index == 0 { "Started" } else { "Continued" });
        text += &format!("\n---\n\n*{} at {}, as run {}.*\n", plain(what), date(&run.started_at), run.id);
    }
    let notes = |position: usize| {
        let here = run.notes.iter().filter(move |(after, _)| *after == position);
        here.map(|(_, Note { at, text })| format!("\n> **Note, {}:** {}\n", time(at), plain(text)))
            .collect::<String>()
    };
    for (position, entry) in run.entries.iter().enumerate() {
        text += &(notes(position) + &step(entry));
    }
    text += &notes(run.entries.len());
    let end = &run.closing;
    text.extend(end.stopped.iter().map(|reason| format!("\n**{}**\n", plain(reason))));
    if !end.not_run.is_empty() {
        text += "\nNot run:\n\n";
        text.extend(end.not_run.iter().map(|(what, why)| format!("- {}: {}\n", plain(what), plain(why))));
    }
    text
}

fn step(entry: &Entry) -> String {
    let duration = Duration::from_millis(entry.duration_ms);
    let verdict =
        StepResult { outcome: entry.outcome, status: entry.status, duration, ..StepResult::default() }
            .verdict();
    let mut facts = format!("**{verdict}**");
    if let Some(by) = entry.approved_by {
        let at = entry.started_at.as_ref().map(|at| format!(" at {}", time(at))).unwrap_or_default();
        facts += &format!("{at} on {}. Risk {}, approved {}", plain(&entry.target), entry.risk, approval(by));
    }
    let mut text = format!("\n## {}\n\n{facts}.\n", plain(entry.title.as_ref().unwrap_or(&entry.name)));
    if entry.outcome != Outcome::Skipped {
        text += &format!("\n{}", fenced("sh", &visible(&entry.script)));
    }
    if let Some(before) = &entry.replaces {
        let who = if entry.origin == Origin::Model { "Repaired by a model" } else { "Edited" };
        let diff = text::diff(before, entry.as_written.as_ref().unwrap_or(&entry.script));
        text += &format!("\n{who}:\n\n{}", fenced("diff", &visible(&diff)));
    }
    if !entry.output.is_empty() {
        text += &format!("\nOutput:\n\n{}", fenced("text", &visible(&entry.output)));
    }
    for note in &entry.notes {
        text += &if note.contains('\n') {
            format!("\n{}", fenced("text", &visible(note)))
        } else {
            format!("\n{}\n", plain(note))
        };
    }
    text
}

fn approval(by: Approver) -> &'static str {
    match by {
        Approver::Person => "at its prompt",
        Approver::Request => "by asking for it",
        Approver::ApproveRest => "with the rest",
        Approver::UntilChange => "as one that only reads",
        Approver::YesFlag => "by `--yes`",
        Approver::AutoApprove => "by `AUTO_APPROVE`",
        Approver::Sandbox => "by its sandbox",
        Approver::Rehearsal => "as a rehearsal",
    }
}

/// In UTC, since the reader may be anywhere.
fn date(stamp: &str) -> String {
    stamp
        .parse::<Timestamp>()
        .map_or_else(|_| "an unknown time".to_owned(), |at| at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}

fn time(stamp: &str) -> String {
    stamp.parse::<Timestamp>().map(|at| at.strftime("%H:%M:%S").to_string()).unwrap_or_default()
}

/// One line in which nothing is markup.
fn plain(text: &str) -> String {
    backslashed(&one_line(text), r"\`*_[]<>#|&~!")
}
