//! Sees one task through to its end: approval, retries, and what to do after a failure.

use std::time::{Duration, Instant};

use super::Run;
use super::approval::Verdict;
use super::branching::Turning;
use super::execution::Attempt;
use super::repair::Tries;
use crate::audit::Context;
use crate::error::Error;
use crate::front::{Amendment, Detail, Outcome, StepResult};
use crate::gate::{Approved, Origin};
use crate::run::Selection;
use crate::run::agenda::Visit;
use crate::run::halt::{Flow, Halt};
use crate::run::task::Task;
use crate::shell::Ending;
use crate::text::clip;

/// Between the tries of a step with a `retry` attribute, and between those of "Try until it passes", unless the step
/// gives an `interval`.
const RETRY_PAUSE: Duration = Duration::from_millis(500);
const AWAITING_PAUSE: Duration = Duration::from_secs(2);
/// After this, "Try until it passes" asks again.
const AWAITING_TIME: Duration = Duration::from_secs(300);
/// Of a failed step's output, at the question that follows.
const TAIL_LINES: usize = 5;
const TAIL_LINE_BYTES: usize = 200;

enum Next {
    /// The task, perhaps with another script, goes through the gate again.
    Again,
    /// As `Again`, by the user's choice to repeat this very script.
    Retry,
    /// As `Retry`, until it passes or this time has come.
    Await(Instant),
    Turn(Turning),
    Done,
}

#[derive(Clone, Copy)]
enum Remedy {
    Retry,
    Edit,
    Repair,
    Continue,
    Quit,
    Await,
    Branch,
    Note,
}

impl Run<'_> {
    /// `visit` goes back on the agenda if the step's text turns out to have changed.
    pub(super) async fn see_through(&mut self, task: &mut Task, visit: Option<Visit>) -> Flow {
        let mut tries = Tries::after(visit.as_ref().and_then(|visit| visit.failure.clone()));
        if let (Selection::Repair(id), false) = (&self.request.selection, task.is_internal) {
            let failure = self
                .failures
                .get(id)
                .ok_or_else(|| Error::bad_input("That step has not failed. Run it first."))?;
            tries.failed(task, failure);
            self.propose_repair(task, &mut tries).await?;
        }
        loop {
            let verdict = self.seek_approval(task).await;
            // Finishing early does not make a failure a success.
            tries
                .halt()
                .filter(|_| verdict.as_ref().is_err_and(|halt| halt.code == 0))
                .inspect(|failure| self.record.overlook(failure.code));
            let turning = match verdict? {
                Verdict::Approved(approved, _) if task.attributes.background => {
                    return self.start_service(task, *approved).await;
                }
                Verdict::Approved(approved, context) => {
                    match self.try_while_approved(task, &approved, &context, &mut tries).await? {
                        Next::Done => return Ok(()),
                        Next::Turn(turning) => Some(turning),
                        _ => continue,
                    }
                }
                Verdict::Turned(turning) => Some(turning),
                Verdict::Outdated => {
                    self.record.supersede(task);
                    None
                }
                Verdict::Rejected(feedback) if !feedback.trim().is_empty() => {
                    tries.rejected(task, &feedback);
                    self.propose_repair(task, &mut tries).await?;
                    continue;
                }
                Verdict::Rejected(_) if !self.request.selection.is_single() => {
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
            visit
                .into_iter()
                .for_each(|visit| self.agenda.put_back(Visit { failure: tries.halt(), ..visit }));
            return if let Some(turning) = turning { self.turn(turning).await } else { Ok(()) };
        }
    }

    /// Until the run is done with the task, or it must pass the gate again.
    async fn try_while_approved(
        &mut self,
        task: &mut Task,
        approved: &Approved,
        context: &Context,
        tries: &mut Tries,
    ) -> Flow<Next> {
        let mut deadline = None;
        loop {
            let attempt = self.execute_with_retries(task, approved, context).await?;
            self.offer_rc_files(task, &attempt).await?;
            let is_awaited = deadline.is_some_and(|deadline| Instant::now() < deadline)
                && attempt.code != 0
                && self.can_go_on(&attempt);
            let next = if is_awaited {
                let pause = task.attributes.interval.unwrap_or(AWAITING_PAUSE);
                self.cancel.run_until_cancelled(tokio::time::sleep(pause)).await;
                Next::Retry
            } else {
                deadline = None;
                self.decide(task, attempt, tries).await?
            };
            match next {
                Next::Retry if self.still_holds(task, approved) => {}
                Next::Await(until) if self.still_holds(task, approved) => deadline = Some(until),
                next => return Ok(next),
            }
        }
    }

    /// The failure may have changed the shell, and with it what the script would do. The user may have mended the guide.
    fn still_holds(&mut self, task: &Task, approved: &Approved) -> bool {
        !self.is_outdated(task) && self.audit_live(task).0.audit().risk <= approved.risk()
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
            let result = if attempt.code == 0 {
                self.failures.remove(&task.step.id);
                std::mem::take(&mut attempt.result)
            } else {
                self.failures.insert(task.step.id.clone(), attempt.result.clone());
                attempt.result.clone()
            };
            self.record.finished(task, result);
            if attempt.end.shell_lost {
                self.shells.replace_lost(&task.target, &*self.front).await;
            }
            if attempt.code == 0
                || retries == 0
                || !self.can_go_on(&attempt)
                || !self.still_holds(task, approved)
            {
                return Ok(attempt);
            }
            retries -= 1;
            self.front.info(&format!("Trying {} again; {retries} more after this.", task.step));
            self.cancel
                .run_until_cancelled(tokio::time::sleep(task.attributes.interval.unwrap_or(RETRY_PAUSE)))
                .await;
        }
    }

    /// Whether the failure is an ordinary one, after which the shell can be used.
    fn can_go_on(&self, attempt: &Attempt) -> bool {
        !attempt.end.shell_lost
            && matches!(attempt.end.ending, Ending::Status(_) | Ending::TimedOut)
            && self.time_left != Some(Duration::ZERO)
    }

    async fn decide(&mut self, task: &mut Task, attempt: Attempt, tries: &mut Tries) -> Flow<Next> {
        if attempt.code == 0 {
            return self.pass(task, &attempt).map(|()| Next::Done);
        }
        self.check_cancelled()?;
        let halt = Halt::failure(attempt.code, self.explain_halt(task, &attempt));
        if attempt.end.ending == Ending::Interrupted {
            let can_ask = self.agenda.has_steps() && self.is_attended() && !attempt.end.shell_lost;
            if can_ask && self.front.confirm("Interrupted. Go on with the next step?", Detail::None).await {
                self.overlook(task, attempt.code);
                return Ok(Next::Done);
            }
            return Err(halt.by_the_user());
        }
        if !self.can_go_on(&attempt) || task.is_internal {
            return Err(halt);
        }
        if self.has_met_another_file(task, &attempt) {
            let reason = format!("Stopped: {} would replace a different file.", task.step.with_line());
            return if self.is_attended() { Ok(Next::Again) } else { Err(Error::policy(reason).into()) };
        }
        if task.attributes.allow_failure && !attempt.is_mismatch {
            self.front.info(&format!("Going on, since {} is allowed to fail.", task.step));
            self.settle(task, Outcome::Failed);
            return Ok(Next::Done);
        }
        if attempt.is_excused {
            self.front.info(&format!("Going on, since {} needs what a rehearsal lacks.", task.step));
            self.overlook(task, attempt.code);
            return Ok(Next::Done);
        }
        tries.failed(task, &attempt.result);
        tries.end_with(halt.clone());
        if self.request.options.repair && self.request.assistant.is_some() {
            match self.propose_repair(task, tries).await {
                Ok(()) => return Ok(Next::Again),
                Err(stop) if stop.is_failure() => self.front.warn(&stop.reason),
                Err(quit) => return Err(quit),
            }
        }
        if self.is_attended() && !self.request.selection.is_single() {
            self.ask_what_next(task, &attempt.result, halt, tries).await
        } else {
            Err(halt)
        }
    }

    fn pass(&mut self, task: &Task, attempt: &Attempt) -> Flow {
        self.settle(task, Outcome::Passed);
        if task.is_amended && !task.is_linked {
            let (step, script) = (task.step.clone(), self.inputs.unfill(task));
            self.record.amended(Amendment { step, script, is_repair: task.replaces.is_some() });
        }
        if attempt.end.shell_lost && self.agenda.has_steps() {
            let reason =
                format!("Stopped: {} ended the shell, and the next steps would miss its state.", task.step);
            return Err(Error::unavailable(reason).into());
        }
        Ok(())
    }

    async fn ask_what_next(
        &mut self,
        task: &mut Task,
        failed: &StepResult,
        halt: Halt,
        tries: &mut Tries,
    ) -> Flow<Next> {
        let table = [
            (true, "Retry", Remedy::Retry),
            (true, "Edit", Remedy::Edit),
            (self.request.assistant.is_some(), "Repair", Remedy::Repair),
            (true, "Continue", Remedy::Continue),
            (true, "Quit", Remedy::Quit),
            (true, "Try until it passes", Remedy::Await),
            (self.can_branch(task), "Go elsewhere", Remedy::Branch),
            (true, "Add a note", Remedy::Note),
        ];
        let options: Vec<_> =
            table.into_iter().filter(|row| row.0).map(|(_, label, remedy)| (label, remedy)).collect();
        let title = format!("What now, after the failure of {}?", task.step);
        self.consents.lets_readers_pass = false;
        loop {
            match self
                .front
                .pick(&title, Detail::Text(account_of(failed)), &options)
                .await
                .unwrap_or(Remedy::Quit)
            {
                Remedy::Retry => return Ok(Next::Retry),
                Remedy::Await => return Ok(Next::Await(Instant::now() + AWAITING_TIME)),
                Remedy::Edit => {
                    let (title, language) =
                        (format!("Edit {}", task.step.title()), task.language(&self.guide.document));
                    if let Some(script) = self.front.edit(&title, &task.script, language).await {
                        task.rewrite(&script, Origin::Edit);
                        return Ok(Next::Again);
                    }
                }
                Remedy::Repair => match self.propose_repair(task, tries).await {
                    Ok(()) => return Ok(Next::Again),
                    Err(stop) => self.front.warn(&stop.reason),
                },
                Remedy::Continue => {
                    self.overlook(task, halt.code);
                    return Ok(Next::Done);
                }
                Remedy::Branch => {
                    if let Some(turning) = self.ask_where(task).await {
                        return Ok(Next::Turn(turning));
                    }
                }
                Remedy::Note => self.take_note().await,
                Remedy::Quit => return self.check_cancelled().and(Err(halt)),
            }
        }
    }

    /// Goes on past a failure, which still decides the exit code.
    fn overlook(&mut self, task: &Task, code: u8) {
        self.record.overlook(code);
        self.settle(task, Outcome::Failed);
    }

    fn explain_halt(&self, task: &Task, attempt: &Attempt) -> String {
        if task.is_internal {
            return "Stopped: the shell's state could not be restored. Mend what the error names, or start over.".to_owned();
        }
        let step = task.step.with_line();
        match attempt.end.ending {
            _ if attempt.is_mismatch => format!("Stopped: the output of {step} is not as expected."),
            Ending::TimedOut if self.time_left == Some(Duration::ZERO) => {
                format!("The run's time limit ran out in {step}. EXECUTE_TIMEOUT sets it.")
            }
            Ending::TimedOut => format!("Stopped: {step} timed out."),
            Ending::Interrupted => format!("Stopped: {step} was interrupted."),
            Ending::Unknown => format!("Stopped: the outcome of {step} is unknown."),
            Ending::Status(status) => format!("Stopped: {step} failed with status {status}."),
        }
    }
}

/// The end of its output, and what is known of the command that failed.
fn account_of(failed: &StepResult) -> String {
    let mut lines: Vec<String> = failed
        .output
        .trim_end()
        .lines()
        .rev()
        .take(TAIL_LINES)
        .map(|line| clip(line, TAIL_LINE_BYTES))
        .collect();
    lines.reverse();
    lines.push(format!("It {} on {}.", failed.verdict(), failed.placement));
    lines.extend(failed.notes.iter().filter_map(|note| note.lines().next()).map(str::to_owned));
    lines.join("\n")
}
