//! Background work on a runbook. Each command that takes time is one job, and the front of the flow it starts.

mod events;
mod plain;
pub mod progress;
mod prompts;
mod queue;
mod shim;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::panics;
use super::runbook::{Runbook, Snapshot};
use super::types::MessageType;
use crate::app::{Done, Order};
use crate::error::{Error, Exit, Result};
use crate::front::{Answer, Approval, Chosen, Event, Front, Question};
pub use prompts::{Prompt, Prompts, Reply};
pub use queue::Jobs;

/// A prompt that nobody answers is taken back, so that it does not hold the runbook for ever.
const PROMPT_PATIENCE: Duration = Duration::from_secs(60 * 60);

pub struct Job {
    pub runbook: Arc<Runbook>,
    /// The version that was on screen when it was asked for.
    pub snapshot: Arc<Snapshot>,
    id: i64,
    title: &'static str,
    /// Equal for two clicks on the same thing; `None` for an order, whose turn sees to that.
    key: Option<String>,
    course: Mutex<Course>,
    progress: watch::Sender<String>,
    cancelled: CancellationToken,
    /// The runbook was closed, so nobody is there to answer.
    abandoned: CancellationToken,
    done: CancellationToken,
}

/// How far a job's run has come, for its status.
#[derive(Default)]
struct Course {
    total: usize,
    /// The ids of the steps that have not finished.
    ahead: HashSet<String>,
    /// The last step did not pass.
    stumbled: bool,
    /// The user has been told how to answer the running step.
    has_hinted: bool,
}

impl Job {
    /// Work that does not need the shell, and is dropped when it is cancelled.
    pub fn start<F>(
        runbook: &Arc<Runbook>,
        title: &'static str,
        key: String,
        task: impl FnOnce(Arc<Job>) -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let job = Self::new(runbook, title, Some(key), CancellationToken::new());
        let (cancelled, task) = (job.cancelled.clone(), task(Arc::clone(&job)));
        job.launch(async move { cancelled.run_until_cancelled(task).await.ok_or_else(Error::interrupted)? })
    }

    /// Has the runbook's runner carry out `order`, which winds down by itself when it is cancelled.
    pub fn order<F>(
        runbook: &Arc<Runbook>,
        title: &'static str,
        key: String,
        order: Order,
        then: impl FnOnce(Arc<Job>, Done) -> F + Send + 'static,
    ) -> Result<()>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let turn = runbook.runner().enqueue(&order, Some(key))?;
        let job = Self::new(runbook, title, None, turn.cancellation());
        Arc::clone(&job).launch(async move {
            let done = job.runbook.runner().perform(turn, order, job.clone()).await?;
            then(job, done).await
        })
    }

    pub fn say(&self, message: &str) {
        self.runbook.workspace.peer.show(MessageType::Info, message);
    }

    fn new(
        runbook: &Arc<Runbook>,
        title: &'static str,
        key: Option<String>,
        cancelled: CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            runbook: Arc::clone(runbook),
            snapshot: runbook.snapshot(),
            id: runbook.workspace.peer.new_id(),
            title,
            key,
            course: Mutex::default(),
            progress: watch::Sender::default(),
            cancelled,
            abandoned: CancellationToken::new(),
            done: CancellationToken::new(),
        })
    }

    fn is_order(&self) -> bool {
        self.key.is_none()
    }

    fn launch(self: Arc<Self>, task: impl Future<Output = Result<()>> + Send + 'static) -> Result<()> {
        let runbook = Arc::clone(&self.runbook);
        runbook.jobs.admit(&self)?;
        runbook.states_changed();
        runbook.workspace.runtime.spawn(progress::show(Arc::clone(&self)));
        runbook.workspace.runtime.spawn(async move {
            let failed = || {
                Error::unavailable(
                    "mdstep failed unexpectedly. Reset the shell, and please report it as a bug.",
                )
            };
            self.conclude(panics::contain_async(task).await.unwrap_or_else(|| Err(failed())));
        });
        Ok(())
    }

    fn conclude(self: &Arc<Self>, outcome: Result<()>) {
        let runbook = &self.runbook;
        if let Some(error) = outcome.err().filter(|error| error.exit != Exit::Interrupted) {
            runbook.complain(&error);
        }
        if self.is_order() {
            runbook.activity.lock().can_resume = None;
        }
        runbook.jobs.remove(self);
        self.done.cancel();
        runbook.states_changed();
        runbook.workspace.release(runbook);
    }

    /// The answer, unless the prompt is taken back first. `step` is the id of the one that it would approve.
    async fn answer<T>(&self, step: Option<&str>, prompt: impl Future<Output = Option<T>>) -> Option<T> {
        /// The engine takes a prompt back by dropping it.
        struct Asking<'a>(&'a Job, Option<String>);
        impl Drop for Asking<'_> {
            fn drop(&mut self) {
                self.0.runbook.activity.lock().asking = None;
                self.0.announce(self.1.take().unwrap_or_default());
            }
        }
        let before = {
            let mut activity = self.runbook.activity.lock();
            activity.asking = Some(step.map(str::to_owned));
            activity.label.clone()
        };
        let _asking = Asking(self, before);
        self.runbook.states_changed();
        tokio::select! {
            biased;
            () = self.cancelled.cancelled() => None,
            () = self.abandoned.cancelled() => None,
            () = tokio::time::sleep(PROMPT_PATIENCE) => None,
            answer = prompt => answer,
        }
    }
}

#[async_trait::async_trait]
impl Front for Job {
    fn attended(&self) -> bool {
        true
    }

    async fn approve(&self, request: &Approval) -> Option<Chosen> {
        let prompt = async {
            self.announce(format!("Waiting for approval: {}", super::runbook::title(&request.step)));
            if !self.runbook.workspace.abilities().has_shim() {
                return plain::approve(&self.runbook, request).await;
            }
            let more = self.course.lock().ahead.len() > 1;
            shim::approve(&self.runbook, request, more).await
        };
        let choice = self.answer(Some(&request.step.id), prompt).await?;
        Some(Chosen { choice, hash: request.hash.clone() })
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        let is_after_failure = self.course.lock().stumbled;
        if self.runbook.workspace.abilities().has_shim() {
            self.answer(None, shim::ask(&self.runbook, question, is_after_failure)).await
        } else {
            self.answer(None, plain::ask(&self.runbook, question)).await
        }
    }

    fn report(&self, event: &Event) {
        self.take_in(event);
    }
}

impl Runbook {
    pub fn complain(&self, error: &Error) {
        self.output.note(&error.message);
        self.output_changed();
        self.workspace.peer.show(MessageType::Error, &error.message);
    }
}
