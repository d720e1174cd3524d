//! Runs a step in a shell, and works out how it ended.

use std::time::{Duration, Instant};

use super::link::{Outcome, Reply};
use super::persistent::{gone, is_swept};
use super::request::StepRequest;
use super::supervisor::{Entry, Stopper, Supervised, Supervisor};
use super::{Ending, Failure, Observer, Shell, StepEnd, StepOptions};
use crate::error::{Error, Result};
use crate::gate::{Approved, Proposal};
use crate::syntax;
use crate::text::has_word;

const NOT_FOUND: i32 = 127;
/// For the last of a step's output to pass the relay. A job that floods it is not waited for.
const RELAY_TIME: Duration = Duration::from_secs(30);
/// Each must stop at its first command. Together they use the trap, a guard, and the way out of a function.
const PROOFS: [&str; 2] =
    ["\\builtin false\n\\builtin true\n", "\\builtin false && \\builtin true\n\\builtin true\n"];

impl Shell {
    /// Honours the proposal's placement and secrets. An error means that nothing ran.
    pub async fn run(
        &mut self,
        script: &Approved,
        timeout: Option<Duration>,
        observer: Observer,
    ) -> Result<StepEnd> {
        self.run_with(script, &StepOptions { timeout, ..StepOptions::default() }, observer).await
    }

    pub async fn run_with(
        &mut self,
        script: &Approved,
        options: &StepOptions,
        observer: Observer,
    ) -> Result<StepEnd> {
        self.admit(script)?;
        let depth = self.link.depth();
        let mut end = self.carry_out(script.proposal(), options, None, observer).await?;
        // The steps that follow were meant for the shell that has ended, so they must not find the one around it.
        if self.link.depth() < depth && !end.shell_lost {
            self.end().await;
            end.shell_lost = true;
        }
        Ok(end)
    }

    /// Refuses a shell in which a step would go on after a failure.
    pub(super) async fn prove_that_failures_stop(&mut self) -> Result<()> {
        for proof in PROOFS {
            let proposal = Proposal { script: proof.to_owned(), ..Proposal::default() };
            let request = StepRequest::new(&proposal, &StepOptions::default(), self.link.level_mut(), true)?;
            let outcome = self.housekeep(&request.first()).await;
            if !outcome.is_ok_and(|outcome| outcome.status == 1 && !outcome.finished) {
                let version = self.link.level().state.value("BASH_VERSION").unwrap_or("?").to_owned();
                self.end().await;
                return Err(Error::unavailable(format!(
                    "In bash {version} on {}, a failing command would not stop a step, so nothing ran there. Use another \
                     bash: on this machine, MDSTEP_BASH_PATH chooses it.",
                    self.place.site()
                )));
            }
        }
        Ok(())
    }

    pub(super) fn admit(&self, script: &Approved) -> Result<()> {
        super::admit(script, self.place.site(), self.user())
    }

    pub(super) async fn carry_out(
        &mut self,
        proposal: &Proposal,
        options: &StepOptions,
        entry: Option<&mut Entry>,
        observer: Observer,
    ) -> Result<StepEnd> {
        if !self.is_alive() {
            return Err(gone());
        }
        let attended = self.controls.is_attended();
        if self.link.level().echo != Some(attended) {
            self.reset_terminal().await?;
        }
        let request = StepRequest::new(proposal, options, self.link.level_mut(), !attended)?;
        self.link.screen.observe(observer);
        if self.link.level().bash_version() >= (5, 3) && !has_word(&proposal.script, "jobs") {
            self.link.screen.hide_job_notices();
        }
        self.busy = true;
        let (depth, mut stopper) = (self.link.depth(), Stopper::new(&self.place, &self.link));
        let supervisor = Supervisor { link: &mut self.link, controls: &self.controls };
        let Supervised { reply, started, stopped } =
            supervisor.step(&request, options.timeout, entry, &mut stopper).await;
        // A function or a sourced file can start jobs too, and assuming so costs no time where they can be seen.
        if request.has_jobs || is_swept(&self.place) {
            self.last_job = Some(Instant::now());
        }
        let Some(Reply::Ready(outcome)) = reply else {
            let ending = match reply {
                _ if !started && stopped.is_none() => None,
                Some(Reply::Exited(code)) if self.place.is_shells_status(code) => Some(Ending::Status(code)),
                _ => Some(Ending::Unknown),
            };
            self.end_with(stopper).await;
            return Ok(StepEnd::new(stopped.or(ending).ok_or_else(gone)?, true));
        };
        let is_same_shell = self.link.depth() == depth;
        if !started && self.link.depth() < depth {
            self.end().await;
            return Err(gone());
        }
        let is_handled = options.status_is_read && outcome.finished && is_same_shell;
        let ending = stopped.unwrap_or(Ending::Status(if is_handled { 0 } else { outcome.status }));
        let mut end = StepEnd::new(ending, false);
        if ending != Ending::Status(0) && is_same_shell {
            end.failure = request.sites.failure(outcome.site, &proposal.script);
            end.failure.iter_mut().for_each(|failure| self.advise(failure, outcome.status));
        }
        if options.keeps_output && started && is_same_shell && stopped.is_none() {
            end.output = tokio::time::timeout(RELAY_TIME, self.link.relayed_output()).await.ok().flatten();
        }
        end.shell_lost = self.tidy(outcome, &proposal.script).await.is_err();
        Ok(end)
    }

    async fn tidy(&mut self, outcome: Outcome, script: &str) -> Result<()> {
        self.busy = false;
        self.link.level_mut().status = outcome.status;
        self.controls.give_back(&mut self.link.unread);
        let is_unfit =
            if self.link.is_direct() { self.link.pty.has_strange_modes() } else { outcome.status != 0 };
        if is_unfit || has_word(script, "stty") { self.reset_terminal().await } else { Ok(()) }
    }

    fn advise(&self, failure: &mut Failure, status: i32) {
        if status != NOT_FOUND || self.options.load_rc_files {
            return;
        }
        let programs = syntax::parse(&failure.command).programs();
        failure.needs_rc_files = programs.into_iter().find(|name| syntax::is_defined_at_start_up(name));
    }
}
