//! The one way from text to something that a shell will run.
//!
//! [`Proposal`] → [`Audited`] → [`Approved`]. The last two have private fields, and the shell takes only the last.

mod deed;
mod placement;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::audit::{self, Audit, Context, Policy, Risk};
use crate::text;

pub use deed::{ClientStage, Deed, FILE_DIFFERS, FILE_NOTE, FileMode};
pub use placement::{Enclosure, Placement, Site};

/// Everything that decides what a command does.
#[derive(Clone, Default)]
pub struct Proposal {
    pub script: String,
    pub deed: Deed,
    pub origin: Origin,
    /// A shell refuses what was approved for another site.
    pub placement: Placement,
    /// The document, not the user, sends it to another host.
    pub leaves_machine: bool,
    /// Variables (name, value) to export before the script, so that its text holds no secret.
    pub secrets: Vec<(String, String)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Document,
    Edit,
    Model,
    Url,
}

pub struct Audited {
    proposal: Proposal,
    audit: Audit,
    hash: String,
}

pub enum Consent<'a> {
    /// A person saw the script with this hash and chose to run it.
    Person { hash: &'a str },
    /// Given in advance, up to a level.
    Standing { by: Approver, max_risk: Risk },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approver {
    Person,
    /// Asking for one `low` step in an editor.
    Request,
    ApproveRest,
    /// "Run until something changes", for a `low` step.
    UntilChange,
    YesFlag,
    AutoApprove,
    /// The script cannot reach outside its sandbox.
    Sandbox,
    Rehearsal,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// No consent can lift this.
    #[error("{0}")]
    Forbidden(String),
    #[error("its risk is {risk}, above --max-risk {max_risk}")]
    AboveLimit { risk: Risk, max_risk: Risk },
    #[error("it changed after it was shown")]
    Changed,
}

pub struct Approved {
    proposal: Proposal,
    risk: Risk,
    approver: Approver,
}

impl Proposal {
    /// Moves `context` past the script.
    pub fn audit(self, policy: &Policy, context: &mut Context) -> Audited {
        if let Some(cwd) = &self.placement.folder {
            context.enter(cwd);
        }
        let mut audit = audit::audit(
            &self.script,
            &self.deed.subject(self.placement.interpreter.as_deref()),
            policy,
            context,
        );
        if self.leaves_machine {
            audit.risk = audit.risk.max(Risk::Medium);
        }
        let hash = text::sha256(format!("{}\0{}", self.deed.script(&self.script), self.placement.id()));
        Audited { proposal: self, audit, hash }
    }
}

impl Audited {
    pub fn proposal(&self) -> &Proposal {
        &self.proposal
    }

    pub fn audit(&self) -> &Audit {
        &self.audit
    }

    /// Covers the script and where it runs.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// Why no consent can make this run.
    pub fn forbidden(&self) -> Option<String> {
        if self.proposal.script.contains('\0') {
            return Some("it holds a NUL character, which bash cannot read".to_owned());
        }
        if matches!(self.proposal.deed, Deed::Statements { client: crate::document::Client::Mongo, .. }) {
            return Some(
                "mdstep cannot tell when a statement for mongosh fails. Run it by hand, and skip it"
                    .to_owned(),
            );
        }
        if self.audit.risk == Risk::Blocked {
            let finding = self.audit.findings.iter().find(|finding| finding.risk == Risk::Blocked);
            return Some(
                finding
                    .map_or("it is blocked".to_owned(), |f| format!("blocked by {}: {}", f.rule, f.message)),
            );
        }
        self.audit.refusal.clone()
    }

    pub fn approve(&self, consent: Consent<'_>) -> Result<Approved, Refusal> {
        if let Some(reason) = self.forbidden() {
            return Err(Refusal::Forbidden(reason));
        }
        let risk = self.audit.risk;
        let approver = match consent {
            Consent::Person { hash } if hash == self.hash => Approver::Person,
            Consent::Person { .. } => return Err(Refusal::Changed),
            Consent::Standing { by, max_risk } if risk <= max_risk => by,
            Consent::Standing { max_risk, .. } => return Err(Refusal::AboveLimit { risk, max_risk }),
        };
        // The shell is given bash, whatever the text was for.
        let script = self.proposal.deed.script(&self.proposal.script);
        Ok(Approved { proposal: Proposal { script, ..self.proposal.clone() }, risk, approver })
    }
}

impl Approved {
    pub fn proposal(&self) -> &Proposal {
        &self.proposal
    }

    pub fn risk(&self) -> Risk {
        self.risk
    }

    pub fn approver(&self) -> Approver {
        self.approver
    }
}

impl fmt::Debug for Proposal {
    // Written out so that no log line can hold a secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proposal")
            .field("script", &self.script)
            .field("placement", &self.placement)
            .finish_non_exhaustive()
    }
}
