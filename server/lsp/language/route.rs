//! The route as the editor shows it: why a step is off it, and the edit that settles that for every reader.

use super::workspace_edit;
use crate::document::{Route, Step, Verdict};
use crate::lsp::runbook::{Runbook, Snapshot};
use crate::lsp::types::CodeAction;
use crate::store::corrections::Corrections;
use crate::target;

/// For this machine, since to ask another would be to run something there.
pub fn of(runbook: &Runbook, snapshot: &Snapshot) -> Route {
    let corrections = runbook.provenance.subject.file.as_deref().map(Corrections::of).unwrap_or_default();
    snapshot.document.route(target::this_system(), &corrections.wishes(&[]))
}

/// Nothing for a step that simply runs.
pub fn remark(snapshot: &Snapshot, verdict: &Verdict) -> Option<String> {
    let reason = snapshot.document.reason(verdict)?;
    Some(format!(
        "{}: {reason}",
        if verdict.off().is_some() { "Off the route" } else { "Run all asks first" }
    ))
}

/// It has no kind, since editors would then sort it above "Run step".
pub fn action(runbook: &Runbook, snapshot: &Snapshot, step: &Step) -> Option<CodeAction> {
    let verdicts = of(runbook, snapshot).verdicts;
    let is_left = |step: &Step| verdicts[step.number - 1].off().is_some();
    let is_off = is_left(step);
    // An attribute holds for the whole block, and so for all of its alternatives.
    if is_off
        && snapshot
            .steps_in(&step.span)
            .iter()
            .any(|other| !is_left(other) || other.context.alternatives != step.context.alternatives)
    {
        return None;
    }
    let (title, value) = if is_off {
        ("Mark this block as on the route", "run")
    } else {
        ("Mark this block as off the route", "leave")
    };
    let edit = snapshot.document.set_attribute(step, "route", value);
    Some(CodeAction {
        title: title.to_owned(),
        edit: Some(workspace_edit(runbook, snapshot, &[edit])),
        ..CodeAction::default()
    })
}
