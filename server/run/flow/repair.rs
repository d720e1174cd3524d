//! Asks for a replacement of a failed or rejected step. The proposal then passes the gate like any text.

use super::Run;
use crate::error::Error;
use crate::front::{Outcome, StepResult};
use crate::gate::Origin;
use crate::plan::{Failure, restore_secrets};
use crate::run::halt::{Flow, Halt};
use crate::run::task::Task;
use crate::secrets::MASK;

/// How many steps on each side the model sees.
const NEIGHBOURS: usize = 2;

/// What has been tried for one step.
#[derive(Default)]
pub(super) struct Tries {
    /// The script that first failed or was rejected, and its result if it ran.
    original: Option<(String, Option<StepResult>)>,
    /// Later scripts, and what was wrong with each.
    others: Vec<(String, String)>,
    proposals: usize,
    halt: Option<Halt>,
}

impl Tries {
    /// `halt` if an earlier text of the step has failed.
    pub fn after(halt: Option<Halt>) -> Self {
        Self { halt, ..Self::default() }
    }

    pub fn failed(&mut self, task: &Task, result: &StepResult) {
        if task.replaces.is_none() || self.original.is_none() {
            self.original = Some((task.script.clone(), Some(result.clone())));
            return;
        }
        let last_lines: Vec<String> =
            result.output.lines().rev().take(10).map(|line| line.chars().take(200).collect()).collect();
        let output: Vec<String> = last_lines.into_iter().rev().collect();
        self.others.push((task.script.clone(), format!("It {}:\n{}", result.verdict(), output.join("\n"))));
    }

    pub fn rejected(&mut self, task: &Task, feedback: &str) {
        self.original.get_or_insert_with(|| (task.script.clone(), None));
        self.others.push((task.script.clone(), format!("The user rejected it. {feedback}")));
    }

    pub fn end_with(&mut self, halt: Halt) {
        self.halt = Some(halt);
    }

    /// How the run ends if it stops here, if the step has failed.
    pub fn halt(&self) -> Option<Halt> {
        self.halt.clone()
    }

    fn has_seen(&self, script: &str) -> bool {
        let seen = self
            .original
            .iter()
            .map(|(script, _)| script)
            .chain(self.others.iter().map(|(script, _)| script));
        seen.into_iter().any(|seen| seen.split_whitespace().eq(script.split_whitespace()))
    }
}

impl Run<'_> {
    /// Replaces the task's script with a proposal that the gate could allow.
    pub(super) async fn propose_repair(&mut self, task: &mut Task, tries: &mut Tries) -> Flow {
        let assistant = self.request.assistant.as_ref().ok_or_else(|| {
            crate::model::Model::from_settings(&self.request.settings)
                .err()
                .unwrap_or(Error::bad_input("Repair is not available here."))
        })?;
        let limit = self.request.settings.max_consecutive_failures;
        let mut refusal = None;
        loop {
            if tries.proposals >= limit {
                return Err(self.give_up(
                    refusal,
                    format!("No repair worked in {limit} tries (MAX_CONSECUTIVE_FAILURES)."),
                ));
            }
            tries.proposals += 1;
            let failure = self.failure(task, tries);
            let proposing = assistant.repair(&failure, &*self.front);
            let mut repair = self.cancel.run_until_cancelled(proposing).await.ok_or_else(Halt::quit)??;
            repair.script = restore_secrets(self.engine.masker(), &task.script, &repair.script);
            if tries.has_seen(&repair.script) {
                return Err(self.give_up(
                    refusal,
                    "The model proposed a script that was already tried, so repair stops.".to_owned(),
                ));
            }
            let mut proposed = task.clone();
            proposed.replaces = tries.original.as_ref().map(|(script, _)| script.clone());
            proposed.rewrite(&repair.script, Origin::Model);
            proposed.details.retain(|(label, _)| label != "Diagnosis");
            proposed.details.push(("Diagnosis".to_owned(), repair.diagnosis.clone()));
            let Some(objection) = self.objection(&proposed) else {
                if !self.is_attended() {
                    let diff =
                        crate::text::diff(proposed.replaces.as_deref().unwrap_or_default(), &proposed.script);
                    let body = self.engine.masker().mask(&format!("{}\n{diff}", repair.diagnosis));
                    self.front.details(&format!("Repair of {}", task.step), &body);
                }
                *task = proposed;
                return Ok(());
            };
            self.front
                .warn(&self.engine.masker().mask(&format!("A proposed repair was refused: {objection}")));
            let risk = self.audit_live(&proposed).0.audit().risk;
            let refused =
                StepResult { risk, outcome: Outcome::Refused, ..self.without_running(&proposed, &objection) };
            self.record.log(&mut { refused });
            tries.others.push((proposed.script, format!("It was refused: {objection}")));
            refusal = Some(objection);
        }
    }

    fn give_up(&self, refusal: Option<String>, reason: String) -> Halt {
        if refusal.is_some() { Error::policy(reason) } else { Error::unavailable(reason) }.into()
    }

    /// Why a proposal is not worth showing.
    fn objection(&mut self, proposed: &Task) -> Option<String> {
        if proposed.script.contains(MASK) && !proposed.replaces.as_deref().unwrap_or_default().contains(MASK)
        {
            return Some(format!(
                "it holds {MASK}, which only stands for a hidden secret. Use the variable instead."
            ));
        }
        let (audited, _) = self.audit_live(proposed);
        self.consents.refusal(proposed, &audited)
    }

    fn failure(&self, task: &Task, tries: &Tries) -> Failure {
        let mask = |text: &str| self.engine.masker().mask(text);
        let (script, result) = tries
            .original
            .as_ref()
            .map_or((&task.script, None), |(script, result)| (script, result.as_ref()));
        let (before, after) = match task.index {
            Some(index) => (
                &self.guide.document.steps[index.saturating_sub(NEIGHBOURS)..index],
                &self.guide.document.steps[index + 1..],
            ),
            None => Default::default(),
        };
        let purpose = self.request.subject.task.as_ref().or(self.guide.document.title.as_ref());
        let mismatch = result.filter(|result| result.status == Some(0)).map(|result| result.notes.join("\n"));
        Failure {
            task: mask(purpose.unwrap_or(&task.step.name)),
            target: task.target.clone(),
            name: mask(&task.step.name),
            script: mask(script),
            language: (!task.is_bash()).then(|| task.language(&self.guide.document).to_owned()),
            status: result.and_then(|result| result.status),
            output: mask(&mismatch.or(result.map(|result| result.output.clone())).unwrap_or_default()),
            before: before.iter().map(|step| mask(&step.script)).collect(),
            after: after.iter().take(NEIGHBOURS).map(|step| mask(&step.script)).collect(),
            tried: tries.others.iter().map(|(script, fault)| (mask(script), mask(fault))).collect(),
        }
    }
}
