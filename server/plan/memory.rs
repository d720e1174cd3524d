//! Looks in the plan cache before asking a model.
#![allow(unused)]

use super::{Assistant, Goal};
use crate::error::Result;
use crate::run::RunSummary;

#[derive(Debug, Clone)]
pub struct Plan {
    pub markdown: String,
    /// `None` when the cache could not be used.
    pub cache_key: Option<String>,
}

impl Assistant {
    /// An exact hit, else a similar plan that the user picks, else a new plan, which is cached at once.
    pub async fn recall_or_plan(&self, goal: &Goal) -> Result<Plan> {
        todo!()
    }
    /// Records how the plan's run ended. Problems are warnings.
    pub async fn remember_run(&self, cache_key: &str, summary: &RunSummary) {
        todo!()
    }
}
