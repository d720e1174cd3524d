//! Squiggles: findings, problems, and what an editor with no other way to show it must know.

use crate::audit::Risk;
use crate::document::Severity;
use crate::lsp::job::Prompt;
use crate::lsp::runbook::{Runbook, Snapshot};
use crate::lsp::types::{Code, Diagnostic, DiagnosticSeverity, Message, PublishDiagnosticsParams};
use crate::text::{Fix, Span, visible};

const MAX_DIAGNOSTICS: usize = 5_000;
const TAIL_LINES: usize = 5;

pub struct Squiggle<'a> {
    pub span: &'a Span,
    pub fix: Option<&'a Fix>,
    /// `None` for a `medium` finding, which only hovers and quick fixes show.
    severity: Option<DiagnosticSeverity>,
    code: &'a str,
    message: &'a str,
}

pub fn publication(runbook: &Runbook) -> PublishDiagnosticsParams {
    let snapshot = runbook.snapshot();
    let shown = squiggles(&snapshot).filter_map(|squiggle| squiggle.diagnostic(&snapshot));
    let mut diagnostics: Vec<_> = shown.take(MAX_DIAGNOSTICS).collect();
    if let Some(trouble) = &snapshot.trouble {
        diagnostics.push(diagnostic(
            &snapshot,
            &snapshot.line_at(0),
            DiagnosticSeverity::Error,
            "setup",
            trouble,
        ));
    }
    if snapshot.is_open {
        let prompts = runbook.prompts.open().into_iter().filter(|prompt| prompt.needs_diagnostic);
        diagnostics.extend(prompts.map(|prompt| of_prompt(runbook, &snapshot, &prompt)));
    }
    if runbook.workspace.abilities().needs_states_as_diagnostics() {
        diagnostics.extend(of_states(runbook, &snapshot));
    }
    PublishDiagnosticsParams { uri: runbook.uri.as_str().into(), diagnostics, version: snapshot.version }
}

pub fn squiggles(snapshot: &Snapshot) -> impl Iterator<Item = Squiggle<'_>> {
    let findings = snapshot.audit.findings.iter().map(|finding| Squiggle {
        span: &finding.span,
        fix: finding.fix.as_ref(),
        severity: match finding.risk {
            Risk::Blocked => Some(DiagnosticSeverity::Error),
            Risk::High => Some(DiagnosticSeverity::Warning),
            Risk::Medium | Risk::Low => None,
        },
        code: &finding.rule,
        message: &finding.message,
    });
    let problems = snapshot.document.problems.iter().map(|problem| Squiggle {
        span: &problem.span,
        fix: problem.fix.as_ref(),
        severity: Some(match problem.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Hint => DiagnosticSeverity::Hint,
        }),
        code: problem.code,
        message: &problem.message,
    });
    findings.chain(problems)
}

impl Squiggle<'_> {
    pub fn diagnostic(&self, snapshot: &Snapshot) -> Option<Diagnostic> {
        Some(diagnostic(snapshot, self.span, self.severity?, self.code, self.message))
    }
}

/// On the step that it is about, or else on the one that ran last.
pub fn of_prompt(runbook: &Runbook, snapshot: &Snapshot, prompt: &Prompt) -> Diagnostic {
    let latest = runbook.board(|board| board.latest().map(str::to_owned));
    let step = prompt.step.iter().chain(&latest).find_map(|id| snapshot.step(id));
    let span = step.map_or_else(|| snapshot.line_at(0), |step| snapshot.first_line(&step.span));
    let code = if prompt.step.is_some() { "approval" } else { "question" };
    diagnostic(snapshot, &span, DiagnosticSeverity::Information, code, &prompt.message)
}

fn of_states(runbook: &Runbook, snapshot: &Snapshot) -> Vec<Diagnostic> {
    let latest = runbook.board(|board| board.latest().map(str::to_owned));
    let steps = snapshot.document.steps.iter().zip(runbook.step_states(snapshot));
    let shown = steps.filter(|(_, state)| state.has_run()).map(|(step, state)| {
        let is_latest = latest.as_ref() == Some(&state.ran_as);
        let tail = if is_latest { runbook.output.tail(&state.ran_as, TAIL_LINES) } else { String::new() };
        let severity = if is_latest { DiagnosticSeverity::Information } else { DiagnosticSeverity::Hint };
        let message = format!("{}\n{tail}", state.title());
        diagnostic(snapshot, &snapshot.first_line(&step.span), severity, "step-state", message.trim_end())
    });
    shown.take(MAX_DIAGNOSTICS).collect()
}

fn diagnostic(
    snapshot: &Snapshot,
    span: &Span,
    severity: DiagnosticSeverity,
    code: &str,
    text: &str,
) -> Diagnostic {
    Diagnostic {
        range: snapshot.range(span),
        severity: Some(severity),
        code: Some(Code::String(code.to_owned())),
        source: Some("mdstep".to_owned()),
        message: Message::String(visible(text).into_owned()),
        ..Diagnostic::default()
    }
}
