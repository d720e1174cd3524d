//! The run loop that both fronts share.
#![allow(unused)]

pub mod front;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use crate::store::logs::{Outcome, Subject};
pub use front::{
    Answer, Approval, Choice, Decision, Detail, Event, Front, Question, QuestionKind, SharedFront,
};

use crate::audit::{Policy, Risk};
use crate::config::Settings;
use crate::document::Document;
use crate::error::Result;
use crate::gate::{Approver, Origin};
use crate::secrets::Masker;
use crate::shell::Controls;
use crate::syntax::ShellState;
use crate::target::Target;

#[derive(Clone)]
pub struct RunRequest {
    pub document: Arc<Document>,
    pub subject: Subject,
    pub origin: Origin,
    pub selection: Selection,
    pub options: RunOptions,
    pub settings: Arc<Settings>,
    pub policy: Arc<Policy>,
    /// Present when a model is set up; a failure then offers Repair.
    pub repairer: Option<Arc<dyn Repairer>>,
}

#[derive(Debug, Clone)]
pub enum Selection {
    /// Run all, narrowed by any selectors.
    Steps(Selectors),
    /// One step, by id, asked for in an editor: if it is `low`, that is its approval.
    Step(String),
    /// A selection, an inline code span, a typed command or the answer of `ask`.
    Script { name: String, script: String, interpreter: Option<String> },
    /// Repairs the last failure of the step with this id.
    Repair(String),
}

/// Steps are given by name or number.
#[derive(Debug, Clone, Default)]
pub struct Selectors {
    pub steps: Vec<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub skip: Vec<String>,
    pub section: Option<String>,
    /// An index into the document's sections, for when headings repeat.
    pub section_index: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub yes: bool,
    pub dry_run: bool,
    pub resume: bool,
    /// Repair a failure without being asked to. Always so for text from a model.
    pub repair: bool,
    pub noninteractive: bool,
    pub variables: BTreeMap<String, String>,
    pub tabs: Vec<String>,
    /// Host labels and their destinations, or `local`.
    pub hosts: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StepRef {
    pub id: String,
    /// 0 for a script that is no step of the document.
    pub number: usize,
    pub name: String,
    /// Of its opening fence, starting at 1; 0 as above.
    pub line: usize,
}

/// Masked throughout.
#[derive(Debug, Clone, Default)]
pub struct StepResult {
    pub step: StepRef,
    pub script: String,
    pub origin: Origin,
    pub risk: Risk,
    pub approved_by: Option<Approver>,
    pub target: String,
    pub outcome: Outcome,
    pub status: Option<i32>,
    pub duration: Duration,
    /// Rendered and bounded.
    pub output: String,
    /// Why it was skipped, refused or failed, and warnings. One may hold a diff of several lines.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct RunSummary {
    /// The id of its log.
    pub id: Option<String>,
    pub exit_code: u8,
    /// Why it stopped early.
    pub stopped: Option<String>,
    pub results: Vec<StepResult>,
    /// Lines and reasons of the blocks that it left out.
    pub left_out: Vec<(usize, String)>,
    /// Step ids with the scripts that repaired them.
    pub repairs: Vec<(String, String)>,
}

impl RunSummary {
    /// Offers to keep the repairs, and returns the edits to `document` that the user accepted.
    pub async fn accepted_repairs(&self, document: &Document, front: &dyn Front) -> Vec<crate::text::Edit> {
        todo!()
    }
    /// `document` with every repair in place.
    pub fn repaired(&self, document: &Document) -> String {
        todo!()
    }
}

/// A failed step, masked, as a model may see it.
#[derive(Debug, Clone, Default)]
pub struct Failure {
    pub task: String,
    pub target: Target,
    pub name: String,
    pub script: String,
    pub status: Option<i32>,
    pub output: String,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Earlier proposals for this step, each with the user's feedback, the gate's refusal or how it failed.
    pub tried: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Repair {
    pub script: String,
    pub diagnosis: String,
}

/// Proposes one replacement. The run loop shows it, counts the tries and notices repeats.
#[async_trait::async_trait]
pub trait Repairer: Send + Sync {
    async fn propose(&self, failure: &Failure, front: &dyn Front) -> Result<Repair>;
}

/// One runbook's shells and what its runs have learnt. Starts nothing until the first run.
pub struct Session {}

impl Session {
    pub fn new(folder: PathBuf) -> Self {
        todo!()
    }
    /// An error means that no step ran. While another run is going, it fails at once.
    pub async fn run(&self, request: RunRequest, front: SharedFront) -> Result<RunSummary> {
        todo!()
    }
    /// Runs the selection on a copy-on-write view, reports it through `front`, and returns the changes.
    pub async fn rehearse(&self, request: RunRequest, front: SharedFront) -> Result<Rehearsal> {
        todo!()
    }
    /// Types text into the program that is waiting for input, after approval.
    pub async fn send_to_program(&self, text: &str, policy: &Policy, front: SharedFront) -> Result<()> {
        todo!()
    }
    pub fn is_running(&self) -> bool {
        todo!()
    }
    /// `interrupt` on these ends the step; an attended run then asks whether to go on.
    pub fn controls(&self) -> Controls {
        todo!()
    }
    /// Ends the step, any open question and the run.
    pub fn cancel(&self) {
        todo!()
    }
    /// The ids of the background steps that are running.
    pub fn background_steps(&self) -> Vec<String> {
        todo!()
    }
    pub fn stop_background(&self, step_id: &str) {
        todo!()
    }
    /// Cancels the run and ends every shell. The next run starts a new one.
    pub async fn reset(&self) {
        todo!()
    }
    /// Unmasked; `None` before the first run.
    pub fn shell_state(&self) -> Option<Arc<ShellState>> {
        todo!()
    }
    pub fn masker(&self) -> Masker {
        todo!()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Rehearsal {}

/// Whether the file's last run stopped before its end.
pub fn can_resume(file: &std::path::Path, settings: &Settings) -> bool {
    todo!()
}
