//! How far the run in hand has come, in a few words. It follows from the events alone.

use std::collections::HashSet;

use crate::front::{Event, Outcome, StepRef};

#[derive(Default)]
pub struct Course {
    total: usize,
    /// The ids of the steps that have not finished.
    ahead: HashSet<String>,
    running: Option<String>,
    has_stumbled: bool,
    has_run: bool,
    activity: String,
}

impl Course {
    pub fn follow(&mut self, event: &Event) {
        match event {
            Event::RunStarted { steps, .. } => {
                self.ahead = steps.iter().map(|step| step.id.clone()).collect();
                (self.total, self.has_stumbled) = (self.ahead.len(), false);
                self.activity.clear();
            }
            Event::StepStarted { step, background, .. } => {
                self.ahead.insert(step.id.clone());
                (self.total, self.has_stumbled, self.has_run) =
                    (self.total.max(self.ahead.len()), false, true);
                self.activity =
                    format!("Running {}/{}: {}", self.total - self.ahead.len() + 1, self.total, step.name);
                self.running = (!background).then(|| step.id.clone());
            }
            Event::StepFinished(result) => {
                self.ahead.remove(&result.step.id);
                self.running.take_if(|id| *id == result.step.id);
                if self.running.is_none() {
                    self.has_stumbled =
                        matches!(result.outcome, Outcome::Failed | Outcome::Unknown) && !result.stopped;
                    self.activity = verdict_of(&result.step, &result.verdict());
                }
            }
            Event::RunFinished(summary) => {
                self.has_stumbled = false;
                self.activity = match summary.results.as_slice() {
                    [] => String::new(),
                    [only] => verdict_of(&only.step, &only.verdict()),
                    _ => summary.tally(),
                };
            }
            Event::ShellRestored(_) => self.has_run = true,
            _ => {}
        }
    }

    /// The shell was reset.
    pub fn reset(&mut self) {
        self.activity.clear();
    }

    pub fn activity(&self) -> &str {
        &self.activity
    }

    /// The id of the step in the foreground.
    pub fn running(&self) -> Option<&str> {
        self.running.as_deref()
    }

    /// Whether the last step failed, and the run has not gone on or ended since.
    pub fn has_stumbled(&self) -> bool {
        self.has_stumbled
    }

    pub fn has_run(&self) -> bool {
        self.has_run
    }

    pub fn is_last(&self, step: &StepRef) -> bool {
        self.ahead.iter().all(|id| *id == step.id)
    }
}

/// The result comes first, as a narrow window cuts the end off.
fn verdict_of(step: &StepRef, verdict: &str) -> String {
    let (first, rest) = verdict.split_at(verdict.ceil_char_boundary(1));
    format!("{}{rest}: {}", first.to_uppercase(), step.title())
}
