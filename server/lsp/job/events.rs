//! Turns what a flow reports into the runbook's output, states and status.

use std::sync::atomic::Ordering::Relaxed;

use super::Job;
use crate::front::{Event, Outcome, RunEnd, RunSummary, StepRef, StepResult};
use crate::lsp::protocol;
use crate::lsp::runbook::title;
use crate::lsp::types::MessageType;
use crate::run::StepState;
use crate::text::visible;

impl Job {
    pub(super) fn take_in(&self, event: &Event) {
        let runbook = &self.runbook;
        match event {
            Event::RunStarted { .. } => self.is_at_start.store(true, Relaxed),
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
            Event::Progress(message) => self.show_slow_work(Some(message)),
            Event::ProgressDone => self.show_slow_work(None),
            Event::Info(message) if self.key.is_none() => runbook.output.note(message),
            // Worth knowing once, and a nuisance at every plan.
            Event::Info(message) if message.contains("TAVILY_API_KEY") => {
                runbook.workspace.tell_once(MessageType::Info, message)
            }
            Event::Info(message) => self.say(message),
            Event::Warning(message) => {
                runbook.output.note(message);
                self.alert(message);
            }
            Event::Notice(message) => runbook.workspace.warn_once(message),
            Event::Queued { is_behind_a_prompt } => {
                if *is_behind_a_prompt {
                    self.say("This waits for the run before it, which has a prompt open. Answer that, or cancel it.");
                }
            }
            Event::Reading(_) | Event::ShellEnded(_) | Event::ShellRestored(_) => runbook.states_changed(),
            Event::Rehearsed(files) if runbook.workspace.abilities().has_shim() => {
                let params = protocol::Rehearsed { uri: runbook.uri.clone(), files: files.clone() };
                runbook.workspace.peer.notify::<protocol::RehearsedNotification>(params);
            }
            Event::Rehearsed(_) => {}
            Event::Details { title, body } => {
                runbook.output.details(title, body);
                if let Some(Err(error)) = self.is_live().then(|| runbook.show_output(None)) {
                    runbook.complain(&error);
                }
            }
        }
        runbook.output_changed();
    }

    fn is_live(&self) -> bool {
        !self.is_replaying.load(Relaxed)
    }

    fn alert(&self, message: &str) {
        if self.is_live() {
            self.runbook.workspace.peer.show(MessageType::Warning, message);
        }
    }

    fn show_slow_work(&self, message: Option<&str>) {
        self.progress.send_modify(|progress| {
            progress.slow_work = message.map(|message| visible(message).into_owned())
        });
    }

    fn step_started(&self, step: &StepRef, script: &str, background: bool) {
        let runbook = &self.runbook;
        self.has_hinted.store(false, Relaxed);
        let state = StepState::running(background);
        runbook.output.start(step, script, &state);
        runbook.terminal.lock().start_step(&title(step));
        if self.is_at_start.swap(false, Relaxed) && self.is_live() {
            runbook.reveal_output();
        }
    }

    fn waiting_for_input(&self) {
        let runbook = &self.runbook;
        let has_hinted = self.has_hinted.swap(true, Relaxed);
        runbook.states_changed();
        if !has_hinted && !runbook.workspace.abilities().has_shim() {
            self.say("The step seems to wait for input. Answer it with the code action “Type a line for the program”.");
        }
    }

    fn step_finished(&self, result: &StepResult) {
        let runbook = &self.runbook;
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
            if summary.results.iter().any(went_wrong) && summary.end != RunEnd::Stopped {
                self.alert(reason);
            }
        }
        if summary.results.len() > 1 {
            runbook.output.note(&summary.tally());
        }
    }
}
