//! Runs an approved script in its target's shell, and works out what came of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::Run;
use crate::audit::Context;
use crate::error::{Exit, Result};
use crate::front::{Outcome, StepResult};
use crate::gate::Approved;
use crate::run::halt::Flow;
use crate::run::listener::Listener;
use crate::run::task::Task;
use crate::shell::{Controls, Ending, StepEnd};

/// One execution of a task.
pub(super) struct Attempt {
    pub result: StepResult,
    pub end: StepEnd,
    /// 0 if it passed, otherwise what the run exits with if it stops here.
    pub code: u8,
    /// Its output is not what the guide expects.
    pub is_mismatch: bool,
    /// It failed only because it was rehearsed.
    pub is_excused: bool,
}

impl Run<'_> {
    pub(super) async fn execute(
        &mut self,
        task: &Task,
        approved: &Approved,
        context: &Context,
    ) -> Flow<Attempt> {
        self.check_cancelled()?;
        self.shells.on(&task.target)?.context = context.clone();
        let mut result = self.announce(task, approved);
        let (listener, timeout, masker) =
            (self.listener(&task.step.id), self.timeout(task), self.engine.masker());
        let options = self.step_options(task, timeout);
        let live = self.shells.on(&task.target)?;
        let start = Instant::now();
        let end = run_until(
            &self.cancel,
            &self.engine.controls(),
            live.run(task, approved, &options, listener.observer()),
        )
        .await;
        result.duration = start.elapsed();
        let shell = &live.shell;
        let end = end.unwrap_or_else(|error| {
            result.notes.push(error.message);
            StepEnd::new(Ending::Unknown, !shell.is_alive())
        });
        let state = shell.state();
        self.shells.learn(&state);
        self.time_left = self.time_left.map(|left| left.saturating_sub(result.duration));

        let output = listener.finish();
        let mut code = judge(&mut result, &end, timeout);
        result
            .notes
            .extend(super::deeds::note(&task.deed, end.ending, &state).map(|note| masker.mask(&note)));
        if code != 0 {
            result.notes.extend(self.describe_failure(task, &end));
            result.notes.extend(task.target.explain_failure(&output));
        }
        // A step that may fail must still print what the guide says.
        let has_run = code == 0 || (task.attributes.allow_failure && matches!(end.ending, Ending::Status(_)));
        let kept = end.output.as_ref().unwrap_or(&output);
        let mismatch = has_run.then(|| self.mismatch(task, kept)).flatten();
        if has_run && !task.is_internal && !matches!(task.deed, crate::gate::Deed::File { .. }) {
            self.inputs.keep_output(task, kept, kept.len() < self.request.settings.max_output_bytes);
        }
        if let Some(note) = &mismatch {
            (result.outcome, code) = (Outcome::Failed, Exit::Mismatch.code());
            result.notes.push(masker.mask(note));
        }
        result.output = masker.into_masked(output);
        result.script = masker.mask(&result.script);
        let is_excused = match self.witness.as_deref_mut().filter(|_| !task.is_internal) {
            Some(witness) => witness.step_ended(&result).await,
            None => false,
        };
        Ok(Attempt { result, end, code, is_mismatch: mismatch.is_some(), is_excused })
    }

    pub(super) fn announce(&mut self, task: &Task, approved: &Approved) -> StepResult {
        let mut result =
            StepResult { approved_by: Some(approved.approver()), ..self.record.blank(task, approved.risk()) };
        if let Some(step) = task.source(&self.guide.document).filter(|_| task.is_amended) {
            let as_written = self.inputs.unfill(task);
            result.variant = Some(step.fingerprint(as_written.as_ref().unwrap_or(&task.script)));
            result.replaces = Some(self.engine.masker().mask(&step.script));
            result.as_written = as_written.map(|script| self.engine.masker().mask(&script));
        }
        result.started_at = Some(format!("{:.0}", jiff::Timestamp::now()));
        self.inputs.note_exports(task, &self.guide.document);
        self.record.started(task, &result);
        result
    }

    pub(super) fn listener(&self, step: &str) -> Arc<Listener> {
        Listener::new(step, &self.front, self.engine.masker(), self.request.settings.max_output_bytes)
    }

    /// The nearest of the step's, the flag's and the run's limits.
    fn timeout(&self, task: &Task) -> Option<Duration> {
        let own = [task.attributes.timeout, self.request.settings.step_timeout].into_iter().flatten();
        own.filter(|limit| !limit.is_zero()).chain(self.time_left).min()
    }

    fn mismatch(&self, task: &Task, output: &str) -> Option<String> {
        let document = &self.guide.document;
        let expectation = task.source(document)?.expectation.as_ref()?;
        // An expectation that was recorded from masked output holds the mask.
        let diff = expectation
            .check(output)
            .or_else(|_| expectation.check(&self.engine.masker().mask(output)))
            .err()?;
        Some(format!(
            "Its output differs from what line {} expects:\n{diff}",
            document.line(expectation.span.start)
        ))
    }
}

/// Waits for a script, and interrupts it if `cancel` fires.
pub async fn run_until(
    cancel: &CancellationToken,
    controls: &Controls,
    running: impl Future<Output = Result<StepEnd>>,
) -> Result<StepEnd> {
    let mut running = std::pin::pin!(running);
    tokio::select! {
        biased;
        end = &mut running => return end,
        () = cancel.cancelled() => {}
    }
    // The step may not have reached the foreground yet, so the interrupt is repeated.
    loop {
        controls.interrupt();
        if let Ok(end) = tokio::time::timeout(Duration::from_secs(1), &mut running).await {
            return end;
        }
    }
}

/// Fills in the outcome, status and notes, and returns the exit code that they stand for.
pub fn judge(result: &mut StepResult, end: &StepEnd, timeout: Option<Duration>) -> u8 {
    let (outcome, status, code, note) = match end.ending {
        Ending::Status(0) => (Outcome::Passed, Some(0), 0, None),
        Ending::Status(status) => {
            (Outcome::Failed, Some(status), u8::try_from(status).unwrap_or(u8::MAX), None)
        }
        Ending::Interrupted => {
            (Outcome::Failed, None, Exit::Interrupted.code(), Some("It was interrupted.".to_owned()))
        }
        Ending::TimedOut => {
            let limit = humantime::format_duration(Duration::from_millis(
                timeout.unwrap_or_default().as_millis() as u64,
            ));
            (Outcome::Failed, None, Exit::Timeout.code(), Some(format!("It timed out after {limit}.")))
        }
        Ending::Unknown => {
            let note = "Contact with the shell was lost, so it may or may not have finished. Check before running it again.";
            (Outcome::Unknown, None, Exit::Unavailable.code(), Some(note.to_owned()))
        }
    };
    (result.outcome, result.status) = (outcome, status);
    result.is_interrupted = end.ending == Ending::Interrupted;
    result.notes.extend(note);
    if end.shell_lost {
        result.notes.push("The shell ended, so its folder, variables and functions are lost.".to_owned());
    }
    code
}
