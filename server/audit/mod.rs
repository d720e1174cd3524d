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

use crate::text::{Fix, Span};

pub use context::Context;
pub use document::{Auditor, DocumentAudit};
pub use policy::{CommandPolicy, Policy};
pub use rules::{Rule, families};
pub use silence::{can_silence, silence};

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
    /// Advice, when the script may not run although nothing in it is `blocked`: it has lines after a nested shell,
    /// or is too complex to be read whole.
    pub refusal: Option<String>,
    pub uses_network: bool,
    /// The cluster or cloud account of each command that has one, in order.
    pub accounts: Vec<Account>,
    /// Paths that must not exist yet if what the script creates is to be the guide's own. They may start with `~`.
    pub new_paths: Vec<String>,
    /// Whether it removes, empties or formats something that the guide made.
    pub removes_own: bool,
    /// What it makes, apart from plain files.
    made: Vec<context::Key>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    pub platform: Platform,
    pub choice: Choice,
    /// The command.
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Choice {
    /// The script does not choose, so it is the one that is current when the step starts.
    Current,
    /// By the command's own option, or by a variable or a switch earlier in the script.
    Named(String),
    /// The current one of this file, or of this list of files.
    File(String),
    /// It is computed, or the command runs on another machine.
    Unknown,
}

/// What a text is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subject {
    /// Bash text, or text for the command `interpreter`.
    Script { interpreter: Option<String> },
    /// What is to be written to `path`, in which only `~` and `$NAME` are expanded.
    File { path: String, append: bool, as_root: bool },
    /// Statements, without prompts, for the database client that the command `client` opens.
    Statements { client: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Platform {
    Kubernetes,
    Aws,
    GoogleCloud,
    Azure,
}

impl Finding {
    /// Whether it holds for so many commands that it says nothing, such as "ssh uses the network".
    pub fn is_routine(&self) -> bool {
        self.risk < Risk::High && rules::BUILTIN.get(&self.rule).is_some_and(|rule| rule.routine)
    }
}

impl Audit {
    /// Each message once: the gravest first, and the routine ones last.
    pub fn reasons(&self) -> Vec<&Finding> {
        let mut seen = std::collections::HashSet::new();
        let mut reasons: Vec<&Finding> =
            self.findings.iter().filter(|each| seen.insert(&each.message)).collect();
        reasons.sort_by_key(|finding| (std::cmp::Reverse(finding.risk), finding.is_routine()));
        reasons
    }
}

/// Audits bash text, or text for `interpreter`, and moves `context` past it.
pub fn audit_script(
    script: &str,
    interpreter: Option<&str>,
    policy: &Policy,
    context: &mut Context,
) -> Audit {
    audit(script, &Subject::Script { interpreter: interpreter.map(str::to_owned) }, policy, context)
}

/// Audits a script, a file write or statements, and moves `context` past it. Spans are in `text`.
pub fn audit(text: &str, subject: &Subject, policy: &Policy, context: &mut Context) -> Audit {
    let (audit, trace) = judge(text, subject, policy, context);
    context.apply(&trace);
    context.note_last(&audit);
    audit
}

fn judge(text: &str, subject: &Subject, policy: &Policy, context: &Context) -> (Audit, context::Trace) {
    let mut walker = walk::Walker::new(text, policy, context);
    let script = walker.subject(subject);
    let (mut audit, trace) = walker.finish();
    fixes::attach(&script, &mut audit.findings);
    audit.findings.extend(text_checks::hidden_characters(text, policy));
    audit.findings.extend(text_checks::written_secrets(text, policy));
    audit.findings.sort_by_key(|finding| (finding.span.start, std::cmp::Reverse(finding.risk)));
    audit.risk = audit.findings.iter().map(|finding| finding.risk).max().unwrap_or_default();
    (audit, trace)
}
