//! Runs an approved script in its target's shell, and works out what came of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::flow::{Flow, Halt, Run};
use super::recorder::Recorder;
use super::task::Task;
use super::{Event, Outcome, StepResult};
use crate::audit::Context;
use crate::error::{Exit, Result};
use crate::gate::Approved;
use crate::shell::{Controls, Ending, Observer, Shell, StepEnd};
use crate::text::is_variable_name;

/// The most of a step's output that later steps can use as a variable.
const MAX_OUTPUT_VARIABLE: usize = 64 << 10;

/// One execution of a task.
pub(super) struct Attempt {
    pub result: StepResult,
    pub end: StepEnd,
    /// 0 if it passed, otherwise what the run exits with if it stops here.
    pub code: u8,
}

impl Run<'_> {
    pub(super) fn recorder(&self, step: &str) -> Arc<Recorder> {
        Recorder::new(step, &self.front, &self.session.masker, self.request.settings.max_output_bytes)
    }

    /// The nearest of the step's, the flag's and the run's limits.
    pub(super) fn timeout(&self, task: &Task) -> Option<Duration> {
        let own = [task.attributes.timeout, self.request.settings.step_timeout].into_iter().flatten();
        own.filter(|limit| !limit.is_zero()).chain(self.time_left).min()
    }

    pub(super) fn announce(&mut self, task: &Task, approved: &Approved) -> StepResult {
        let result =
            StepResult { approved_by: Some(approved.approver()), ..self.blank_result(task, approved.risk()) };
        self.note_exports(task);
        self.journal_start(task);
        let background = task.attributes.background;
        self.front.report(Event::StepStarted {
            step: &task.step,
            script: &result.script,
            target: &result.target,
            background,
        });
        result
    }

    pub(super) async fn execute(
        &mut self,
        task: &Task,
        approved: &Approved,
        context: &Context,
    ) -> Flow<Attempt> {
        self.check_cancelled()?;
        let mut result = self.announce(task, approved);
        let (recorder, timeout) = (self.recorder(&task.step.id), self.timeout(task));
        let (session, cancel) = (self.session, self.cancel.clone());
        let Some(live) = self.shells.iter_mut().find(|live| live.target == task.target) else {
            return Err(Halt::failure(
                Exit::Unavailable.code(),
                "The shell has ended. Run the step again.".to_owned(),
            ));
        };
        live.context = context.clone();
        session.set_foreground(Some(task.step.to_string()));
        let start = Instant::now();
        let end =
            run_until(&cancel, &mut live.shell, &session.controls, approved, timeout, recorder.observer())
                .await;
        result.duration = start.elapsed();
        session.set_foreground(None);
        let state = live.shell.state();
        let end = end.unwrap_or_else(|error| {
            result.notes.push(error.message);
            StepEnd {
                ending: Ending::Unknown,
                pipeline_failures: Vec::new(),
                shell_lost: !live.shell.is_alive(),
            }
        });
        self.time_left = self.time_left.map(|left| left.saturating_sub(result.duration));
        self.learn(&state);

        let output = recorder.finish();
        let mut code = judge(&mut result, &end, timeout);
        if code == 0 {
            self.keep_output(task, &output);
            code = self.check_expectation(task, &output, &mut result);
        } else {
            result.notes.extend(task.target.explain_failure(&output));
            if matches!(end.ending, Ending::Status(_)) && output.is_empty() && task.sources_a_file() {
                let hint = "A failing command in a sourced file stops the step too. If that is normal there, say `set +e` first.";
                result.notes.push(hint.to_owned());
            }
        }
        result.output = session.masker.into_masked(output);
        result.script = session.masker.mask(&result.script);
        if end.shell_lost {
            self.replace_lost_shell(&task.target).await;
        }
        Ok(Attempt { result, end, code })
    }

    /// Runme keeps the last output in `$__`, and that of a step with an upper-case name under that name.
    fn keep_output(&self, task: &Task, output: &str) {
        if task.internal {
            return;
        }
        let value = output[..output.floor_char_boundary(MAX_OUTPUT_VARIABLE)]
            .trim_end_matches('\n')
            .replace('\0', "");
        let named = task
            .attributes
            .name
            .as_deref()
            .filter(|name| is_variable_name(name) && *name == name.to_ascii_uppercase());
        for name in named.into_iter().chain(["__"]) {
            self.session.masker.add_variable(name, &value);
            self.session.memory.lock().outputs.insert(name.to_owned(), value.clone());
        }
    }

    fn check_expectation(&self, task: &Task, output: &str, result: &mut StepResult) -> u8 {
        let Some(expectation) = task.source(self.document).and_then(|step| step.expectation.as_ref()) else {
            return 0;
        };
        // An expectation that was recorded from masked output holds the mask.
        let Err(diff) =
            expectation.check(output).or_else(|_| expectation.check(&self.session.masker.mask(output)))
        else {
            return 0;
        };
        let line = self.document.line(expectation.span.start);
        result.outcome = Outcome::Failed;
        result.notes.push(
            self.session.masker.mask(&format!("Its output differs from what line {line} expects:\n{diff}")),
        );
        Exit::Mismatch.code()
    }
}

/// Runs a script, and interrupts it if `cancel` fires.
pub(super) async fn run_until(
    cancel: &CancellationToken,
    shell: &mut Shell,
    controls: &Controls,
    approved: &Approved,
    timeout: Option<Duration>,
    observer: Observer,
) -> Result<StepEnd> {
    let mut running = std::pin::pin!(shell.run(approved, timeout, observer));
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
pub(super) fn judge(result: &mut StepResult, end: &StepEnd, timeout: Option<Duration>) -> u8 {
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
    result.notes.extend(note);
    if let Some(status) = end.pipeline_failures.first() {
        result.notes.push(format!("Warning: a command early in a pipeline failed with status {status}."));
    }
    if end.shell_lost {
        result.notes.push("The shell ended, so its folder, variables and functions are lost.".to_owned());
    }
    code
}
