//! Judges what a script would do. Deterministic and offline.

mod context;
mod document;
mod fixes;
mod paths;
mod policy;
mod rules;
mod silence;
mod text_checks;
mod unknown;
mod walk;

use crate::syntax;
use crate::text::{Fix, Span};

pub use context::Context;
pub use document::{Auditor, DocumentAudit};
pub use policy::{CommandPolicy, Policy};
pub use rules::{Rule, families};

/// For what every edit looks up for every step, where the standard hasher took a tenth of the time.
type QuickMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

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
    schemars::JsonSchema,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Platform {
    Kubernetes,
    Aws,
    GoogleCloud,
    Azure,
}

/// Audits bash text, or text for `interpreter`, and moves `context` past it.
pub fn audit_script(
    script: &str,
    interpreter: Option<&str>,
    policy: &Policy,
    context: &mut Context,
) -> Audit {
    let (audit, trace) = judge(script, interpreter, policy, context);
    context.apply(&trace);
    audit
}

fn judge(
    text: &str,
    interpreter: Option<&str>,
    policy: &Policy,
    context: &Context,
) -> (Audit, context::Trace) {
    let mut walker = walk::Walker::new(text, policy, context);
    let script = match interpreter.filter(|name| !walk::is_shell(name)) {
        Some(name) => {
            walker.interpreted(name);
            syntax::Script::default()
        }
        None => syntax::parse(text),
    };
    walker.script(&script);
    let (mut audit, trace) = walker.finish();
    fixes::attach(text, &script, &mut audit.findings);
    audit.findings.extend(text_checks::hidden_characters(text, policy));
    audit.findings.extend(text_checks::written_secrets(text, policy));
    audit.findings.sort_by_key(|finding| (finding.span.start, std::cmp::Reverse(finding.risk)));
    audit.risk = audit.findings.iter().map(|finding| finding.risk).max().unwrap_or_default();
    (audit, trace)
}
