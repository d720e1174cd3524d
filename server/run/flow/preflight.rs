//! Looks at the whole run before its first step, so that an unattended one is not left half done.

use std::collections::HashMap;

use super::Run;
use crate::audit::Context;
use crate::error::{Error, Result};
use crate::front::{Detail, RunSummary};
use crate::gate::{Approver, Audited};
use crate::run::halt::Halt;
use crate::run::task::Task;
use crate::target::Target;

/// Steps that will not be allowed to run, with the reasons.
pub(super) type Refused = Vec<(Task, Audited, String)>;

impl Run<'_> {
    pub(super) async fn preflight(&mut self) -> Result<Refused> {
        let (request, is_attended) = (self.request, self.is_attended());
        if self.consents.standing() == Some(Approver::AutoApprove) {
            self.front.warn("AUTO_APPROVE is set, so steps run without asking.");
        }
        self.inputs.check(&request.options.variables, &request.document, &*self.front)?;
        // Nobody is watching later, so every host and input is settled now.
        for mut task in self.tasks_ahead().into_iter().filter(|_| !is_attended) {
            self.places.settle(&mut task, &*self.front).await?;
            if !self.places.is_out_of_reach(&task) && !task.nesting.is_replaced() {
                self.inputs.obtain(&task, &request.document, &*self.front, false).await?;
            }
        }
        let previews = self.preview()?;
        if !is_attended && self.consents.is_all_or_nothing() {
            let reasons: Vec<_> =
                previews.iter().map(|(task, audited)| self.consents.refusal(task, audited)).collect();
            if reasons.iter().any(Option::is_some) {
                let refused = previews.into_iter().zip(reasons);
                return Ok(refused
                    .filter_map(|((task, audited), why)| Some((task, audited, why?)))
                    .collect());
            }
        }
        if self.consents.standing().is_none() && !self.front.attended() {
            return Err(Error::bad_input(
                "Steps need approval and there is no terminal to ask on. Pass --yes to approve them.",
            ));
        }
        self.offer_network(&previews).await?;
        Ok(Refused::new())
    }

    pub(super) fn refuse_run(&mut self, refused: Refused) -> Halt {
        if refused.iter().any(|(task, ..)| task.index.is_none()) {
            self.agenda.clear();
        }
        self.agenda.extract(|index| refused.iter().any(|(task, ..)| task.index == Some(index)));
        let reasons: Vec<String> =
            refused.iter().map(|(task, audited, why)| self.refuse(task, audited, why).reason).collect();
        let more = match reasons.len() {
            ..2 => String::new(),
            count => format!(" {} more steps are refused too.", count - 1),
        };
        Error::policy(format!("Nothing was run. {}{more}", reasons.first().map_or("", String::as_str))).into()
    }

    /// What would run, as far as that is known without a shell.
    pub(super) fn dry_run(mut self) -> Result<RunSummary> {
        let mut results = Vec::new();
        for (task, audited) in self.preview()? {
            let mut result = self.without_running(&task, "Dry run.");
            result.risk = audited.audit().risk;
            let reasons = audited
                .audit()
                .findings
                .iter()
                .map(|finding| format!("{}: {}", finding.rule, finding.message));
            result.notes = reasons.map(|reason| self.engine.masker().mask(&reason)).collect();
            result.notes.extend(
                self.consents.refusal(&task, &audited).map(|why| format!("It would be refused: {why}")),
            );
            result.notes.extend(task.question.iter().map(|reason| format!("It is in question: {reason}.")));
            let missing = self.inputs.missing(&task, &self.guide.document);
            result.notes.extend(missing.iter().map(|input| format!("It needs the input {}.", input.name)));
            results.push(result);
        }
        let summary = self.record.close(Ok(()), false, self.agenda.take_left_out());
        Ok(RunSummary { results, exit_code: 0, ..summary })
    }

    /// The tasks ahead, with the inputs that are known, each audited after the ones before it.
    pub(super) fn preview(&self) -> Result<Vec<(Task, Audited)>> {
        let mut contexts: HashMap<String, Context> = HashMap::new();
        let preview = |mut task: Task| {
            self.places.foresee(&mut task)?;
            // With an input missing, the text stays as it is and is audited with its placeholders.
            let _ = self.fill(&mut task);
            let proposal = task.as_written(&self.guide.document);
            let context = contexts.entry(task.shell_id()).or_default();
            // A step's own folder is not the next step's.
            let mut aside = proposal.placement.folder.is_some().then(|| context.clone());
            let audited = proposal.audit(&self.request.policy, aside.as_mut().unwrap_or(context));
            Ok((task, audited))
        };
        self.tasks_ahead().into_iter().map(preview).collect()
    }

    /// A sandbox has no network unless the user opens it, and an install guide is useless without.
    async fn offer_network(&mut self, previews: &[(Task, Audited)]) -> Result<()> {
        let closed = self.places.usual().clone();
        let Target::Sandbox(sandbox) = &closed else { return Ok(()) };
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
        let cost = if self.shells.has(&closed) {
            " That starts a new sandbox, without this one's state."
        } else {
            ""
        };
        let answer =
            self.front.choose(&format!("{need} Allow it?{cost}"), Detail::None, &["Yes", "No"]).await;
        if answer.ok_or_else(Error::interrupted)? == 0 {
            self.places.grant_network();
            self.shells.close(&closed, &*self.front).await;
        }
        Ok(())
    }
}
