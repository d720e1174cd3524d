//! `mdstep logs`.

use std::time::Duration;

use serde_json::{Value, json};

use super::flags::Globals;
use super::input;
use super::output;
use super::table::{local_time, table};
use crate::app::handover;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::store::logs::{self, Entry, LoggedRun};
use crate::text::{one_line, visible};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// For `show`: a transcript to hand over
    Markdown,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the runs, the latest first
    List,
    /// Show every command of one run
    Show {
        /// Its index in the list, its id or part of its id [default: the latest]
        run: Option<String>,
    },
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let settings = globals.settings(&input::current_folder()?, Vec::new())?;
    match args.action {
        Some(Action::Show { run }) if args.format == Format::Markdown => {
            output::print(&handover::transcript(&settings, run.as_deref())?)?;
        }
        _ if args.format == Format::Markdown => {
            return Err(Error::bad_input(
                "Only a run has a transcript. Use `mdstep logs show --format markdown`.",
            ));
        }
        None | Some(Action::List) => list(&settings, args.format)?,
        Some(Action::Show { run }) => show(&logs::find(&settings, run.as_deref())?, args.format)?,
    }
    Ok(0)
}

fn list(settings: &Settings, format: Format) -> Result<()> {
    let runs = logs::list(settings);
    if format == Format::Json {
        return output::print_json(
            &json!({"version": 1, "runs": runs.iter().map(summary).collect::<Vec<_>>()}),
        );
    }
    if runs.is_empty() {
        output::note("No run has been logged yet.");
        return Ok(());
    }
    let rows = runs.iter().zip(1..).map(|(run, index): (_, usize)| {
        [
            index.to_string(),
            run.id.clone(),
            local_time(run.started_at.parse().ok()),
            ending(run),
            run.subject.label(),
        ]
    });
    output::print(&table(["#", "RUN", "STARTED", "RESULT", "FILE OR TASK"], rows))
}

fn show(run: &LoggedRun, format: Format) -> Result<()> {
    if format == Format::Json {
        let mut json = summary(run);
        json["version"] = json!(1);
        json["document"] = json!(run.document);
        json["knowledge"] = json!(run.subject.knowledge);
        json["notes"] = json!(run.notes.iter().map(|(_, note)| note).collect::<Vec<_>>());
        json["steps"] = json!(run.entries);
        return output::print_json(&json);
    }
    let (label, started) = (one_line(&run.subject.label()), local_time(run.started_at.parse().ok()));
    let steps: String = run.entries.iter().zip(1..).map(|(entry, number)| step(entry, number)).collect();
    let knowledge: String =
        run.subject.knowledge.iter().map(|note| format!("Knowledge for {note}\n")).collect();
    let heading = format!("Run {}: {label}\nStarted {started}; {}\n", run.id, ending(run));
    output::print(&visible(&format!("{heading}{knowledge}{steps}")))
}

fn summary(run: &LoggedRun) -> Value {
    let logs::Subject { file, url, task, .. } = &run.subject;
    json!({"id": run.id, "startedAt": run.started_at, "file": file, "url": url, "task": task, "exitCode": run.exit_code})
}

fn ending(run: &LoggedRun) -> String {
    match run.exit_code {
        Some(code) => format!("exit {code}"),
        None if run.started_at.is_empty() => "unreadable".to_owned(),
        None => "unfinished".to_owned(),
    }
}

fn step(entry: &Entry, number: usize) -> String {
    let time = Duration::from_millis(entry.duration_ms);
    let status = entry.status.map(|status| format!(", status {status}, {:.2} s", time.as_secs_f64()));
    let approval =
        entry.approved_by.map_or("not approved".to_owned(), |by| format!("approved by {}", word(by)));
    let (origin, target) = (word(entry.origin), one_line(&entry.target));
    let details = if entry.script.is_empty() {
        String::new()
    } else {
        format!("   origin {origin}, risk {}, {approval}, on {target}\n", entry.risk)
    };
    // A plan's headings have their own numbers.
    let name = entry.name.strip_prefix(&format!("{number}. ")).unwrap_or(&entry.name);
    format!(
        "\n{number}. {}: {}{}\n{details}{}{}{}",
        one_line(name),
        word(entry.outcome),
        status.unwrap_or_default(),
        marked("$", &entry.script),
        marked("|", &entry.output),
        marked("!", &entry.notes.join("\n")),
    )
}

/// The same word as in the JSON.
fn word(variant: impl serde::Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().to_owned()
}

fn marked(mark: &str, text: &str) -> String {
    text.lines().map(|line| format!("   {mark} {line}\n")).collect()
}
