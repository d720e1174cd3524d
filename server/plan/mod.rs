//! Plans, answers, repairs and refinements from a language model.
#![allow(unused)]

pub mod memory;

use std::sync::Arc;

use crate::config::Settings;
use crate::error::Result;
use crate::run::{Repairer, SharedFront};
use crate::secrets::Masker;
use crate::store::logs::LoggedRun;
use crate::target::Target;

/// What every request to a model needs. Dropping a request's future cancels it.
#[derive(Clone)]
pub struct Assistant {
    pub settings: Arc<Settings>,
    pub target: Target,
    pub masker: Masker,
    pub knowledge: crate::knowledge::Mode,
    pub front: SharedFront,
}

#[derive(Debug, Clone)]
pub enum Goal {
    Task(String),
    /// Planned from this text alone, with no search.
    File {
        path: std::path::PathBuf,
        text: String,
    },
    Url {
        url: String,
        text: String,
    },
}

#[derive(Debug, Clone)]
pub struct Suggestion {
    pub command: String,
    pub explanation: String,
}

impl Assistant {
    /// A new runbook as Markdown that starts with its title. See [`Assistant::recall_or_plan`] for the cache.
    pub async fn plan(&self, goal: &Goal) -> Result<String> {
        todo!()
    }
    /// Steps as Markdown without a title, to insert into `document` below a heading of `level` (0 for none).
    pub async fn plan_steps(&self, task: &str, document: &str, level: u8) -> Result<String> {
        todo!()
    }
    /// Markdown.
    pub async fn explain(&self, script: &str) -> Result<String> {
        todo!()
    }
    /// One single-line command; a refusal is an error with its reason.
    pub async fn ask(&self, request: &str, shell: &str) -> Result<Suggestion> {
        todo!()
    }
    /// Makes the clean runbook, shows its diff and lets the user edit it. `None` if they declined; the caller saves it.
    pub async fn refine(&self, run: &LoggedRun) -> Result<Option<String>> {
        todo!()
    }
    /// `None` with no provider.
    pub fn repairer(&self) -> Option<Arc<dyn Repairer>> {
        None
    }
}
