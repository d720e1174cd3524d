//! Everything that can be done at a place, as code actions and as a shim's palette.

use std::sync::Arc;

use tower_lsp_server::jsonrpc::Result;

use super::{Place, diagnostics, route, workspace_edit};
use crate::audit::{self, Risk};
use crate::document::Step;
use crate::lsp::commands::{Offers, Verb, plannable};
use crate::lsp::protocol::Cursor;
use crate::lsp::runbook::{Runbook, Snapshot};
use crate::lsp::types::{CodeAction, CodeActionKind, CodeActionTriggerKind, Command};
use crate::lsp::workspace::Workspace;
use crate::run::Phase;
use crate::syntax::noninteractive;
use crate::text::{self, Span, visible};

pub fn code_actions(workspace: &Arc<Workspace>, place: Place) -> Result<Vec<CodeAction>> {
    let Some((runbook, snapshot)) = place.open(workspace) else { return Ok(Vec::new()) };
    let span = snapshot.span(place.range);
    let offers = Offers::new(&runbook, &snapshot);
    let mut edits = quick_fixes(&runbook, &snapshot, &span);
    edits
        .extend(snapshot.step_at(span.start).and_then(|step| make_noninteractive(&runbook, &snapshot, step)));
    // Editors ask for a kind in order to apply it unseen, on saving for one. That must never run or approve.
    if let Some(kinds) = place.context.only.as_ref().filter(|kinds| !kinds.is_empty()) {
        edits.retain(|edit| {
            let kind =
                if edit.kind == Some(CodeActionKind::QuickFix) { "quickfix." } else { "refactor.rewrite." };
            kinds.iter().any(|wanted| kind.starts_with(&format!("{wanted}.")))
        });
        // The "Quick Fix" link of a hover names its diagnostics, and a person chooses from what it gets.
        let is_chosen = place.context.trigger_kind == Some(CodeActionTriggerKind::Invoked);
        let names_some = place.context.diagnostics.as_ref().is_some_and(|list| list.get(0).is_some());
        if is_chosen && names_some && kinds.iter().any(|kind| kind == "quickfix") {
            edits.extend(silencers(&offers, &span));
        }
        return Ok(edits);
    }
    let as_action = |command: Command| CodeAction {
        title: command.title.clone(),
        command: Some(command),
        ..CodeAction::default()
    };
    let mut actions = answers(workspace, &runbook, &snapshot);
    actions.append(&mut edits);
    actions.extend(silencers(&offers, &span));
    if !workspace.is_audit_only() {
        let mut commands = here(&offers, &span);
        // An editor also asks unbidden, to decide on its light bulb. Ordinary prose must not light it.
        let is_runbook = !snapshot.document.steps.is_empty() || runbook.attachment.known().session.is_some();
        let is_blank = snapshot.document.text.trim().is_empty();
        let was_automatic = place.context.trigger_kind == Some(CodeActionTriggerKind::Automatic);
        if !is_runbook && was_automatic {
            commands.retain(|command| command.command == Verb::Plan.name() && is_todo(&snapshot, &span));
        }
        if (is_runbook || is_blank) && !was_automatic {
            commands.extend(anywhere(&offers));
        }
        commands.sort_by_key(urgency);
        actions.extend(commands.into_iter().map(as_action));
    }
    actions.extend(snapshot.step_at(span.start).and_then(|step| route::action(&runbook, &snapshot, step)));
    Ok(actions)
}

pub fn palette(workspace: &Arc<Workspace>, params: Cursor) -> Result<Vec<Command>> {
    if workspace.is_audit_only() {
        return Ok(Vec::new());
    }
    let uri = params.uri.unwrap_or_default();
    let runbook = workspace.find(&uri).unwrap_or_else(|| workspace.runbook(""));
    let snapshot = runbook.snapshot();
    let offers = Offers::new(&runbook, &snapshot);
    let range = params.range.filter(|_| runbook.is_document() && !runbook.is_output(&uri));
    let mut commands = range.map(|range| here(&offers, &snapshot.span(range))).unwrap_or_default();
    commands.extend(anywhere(&offers));
    commands.sort_by_key(urgency);
    Ok(commands)
}

/// Each of the first few is only offered at a moment when it is the likely wish.
fn urgency(command: &Command) -> usize {
    use Verb::*;
    const ORDER: [Verb; 13] = [
        Interrupt,
        SendInput,
        SendBlock,
        Cancel,
        RunSelection,
        RunStep,
        Repair,
        StopBackground,
        Resume,
        RestoreShell,
        RunFrom,
        RunSection,
        RunAll,
    ];
    ORDER.iter().position(|verb| verb.name() == command.command).unwrap_or(ORDER.len())
}

/// The options of open prompts. Those of a command that has no document show in every runbook.
fn answers(workspace: &Arc<Workspace>, runbook: &Arc<Runbook>, snapshot: &Snapshot) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    for owner in [Some(Arc::clone(runbook)), workspace.find("")].into_iter().flatten() {
        for prompt in owner.prompts.open() {
            let diagnostic = diagnostics::of_prompt(&owner, snapshot, &prompt);
            for (option, title) in prompt.options.iter().enumerate() {
                let command = Offers::new(&owner, snapshot).answer(title, &prompt, option);
                actions.push(CodeAction {
                    title: title.clone(),
                    kind: Some(CodeActionKind::QuickFix),
                    diagnostics: Some(vec![diagnostic.clone()]),
                    command: Some(command),
                    ..CodeAction::default()
                });
            }
        }
    }
    actions
}

fn quick_fixes(runbook: &Runbook, snapshot: &Snapshot, span: &Span) -> Vec<CodeAction> {
    let lines = snapshot.line_at(span.start).start..snapshot.line_at(span.end).end;
    let nearby = diagnostics::squiggles(snapshot)
        .filter(|squiggle| squiggle.span.start <= lines.end && lines.start <= squiggle.span.end);
    let fixes = nearby.filter_map(|squiggle| {
        let fix = squiggle.fix?;
        Some(CodeAction {
            title: visible(&fix.title).into_owned(),
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(squiggle.diagnostic(snapshot).into_iter().collect()),
            edit: Some(workspace_edit(runbook, snapshot, &fix.edits)),
            ..CodeAction::default()
        })
    });
    fixes.collect()
}

fn silencers(offers: &Offers, span: &Span) -> Vec<CodeAction> {
    let snapshot = offers.snapshot;
    let lines = snapshot.line_at(span.start).start..snapshot.line_at(span.end).end;
    let nearby = snapshot.audit.findings.iter().filter(|finding| {
        finding.risk >= Risk::High
            && finding.span.start <= lines.end
            && lines.start <= finding.span.end
            && audit::can_silence(&snapshot.document, finding)
    });
    let action = |finding| {
        let command = offers.silence(finding);
        CodeAction {
            title: command.title.clone(),
            kind: Some(CodeActionKind::QuickFix),
            command: Some(command),
            ..CodeAction::default()
        }
    };
    nearby.map(action).collect()
}

fn make_noninteractive(runbook: &Runbook, snapshot: &Snapshot, step: &Step) -> Option<CodeAction> {
    let mut edits = noninteractive::edits(&step.parseable_script());
    if edits.is_empty() || step.attributes.interpreter.is_some() {
        return None;
    }
    for text::Edit { span, .. } in &mut edits {
        *span = step.locate(span.clone());
    }
    Some(CodeAction {
        title: "Make this step non-interactive".to_owned(),
        kind: Some(CodeActionKind::RefactorRewrite),
        edit: Some(workspace_edit(runbook, snapshot, &edits)),
        ..CodeAction::default()
    })
}

fn is_todo(snapshot: &Snapshot, span: &Span) -> bool {
    plannable(snapshot, span).is_some_and(|task| task.what == "TODO")
}

/// What applies to the text at `span`.
fn here(offers: &Offers, span: &Span) -> Vec<Command> {
    let snapshot = offers.snapshot;
    let mut commands = Vec::new();
    let is_running = offers.runbook.board(|board| board.running().is_some());
    if is_running && snapshot.block_at(span.start).is_some() {
        commands.extend(offers.send_block("Send this block to the running program", span));
    }
    if let Some(step) = snapshot.step_at(span.start) {
        commands.extend(for_step(offers, step));
    }
    commands.extend(offers.run_selection(span));
    let section = snapshot.section_at(span.start).map(|(_, section)| section);
    if let Some(section) = section.filter(|section| !snapshot.steps_in(&section.span).is_empty()) {
        commands.push(offers.run_section(&format!("Run section: {}", visible(&section.title)), section));
    }
    if let Some(task) = plannable(snapshot, span) {
        commands.push(offers.at(Verb::Plan, &format!("Plan this {} into steps", task.what), span));
        if task.what == "selection" {
            commands.push(offers.at(Verb::Solve, "Solve this with a tested command", span));
        }
    }
    commands
}

fn for_step(offers: &Offers, step: &Step) -> Vec<Command> {
    let state = offers.runbook.state_of(offers.snapshot, step);
    let has_result = !state.edited && matches!(state.phase, Phase::Passed | Phase::Failed);
    let run = format!("Run step {}: {}", step.number, visible(&step.name));
    let table = [
        (true, Verb::RunStep, run.as_str()),
        (offers.runbook.is_in_background(&state), Verb::StopBackground, "Stop this background step"),
        (has_result && state.phase == Phase::Failed, Verb::Repair, "Repair this step"),
        (true, Verb::RunFrom, "Run from here"),
        (true, Verb::Rehearse, "Rehearse this step"),
        (state.has_run(), Verb::ShowOutput, "Show this step's output"),
        (has_result, Verb::RecordExpectation, "Record the last output as expected"),
        (true, Verb::Explain, "Explain this step"),
    ];
    table.into_iter().filter(|row| row.0).map(|(_, verb, title)| offers.for_step(verb, title, step)).collect()
}

/// What applies wherever the cursor is.
fn anywhere(offers: &Offers) -> Vec<Command> {
    let runbook = offers.runbook;
    let (is_document, is_busy) = (runbook.is_document(), runbook.is_busy());
    let has_steps = !offers.snapshot.document.steps.is_empty();
    let (is_running, has_run) = runbook
        .board(|board| (board.running().is_some() || board.waiting().is_some(), board.last_run().is_some()));
    let settings = offers.snapshot.settings();
    let table = [
        (is_running, Verb::Interrupt, "Interrupt the step"),
        (is_running, Verb::SendInput, "Type a line for the program…"),
        (is_busy, Verb::Cancel, "Cancel the work in hand"),
        (has_steps, Verb::RunAll, "Run all"),
        (!is_busy && has_steps && offers.can_resume(), Verb::Resume, "Resume the last run"),
        (runbook.lost_from().is_some(), Verb::RestoreShell, "Restore the shell"),
        (has_steps, Verb::Rehearse, "Rehearse all"),
        (is_document, Verb::RunCommand, "Run a command in this runbook's shell…"),
        (is_document, Verb::Ask, "Ask for a command…"),
        (is_document, Verb::ShowOutput, "Show the output"),
        (!runbook.background_steps().is_empty(), Verb::StopBackground, "Stop all background steps"),
        (is_document, Verb::ResetShell, "Reset the shell"),
        (is_document, Verb::ChooseTarget, "Choose where this runbook runs…"),
        (has_steps, Verb::ExportRun, "Export a run as a transcript"),
        (has_run, Verb::Refine, "Refine this runbook from its last run"),
        (true, Verb::NewRunbook, "New runbook from a task or URL…"),
        (true, Verb::OpenCachedPlan, "Open a cached plan…"),
        (true, Verb::Sessions, "Sessions…"),
        (
            settings.is_some_and(|s| !s.trusted && !s.warnings.is_empty()),
            Verb::Trust,
            "Trust this folder's settings…",
        ),
    ];
    let offer = |(_, verb, title)| match verb {
        Verb::RunAll | Verb::Resume | Verb::Rehearse => offers.for_all(verb, title),
        _ => offers.plain(verb, title),
    };
    table.into_iter().filter(|row| row.0).map(offer).collect()
}
