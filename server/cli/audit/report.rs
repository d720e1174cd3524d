//! One file's findings, by line and column.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::formats::Format;
use crate::audit::{Auditor, Finding, Policy, Risk};
use crate::document::{Document, Encoding, Problem, Severity};
use crate::error::Result;
use crate::secrets::Masker;
use crate::text::{Span, Unit, sha256, visible};

/// How much of a long line is shown on each side of a finding's start.
const EXCERPT_BYTES: usize = 200;

#[derive(Serialize)]
pub struct Report {
    pub path: String,
    pub risk: Risk,
    pub findings: Vec<Entry>,
    #[serde(skip)]
    pub steps: usize,
    #[serde(skip)]
    pub silenced: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub rule: String,
    pub risk: Risk,
    pub message: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// The title of its quick fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Its first line, safe to print, and the part of that to underline.
    #[serde(skip)]
    pub excerpt: (String, Span),
    /// What the rule is about, and its whole explanation, for SARIF.
    #[serde(skip)]
    pub about: Option<(String, String)>,
    /// The same wherever in the file the text moves.
    #[serde(skip)]
    pub fingerprint: String,
}

impl Report {
    pub fn of(
        path: &Path,
        encoding: Encoding,
        policy: Arc<Policy>,
        threshold: Risk,
        format: Format,
    ) -> Result<Self> {
        let document = Document::parse(crate::app::read_guide(path, encoding)?.text);
        let audit = Auditor::new(policy.clone()).reporting(threshold).audit(&document);
        let mut findings = audit.findings;
        findings.extend(document.problems.iter().filter_map(as_finding));
        findings.sort_by_key(|finding| finding.span.start);
        let risks =
            audit.steps.iter().map(|step| step.risk).chain(findings.iter().map(|finding| finding.risk));
        Ok(Self {
            path: path.to_string_lossy().into_owned(),
            risk: risks.max().unwrap_or_default(),
            findings: findings
                .into_iter()
                .map(|finding| Entry::of(finding, &document, &policy, format))
                .collect(),
            steps: document.steps.len(),
            silenced: audit.silenced,
        })
    }
}

impl Entry {
    fn of(finding: Finding, document: &Document, policy: &Policy, format: Format) -> Self {
        let position = |offset| document.lines.position(&document.text, offset, Unit::Char);
        let (start, end) = (position(finding.span.start), position(finding.span.end));
        Self {
            excerpt: if format == Format::Text {
                excerpt(document, &finding.span)
            } else {
                Default::default()
            },
            about: policy
                .rule(&finding.rule)
                .filter(|_| format == Format::Sarif)
                .map(|rule| (rule.summary(), rule.explanation())),
            fingerprint: fingerprint(&finding, document),
            rule: finding.rule,
            risk: finding.risk,
            message: Masker::default().mask(&finding.message),
            line: start.line + 1,
            column: start.column + 1,
            end_line: end.line + 1,
            end_column: end.column + 1,
            fix: finding.fix.map(|fix| fix.title),
        }
    }
}

/// A document that cannot run fails the audit; one that is merely doubtful does not.
fn as_finding(problem: &Problem) -> Option<Finding> {
    let risk = match problem.severity {
        Severity::Error => Risk::High,
        Severity::Warning => Risk::Medium,
        Severity::Hint => return None,
    };
    let Problem { code, message, span, fix, .. } = problem.clone();
    Some(Finding { rule: code.to_owned(), risk, message, span, fix })
}

/// The level is part of it, so that a finding that has become graver is a new one.
fn fingerprint(finding: &Finding, document: &Document) -> String {
    const DIGITS: usize = 16;
    let words: Vec<&str> =
        document.text.get(finding.span.clone()).unwrap_or_default().split_whitespace().collect();
    let hash = sha256(format!("{}\0{}", finding.risk, words.join(" ")));
    format!("{}:{}", finding.rule, &hash[..DIGITS])
}

fn excerpt(document: &Document, span: &Span) -> (String, Span) {
    let text = document.text.as_str();
    let line = document.lines.line_span(text, document.lines.line_of(span.start));
    let within = |offset: usize| text.floor_char_boundary(offset.clamp(line.start, line.end));
    let end = within(span.start + EXCERPT_BYTES);
    let cuts = [
        within(span.start.saturating_sub(EXCERPT_BYTES)),
        within(span.start),
        within(span.end).min(end),
        end,
    ];
    let shown =
        |to: usize| visible(&Masker::default().mask(&text[cuts[0]..cuts[to].max(cuts[0])])).into_owned();
    let whole = shown(3);
    let underline = whole.floor_char_boundary(shown(1).len())
        ..whole.floor_char_boundary(shown(2).len().max(shown(1).len()));
    (whole, underline)
}
