//! What became of each step, and what the runbook is doing now.

use std::collections::HashMap;

use super::Snapshot;
use crate::document::Step;
pub use crate::lsp::protocol::Phase;
use crate::run::{Outcome, StepRef, StepResult};

#[derive(Default)]
pub struct States {
    records: HashMap<String, Record>,
    /// The id of the step that last ran in each [`Snapshot::place`].
    places: HashMap<(String, usize), String>,
    /// The step in the foreground.
    pub running: Option<StepRef>,
    /// The id of the step that started or ended last.
    pub latest: Option<String>,
    /// Set while a program waits for input; true if it hides what is typed.
    pub waiting: Option<bool>,
    /// Set while a prompt is open, with the id of the step that it would approve.
    pub asking: Option<Option<String>>,
    /// What is going on, or how the last run ended.
    pub activity: Option<String>,
    /// The log of the run that Refine works from.
    pub last_run: Option<String>,
    /// Whether the last run can be resumed, once the journal has been read.
    pub can_resume: Option<bool>,
}

#[derive(Debug, Clone, Default)]
pub struct StepState {
    pub phase: Phase,
    /// Such as "failed with status 2 in 0.4 s"; empty when idle.
    pub label: String,
    /// Since it ran.
    pub edited: bool,
    /// The step's id when it ran, under which its output is kept.
    pub ran_as: String,
}

struct Record {
    hash: String,
    state: StepState,
}

impl Phase {
    pub fn mark(self) -> char {
        match self {
            Phase::Passed => '✓',
            Phase::Failed | Phase::Refused | Phase::Unknown => '✗',
            Phase::Idle | Phase::Interrupted | Phase::Skipped => '–',
            Phase::Running => '…',
        }
    }
}

impl StepState {
    pub fn running(background: bool) -> Self {
        let label = if background { "running in the background" } else { "running" };
        Self { phase: Phase::Running, label: label.to_owned(), ..Self::default() }
    }

    pub fn of(result: &StepResult) -> Self {
        let phase = match result.outcome {
            Outcome::Passed => Phase::Passed,
            Outcome::Failed => Phase::Failed,
            Outcome::Skipped => Phase::Skipped,
            Outcome::Refused => Phase::Refused,
            // Stopping a background step is neither a success nor a failure.
            Outcome::Unknown if result.stopped => Phase::Skipped,
            Outcome::Unknown => Phase::Unknown,
        };
        Self { phase, label: result.verdict(), ..Self::default() }
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.phase.mark(), self.label)
    }
}

impl States {
    /// `snapshot` is the version that runs. A script that is no step of it has no state.
    pub fn record(&mut self, snapshot: &Snapshot, id: &str, mut state: StepState) {
        let Some(step) = snapshot.step(id) else { return };
        state.ran_as = id.to_owned();
        self.latest = Some(id.to_owned());
        self.places.insert(snapshot.place(step), id.to_owned());
        self.records.insert(id.to_owned(), Record { hash: snapshot.hash(step).to_owned(), state });
    }

    pub fn of(&self, snapshot: &Snapshot, step: &Step) -> StepState {
        if self.records.is_empty() {
            return StepState::default();
        }
        let earlier_self = || {
            let id = self.places.get(&snapshot.place(step)).filter(|id| snapshot.step(id).is_none())?;
            self.records.get(id)
        };
        let Some(record) = self.records.get(&step.id).or_else(earlier_self) else {
            return StepState::default();
        };
        let mut state = record.state.clone();
        state.edited = record.hash != snapshot.hash(step);
        if state.edited {
            state.label.push_str(", edited since it ran");
        }
        state
    }

    /// After a reset, nothing has run in the shell that comes next.
    pub fn forget_steps(&mut self) {
        self.records.clear();
        self.places.clear();
        self.activity = None;
    }
}
