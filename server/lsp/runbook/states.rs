//! What the editor shows of a runbook's runs.

use std::sync::atomic::Ordering::SeqCst;

use super::{Runbook, Snapshot};
use crate::document::Step;
use crate::run::StepState;

/// Counts as an open prompt until it is dropped.
pub struct Asking<'a>(&'a Runbook);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.asking.fetch_sub(1, SeqCst);
        self.0.states_changed();
    }
}

impl Runbook {
    pub fn start_asking(&self) -> Asking<'_> {
        self.asking.fetch_add(1, SeqCst);
        self.states_changed();
        Asking(self)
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
