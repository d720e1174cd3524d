//! Hovers: a variable's live value, and a step's risk with its reasons and last result.

use std::fmt::Write;
use std::sync::Arc;

use tower_lsp_server::jsonrpc::Result;

use super::{Place, route};
use crate::audit::{Finding, Risk};
use crate::document::{Step, Symbol, SymbolKind};
use crate::lsp::runbook::{Runbook, Snapshot};
use crate::lsp::types::{Hover, MarkupContent, MarkupKind};
use crate::lsp::workspace::Workspace;
use crate::session::Value;
use crate::text::{fenced, visible};

const TAIL_LINES: usize = 10;
const MAX_REASONS: usize = 20;
/// A longer hover pushes the editor's own quick fix out of view.
const MAX_HOVER_REASONS: usize = 3;

pub fn hover(workspace: &Arc<Workspace>, place: Place) -> Result<Option<Hover>> {
    let Some((runbook, snapshot)) = place.open(workspace) else { return Ok(None) };
    let offset = snapshot.offset(place.position);
    let Some(step) = snapshot.step_at(offset) else { return Ok(None) };
    let variable = snapshot.symbol_at(offset).filter(|(symbol, _)| symbol.kind == SymbolKind::Variable);
    let parts = [
        variable.map(|(symbol, _)| live_value(&runbook, &snapshot, symbol)),
        Some(about_step(&snapshot, step, offset)),
        about_route(&runbook, &snapshot, step, offset),
        last_result(&runbook, &snapshot, step),
    ];
    let value = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n---\n\n");
    let span = variable.map_or_else(|| snapshot.line_at(offset), |(_, span)| span.clone());
    let contents = MarkupContent { kind: MarkupKind::Markdown, value }.into();
    Ok(Some(Hover { contents, range: Some(snapshot.range(&span)) }))
}

pub fn meaning(risk: Risk) -> &'static str {
    match risk {
        Risk::Low => "It only reads.",
        Risk::Medium => "It may change something.",
        Risk::High => "It may do harm that is hard to undo.",
        Risk::Blocked => "It cannot run.",
    }
}

/// The gravest first.
pub fn reasons<'a>(snapshot: &'a Snapshot, step: &Step) -> Vec<&'a Finding> {
    let mut findings =
        snapshot.audit.steps.get(step.number - 1).map(|audit| audit.reasons()).unwrap_or_default();
    findings.truncate(MAX_REASONS);
    findings
}

fn live_value(runbook: &Runbook, snapshot: &Snapshot, symbol: &Symbol) -> String {
    let name = &symbol.name;
    let known = runbook.attachment.known();
    if !known.status.has_shell {
        let line = symbol.definitions.first().map(|span| snapshot.line_of(span.start) + 1);
        let set = line.map(|line| format!(" It is set on line {line}.")).unwrap_or_default();
        return format!("`{name}` has no value yet, as nothing has run.{set}");
    }
    match known.variables.get(name) {
        None => format!("`{name}` is not set in the shell."),
        Some(Value::TooLarge) => format!("`{name}` is set, to a value that is too large to show."),
        Some(Value::Secret) => format!("`{name}` holds a secret, which is not shown."),
        Some(Value::Shown(value)) if value.is_empty() => format!("`{name}` is empty in the shell."),
        Some(Value::Shown(value)) => fenced("text", &format!("{name}={}", visible(value))),
    }
}

/// Each message once, those under the pointer first, with the advice for the first of them.
fn about_step(snapshot: &Snapshot, step: &Step, offset: usize) -> String {
    let risk = snapshot.risk(step);
    let mut text = format!("**{}**\n\nRisk: **{risk}**. {}\n", as_text(&snapshot.title(step)), meaning(risk));
    let is_here =
        |finding: &Finding| finding.risk >= Risk::High && step.locate(finding.span.clone()).contains(&offset);
    let mut findings = reasons(snapshot, step);
    if findings.iter().any(|finding| !finding.is_routine()) {
        findings.retain(|finding| !finding.is_routine());
    }
    findings.sort_by_key(|finding| !is_here(finding));
    for (at, finding) in findings.iter().take(MAX_HOVER_REASONS).enumerate() {
        let rule = snapshot.configuration.as_ref().and_then(|each| each.policy.rule(&finding.rule));
        let advice = rule.filter(|_| at == 0 && is_here(finding)).map_or("", |rule| rule.advice.as_str());
        let said = as_text(format!("{} {advice}", finding.message).trim_end());
        let _ = write!(text, "\n- {}: {said} ({})", finding.risk, as_text(&finding.rule));
    }
    if findings.len() > MAX_HOVER_REASONS {
        let _ = write!(text, "\n- and {} more", findings.len() - MAX_HOVER_REASONS);
    }
    if let Some(advice) = snapshot.audit.steps.get(step.number - 1).and_then(|audit| audit.refusal.as_ref()) {
        let is_said = findings.iter().take(MAX_HOVER_REASONS).any(|finding| finding.message == *advice);
        let why = if is_said { String::new() } else { as_text(advice) };
        let _ = write!(text, "\n\nIt is refused until it is changed. {why}");
    }
    text
}

/// For a step that simply runs, only on its opening fence.
fn about_route(runbook: &Runbook, snapshot: &Snapshot, step: &Step, offset: usize) -> Option<String> {
    let remark = route::remark(snapshot, route::of(runbook, snapshot).verdicts.get(step.number - 1)?);
    let remark = remark
        .or_else(|| (offset <= snapshot.first_line(&step.span).end).then(|| "On the route".to_owned()))?;
    let evidence = snapshot.document.evidence(step).join("; ");
    Some(as_text(&format!("{remark}. Read as a {}: {evidence}.", step.role.name())))
}

fn last_result(runbook: &Runbook, snapshot: &Snapshot, step: &Step) -> Option<String> {
    let state = Some(runbook.state_of(snapshot, step)).filter(|state| state.has_run())?;
    let tail = runbook.output.tail(&state.ran_as, TAIL_LINES);
    let output = if tail.is_empty() { tail } else { fenced("text", &visible(&tail)) };
    Some(format!("{}\n\n{output}", state.title()))
}

/// Keeps a document's words from becoming links, images or HTML. Plain code spans stay as they are.
fn as_text(text: &str) -> String {
    let text = visible(text).replace('\n', " ");
    let has_plain_spans = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut escaped = String::with_capacity(text.len());
    let mut is_in_code = false;
    for c in text.chars() {
        if c == '`' && has_plain_spans {
            is_in_code = !is_in_code;
        } else if !is_in_code && "\\`*[]<&".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
