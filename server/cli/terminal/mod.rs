//! The terminal as a [`Front`]: prompts and status on standard error, step output on standard output.
#![allow(unused)]

use std::sync::Arc;

use crate::error::Result;
use crate::run::{Answer, Approval, Decision, Event, Front, Question, RunRequest, RunSummary, Session};

pub struct Terminal {}

impl Terminal {
    pub fn new() -> Arc<Self> {
        todo!()
    }
    /// Runs with the keyboard, window size and signals connected to `session`.
    pub async fn run(self: &Arc<Self>, session: &Session, request: RunRequest) -> Result<RunSummary> {
        todo!()
    }
}

/// Ends `work` with exit code 130 on Ctrl-C or a termination signal.
pub async fn cancellable<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    work.await
}

/// Opens `text` in `$VISUAL`, `$EDITOR` or vim, without a shell, and returns what was saved.
pub async fn edit_externally(text: &str, extension: &str) -> Result<String> {
    todo!()
}

#[async_trait::async_trait]
impl Front for Terminal {
    fn attended(&self) -> bool {
        todo!()
    }
    async fn approve(&self, request: &Approval) -> Decision {
        todo!()
    }
    async fn ask(&self, question: &Question) -> Option<Answer> {
        todo!()
    }
    fn report(&self, event: Event<'_>) {
        todo!()
    }
}
