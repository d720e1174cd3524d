//! What the editor shows of a runbook's runs.

use super::{Runbook, Snapshot};
use crate::document::Step;
use crate::run::{Board, StepState};

/// What is known here and not on the engine's board.
#[derive(Default)]
pub struct Activity {
    /// What is going on, or how the last run ended.
    pub label: Option<String>,
    /// Set while a prompt is open, with the id of the step that it would approve.
    pub asking: Option<Option<String>>,
    /// Whether the last run can be resumed, once the journal has been read.
    pub can_resume: Option<bool>,
}

impl Runbook {
    pub fn board<T>(&self, read: impl FnOnce(&Board) -> T) -> T {
        match self.used_runner() {
            Some(runner) => read(&runner.engine().board().borrow()),
            None => read(&Board::default()),
        }
    }

    /// One for each of the snapshot's steps.
    pub fn step_states(&self, snapshot: &Snapshot) -> Vec<StepState> {
        self.board(|board| match board.is_blank() {
            true => vec![StepState::default(); snapshot.document.steps.len()],
            false => board.states(snapshot.outline()),
        })
    }

    pub fn state_of(&self, snapshot: &Snapshot, step: &Step) -> StepState {
        self.step_states(snapshot).into_iter().nth(step.number - 1).unwrap_or_default()
    }

    /// Whether the step runs in the background, even if it has been edited since it started.
    pub fn is_in_background(&self, state: &StepState) -> bool {
        self.background_steps().contains(&state.ran_as)
    }
}
