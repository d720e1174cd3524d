//! A record of every command of every run.
#![allow(unused)]

use serde::{Deserialize, Serialize};

use crate::audit::Risk;
use crate::config::Settings;
use crate::error::Result;
use crate::gate::{Approver, Origin};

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
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub file: Option<std::path::PathBuf>,
    pub url: Option<String>,
    pub task: Option<String>,
    pub cache_key: Option<String>,
}

/// Callers mask it; the log bounds its output.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub step_id: String,
    pub name: String,
    pub script: String,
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

#[derive(Debug, Clone, Default)]
pub struct LoggedRun {
    pub id: String,
    pub subject: Subject,
    /// The masked text that was run, as it was at the start.
    pub document: String,
    pub entries: Vec<Entry>,
    pub exit_code: Option<u8>,
}

pub struct RunLog {}

impl RunLog {
    pub fn create(settings: &Settings, subject: &Subject, document: &str) -> Result<Self> {
        todo!()
    }
    pub fn id(&self) -> &str {
        todo!()
    }
    pub fn record(&mut self, entry: &Entry) -> Result<()> {
        todo!()
    }
    pub fn finish(self, exit_code: u8) -> Result<()> {
        todo!()
    }
}

/// A run by its id, a unique part of it, or its index in `mdstep logs list`; `None` is the latest.
pub fn find(settings: &Settings, run: Option<&str>) -> Result<LoggedRun> {
    todo!()
}
