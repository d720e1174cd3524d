//! What a front asks the run loop to do.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Repairer, Subject};
use crate::audit::Policy;
use crate::config::Settings;
use crate::document::Document;
use crate::gate::Origin;

#[derive(Clone)]
pub struct RunRequest {
    pub document: Arc<Document>,
    pub subject: Subject,
    pub origin: Origin,
    pub selection: Selection,
    pub options: RunOptions,
    pub settings: Arc<Settings>,
    pub policy: Arc<Policy>,
    /// Present when a model is set up; a failure then offers Repair.
    pub repairer: Option<Arc<dyn Repairer>>,
}

#[derive(Debug, Clone)]
pub enum Selection {
    /// Run all, narrowed by any selectors.
    Steps(Selectors),
    /// One step, by id, asked for in an editor: if it is `low`, that is its approval.
    Step(String),
    /// A selection, an inline code span, a typed command or the answer of `ask`.
    Script { name: String, script: String, interpreter: Option<String> },
    /// Repairs the last failure of the step with this id.
    Repair(String),
}

/// Steps are given by name or number.
#[derive(Debug, Clone, Default)]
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

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub yes: bool,
    pub dry_run: bool,
    pub resume: bool,
    /// Repair a failure without being asked to. Always so for text from a model.
    pub repair: bool,
    pub noninteractive: bool,
    /// Keep each step's output in the summary, for a report.
    pub keep_output: bool,
    /// Lets "Approve the rest" outlast the run, as at the interactive prompt.
    pub keep_approval: bool,
    pub variables: BTreeMap<String, String>,
    pub tabs: Vec<String>,
    /// Host labels and their destinations, or `local`.
    pub hosts: BTreeMap<String, String>,
}
