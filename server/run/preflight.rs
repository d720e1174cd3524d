//! Looks at the whole run before its first step, so that an unattended one is not left half done.

use std::collections::HashMap;

use super::agenda::Item;
use super::flow::{Halt, Run};
use super::task::Task;
use super::{Detail, Outcome, RunSummary};
use crate::audit::Context;
use crate::error::{Error, Result};
use crate::gate::{Approver, Audited, Proposal};
use crate::target::Target;

/// Steps that will not be allowed to run, with the reasons.
pub(super) type Refused = Vec<(Task, Audited, String)>;

impl Run<'_> {
    pub(super) async fn preflight(&mut self) -> Result<Option<Refused>> {
        if self.standing == Some(Approver::AutoApprove) {
            self.front.warn("AUTO_APPROVE is set, so steps run without asking.");
        }
        self.check_given_values()?;
        if !self.is_attended() {
            self.gather_inputs().await?;
        }
        let previews = self.preview();
        if !self.is_attended() && self.standing != Some(Approver::Rehearsal) {
            let reasons: Vec<_> =
                previews.iter().map(|(task, audited)| self.standing_refusal(task, audited)).collect();
            if reasons.iter().any(Option::is_some) {
                let refused = previews
                    .into_iter()
                    .zip(reasons)
                    .filter_map(|((task, audited), why)| Some((task, audited, why?)));
                return Ok(Some(refused.collect()));
            }
        }
        if self.standing.is_none() && !self.front.attended() {
            return Err(Error::bad_input(
                "Steps need approval and there is no terminal to ask on. Pass --yes to approve them.",
            ));
        }
        self.offer_network(&previews).await?;
        Ok(None)
    }

    pub(super) fn refuse_run(&mut self, refused: Refused) -> Halt {
        let mut reasons = Vec::new();
        for (task, audited, reason) in refused {
            self.agenda.items.retain(|item| !matches!(item, Item::Task(other) if other.step == task.step));
            reasons.push(self.refuse(&task, &audited, &reason).reason);
        }
        let more = if reasons.len() > 1 {
            format!(" {} more steps are refused too.", reasons.len() - 1)
        } else {
            String::new()
        };
        Error::policy(format!("Nothing was run. {}{more}", reasons.first().map_or("", String::as_str))).into()
    }

    /// What would run, as far as that is known without a shell.
    pub(super) fn dry_run(mut self) -> RunSummary {
        // On resume these are the steps that are done.
        self.summary.results.clear();
        for (task, audited) in self.preview() {
            let mut result = self.result_without_running(&task, Outcome::Skipped, "Dry run.");
            result.risk = audited.audit().risk;
            let reasons = audited
                .audit()
                .findings
                .iter()
                .map(|finding| format!("{}: {}", finding.rule, finding.message));
            result.notes = reasons.map(|reason| self.session.masker.mask(&reason)).collect();
            result.notes.extend(
                self.standing_refusal(&task, &audited).map(|reason| format!("It would be refused: {reason}")),
            );
            result.notes.extend(
                self.missing_inputs(&task).iter().map(|input| format!("It needs the input {}.", input.name)),
            );
            self.summary.results.push(result);
        }
        self.summary
    }

    /// The tasks ahead, with the inputs that are known, each audited after the ones before it.
    pub(super) fn preview(&self) -> Vec<(Task, Audited)> {
        let mut contexts: HashMap<String, Context> = HashMap::new();
        let preview = |task: &Task| {
            let mut task = task.clone();
            // With an input missing, the text stays as it is and is audited with its placeholders.
            let _ = self.fill(&mut task);
            let proposal = self.as_written(&task);
            let context = contexts.entry(proposal.placement.site.id()).or_default();
            // A step's own folder is not the next step's.
            let mut aside = proposal.placement.folder.is_some().then(|| context.clone());
            let audited = proposal.audit(&self.request.policy, aside.as_mut().unwrap_or(context));
            (task, audited)
        };
        self.agenda.tasks().map(preview).collect()
    }

    /// The task's proposal, with any placeholders that are still in it made plain words, so that it parses as meant.
    pub(super) fn as_written(&self, task: &Task) -> Proposal {
        let mut proposal = task.proposal();
        if let Some(step) = task.source(self.document).filter(|step| step.script == task.script) {
            proposal.script = step.parseable_script().into_owned();
        }
        proposal
    }

    /// A sandbox has no network unless the user opens it, and an install guide is useless without.
    async fn offer_network(&mut self, previews: &[(Task, Audited)]) -> Result<()> {
        let closed = self.target.clone();
        let Target::Sandbox(sandbox) = &self.target else { return Ok(()) };
        let needy =
            previews.iter().find(|(task, audited)| task.target == closed && audited.audit().uses_network);
        let Some((task, _)) = needy.filter(|_| !sandbox.network) else { return Ok(()) };
        let need = format!("The sandbox has no network, and {} uses it.", task.step);
        if sandbox.network_forbidden {
            self.front.warn(&format!("{need} The sandbox policy forbids it."));
            return Ok(());
        }
        if !self.is_attended() {
            return Err(Error::bad_input(format!("{need} Pass --network to allow that.")));
        }
        let is_started = self.shells.iter().any(|live| live.target == closed);
        let cost = if is_started { " That starts a new sandbox, without this one's state." } else { "" };
        let answer =
            self.front.choose(&format!("{need} Allow it?{cost}"), Detail::None, &["Yes", "No"]).await;
        if answer.ok_or_else(Error::interrupted)? == 0 {
            self.session.memory.lock().network_granted = true;
            self.close_shell(&closed).await;
            self.place_tasks().await?;
        }
        Ok(())
    }
}
