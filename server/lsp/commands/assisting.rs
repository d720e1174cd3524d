//! The commands in which a model writes for the runbook. None of them runs what it wrote on the runbook's target.

use std::sync::Arc;

use super::rebase::differences;
use super::{Call, editing, given_or_asked};
use crate::app::refining;
use crate::error::{Error, Result};
use crate::lsp::job::Job;
use crate::lsp::runbook::Snapshot;
use crate::plan::Assistant;
use crate::store::logs;
use crate::text::Span;

/// Prose that asks for steps.
pub struct Task {
    /// "heading", "selection" or "TODO".
    pub what: &'static str,
    text: String,
    /// Where its steps belong.
    place: usize,
}

pub fn plannable(snapshot: &Snapshot, span: &Span) -> Option<Task> {
    let text = &snapshot.document.text;
    if snapshot.block_at(span.start).is_some() {
        return None;
    }
    let selected = text.get(span.clone())?.trim();
    if selected.chars().nth(1).is_some() {
        return Some(Task { what: "selection", text: selected.to_owned(), place: after(snapshot, span) });
    }
    let line = snapshot.line_at(span.start);
    if let Some((_, wish)) = text.get(line.clone())?.split_once("TODO") {
        let wish = wish.trim().trim_end_matches("-->").trim_start_matches([':', '*', '_']).trim();
        if !wish.is_empty() {
            return Some(Task { what: "TODO", text: wish.to_owned(), place: after(snapshot, &line) });
        }
    }
    let (index, section) = snapshot.section_at(span.start)?;
    let place = snapshot
        .document
        .sections
        .get(index + 1)
        .map_or(text.len(), |next| snapshot.line_at(next.span.start).start);
    let is_on_heading = snapshot.is_beside(&section.heading, span.start) && !section.title.is_empty();
    is_on_heading.then(|| Task { what: "heading", text: section.title.clone(), place })
}

pub fn plan(call: &Call) -> Result<()> {
    let span = call.span()?;
    let task = plannable(&call.snapshot, &span);
    let place = task.as_ref().map_or_else(|| after(&call.snapshot, &span), |task| task.place);
    let given = call.argument.text.clone().or(task.map(|task| task.text));
    let level = call.snapshot.section_at(span.start).map_or(0, |(_, section)| section.level);
    call.start("Plan", &given.clone().unwrap_or_default(), |job| async move {
        let (assistant, document) = (assistant(&job)?, &job.snapshot.document);
        let wish = given_or_asked(&*job, given, "What should the steps do?").await?;
        let steps = assistant.plan_steps(&wish, &document.text, level).await?;
        editing::apply(&job, "Plan into steps", &[editing::insertion(document, place, &steps)]).await
    })
}

pub fn solve(call: &Call) -> Result<()> {
    let span = call.span()?;
    let task = plannable(&call.snapshot, &span).filter(|task| task.what == "selection");
    let given = call.argument.text.clone();
    let is_selected = task.is_some() && given.is_none();
    let key = given.clone().or(task.map(|task| task.text)).unwrap_or_default();
    call.start("Solve", &key, |job| async move {
        let (runbook, document) = (&job.runbook, &job.snapshot.document);
        let place = after(&job.snapshot, &crate::solve::problem_span(document, span.clone()));
        let mut problem = crate::solve::problem_at(document, span);
        if !is_selected {
            problem.text = given_or_asked(&*job, given, "What problem should the command solve?").await?;
        }
        let settings = Arc::new(runbook.load_settings()?);
        let step = crate::solve::solve_as_step(problem, &runbook.folder, settings, job.clone()).await?;
        editing::apply(&job, "Insert the answer", &[editing::insertion(document, place, &step)]).await
    })
}

pub fn explain(call: &Call) -> Result<()> {
    let step = call.step()?;
    let (title, script) = (format!("About step {}: {}", step.number, step.name), step.script.clone());
    call.start("Explain", &step.id, |job| async move {
        let assistant = assistant(&job)?;
        let body = assistant.explain(&script).await?;
        assistant.front.details(&title, &body);
        Ok(())
    })
}

pub fn refine(call: &Call) -> Result<()> {
    let id = call.runbook.board(|board| board.last_run().map(str::to_owned));
    let id = id.ok_or_else(|| Error::bad_input("There is no run to refine from. Run this runbook first."))?;
    call.start("Refine", "", |job| async move {
        let assistant = assistant(&job)?;
        let run = logs::find(&assistant.settings, Some(&id))?;
        let document = &job.snapshot.document;
        let proposal = assistant.refinement(&run, &document.text, false).await?;
        let Some(refined) = assistant.review(&document.text, proposal).await else { return Ok(()) };
        if let Some(key) = &job.runbook.provenance.subject.cache_key
            && let Err(error) = refining::keep_in_cache(key, &refined, &assistant).await
        {
            assistant.front.warn(&error.message);
        }
        let edits = differences(&document.text, &document.with_line_ends(&refined));
        editing::apply(&job, "Refine", &edits).await
    })
}

/// With no provider, the error says how to set one up.
pub fn assistant(job: &Arc<Job>) -> Result<Assistant> {
    let setup = job.runbook.setup();
    crate::model::Model::from_settings(&*setup.settings()?)?;
    setup.assistant(&job.snapshot.document.front_matter, crate::secrets::Masker::default(), job.clone())
}

/// The start of the line after the paragraph or block in which a span ends.
fn after(snapshot: &Snapshot, span: &Span) -> usize {
    let document = &snapshot.document;
    let line_span = |line| document.lines.line_span(&document.text, line);
    let last_line_of = |span: &Span| document.lines.line_of(span.end.saturating_sub(1).max(span.start));
    let mut line = last_line_of(span);
    if let Some(block) = snapshot.block_at(line_span(line).start) {
        return line_span(last_line_of(&block.span) + 1).start;
    }
    loop {
        line += 1;
        let next = line_span(line);
        let text = document.text[next.clone()].trim();
        if text.is_empty() || text.starts_with('#') || snapshot.block_at(next.start).is_some() {
            return next.start;
        }
    }
}
