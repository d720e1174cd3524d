//! How the flows talk to people. The terminal and the language server each implement [`Front`].
//!
//! Everything that crosses it is owned and serialisable, so a front can be in another process.

mod approval;
mod event;
pub mod prose;
mod question;
mod results;

use std::sync::Arc;

pub use approval::{Approval, Choice, Chosen, Decision, Reason};
pub use event::{Event, FileChange};
pub use question::{Answer, Detail, Question, QuestionKind};
pub use results::{Amendment, RunEnd, RunSummary, StepRef, StepResult};

use crate::knowledge::Progress;
pub use crate::store::logs::Outcome;

pub type SharedFront = Arc<dyn Front>;

#[async_trait::async_trait]
pub trait Front: Send + Sync {
    /// Whether anyone can answer. If not, `approve` and `ask` are never called.
    fn attended(&self) -> bool;

    /// `None` for silence, an error or a closed prompt. The future may be dropped.
    async fn approve(&self, request: &Approval) -> Option<Chosen>;

    /// `None` if the question was dismissed. The future may be dropped.
    async fn ask(&self, question: &Question) -> Option<Answer>;

    /// Called from any thread.
    fn report(&self, event: &Event);
}

impl dyn Front + '_ {
    pub fn info(&self, message: &str) {
        self.report(&Event::Info(message.to_owned()));
    }

    pub fn warn(&self, message: &str) {
        self.report(&Event::Warning(message.to_owned()));
    }

    pub fn details(&self, title: &str, body: &str) {
        self.report(&Event::Details { title: title.to_owned(), body: body.to_owned() });
    }

    pub fn progress(&self, message: &str) {
        self.report(&Event::Progress(message.to_owned()));
    }

    /// Shows `message` until `work` ends or is dropped.
    pub async fn working<T>(&self, message: &str, work: impl Future<Output = T>) -> T {
        struct Done<'a>(&'a dyn Front);
        impl Drop for Done<'_> {
            fn drop(&mut self) {
                self.0.report(&Event::ProgressDone);
            }
        }
        self.progress(message);
        let _done = Done(self);
        work.await
    }
}

/// Tells a front of each stage of slow work, once.
pub fn narration(front: &SharedFront) -> Progress {
    let (front, shown) = (front.clone(), parking_lot::Mutex::new(String::new()));
    Arc::new(move |stage, _, _| {
        if std::mem::replace(&mut *shown.lock(), stage.to_owned()) != stage {
            front.progress(stage);
        }
    })
}
