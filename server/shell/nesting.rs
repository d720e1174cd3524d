//! Shells that a step opens: `sudo -i`, `docker exec -it`, `ssh`, `exec $SHELL` and their like.

use std::time::Duration;

use super::link::{Reply, Veil};
use super::persistent::{CLOSING_TIME, gone};
use super::supervisor::Entry;
use super::{Controls, Ending, Observer, Shell, StepEnd, StepOptions, driver};
use crate::error::{Error, Result};
use crate::gate::{Approved, Proposal};
use crate::syntax;
use crate::text::one_line;

/// The frames of a shell carry its depth as one digit.
const MAX_DEPTH: usize = 9;

/// How a shell inside another came to be.
#[derive(Clone)]
pub(super) struct Opening {
    proposal: Proposal,
    /// What `Placement::user` calls it.
    user: Option<String>,
}

impl Shell {
    /// Runs a script that opens a shell, and starts the driver inside. Later scripts run there, and must be approved for
    /// `user`. An error means that they have no such shell to run in.
    pub async fn enter(
        &mut self,
        opener: &Approved,
        user: Option<String>,
        timeout: Option<Duration>,
        observer: Observer,
    ) -> Result<StepEnd> {
        self.admit(opener)?;
        self.open(Opening { proposal: opener.proposal().clone(), user }, timeout, observer).await
    }

    /// Runs a script that ends the innermost shell, such as `exit`. Its status, that of the last command there, is no
    /// failure.
    pub async fn leave(
        &mut self,
        closer: &Approved,
        timeout: Option<Duration>,
        observer: Observer,
    ) -> Result<StepEnd> {
        self.admit(closer)?;
        let (depth, options) = (self.link.depth(), StepOptions { timeout, ..StepOptions::default() });
        // Only a login shell knows `logout`, and the driver may be in a bash that such a shell started.
        let is_logout = syntax::parse(&closer.proposal().script).programs() == ["logout"];
        let script = if is_logout { "exit\n".to_owned() } else { closer.proposal().script.clone() };
        let mut end = self
            .carry_out(&Proposal { script, ..closer.proposal().clone() }, &options, None, observer)
            .await?;
        self.openings.truncate(self.link.depth());
        if self.link.depth() < depth && matches!(end.ending, Ending::Status(_)) {
            end.ending = Ending::Status(0);
        }
        Ok(end)
    }

    /// Ends the innermost shell, where the guide has gone on without saying `exit`.
    pub async fn step_out(&mut self) -> Result<()> {
        let depth = self.link.depth();
        self.busy = true;
        self.link.request(&driver::close(false));
        let reply = tokio::time::timeout(CLOSING_TIME, self.link.reply()).await;
        if !matches!(reply, Ok(Reply::Ready(_))) || self.link.depth() == depth {
            self.end().await;
            return Err(gone());
        }
        self.busy = false;
        self.openings.truncate(self.link.depth());
        Ok(())
    }

    /// How many shells the current one is inside, or has replaced.
    pub fn depth(&self) -> usize {
        self.link.depth()
    }

    /// What `Placement::user` calls the shell that scripts now run in.
    pub fn user(&self) -> Option<&str> {
        self.openings.last()?.user.as_deref()
    }

    /// Another shell in the same place (the same container), for a background step. It opens the shells that this one is
    /// inside, and has its folder, variables, functions and aliases.
    pub async fn sibling(&self, controls: Controls, observer: Observer) -> Result<Self> {
        let mut sibling = self.start_beside(controls, observer.clone()).await?;
        sibling.adopt(&self.link.levels()[0].state).await?;
        for (opening, level) in self.openings.iter().zip(&self.link.levels()[1..]) {
            let script = syntax::parse(&opening.proposal.script);
            if script.commands().iter().any(|(_, command)| command.texts().iter().any(|word| word == "run")) {
                return Err(Error::unavailable(format!(
                    "This step needs a second shell, and `{}` would start it in another container. End it with `&` instead.",
                    one_line(opening.proposal.script.trim())
                )));
            }
            let end = sibling.open(opening.clone(), None, observer.clone()).await?;
            if end.ending != Ending::Status(0) {
                return Err(not_entered(&opening.proposal, "it failed in a second terminal"));
            }
            sibling.adopt(&level.state).await?;
        }
        Ok(sibling)
    }

    async fn open(
        &mut self,
        opening: Opening,
        timeout: Option<Duration>,
        observer: Observer,
    ) -> Result<StepEnd> {
        let (depth, mut entry) = (self.link.depth(), Entry::default());
        if depth == MAX_DEPTH {
            return Err(not_entered(&opening.proposal, "shells may be nested only nine deep"));
        }
        let (folder, options) = (self.state().cwd.clone(), StepOptions { timeout, ..StepOptions::default() });
        let end = self.carry_out(&opening.proposal, &options, Some(&mut entry), observer).await;
        self.link.screen.veil(Veil::Nothing);
        let end = end?;
        if self.link.depth() > depth && end.ending == Ending::Status(0) && !end.shell_lost {
            // A restart reads the start-up files, whose `cd` does not move the guide.
            let is_restart = self.link.levels()[depth].pid == self.link.level().pid
                && opening.user.as_deref() == self.user();
            self.openings.push(opening);
            if is_restart && self.state().cwd != folder {
                self.return_to(&folder).await?;
            }
            self.prove_that_failures_stop().await?;
            return Ok(end);
        }
        if self.link.depth() != depth {
            self.end().await;
        }
        match end.ending {
            Ending::Status(status) if status != 0 && !entry.has_begun() => Ok(end),
            Ending::Interrupted | Ending::TimedOut => Ok(end),
            _ => Err(not_entered(&opening.proposal, entry.explanation())),
        }
    }
}

fn not_entered(opener: &Proposal, reason: &str) -> Error {
    Error::unavailable(format!(
        "mdstep cannot go on inside `{}`: {reason}. The steps that belong there do not run.",
        one_line(opener.script.trim())
    ))
}
