//! One candidate, and what became of it.

use std::time::Duration;

use super::judge::Verdict;
use crate::audit::Risk;
use crate::gate::{Approver, Origin};

#[derive(Debug, Clone, Default)]
pub struct Attempt {
    /// Starts at 1, as `number` does.
    pub worker: usize,
    pub number: usize,
    pub command: String,
    pub verdict: Verdict,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub status: Option<i32>,
    pub duration: Duration,
    pub origin: Origin,
    pub risk: Risk,
    pub approved_by: Option<Approver>,
    pub target: String,
    /// For the log: the approach, and searches of the knowledge.
    pub notes: Vec<String>,
}

impl Attempt {
    pub fn name(&self) -> String {
        format!("Worker {}, attempt {}", self.worker, self.number)
    }
}
