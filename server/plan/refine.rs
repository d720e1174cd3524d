//! Makes a clean runbook from the log of a run.

use std::collections::HashMap;

use super::draft::{Runbook, ScriptCheck};
use super::masks::{loses_a_secret, restore_secrets};
use super::planner::SOURCES_HEADING;
use super::{Assistant, reason_in, unless_refused};
use crate::document::{Document, Step};
use crate::error::{Error, Result};
use crate::front::Detail;
use crate::gate::Origin;
use crate::model::Prompt;
use crate::secrets::Masker;
use crate::store::logs::{Entry, LoggedRun, Outcome};
use crate::text::{self, Edit, clip, fenced};

/// Of the failed tries of one step, which only show what to guard against.
const MAX_FAILED_TRIES: usize = 3;
const MAX_FAILED_BYTES: usize = 300;

/// The last success of one step.
struct Success<'a> {
    entry: &'a Entry,
    /// `None` for a typed command, or a step that has since been edited.
    step: Option<&'a Step>,
}

impl Assistant {
    /// A clean version of `original`, which is the run's document as it is now. `is_a_copy` if that stays as it is.
    pub async fn refinement(&self, run: &LoggedRun, original: &str, is_a_copy: bool) -> Result<String> {
        super::masks::learn_text(&self.masker, original);
        let document = Document::parse(original);
        let mut successes = last_successes(run, &document);
        // New text would lose the user's own prose, or where and how a step runs, so scripts are replaced where they stand.
        let is_own = !is_a_copy && run.subject.cache_key.is_none() && run.subject.url.is_none();
        let must_stay =
            is_own || document.steps.iter().any(|step| step.is_placed() || step.attributes.background);
        successes.retain(|success| success.step.is_some() || !must_stay);
        if successes.is_empty() {
            let advice = "Run it again, or name another from `mdstep logs list`.";
            return Err(Error::bad_input(format!(
                "No step of run {} passed, so there is nothing to refine. {advice}",
                run.id
            )));
        }
        let task = run.subject.task.as_deref().or(document.title.as_deref()).unwrap_or("Runbook");
        let runbook = self.draft_from(run, task, &successes, must_stay).await?;
        let fits = runbook.steps.len() == successes.len() && successes.iter().all(|s| s.step.is_some());
        let dropped = document.steps.len().saturating_sub(successes.len());
        // A rewrite would cost the user's own prose, or the steps that were not part of this run.
        let has_more_to_keep = run.subject.file.is_some() || dropped > 0;
        if must_stay || (fits && has_more_to_keep && all_passed_in_the_end(run)) {
            return Ok(text::apply(original, &replacements(&document, &successes, &runbook, &self.masker)));
        }
        if dropped > 0 {
            self.front.warn(&format!("Steps that did not pass in this run are left out: {dropped}."));
        }
        let refined = self.masker.restore(original, &rewritten(&document, &runbook.to_markdown(task)));
        self.warn_of_masks(original, &refined);
        Ok(refined)
    }

    /// Shows the change until the user takes it, perhaps edited, or declines it.
    pub async fn review(&self, original: &str, mut refined: String) -> Option<String> {
        loop {
            let diff = Detail::Diff { before: self.masker.mask(original), after: self.masker.mask(&refined) };
            match self.front.choose("Save the refined runbook?", diff, &["Yes", "Edit", "No"]).await? {
                0 => return Some(refined),
                1 => {
                    let edited = self.front.edit("Edit the refined runbook", &refined, "markdown").await;
                    refined = edited.filter(|text| !text.trim().is_empty()).unwrap_or(refined);
                }
                _ => return None,
            }
        }
    }

    async fn draft_from(
        &self,
        run: &LoggedRun,
        task: &str,
        successes: &[Success<'_>],
        exact: bool,
    ) -> Result<Runbook> {
        let consultation = self.consult().await?;
        let values = [("user_task", task), ("execution_history", &history(run, successes))];
        let system = consultation.instructions("distill.md", &values);
        let count = successes.len();
        let user = format!("Write the clean runbook. Number of steps: {count}.");
        consultation.room_beside(&[&system, &user])?;
        let check = ScriptCheck::default();
        let validate = |runbook: &Runbook| match runbook.steps.len() {
            given if exact && given != count && reason_in(&runbook.refusal).is_none() => {
                Err(format!("it has {given} steps, and must have {count}"))
            }
            _ => runbook.validate(&check),
        };
        let prompt = Prompt { system, user, temperature: None };
        let runbook = consultation.with_lists_of_at_most(count).answer("Refining", prompt, validate).await?;
        unless_refused(&runbook.refusal).map(|()| runbook)
    }
}

impl Success<'_> {
    /// With its placeholders, rather than the values that filled them this time.
    fn script(&self) -> &str {
        let entry = self.entry;
        let ran_its_own = |step: &&Step| {
            entry.origin == Origin::Document
                || !step.inputs.is_empty()
                || entry.script.ends_with(&step.script)
        };
        let own = self.step.filter(ran_its_own).map(|step| &step.script);
        entry.as_written.as_ref().or(own).unwrap_or(&entry.script)
    }
}

fn last_successes<'a>(run: &'a LoggedRun, document: &'a Document) -> Vec<Success<'a>> {
    let steps: HashMap<&str, &Step> = document.steps.iter().map(|step| (step.id.as_str(), step)).collect();
    let passed = || run.entries.iter().enumerate().filter(|(_, entry)| entry.outcome == Outcome::Passed);
    let last: HashMap<_, usize> = passed().map(|(index, entry)| (identity(entry), index)).collect();
    passed()
        .filter(|(index, entry)| last.get(identity(entry)) == Some(index))
        .map(|(_, entry)| Success { entry, step: steps.get(entry.step_id.as_str()).copied() })
        .collect()
}

/// What the tries of one step share.
fn identity(entry: &Entry) -> &str {
    if entry.step_id.is_empty() { &entry.script } else { &entry.step_id }
}

fn all_passed_in_the_end(run: &LoggedRun) -> bool {
    let tries = run.entries.iter().filter(|entry| entry.outcome != Outcome::Skipped);
    let last: HashMap<_, _> = tries.map(|entry| (identity(entry), entry.outcome)).collect();
    last.values().all(|outcome| *outcome == Outcome::Passed)
}

/// Commands and results: each success, after the tries that led to it.
fn history(run: &LoggedRun, successes: &[Success<'_>]) -> String {
    let mut failures: HashMap<&str, Vec<&Entry>> = HashMap::new();
    for entry in run.entries.iter().filter(|entry| entry.outcome == Outcome::Failed) {
        failures.entry(identity(entry)).or_default().push(entry);
    }
    let failed = |entry: &&Entry| {
        let status = entry.status.map_or(String::new(), |status| format!(" with status {status}"));
        format!("Failed{status}, so leave it out:\n{}", fenced("", &clip(&entry.script, MAX_FAILED_BYTES)))
    };
    let story = |success: &Success<'_>| {
        let tries = failures.get(identity(success.entry)).into_iter().flatten();
        let tries: String = tries.take(MAX_FAILED_TRIES).map(failed).collect();
        format!("Step \"{}\"\n{tries}Passed:\n{}", success.entry.name, fenced("", success.script()))
    };
    successes.iter().map(story).collect()
}

fn replacements(
    document: &Document,
    successes: &[Success<'_>],
    runbook: &Runbook,
    masker: &Masker,
) -> Vec<Edit> {
    let replace = |(success, drafted): (&Success<'_>, &super::draft::Step)| {
        let step = success.step?;
        // The model writes bash.
        let is_bash = step.attributes.interpreter.is_none();
        let script = if is_bash { drafted.script() } else { success.script().to_owned() };
        let script = restore_secrets(masker, &step.script, &script);
        let edit = document.replace_script(step, &script);
        let keeps_its_inputs = || {
            let edited = Document::parse(text::apply(&document.text, std::slice::from_ref(&edit)));
            edited
                .steps
                .get(step.number - 1)
                .is_some_and(|now| step.inputs.iter().all(|name| now.inputs.contains(name)))
        };
        let is_better = script != step.script && !loses_a_secret(&step.script, &script);
        (is_better && (step.inputs.is_empty() || keeps_its_inputs())).then_some(edit)
    };
    successes.iter().zip(&runbook.steps).filter_map(replace).collect()
}

/// Keeps the front matter, which may ask for a sandbox, the sources and the line ends.
fn rewritten(document: &Document, markdown: &str) -> String {
    let (front_matter, body) = document.text.split_at(document.front_matter.span.end);
    let front_matter = if front_matter.contains('\n') {
        format!("{}\n\n", front_matter.trim_end())
    } else {
        front_matter.to_owned()
    };
    let body = body.replace("\r\n", "\n");
    let is_a_list =
        |section: &&str| section.lines().skip(2).all(|line| line.is_empty() || line.starts_with("- "));
    let sources = body.rfind(&format!("\n{SOURCES_HEADING}\n")).map(|at| &body[at..]).filter(is_a_list);
    document.with_line_ends(&format!("{front_matter}{markdown}{}", sources.unwrap_or_default()))
}
