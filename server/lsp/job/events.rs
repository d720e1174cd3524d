//! Turns what a flow reports into the runbook's output, states and status.

use super::Job;
use crate::lsp::panics;
use crate::lsp::runbook::{StepState, title};
use crate::lsp::types::MessageType;
use crate::run::{Event, Outcome, RunSummary, StepRef, StepResult};
use crate::text::visible;

impl Job {
    pub(super) fn take_in(&self, event: Event<'_>) {
        let runbook = &self.runbook;
        match event {
            Event::RunStarted { steps, .. } => {
                let mut course = self.course.lock();
                course.ahead = steps.iter().map(|step| step.id.clone()).collect();
                course.total = course.ahead.len();
            }
            Event::StepStarted { step, script, background, .. } => {
                self.step_started(step, script, background)
            }
            Event::Output { step, bytes } => {
                runbook.output.push(step, bytes);
                if runbook.workspace.abilities().has_shim() {
                    runbook.terminal.lock().push(bytes);
                }
            }
            Event::WaitingForInput { hidden, .. } => self.waiting_for_input(hidden),
            Event::StepFinished(result) => self.step_finished(result),
            Event::RunFinished(summary) => self.run_finished(summary),
            Event::Progress(message) => drop(self.progress.send_replace(visible(message).into_owned())),
            Event::ProgressDone => drop(self.progress.send_replace(String::new())),
            Event::Info(message) if self.work.needs_shell => runbook.output.note(message),
            Event::Info(message) => self.say(message),
            Event::Warning(message) => {
                runbook.output.note(message);
                runbook.workspace.peer.show(MessageType::Warning, message);
            }
            Event::Details { title, body } => {
                runbook.output.details(title, body);
                if let Err(error) = runbook.show_output(None) {
                    runbook.complain(&error);
                }
            }
        }
        runbook.output_changed();
    }

    /// Shows what is going on, as the runbook's status and the job's progress.
    pub(super) fn announce(&self, activity: String) {
        // A shim shows the status itself, right beside the progress.
        let has_shim = self.runbook.workspace.abilities().has_shim();
        self.progress.send_replace(if has_shim { String::new() } else { activity.clone() });
        self.runbook.states.lock().activity = Some(activity).filter(|activity| !activity.is_empty());
        self.runbook.states_changed();
    }

    /// A flow that ended without a last word must not leave anything shown as running.
    pub(super) fn wind_up(&self) {
        if !self.course.lock().had_session {
            return;
        }
        let mut states = self.runbook.states.lock();
        (states.waiting, states.can_resume) = (None, None);
        let unfinished = states.running.take();
        drop(states);
        if let Some(step) = unfinished {
            self.step_finished(&StepResult { step, outcome: Outcome::Unknown, ..StepResult::default() });
            self.announce("Stopped".to_owned());
        }
    }

    fn step_started(&self, step: &StepRef, script: &str, background: bool) {
        let runbook = &self.runbook;
        let (number, total, is_first) = {
            let mut course = self.course.lock();
            let is_first = course.ahead.len() == course.total;
            (course.stumbled, course.settled) = (false, false);
            course.ahead.insert(step.id.clone());
            course.total = course.total.max(course.ahead.len());
            (course.total - course.ahead.len() + 1, course.total, is_first)
        };
        let state = StepState::running(background);
        runbook.output.start(step, script, &state);
        runbook.terminal.lock().start_step(&title(step));
        {
            let mut states = runbook.states.lock();
            states.record(&self.snapshot, &step.id, state);
            states.waiting = None;
            if !background {
                states.running = Some(step.clone());
            }
        }
        self.announce(format!("Running {number}/{total}: {}", visible(&step.name)));
        if is_first {
            runbook.reveal_output();
        }
    }

    fn waiting_for_input(&self, hidden: bool) {
        let runbook = &self.runbook;
        let was_waiting = runbook.states.lock().waiting.replace(hidden).is_some();
        runbook.states_changed();
        if !was_waiting && !runbook.workspace.abilities().has_shim() {
            self.say("The step seems to wait for input. Answer it with the code action “Type a line for the program”.");
        }
    }

    fn step_finished(&self, result: &StepResult) {
        let runbook = &self.runbook;
        {
            let mut course = self.course.lock();
            course.ahead.remove(&result.step.id);
            course.stumbled = matches!(result.outcome, Outcome::Failed | Outcome::Unknown) && !result.stopped;
            course.settled = course.stumbled || course.ahead.is_empty();
        }
        panics::provoke(&result.output);
        let state = StepState::of(result);
        {
            let mut states = runbook.states.lock();
            if states.running.take_if(|running| running.id == result.step.id).is_some() {
                states.waiting = None;
            }
            states.record(&self.snapshot, &result.step.id, state.clone());
        }
        runbook.output.finish(result, &state);
        runbook.terminal.lock().forget_past();
        runbook.states_changed();
    }

    fn run_finished(&self, summary: &RunSummary) {
        let runbook = &self.runbook;
        self.course.lock().settled = true;
        if let Some(reason) = &summary.stopped {
            runbook.output.note(reason);
            // A shim shows a failure in its gutter and status.
            let has_shim = runbook.workspace.abilities().has_shim();
            let went_wrong = |result: &StepResult| match result.outcome {
                Outcome::Passed | Outcome::Skipped => false,
                Outcome::Failed => !has_shim,
                Outcome::Refused | Outcome::Unknown => !result.stopped,
            };
            if summary.results.iter().any(went_wrong) && !self.cancelled.is_cancelled() {
                runbook.workspace.peer.show(MessageType::Warning, reason);
            }
        }
        let activity = match summary.results.as_slice() {
            [] => String::new(),
            [only] => format!("{}: {}", title(&only.step), only.verdict()),
            _ => summary.tally(),
        };
        if summary.results.len() > 1 {
            runbook.output.note(&activity);
        }
        self.announce(activity);
    }
}
