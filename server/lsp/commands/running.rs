//! The commands that put text before the gate.

use super::{Call, notice};
use crate::app::Work;
use crate::document::Step;
use crate::error::{Error, Result};
use crate::lsp::runbook::Snapshot;
use crate::run::{Selection, Selectors};
use crate::text::{Span, sha256};

const INLINE_CODE: &str = "Inline code";

pub fn step(call: &Call) -> Result<()> {
    let step = call.step()?;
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
        let own = &step.attributes;
        [&step.host, &own.ssh, &own.cwd, &own.place_doubt].into_iter().any(Option::is_some)
            || own.interpreter != interpreter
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
    let given = &call.argument.text;
    call.order(given.as_deref().unwrap_or_default(), Work::Type(given.clone()))
}

pub fn ask(call: &Call) -> Result<()> {
    let given = &call.argument.text;
    call.order(given.as_deref().unwrap_or_default(), Work::Ask(given.clone()))
}

pub fn repair(call: &Call) -> Result<()> {
    let id = &call.step()?.id;
    call.order(id, Work::Run(Selection::Repair(id.clone())))
}

pub fn rehearse(call: &Call) -> Result<()> {
    let id = if call.names_a_step() { Some(call.step()?.id.clone()) } else { None };
    let selection = id.clone().map_or_else(|| every_step(call), |id| Ok(Selection::Step(id)))?;
    call.order(&id.unwrap_or_default(), Work::Rehearse(selection))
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
    Ok(Selection::all())
}

fn start(call: &Call, key: &str, selection: Selection) -> Result<()> {
    call.order(key, Work::Run(selection))
}
