//! Turns what a flow reports into the runbook's output, states and status.

use super::Job;
use crate::front::{Event, Outcome, RunSummary, StepRef, StepResult};
use crate::lsp::panics;
use crate::lsp::runbook::title;
use crate::lsp::types::MessageType;
use crate::run::StepState;
use crate::text::visible;

impl Job {
    pub(super) fn take_in(&self, event: &Event) {
        let runbook = &self.runbook;
        match event {
            Event::RunStarted { steps, .. } => {
                let mut course = self.course.lock();
                course.ahead = steps.iter().map(|step| step.id.clone()).collect();
                course.total = course.ahead.len();
            }
            Event::StepStarted { step, script, background, .. } => {
                self.step_started(step, script, *background)
            }
            Event::Output { step, bytes } => {
                runbook.output.push(step, bytes);
                if runbook.workspace.abilities().has_shim() {
                    runbook.terminal.lock().push(bytes);
                }
            }
            Event::WaitingForInput { .. } => self.waiting_for_input(),
            Event::StepFinished(result) => self.step_finished(result),
            Event::RunFinished(summary) => self.run_finished(summary),
            Event::Progress(message) => drop(self.progress.send_replace(visible(message).into_owned())),
            Event::ProgressDone => drop(self.progress.send_replace(String::new())),
            Event::Info(message) if self.is_order() => runbook.output.note(message),
            Event::Info(message) => self.say(message),
            Event::Warning(message) => {
                runbook.output.note(message);
                runbook.workspace.peer.show(MessageType::Warning, message);
            }
            Event::Notice(message) => runbook.workspace.warn_once(message),
            Event::Queued { is_behind_a_prompt } => {
                self.progress.send_replace("Waiting for its turn".to_owned());
                if *is_behind_a_prompt {
                    self.say("This waits for the run before it, which has a prompt open. Answer that, or cancel it.");
                }
            }
            Event::Reading(_) | Event::ShellEnded(_) | Event::ShellRestored(_) => runbook.states_changed(),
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
        self.runbook.activity.lock().label = Some(activity).filter(|activity| !activity.is_empty());
        self.runbook.states_changed();
    }

    fn step_started(&self, step: &StepRef, script: &str, background: bool) {
        let runbook = &self.runbook;
        let (number, total, is_first) = {
            let mut course = self.course.lock();
            let is_first = course.ahead.len() == course.total;
            (course.stumbled, course.has_hinted) = (false, false);
            course.ahead.insert(step.id.clone());
            course.total = course.total.max(course.ahead.len());
            (course.total - course.ahead.len() + 1, course.total, is_first)
        };
        let state = StepState::running(background);
        runbook.output.start(step, script, &state);
        runbook.terminal.lock().start_step(&title(step));
        self.announce(format!("Running {number}/{total}: {}", visible(&step.name)));
        if is_first {
            runbook.reveal_output();
        }
    }

    fn waiting_for_input(&self) {
        let runbook = &self.runbook;
        let has_hinted = std::mem::replace(&mut self.course.lock().has_hinted, true);
        runbook.states_changed();
        if !has_hinted && !runbook.workspace.abilities().has_shim() {
            self.say("The step seems to wait for input. Answer it with the code action “Type a line for the program”.");
        }
    }

    fn step_finished(&self, result: &StepResult) {
        let runbook = &self.runbook;
        {
            let mut course = self.course.lock();
            course.ahead.remove(&result.step.id);
            course.stumbled = matches!(result.outcome, Outcome::Failed | Outcome::Unknown) && !result.stopped;
        }
        panics::provoke(&result.output);
        let state = StepState::of(result);
        runbook.output.finish(result, &state);
        runbook.terminal.lock().forget_past();
        runbook.states_changed();
    }

    fn run_finished(&self, summary: &RunSummary) {
        let runbook = &self.runbook;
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
