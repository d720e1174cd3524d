//! Judges what a script would do. Deterministic and offline.
#![allow(unused)]

use std::sync::Arc;

use crate::document::Document;
use crate::syntax::ShellState;
use crate::text::{Fix, Span};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    #[default]
    Low,
    Medium,
    High,
    Blocked,
}

impl std::fmt::Display for Risk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(["low", "medium", "high", "blocked"][*self as usize])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    Runbook,
    Strict,
    Solve,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: String,
    pub risk: Risk,
    pub message: String,
    pub span: Span,
    pub fix: Option<Fix>,
}

/// The verdict on one script. Spans are in the script.
#[derive(Debug, Clone, Default)]
pub struct Audit {
    pub risk: Risk,
    /// Every reason above `low`. Comments in the document never remove one.
    pub findings: Vec<Finding>,
    /// Advice, when the script may not run although nothing in it is `blocked`: lines after a nested shell.
    pub refusal: Option<String>,
    pub uses_network: bool,
    /// Tools whose current context or profile the approval shows.
    pub platforms: Vec<Platform>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Kubernetes,
    Aws,
    GoogleCloud,
    Azure,
}

#[derive(Debug, Clone)]
pub struct Policy {}

impl Policy {
    pub fn builtin(profile: Profile) -> Self {
        Self {}
    }
    /// The rule's explanation as Markdown, for hovers and `mdstep explain`.
    pub fn explain(&self, rule: &str) -> Option<String> {
        todo!()
    }
}

/// What earlier scripts left behind: constants, the folder, functions, downloaded files.
#[derive(Debug, Clone, Default)]
pub struct Context {}

impl Context {
    /// The live shell's folder, variables, aliases and functions replace what was inferred.
    pub fn observe(&mut self, state: Arc<ShellState>) {}
    /// A folder that the next script starts in, as by `cd`.
    pub fn enter(&mut self, folder: &str) {}
}

/// Audits bash text, or text for `interpreter`, and moves `context` past it.
pub fn audit_script(
    script: &str,
    interpreter: Option<&str>,
    policy: &Policy,
    context: &mut Context,
) -> Audit {
    todo!()
}

#[derive(Debug, Clone, Default)]
pub struct DocumentAudit {
    /// One for each step.
    pub steps: Vec<Arc<Audit>>,
    /// What to show as squiggles and in CI: spans are in the document, and silenced findings are gone.
    pub findings: Vec<Finding>,
}

/// Audits successive versions of a document, reusing the work on unchanged steps.
#[derive(Debug)]
pub struct Auditor {}

impl Auditor {
    pub fn new(policy: Arc<Policy>) -> Self {
        Self {}
    }
    pub fn audit(&mut self, document: &Document) -> DocumentAudit {
        todo!()
    }
}
