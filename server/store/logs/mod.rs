//! A record of every command of every run: one file a run, one JSON record a line.

mod read;
mod write;

use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use read::{find, list, series};
pub use write::{RunLog, new_id};

use crate::audit::Risk;
use crate::config::Settings;
use crate::gate::{Approver, Origin};

const VERSION: u32 = 1;
const EXTENSION: &str = ".jsonl";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
    Refused,
    #[default]
    Unknown,
}

/// What a run was of.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Subject {
    pub file: Option<PathBuf>,
    pub url: Option<String>,
    pub task: Option<String>,
    pub cache_key: Option<String>,
    /// The masked query, the count and the ids of the records that the model was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub knowledge: Option<String>,
    /// The host or value that this run is for, when there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<String>,
    /// Shared by the runs that make one transcript: a run, those that resume it, and its rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
}

/// Callers mask it; the log bounds its output.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Entry {
    pub step_id: String,
    pub name: String,
    pub script: String,
    /// An edit or a repair, with the step's placeholders in place of this run's values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_written: Option<String>,
    /// The step's own text, in that case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// Its name with its number in the guide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    pub origin: Origin,
    pub risk: Risk,
    pub approved_by: Option<Approver>,
    pub target: String,
    pub outcome: Outcome,
    pub status: Option<i32>,
    pub duration_ms: u64,
    pub output: String,
    pub notes: Vec<String>,
}

/// What the user wrote down during a run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Note {
    pub at: String,
    pub text: String,
}

/// What a run has to say at its end.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Closing {
    pub stopped: Option<String>,
    /// The steps and blocks that it did not come to or left out, each with the reason.
    pub not_run: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default)]
pub struct LoggedRun {
    pub id: String,
    /// In RFC 3339 form, in UTC.
    pub started_at: String,
    pub subject: Subject,
    /// The masked text that was run, as it was at the start.
    pub document: String,
    /// The user and the machine that mdstep ran as and on.
    pub operator: Option<String>,
    pub entries: Vec<Entry>,
    /// Each with the number of entries before it.
    pub notes: Vec<(usize, Note)>,
    pub closing: Closing,
    /// `None` if it is still going or was killed.
    pub exit_code: Option<u8>,
}

impl Subject {
    /// The file's own name, the URL or the task; empty if it has none.
    pub fn name(&self) -> String {
        let file = self.file.as_ref().and_then(|file| Some(file.file_name()?.to_string_lossy().into_owned()));
        file.or_else(|| self.url.clone()).or_else(|| self.task.clone()).unwrap_or_default()
    }

    /// The task, file or URL.
    pub fn label(&self) -> String {
        let file = self.file.as_ref().map(|file| file.display().to_string());
        file.or_else(|| self.url.clone()).or_else(|| self.task.clone()).unwrap_or_else(|| "(unsaved)".into())
    }
}

/// The first line. The document has a line of its own, so that a listing need not read it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    version: u32,
    #[serde(default)]
    started_at: String,
    #[serde(default)]
    subject: Subject,
    #[serde(default)]
    operator: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Record<'a> {
    Document(Cow<'a, str>),
    /// Stands for the step if its end never comes.
    Started(Cow<'a, Entry>),
    Step(Cow<'a, Entry>),
    Note(Note),
    Closing(Closing),
    ExitCode(u8),
}

fn folder(settings: &Settings) -> PathBuf {
    settings.data_dir.join("logs")
}

fn path_of(settings: &Settings, id: &str) -> PathBuf {
    folder(settings).join(format!("{id}{EXTENSION}"))
}

/// The latest first: an id is the time at which its run began.
fn ids(settings: &Settings) -> Vec<String> {
    let files = std::fs::read_dir(folder(settings)).into_iter().flatten().flatten();
    let mut ids: Vec<String> = files
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(EXTENSION)?.to_owned()))
        .filter(|id| id.chars().all(|c| c.is_ascii_digit() || c == '-'))
        .collect();
    ids.sort_unstable_by(|a, b| b.cmp(a));
    ids
}
