//! The common actions, and each step's risk and state, as code lenses.

use std::sync::Arc;

use tower_lsp_server::jsonrpc::Result;

use super::{Place, route};
use crate::audit::Risk;
use crate::document::Step;
use crate::lsp::commands::{Offers, Verb};
use crate::lsp::types::{CodeLens, Command};
use crate::lsp::workspace::Workspace;
use crate::run::{Phase, StepState};
use crate::text::{Span, one_line};

pub fn lenses(workspace: &Arc<Workspace>, place: Place) -> Result<Vec<CodeLens>> {
    let Some((runbook, snapshot)) = place.open(workspace) else { return Ok(Vec::new()) };
    let offers = Offers::new(&runbook, &snapshot);
    let steps = &snapshot.document.steps;
    let mut lenses = Vec::new();
    let mut add = |span: &Span, commands: Vec<Command>| {
        let range = snapshot.range(&snapshot.first_line(span));
        lenses.extend(commands.into_iter().map(|command| CodeLens {
            range,
            command: Some(command),
            data: None,
        }));
    };
    let verdicts = route::of(&runbook, &snapshot).verdicts;
    for ((step, state), verdict) in steps.iter().zip(runbook.step_states(&snapshot)).zip(&verdicts) {
        let mut commands = of_step(&offers, step, &state);
        let remark = route::remark(&snapshot, verdict);
        commands.extend(remark.map(|remark| offers.for_step(Verb::ShowRisk, &one_line(&remark), step)));
        add(&step.span, commands);
    }
    if !steps.is_empty() && !workspace.is_audit_only() {
        add(&(0..0), of_document(&offers));
        for section in &snapshot.document.sections {
            if (2..steps.len()).contains(&snapshot.steps_in(&section.span).len()) {
                add(&section.heading, vec![offers.run_section("Run section", section)]);
            }
        }
    }
    lenses.sort_by_key(|lens| lens.range.start.line);
    Ok(lenses)
}

fn of_document(offers: &Offers) -> Vec<Command> {
    let mut commands = vec![offers.for_all(Verb::RunAll, "Run all")];
    if offers.runbook.is_busy() {
        commands.push(offers.plain(Verb::Cancel, "Cancel"));
    } else if offers.can_resume() {
        commands.push(offers.for_all(Verb::Resume, "Resume"));
    }
    if offers.runbook.lost_from().is_some() {
        commands.push(offers.plain(Verb::RestoreShell, "Restore shell"));
    }
    commands.push(offers.for_all(Verb::Rehearse, "Rehearse all"));
    commands.push(offers.plain(Verb::ChooseTarget, "Target…"));
    if offers.has_shell() {
        commands.push(offers.plain(Verb::ResetShell, "Reset shell"));
    }
    commands
}

fn of_step(offers: &Offers, step: &Step, state: &StepState) -> Vec<Command> {
    let risk = offers.snapshot.risk(step);
    let title = if risk == Risk::Blocked { "blocked".to_owned() } else { format!("{risk} risk") };
    let risk_lens = offers.for_step(Verb::ShowRisk, &title, step);
    if offers.runbook.workspace.is_audit_only() {
        return vec![risk_lens];
    }
    // A narrow window cuts the row short, so the result comes first.
    let result = state.has_run().then(|| offers.for_step(Verb::ShowOutput, &state.title(), step));
    let mut commands: Vec<_> = result.into_iter().collect();
    commands.push(offers.for_step(Verb::RunStep, "Run", step));
    if offers.runbook.is_in_background(state) {
        commands.insert(commands.len() - 1, offers.for_step(Verb::StopBackground, "Stop", step));
    } else if state.phase == Phase::Running {
        commands.insert(commands.len() - 1, offers.plain(Verb::Interrupt, "Interrupt"));
    }
    commands.push(risk_lens);
    if state.phase != Phase::Running && risk != Risk::Blocked {
        if step.number < offers.snapshot.document.steps.len() {
            commands.push(offers.for_step(Verb::RunFrom, "Run from here", step));
        }
        if risk != Risk::Low {
            commands.push(offers.for_step(Verb::Rehearse, "Rehearse", step));
        }
    }
    commands
}
