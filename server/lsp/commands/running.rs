//! The commands that put text before the gate.

use std::sync::Arc;

use super::assisting::assistant;
use super::{Call, Verb, editing, given_or_asked, notice};
use crate::audit::Profile;
use crate::document::Step;
use crate::error::{Error, Result};
use crate::gate::Origin;
use crate::lsp::job::Job;
use crate::lsp::runbook::Snapshot;
use crate::run::{RunOptions, RunRequest, Selection, Selectors};
use crate::text::{Span, sha256};

const INLINE_CODE: &str = "Inline code";

pub fn step(call: &Call) -> Result<()> {
    let step = call.step()?;
    if call.runbook.jobs.will_run(&step.id) {
        return Err(notice("That step is already running, or about to. Interrupt it to start again."));
    }
    start(call, &step.id, Selection::Step(step.id.clone()))
}

/// Also resumes.
pub fn all(call: &Call) -> Result<()> {
    start(call, "", every_step(call)?)
}

pub fn section(call: &Call) -> Result<()> {
    let snapshot = &call.snapshot;
    let (index, section) = snapshot
        .section_at(call.span()?.start)
        .ok_or_else(|| notice("There is no heading above the cursor."))?;
    call.check(&snapshot.hash_of_all(snapshot.steps_in(&section.span)))?;
    start(
        call,
        &index.to_string(),
        Selection::Steps(Selectors { section_index: Some(index), ..Selectors::default() }),
    )
}

pub fn from(call: &Call) -> Result<()> {
    let step = call.find_step()?;
    call.check(call.snapshot.hash_onwards(step))?;
    start(
        call,
        &step.id,
        Selection::Steps(Selectors { from: Some(step.number.to_string()), ..Selectors::default() }),
    )
}

pub fn selection(call: &Call) -> Result<()> {
    let span = call.span()?;
    let (name, script) = selected_script(&call.snapshot, &span)
        .ok_or_else(|| notice("Select some commands, or put the cursor in inline code."))?;
    let hash = sha256(&script);
    call.check(&hash)?;
    let steps = steps_touching(&call.snapshot, &span);
    let interpreter = steps.first().and_then(|step| step.attributes.interpreter.clone());
    // A selection carries no attributes, so these lines would run in the wrong place or the wrong language.
    let is_special = |step: &Step| {
        let attributes = &step.attributes;
        step.host.is_some()
            || attributes.ssh.is_some()
            || attributes.cwd.is_some()
            || attributes.interpreter != interpreter
    };
    if let Some(step) = steps.iter().find(|step| is_special(step)) {
        return Err(Error::bad_input(format!(
            "Step {} has a host, folder or interpreter of its own, which a selection would lose. Run the whole step.",
            step.number
        )));
    }
    start(call, &hash, Selection::Script { name: name.to_owned(), script, interpreter })
}

pub fn typed(call: &Call) -> Result<()> {
    let given = call.argument.text.clone();
    let work = call.work("Run", given.as_deref().unwrap_or_default(), true);
    Job::start(&call.runbook, work, |job| async move {
        let command = given_or_asked(&*job, given, "Command to run in this runbook's shell").await?;
        let mut request = request(&job, script("Command", &command), Profile::Runbook)?;
        request.origin = Origin::Edit;
        run(&job, request).await
    })
}

pub fn ask(call: &Call) -> Result<()> {
    let given = call.argument.text.clone();
    let work = call.work("Ask", given.as_deref().unwrap_or_default(), true);
    Job::start(&call.runbook, work, |job| async move {
        let assistant = assistant(&job)?;
        let wish = given_or_asked(&*job, given, "What should the command do?").await?;
        let suggestion = assistant.ask(&wish, "bash").await?;
        let mut request =
            request(&job, script(&suggestion.explanation, &suggestion.command), Profile::Strict)?;
        (request.origin, request.repairer) = (Origin::Model, None);
        request.subject.knowledge = suggestion.knowledge;
        run(&job, request).await
    })
}

pub fn repair(call: &Call) -> Result<()> {
    let id = call.step()?.id.clone();
    Job::start(&call.runbook, call.work("Repair", &id, true), |job| async move {
        // With no provider, this says how to set one up.
        assistant(&job)?;
        run(&job, request(&job, Selection::Repair(id), Profile::Runbook)?).await
    })
}

pub fn rehearse(call: &Call) -> Result<()> {
    let id = if call.names_a_step() { Some(call.step()?.id.clone()) } else { None };
    let work = call.work("Rehearse", id.as_deref().unwrap_or_default(), true);
    let selection = id.map_or_else(|| every_step(call), |id| Ok(Selection::Step(id)))?;
    Job::start(&call.runbook, work, |job| async move {
        let request = request(&job, selection, Profile::Runbook)?;
        job.in_session(job.runbook.session().rehearse(request, job.clone())).await.map(drop)
    })
}

/// The name and script of a selection, or of the inline code at the cursor.
pub fn selected_script(snapshot: &Snapshot, span: &Span) -> Option<(&'static str, String)> {
    let document = &snapshot.document;
    // Some editors always select the character under the cursor.
    let is_cursor = document.text.get(span.clone())?.chars().nth(1).is_none();
    let code =
        document.inline_code.iter().find(|code| code.start <= span.start + 1 && span.end <= code.end + 1);
    match code {
        Some(code) if is_cursor || span.len() >= code.len() => {
            Some((INLINE_CODE, document.script_in(code.clone())?))
        }
        _ if is_cursor => None,
        _ => Some(("Selection", document.script_in(span.clone())?)),
    }
}

fn steps_touching<'a>(snapshot: &'a Snapshot, span: &Span) -> &'a [Step] {
    let start = snapshot.step_at(span.start).map_or(span.start, |step| step.span.start.min(span.start));
    snapshot.steps_in(&(start..span.end))
}

fn every_step(call: &Call) -> Result<Selection> {
    let steps = &call.snapshot.document.steps;
    call.check(&call.snapshot.hash_of_all(steps))?;
    if steps.is_empty() {
        return Err(notice("This document has no steps. A step is a code block tagged sh or bash."));
    }
    Ok(Selection::Steps(Selectors::default()))
}

fn script(name: &str, command: &str) -> Selection {
    Selection::Script { name: name.to_owned(), script: format!("{command}\n"), interpreter: None }
}

fn start(call: &Call, key: &str, selection: Selection) -> Result<()> {
    let resume = call.verb == Verb::Resume;
    Job::start(&call.runbook, call.work("Run", key, true), |job| async move {
        let mut request = request(&job, selection, Profile::Runbook)?;
        request.options.resume = resume;
        run(&job, request).await
    })
}

fn request(job: &Arc<Job>, selection: Selection, profile: Profile) -> Result<RunRequest> {
    let runbook = &job.runbook;
    let mut settings = runbook.load_settings()?;
    // It was asked for in the belief that the run before it would pass.
    settings.auto_approve &= !job.follows_failure();
    let settings = Arc::new(settings);
    Ok(RunRequest {
        document: Arc::clone(&job.snapshot.document),
        subject: runbook.provenance.subject.clone(),
        origin: runbook.provenance.origin,
        selection,
        options: RunOptions::default(),
        policy: runbook.load_policy(&settings, profile)?,
        repairer: super::assisting::assistant_with(job, Arc::clone(&settings))?.repairer(),
        settings,
    })
}

async fn run(job: &Arc<Job>, request: RunRequest) -> Result<()> {
    let runbook = &job.runbook;
    let settings = Arc::clone(&request.settings);
    let is_whole = matches!(&request.selection, Selection::Steps(only) if only.from.is_none() && only.section_index.is_none());
    let is_of_steps = !matches!(request.selection, Selection::Script { .. });
    let summary = job.in_session(runbook.session().run(request, job.clone())).await?;
    if is_of_steps && summary.id.is_some() && !summary.results.is_empty() {
        runbook.states.lock().last_run.clone_from(&summary.id);
    }
    if let Some(key) = runbook.provenance.subject.cache_key.as_ref().filter(|_| is_whole) {
        super::assisting::assistant_with(job, settings)?.remember_run(key, &summary).await;
    }
    if summary.repairs.is_empty() {
        return Ok(());
    }
    let edits = summary.accepted_repairs(&job.snapshot.document, &**job).await;
    editing::apply(job, "Keep the repair", &edits).await
}
