//! What the run loop is asked to do.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::audit::Policy;
use crate::config::Settings;
use crate::document::Document;
use crate::gate::Origin;
use crate::plan::Assistant;
use crate::store::logs::Subject;

/// The guide as it is now; `None` if that is not known.
pub type LiveText = Arc<dyn Fn() -> Option<Arc<Document>> + Send + Sync>;

#[derive(Clone)]
pub struct RunRequest {
    /// The version that the selection refers to.
    pub document: Arc<Document>,
    /// With it, each step is read again when its turn comes.
    pub live: Option<LiveText>,
    pub subject: Subject,
    pub origin: Origin,
    pub selection: Selection,
    pub options: RunOptions,
    pub settings: Arc<Settings>,
    pub policy: Arc<Policy>,
    /// Present when a model is set up; a failure then offers Repair.
    pub assistant: Option<Assistant>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Selection {
    /// Run all, narrowed by any selectors.
    Steps(Selectors),
    /// One step, by id, asked for in an editor: if it is `low`, that is its approval.
    Step(String),
    /// A selection, an inline code span, a typed command or the answer of `ask`.
    Script { name: String, script: String, interpreter: Option<String> },
    /// Repairs the last failure of the step with this id.
    Repair(String),
    /// Only puts back the shells that the last run left.
    Restore,
}

/// Steps are given by name or number.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selectors {
    pub steps: Vec<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub skip: Vec<String>,
    pub section: Option<String>,
    /// Runme's tags; a step needs one of them.
    pub tags: Vec<String>,
    /// An index into the document's sections, for when headings repeat.
    pub section_index: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunOptions {
    pub yes: bool,
    pub dry_run: bool,
    pub resume: bool,
    /// Repair a failure without being asked to.
    pub repair: bool,
    pub noninteractive: bool,
    /// Keep each step's output in the summary, for a report.
    pub keep_output: bool,
    /// Lets "Approve the rest" outlast the run, as at the interactive prompt.
    pub keep_approval: bool,
    pub variables: BTreeMap<String, String>,
    /// A name, and a value of it for each round.
    pub each: Option<(String, Vec<String>)>,
    /// How many rounds may go side by side after the first; 0 counts as 1.
    pub serial: usize,
    /// An earlier round has shown the route.
    pub is_later_round: bool,
    /// Variables that are secret, whatever their names.
    pub secrets: BTreeMap<String, String>,
    pub tabs: Vec<String>,
    /// The system to take the route for, in place of the target's.
    pub system: Option<String>,
    /// Host labels and their destinations, or `local`.
    pub hosts: BTreeMap<String, String>,
}

impl Selection {
    pub fn all() -> Self {
        Self::Steps(Selectors::default())
    }

    /// One step or command that was asked for by itself: its result is the end, with no further question.
    pub fn is_single(&self) -> bool {
        !matches!(self, Self::Steps(_))
    }

    /// Whether it follows the guide, or a stretch of it, and does not pick steps out.
    pub fn follows_the_guide(&self) -> bool {
        matches!(self, Self::Steps(selectors) if selectors.steps.is_empty())
    }

    pub fn is_all(&self) -> bool {
        *self == Self::all()
    }
}
