//! What is wrong with a document, apart from the risks that the audit finds.

use crate::text::{Edit, Fix, Span};

#[derive(Debug, Clone)]
pub struct Problem {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    pub fix: Option<Fix>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// Run all cannot start: an unclosed fence, a cycle, an unknown dependency.
    Error,
    Warning,
    Hint,
}

impl Problem {
    pub(super) fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { code, severity: Severity::Error, message: message.into(), span, fix: None }
    }

    pub(super) fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    pub(super) fn hint(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Hint, ..Self::error(code, span, message) }
    }

    pub(super) fn fixed_by(self, title: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        Self { fix: Some(Fix { title: title.into(), edits: vec![Edit { span, text: text.into() }] }), ..self }
    }
}
