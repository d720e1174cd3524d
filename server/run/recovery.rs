//! Sees one task through to its end: approval, retries, and what to do after a failure.

use std::time::Duration;

use super::approval::Verdict;
use super::execution::Attempt;
use super::flow::{Flow, Halt, Run};
use super::repair::Tries;
use super::task::Task;
use super::{Detail, Outcome, Selection};
use crate::audit::Context;
use crate::error::{Error, Exit};
use crate::gate::{Approved, Origin};
use crate::shell::Ending;

/// Between the tries of a step with a `retry` attribute.
const RETRY_PAUSE: Duration = Duration::from_millis(500);

enum Next {
    /// The task, perhaps with another script, goes through the gate again.
    Again,
    /// As `Again`, by the user's choice to repeat this very script.
    Retry,
    Done,
}

impl Run<'_> {
    pub(super) async fn see_through(&mut self, mut task: Task) -> Flow {
        if self.leave_out_of_rehearsal(&task) {
            return Ok(());
        }
        let mut tries = Tries::default();
        if let Selection::Repair(id) = &self.request.selection {
            let failure = self.session.memory.lock().failures.get(id).cloned();
            tries.failed(
                &task,
                &failure.ok_or_else(|| Error::bad_input("That step has not failed. Run it first."))?,
            );
            self.propose_repair(&mut task, &mut tries).await?;
        }
        let ending = self.try_until_settled(&mut task, &mut tries).await;
        if ending.is_err() && !self.summary.results.iter().rev().any(|result| result.step == task.step) {
            self.skip_quietly(&task, "The run ended before it.");
        }
        ending
    }

    async fn try_until_settled(&mut self, task: &mut Task, tries: &mut Tries) -> Flow {
        loop {
            let (approved, context) = match self.seek_approval(task).await? {
                Verdict::Approved(approved, context) => (approved, context),
                Verdict::Rejected(feedback) if self.can_rework(task, &feedback) => {
                    tries.rejected(task, &feedback);
                    self.propose_repair(task, tries).await?;
                    continue;
                }
                Verdict::Rejected(_) if !self.is_single() => {
                    return Err(tries.halt().unwrap_or_else(Halt::quit));
                }
                Verdict::Rejected(_) | Verdict::Skipped => {
                    match tries.halt() {
                        Some(failure) => self.overlook(task, failure.code),
                        None => self.skip(task, "You skipped it."),
                    }
                    return Ok(());
                }
            };
            if task.attributes.background {
                return self.start_in_background(task, approved).await;
            }
            loop {
                let attempt = self.execute_with_retries(task, &approved, &context).await?;
                match self.decide(task, attempt, tries).await? {
                    Next::Done => return Ok(()),
                    // The failure may have changed the shell, and with it what the script would do.
                    Next::Retry if self.audit_live(task).0.audit().risk <= approved.risk() => {}
                    Next::Retry | Next::Again => break,
                }
            }
        }
    }

    async fn execute_with_retries(
        &mut self,
        task: &Task,
        approved: &Approved,
        context: &Context,
    ) -> Flow<Attempt> {
        let mut retries = task.attributes.retry;
        loop {
            let mut attempt = self.execute(task, approved, context).await?;
            // Only a failure is looked at again, and output can be large.
            let result =
                if attempt.code == 0 { std::mem::take(&mut attempt.result) } else { attempt.result.clone() };
            self.record(task, result);
            let is_no_worse = |run: &mut Self| run.audit_live(task).0.audit().risk <= approved.risk();
            if attempt.code == 0 || retries == 0 || !self.can_go_on(&attempt) || !is_no_worse(self) {
                return Ok(attempt);
            }
            retries -= 1;
            self.front.info(&format!("Trying {} again; {retries} more after this.", task.step));
            self.cancel.run_until_cancelled(tokio::time::sleep(RETRY_PAUSE)).await;
        }
    }

    /// Whether the failure is an ordinary one, after which the shell can be used.
    fn can_go_on(&self, attempt: &Attempt) -> bool {
        !attempt.end.shell_lost
            && matches!(attempt.end.ending, Ending::Status(_) | Ending::TimedOut)
            && self.time_left != Some(Duration::ZERO)
    }

    async fn decide(&mut self, task: &mut Task, attempt: Attempt, tries: &mut Tries) -> Flow<Next> {
        let steps_remain = self.agenda.tasks().next().is_some();
        if attempt.code == 0 {
            self.settle(task, Outcome::Passed);
            if task.replaces.is_some() && task.index.is_some() {
                self.summary.repairs.push((task.step.id.clone(), task.script.clone()));
            }
            if attempt.end.shell_lost && steps_remain {
                let reason = format!(
                    "Stopped: {} ended the shell, and the next steps would miss its state.",
                    task.step
                );
                return Err(Error::unavailable(reason).into());
            }
            return Ok(Next::Done);
        }
        self.check_cancelled()?;
        let halt = Halt::failure(attempt.code, self.explain_halt(task, &attempt));
        if attempt.end.ending == Ending::Interrupted {
            let can_ask = steps_remain && self.is_attended() && !attempt.end.shell_lost;
            if can_ask && self.front.confirm("Interrupted. Go on with the next step?", Detail::None).await {
                self.overlook(task, attempt.code);
                return Ok(Next::Done);
            }
            return Err(Halt { failed: false, ..halt });
        }
        if !self.can_go_on(&attempt) || task.internal {
            return Err(halt);
        }
        if task.attributes.allow_failure {
            self.front.info(&format!("Going on, since {} is allowed to fail.", task.step));
            self.settle(task, Outcome::Failed);
            return Ok(Next::Done);
        }
        tries.failed(task, &attempt.result);
        tries.exit_with(attempt.code, &halt.reason);
        if self.repairs_unasked() {
            match self.propose_repair(task, tries).await {
                Ok(()) => return Ok(Next::Again),
                Err(stop) if stop.failed => self.front.warn(&stop.reason),
                Err(quit) => return Err(quit),
            }
        }
        if self.is_attended() && !self.is_single() {
            self.ask_what_next(task, halt, tries).await
        } else {
            Err(halt)
        }
    }

    async fn ask_what_next(&mut self, task: &mut Task, halt: Halt, tries: &mut Tries) -> Flow<Next> {
        let title = format!("What now, after the failure of {}?", task.step);
        loop {
            match self
                .front
                .choose(&title, Detail::None, &["Retry", "Edit", "Repair", "Continue", "Quit"])
                .await
            {
                Some(0) => return Ok(Next::Retry),
                Some(1) => {
                    if let Some(script) =
                        self.front.edit(&format!("Edit {}", task.step), &task.script, "sh").await
                    {
                        task.rewrite(&script, Origin::Edit);
                        return Ok(Next::Again);
                    }
                }
                Some(2) => match self.propose_repair(task, tries).await {
                    Ok(()) => return Ok(Next::Again),
                    Err(stop) => self.front.warn(&stop.reason),
                },
                Some(3) => {
                    self.overlook(task, halt.code);
                    return Ok(Next::Done);
                }
                _ => {
                    self.check_cancelled()?;
                    return Err(halt);
                }
            }
        }
    }

    /// Goes on past a failure, which still decides the exit code.
    fn overlook(&mut self, task: &Task, code: u8) {
        self.overlooked.get_or_insert(code);
        self.settle(task, Outcome::Failed);
    }

    fn explain_halt(&self, task: &Task, attempt: &Attempt) -> String {
        if task.internal {
            return "Stopped: the shell's state could not be restored. Mend what the error names, or start over.".to_owned();
        }
        let step = task.step.with_line();
        match attempt.end.ending {
            Ending::TimedOut if self.time_left == Some(Duration::ZERO) => {
                format!("The run's time limit ran out in {step}. EXECUTE_TIMEOUT sets it.")
            }
            Ending::TimedOut => format!("Stopped: {step} timed out."),
            Ending::Interrupted => format!("Stopped: {step} was interrupted."),
            Ending::Unknown => format!("Stopped: the outcome of {step} is unknown."),
            Ending::Status(0) if attempt.code == Exit::Mismatch.code() => {
                format!("Stopped: the output of {step} is not as expected.")
            }
            Ending::Status(status) => format!("Stopped: {step} failed with status {status}."),
        }
    }
}
