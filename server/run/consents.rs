//! Consent that was given before a step was shown: a flag, a setting, "Approve the rest" or the click itself.

use std::collections::HashSet;

use super::RunRequest;
use super::task::Task;
use crate::audit::Risk;
use crate::gate::{Approver, Audited, Consent, Deed, FileMode, Origin};

pub(super) struct Consents {
    /// Given before the run. With it, nobody is asked to decide anything.
    standing: Option<Approver>,
    max_risk: Option<Risk>,
    /// Whether a refusal that can be foreseen keeps the whole run from starting.
    is_all_or_nothing: bool,
    /// After "Approve the rest": the ids of the `high` steps that it includes.
    rest: Option<HashSet<String>>,
    /// After "Run until something changes", until the next prompt.
    pub lets_readers_pass: bool,
}

impl Consents {
    /// AUTO_APPROVE does not cover a run that was asked for in the belief that the one before it would pass.
    pub fn given(request: &RunRequest, follows_failure: bool) -> Self {
        let is_automatic = request.settings.auto_approve && !follows_failure;
        let standing = request.options.yes.then_some(Approver::YesFlag);
        Self {
            standing: standing.or(is_automatic.then_some(Approver::AutoApprove)),
            max_risk: request.settings.max_risk,
            is_all_or_nothing: true,
            rest: None,
            lets_readers_pass: false,
        }
    }

    /// Asking for a rehearsal is its approval, and it shows what it can.
    pub fn of_rehearsal() -> Self {
        Self {
            standing: Some(Approver::Rehearsal),
            max_risk: Some(Risk::High),
            is_all_or_nothing: false,
            rest: None,
            lets_readers_pass: false,
        }
    }

    pub fn standing(&self) -> Option<Approver> {
        self.standing
    }

    pub fn is_all_or_nothing(&self) -> bool {
        self.is_all_or_nothing
    }

    pub fn approve_the_rest(&mut self, high_steps: HashSet<String>) {
        self.rest = Some(high_steps);
    }

    pub fn withdraw_the_rest(&mut self) -> Option<HashSet<String>> {
        self.rest.take()
    }

    /// What covers the task with no question. Nothing covers text that has changed since the consent was given,
    /// or the loss of a file.
    pub fn covering(&self, task: &Task) -> Option<Consent<'static>> {
        if task.has_changed || matches!(task.deed, Deed::File { mode: FileMode::Replace, .. }) {
            return None;
        }
        // A repair did not exist when the rest was approved, and an edit is being watched.
        let rest = self.rest.as_ref().filter(|_| task.replaces.is_none() && task.origin != Origin::Edit);
        let (by, max_risk) = match (self.standing, rest) {
            (Some(by), _) => (by, self.max_risk(task)),
            (None, Some(high)) if high.contains(&task.step.id) => (Approver::ApproveRest, Risk::High),
            (None, Some(_)) => (Approver::ApproveRest, Risk::Medium),
            (None, None) if task.is_requested => (Approver::Request, Risk::Low),
            (None, None) if self.lets_readers_pass && !task.is_amended => (Approver::UntilChange, Risk::Low),
            (None, None) => return None,
        };
        Some(Consent::Standing { by, max_risk })
    }

    /// Why the script would not run: no consent can allow it, or that given in advance does not.
    pub fn refusal(&self, task: &Task, audited: &Audited) -> Option<String> {
        let Some(by) = self.standing else { return audited.forbidden() };
        audited
            .approve(Consent::Standing { by, max_risk: self.max_risk(task) })
            .err()
            .map(|why| why.to_string())
    }

    fn max_risk(&self, task: &Task) -> Risk {
        let is_own = matches!(task.origin, Origin::Document | Origin::Edit);
        self.max_risk.unwrap_or(if is_own { Risk::High } else { Risk::Medium })
    }
}
