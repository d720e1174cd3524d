//! Takes a task through the gate: audits it against the live shell, and finds the consent that it needs.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::flow::{Flow, Halt, Run};
use super::task::Task;
use super::{Approval, Choice, Decision, Detail, Outcome, platform};
use crate::audit::{Context, Finding, Risk};
use crate::error::{Error, Exit};
use crate::gate::{Approved, Approver, Audited, Consent, Origin, Refusal};
use crate::syntax::Variable;
use crate::target::Target;

pub(super) enum Verdict {
    /// With the audit's context as it will be after the script.
    Approved(Approved, Box<Context>),
    Skipped,
    /// With feedback for the model.
    Rejected(String),
}

impl Run<'_> {
    /// On approval the task's shell is running. An edit changes `task`.
    pub(super) async fn seek_approval(&mut self, task: &mut Task) -> Flow<Verdict> {
        // What a person approved before the shell existed holds, unless the live audit finds it worse.
        let mut accepted: Option<(String, Risk)> = None;
        loop {
            self.check_cancelled()?;
            self.start_early(&task.target).await?;
            let (audited, context) = self.audit_live(task);
            let risk = audited.audit().risk;
            let consent = match &accepted {
                Some((hash, shown)) if risk <= *shown => Some(Consent::Person { hash }),
                _ => self.standing_consent(task),
            };
            match consent.map(|consent| audited.approve(consent)) {
                Some(Ok(approved)) if self.live_shell(&task.target).is_some() => {
                    return Ok(Verdict::Approved(approved, Box::new(context)));
                }
                Some(Ok(_)) => {
                    self.start_shell(&task.target).await?;
                    continue;
                }
                Some(Err(refusal)) if !self.is_attended() => {
                    return Err(self.refuse(task, &audited, &refusal.to_string()));
                }
                _ => accepted = None,
            }

            let decision = self.front.approve(&self.describe(task, &audited)).await;
            if let (
                Some(reason),
                Decision::Run(_) | Decision::ApproveRest(_) | Decision::Quit | Decision::Reject(_),
            ) = (audited.forbidden(), &decision)
            {
                return Err(Halt { failed: false, ..self.refuse(task, &audited, &reason) });
            }
            match decision {
                Decision::Run(hash) | Decision::ApproveRest(hash) if hash != audited.hash() => {
                    return Err(self.refuse(task, &audited, &Refusal::Changed.to_string()));
                }
                Decision::Run(hash) => accepted = Some((hash, risk)),
                Decision::ApproveRest(hash) => {
                    self.approve_the_rest().await?;
                    accepted = Some((hash, risk));
                }
                Decision::Edit(script) if script.trim() == task.script.trim() || script.trim().is_empty() => {
                }
                Decision::Edit(script) => task.rewrite(&script, Origin::Edit),
                Decision::Rehearse => self.rehearse_task(task).await,
                Decision::Skip => return Ok(Verdict::Skipped),
                Decision::Reject(feedback) => return Ok(Verdict::Rejected(feedback)),
                Decision::Finish => {
                    return Err(Halt {
                        code: Exit::Done.code(),
                        reason: "Finished at your request.".to_owned(),
                        failed: false,
                    });
                }
                Decision::Quit => return Err(Halt::quit()),
            }
        }
    }

    /// The most that consent given in advance covers.
    pub(super) fn max_risk(&self, task: &Task) -> Risk {
        let is_own = matches!(task.origin, Origin::Document | Origin::Edit);
        match self.standing {
            Some(Approver::Rehearsal) => Risk::High,
            _ => self.request.settings.max_risk.unwrap_or(if is_own { Risk::High } else { Risk::Medium }),
        }
    }

    /// Why the script would not run: no consent can allow it, or that given in advance does not.
    pub(super) fn standing_refusal(&self, task: &Task, audited: &Audited) -> Option<String> {
        match self.standing {
            Some(by) => audited
                .approve(Consent::Standing { by, max_risk: self.max_risk(task) })
                .err()
                .map(|why| why.to_string()),
            None => audited.forbidden(),
        }
    }

    /// Records the refusal, and returns the end of the run that follows from it.
    pub(super) fn refuse(&mut self, task: &Task, audited: &Audited, reason: &str) -> Halt {
        let mut result = self.result_without_running(task, Outcome::Refused, reason);
        result.risk = audited.audit().risk;
        if audited.forbidden().is_none() {
            let worst = audited.audit().findings.iter().filter(|finding| finding.risk == result.risk);
            result.notes.extend(worst.map(|finding| self.session.masker.mask(&finding.message)));
        }
        self.record(task, result);
        Error::policy(format!("Refused {}: {}.", task.step.with_line(), reason.trim_end_matches('.'))).into()
    }

    /// Audits with the live shell's folder and variables, if there is one. Evaluates nothing.
    pub(super) fn audit_live(&mut self, task: &Task) -> (Audited, Context) {
        let (document, policy) = (self.document, &*self.request.policy);
        self.session.masker.add_assignments(&task.script);
        let mut context = Context::default();
        if let Some(live) = self.shells.iter_mut().find(|live| live.target == task.target) {
            live.catch_up(document, task.index, policy);
            context = live.context.clone();
            let mut state = live.shell.state();
            for (name, value) in &task.variables {
                let variable = Variable { value: Some(value.clone()), ..Variable::default() };
                Arc::make_mut(&mut state).variables.insert(name.clone(), variable);
            }
            context.observe(state);
        }
        (task.proposal().audit(policy, &mut context), context)
    }

    fn standing_consent(&self, task: &Task) -> Option<Consent<'static>> {
        if let Some(by) = self.standing {
            return Some(Consent::Standing { by, max_risk: self.max_risk(task) });
        }
        // A repair did not exist when the rest was approved, and an edit is being watched.
        if let Some(high) =
            self.rest.as_ref().filter(|_| task.replaces.is_none() && task.origin != Origin::Edit)
        {
            let max_risk = if high.contains(&task.step.id) { Risk::High } else { Risk::Medium };
            return Some(Consent::Standing { by: Approver::ApproveRest, max_risk });
        }
        // The click showed the script, but not where the document sends it.
        let is_plain = task.attributes.cwd.is_none()
            && task.attributes.interpreter.is_none()
            && task.target == self.target;
        (task.requested && is_plain)
            .then_some(Consent::Standing { by: Approver::Request, max_risk: Risk::Low })
    }

    async fn approve_the_rest(&mut self) -> Flow {
        let mut ahead = self.preview();
        for (task, _) in ahead.iter().filter(|(_, audited)| audited.forbidden().is_some()) {
            self.front.warn(&format!(
                "The run will stop to ask at {}, which cannot run as it is.",
                task.step.with_line()
            ));
        }
        ahead.retain(|(_, audited)| audited.audit().risk == Risk::High);
        let mut included = HashSet::new();
        if !ahead.is_empty() {
            let entry = |(task, audited): &(Task, Audited)| {
                let reasons = audited.audit().findings.iter().filter(|finding| finding.risk == Risk::High);
                let reasons: String = reasons.map(|finding| format!("# {}\n", finding.message)).collect();
                format!("# Line {}, {}\n{reasons}{}", task.step.line, task.step, task.script)
            };
            let list = Detail::Text(
                self.session.masker.mask(&ahead.iter().map(entry).collect::<Vec<_>>().join("\n")),
            );
            let title = "These high-risk steps lie ahead. Are they approved too?";
            if self.front.choose(title, list, &["Yes", "No, ask at each"]).await.ok_or_else(Halt::quit)? == 0
            {
                included.extend(ahead.into_iter().map(|(task, _)| task.step.id));
            }
        }
        self.rest = Some(included);
        self.session.memory.lock().rest_approved = self.request.options.keep_approval;
        Ok(())
    }

    fn describe(&self, task: &Task, audited: &Audited) -> Approval {
        let (audit, masker) = (audited.audit(), &self.session.masker);
        let state = self.live_shell(&task.target).map(|live| live.shell.state());
        let start = state.as_ref().map_or("the target's starting folder", |state| &state.cwd);
        let folder = match (&task.attributes.cwd, &state) {
            (None, _) => start.to_owned(),
            (Some(cwd), None) => cwd.clone(),
            (Some(cwd), Some(_)) => Path::new(start).join(cwd).display().to_string(),
        };
        let mut details = task.details.clone();
        details
            .extend(task.attributes.interpreter.clone().map(|command| ("Interpreter".to_owned(), command)));
        details
            .extend(task.attributes.background.then(|| ("Runs".to_owned(), "in the background".to_owned())));
        if let Some(state) = &state {
            let is_local = task.target == Target::Local;
            details.extend(
                audit.platforms.iter().map(|&used| platform::describe(used, &task.script, state, is_local)),
            );
        }
        let prose = task.source(self.document).and_then(|step| self.document.text.get(step.prose.clone()));
        Approval {
            prose: prose.unwrap_or_default().trim().replace("\r\n", "\n"),

            findings: audit
                .findings
                .iter()
                .map(|f| Finding { message: masker.mask(&f.message), ..f.clone() })
                .collect(),
            forbidden: audited.forbidden().map(|reason| masker.mask(&reason)),
            folder,
            details,
            replaces: task.replaces.clone(),
            choices: choices(task, audited),
            ..Approval::of(task.step.clone(), audited)
        }
    }
}

fn choices(task: &Task, audited: &Audited) -> Vec<Choice> {
    use Choice::{ApproveRest, Edit, Finish, Quit, Rehearse, Reject, Run, Skip};
    if audited.forbidden().is_some() {
        return vec![Edit, Skip, Finish, Quit];
    }
    let mut choices = vec![Run, Edit, Skip, Reject, ApproveRest, Rehearse, Finish, Quit];
    choices.retain(|&choice| choice != Rehearse || task.target == Target::Local);
    choices
}
