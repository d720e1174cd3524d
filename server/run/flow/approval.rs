//! Takes a task through the gate: audits it against the live shell, and finds the consent that it needs.

use std::collections::HashSet;
use std::path::Path;

use super::Run;
use super::branching::Turning;
use crate::audit::{Context, Risk};
use crate::error::Error;
use crate::front::{Approval, Choice, Decision, Detail, Event, Outcome, Question};
use crate::gate::{Approved, Audited, Consent, Origin, Refusal};
use crate::run::halt::{Flow, Halt};
use crate::run::platform;
use crate::run::rehearsal::Rehearser;
use crate::run::task::Task;
use crate::syntax::{self, ShellState};
use crate::target::Target;
use crate::text::{clip, one_line};

const MAX_VALUES: usize = 8;
const MAX_VALUE_BYTES: usize = 200;

pub(super) enum Verdict {
    /// With the audit's context as it will be after the script.
    Approved(Box<Approved>, Box<Context>),
    Skipped,
    /// With feedback for the model.
    Rejected(String),
    /// The guide was edited while it was shown.
    Outdated,
    Turned(Turning),
}

impl Run<'_> {
    /// On approval the task's shell is running. An edit changes `task`.
    pub(super) async fn seek_approval(&mut self, task: &mut Task) -> Flow<Verdict> {
        // What a person approved before the shell existed holds, unless the live audit finds it worse.
        let mut accepted: Option<(String, Risk)> = None;
        loop {
            self.check_cancelled()?;
            self.start_early(&task.target).await?;
            if self.is_outdated(task) {
                return Ok(Verdict::Outdated);
            }
            let (audited, context) = self.audit_with_ownership(task).await;
            let risk = audited.audit().risk;
            let consent = match &accepted {
                Some((hash, shown)) if risk <= *shown => Some(Consent::Person { hash }),
                _ => self.consents.covering(task),
            };
            match consent.map(|consent| audited.approve(consent)) {
                Some(Ok(approved)) if self.shells.has(&task.target) => {
                    return Ok(Verdict::Approved(Box::new(approved), Box::new(context)));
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

            self.consents.lets_readers_pass = false;
            match self.front.decide(&self.describe(task, &audited)).await {
                Decision::Run(hash) | Decision::ApproveRest(hash) | Decision::RunUntilChange(hash)
                    if hash != audited.hash() =>
                {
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
                Decision::Rehearse => self.rehearse(task).await,
                Decision::RunUntilChange(hash) => {
                    (self.consents.lets_readers_pass, accepted) = (true, Some((hash, risk)))
                }
                Decision::Branch => {
                    if let Some(turning) = self.ask_where(task).await {
                        return Ok(Verdict::Turned(turning));
                    }
                }
                Decision::Note => self.take_note().await,
                Decision::Skip => return Ok(Verdict::Skipped),
                Decision::Reject(feedback) => return Ok(Verdict::Rejected(feedback)),
                Decision::Finish => return Err(Halt::finished()),
                Decision::Quit => {
                    let refusal = audited.forbidden().map(|reason| self.refuse(task, &audited, &reason));
                    return Err(refusal.map_or_else(Halt::quit, Halt::by_the_user));
                }
            }
        }
    }

    /// Records the refusal, and returns the end of the run that follows from it.
    pub(super) fn refuse(&mut self, task: &Task, audited: &Audited, reason: &str) -> Halt {
        let mut result = self.without_running(task, reason);
        (result.outcome, result.risk) = (Outcome::Refused, audited.audit().risk);
        if audited.forbidden().is_none() {
            let worst = audited.audit().findings.iter().filter(|finding| finding.risk == result.risk);
            result.notes.extend(worst.map(|finding| self.engine.masker().mask(&finding.message)));
        }
        self.record.finished(task, result);
        Error::policy(format!("Refused {}: {}.", task.step.with_line(), reason.trim_end_matches('.'))).into()
    }

    pub(super) fn audit_live(&mut self, task: &Task) -> (Audited, Context) {
        self.shells.audit(task, &self.guide.document, &self.request.policy, Vec::new())
    }

    /// A shell on this machine starts before approval, for the live audit. Other targets are not touched until after.
    pub(super) async fn start_early(&mut self, target: &Target) -> Flow {
        if matches!(target, Target::Local | Target::Overlay(_)) && !self.shells.has(target) {
            self.start_shell(target).await?;
        }
        Ok(())
    }

    async fn start_shell(&mut self, target: &Target) -> Flow {
        let started = self
            .cancel
            .run_until_cancelled(self.shells.start(target, &self.request.settings, &self.front))
            .await;
        self.front.report(&Event::ProgressDone);
        Ok(started.ok_or_else(Halt::quit)??)
    }

    /// The Rehearse choice at an approval, which is then asked again.
    async fn rehearse(&mut self, task: &Task) {
        let rehearser = Rehearser {
            engine: self.engine,
            turn: self.turn,
            request: self.request,
            start: self.shells.way_to_state_on(&Target::Local),
            answers: self.inputs.answers().clone(),
        };
        match rehearser.rehearse_task(task, &self.front).await {
            Ok(rehearsal) => rehearsal.show(&format!("Rehearsal of {}", task.step), &*self.front),
            Err(error) => self.front.warn(&error.message),
        }
    }

    async fn approve_the_rest(&mut self) -> Flow {
        let mut ahead = self.preview()?;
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
            let list = self.engine.masker().mask(&ahead.iter().map(entry).collect::<Vec<_>>().join("\n"));
            let title = "These high-risk steps lie ahead. Are they approved too?";
            let question = Question::among(title, Detail::Text(list), &["Yes", "No, ask at each"]);
            if self.front.put(&Question { is_grave: true, ..question }).await.ok_or_else(Halt::quit)? == 0 {
                included.extend(ahead.into_iter().map(|(task, _)| task.step.id));
            }
        }
        self.consents.approve_the_rest(included);
        *self.is_rest_approved = self.request.options.keep_approval;
        Ok(())
    }

    fn describe(&self, task: &Task, audited: &Audited) -> Approval {
        let state = self.shells.state_on(&task.target);
        let start = state.as_ref().map_or("the target's starting folder", |state| &state.cwd);
        let folder = match (&task.attributes.cwd, &state) {
            (None, _) => start.to_owned(),
            (Some(cwd), None) => cwd.clone(),
            (Some(cwd), Some(_)) => Path::new(start).join(cwd).display().to_string(),
        };
        let mut details = state.as_ref().map(|state| self.live_values(task, state)).unwrap_or_default();
        details.extend(
            super::deeds::describe(&task.deed)
                .map(|(label, value)| (label, self.engine.masker().mask(&value))),
        );
        details.extend(task.details.iter().cloned());
        details
            .extend(task.attributes.interpreter.clone().map(|command| ("Interpreter".to_owned(), command)));
        details
            .extend(task.attributes.background.then(|| ("Runs".to_owned(), "in the background".to_owned())));
        let (accounts, is_local) = (&audited.audit().accounts, task.is_here());
        details.extend(platform::describe(accounts, &task.script, state.as_deref(), is_local));
        let document = &self.guide.document;
        let step = task.source(document);
        let prose = task.prose.as_deref().or_else(|| document.text.get(step?.prose.clone()));
        Approval {
            runbook: self.engine.masker().mask(&self.request.subject.name()),
            prose: prose.unwrap_or_default().trim().replace("\r\n", "\n"),
            language: task.language(document).to_owned(),
            folder,
            details,
            script: self.shown(task, &task.script),
            replaces: task.replaces.as_ref().or(task.overwrites.as_ref()).map(|old| self.shown(task, old)),
            choices: self.choices(task, audited),
            takes_feedback: self.request.assistant.is_some() && task.origin == Origin::Model,
            ..Approval::of(task.step.clone(), audited, self.engine.masker())
        }
    }

    /// A secret stands in a script as a variable, but in a file's contents or a statement as itself.
    fn shown(&self, task: &Task, text: &str) -> String {
        if task.is_data { self.engine.masker().mask(text) } else { text.to_owned() }
    }

    /// A row for each variable that the script takes from the shell.
    fn live_values(&self, task: &Task, state: &ShellState) -> Vec<(String, String)> {
        let masker = self.engine.masker();
        let row = |name: String| {
            let given =
                task.variables.iter().find(|(given, _)| *given == name).map(|(_, value)| value.as_str());
            let value = match given.or_else(|| state.value(&name)) {
                _ if name.starts_with("MDSTEP_") || name == "PWD" || name == "PATH" => return None,
                Some("") => "(empty)".to_owned(),
                Some(_) if crate::secrets::is_secret_name(&name) => crate::secrets::MASK.to_owned(),
                Some(value) => clip(&one_line(&masker.mask(value)), MAX_VALUE_BYTES),
                // Bash's own, such as RANDOM, and those too large to report.
                None => return None,
            };
            Some((format!("${name}"), value))
        };
        let script = if task.is_bash() { task.script.as_str() } else { "" };
        let mut rows: Vec<_> =
            syntax::parse(script).inherited_variables().into_iter().filter_map(row).collect();
        rows.retain(|(label, _)| task.details.iter().all(|(other, _)| other != label));
        rows.truncate(MAX_VALUES);
        rows
    }

    /// Only those that can work.
    fn choices(&self, task: &Task, audited: &Audited) -> Vec<Choice> {
        let (can_run, has_more) = (audited.forbidden().is_none(), self.agenda.has_steps());
        let table = [
            (Choice::Run, can_run),
            (Choice::Skip, true),
            (Choice::Quit, true),
            (Choice::RunUntilChange, can_run && has_more),
            (Choice::ApproveRest, can_run && (has_more || self.request.options.keep_approval)),
            (Choice::Edit, self.shown(task, &task.script) == task.script),
            (Choice::Rehearse, can_run && task.is_here()),
            (Choice::Branch, self.can_branch(task)),
            (Choice::Note, true),
            (Choice::Reject, can_run),
            (Choice::Finish, true),
        ];
        table.into_iter().filter_map(|(choice, is_offered)| is_offered.then_some(choice)).collect()
    }
}
