//! The editor as a front. Each command that takes time here is one job, and one more shows the runbook's session.

mod events;
mod plain;
pub mod progress;
mod prompts;
mod queue;
mod shim;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::panics;
use super::runbook::{Runbook, Snapshot};
use super::types::MessageType;
use crate::error::{Error, Exit, Result};
use crate::front::{Answer, Approval, Chosen, Event, Front, Question};
use crate::session::{self, Status};
use crate::text::visible;
use progress::Progress;
pub use prompts::{Prompt, Prompts, Reply};
pub use queue::Jobs;

pub struct Job {
    pub runbook: Arc<Runbook>,
    /// The version that was on screen when it was asked for.
    pub snapshot: Arc<Snapshot>,
    id: i64,
    title: &'static str,
    /// Equal for two clicks on the same thing; `None` for the session's job.
    key: Option<String>,
    progress: watch::Sender<Progress>,
    /// The events are of the past, so they go to the output and nothing pops up.
    is_replaying: AtomicBool,
    /// No step of this run has started yet.
    is_at_start: AtomicBool,
    /// The user has been told how to answer the running step.
    has_hinted: AtomicBool,
    cancelled: CancellationToken,
    done: CancellationToken,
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
        let job = Self::new(runbook, title, Some(key));
        let task = task(Arc::clone(&job));
        runbook.jobs.admit(&job)?;
        job.progress.send_modify(|progress| progress.is_under_way = true);
        runbook.states_changed();
        runbook.workspace.runtime.spawn(progress::show(Arc::clone(&job)));
        runbook.workspace.runtime.spawn(async move {
            let outcome = job.cancelled.run_until_cancelled(panics::contain_async(task)).await;
            let failed = || Err(Error::unavailable("mdstep failed unexpectedly. Please report it as a bug."));
            job.conclude(outcome.map_or(Ok(()), |outcome| outcome.unwrap_or_else(failed)));
        });
        Ok(())
    }

    /// It lasts as long as the runbook, and is not among its jobs.
    pub fn for_session(runbook: &Arc<Runbook>) -> Arc<Self> {
        let job = Self::new(runbook, "Run", None);
        runbook.workspace.runtime.spawn(progress::show(Arc::clone(&job)));
        job
    }

    pub fn say(&self, message: &str) {
        self.runbook.workspace.peer.show(MessageType::Info, message);
    }

    pub fn set_replaying(&self, is_replaying: bool) {
        self.is_replaying.store(is_replaying, Relaxed);
    }

    /// A shim shows the status itself, and a spinner beside it would go on turning while the run waits.
    pub fn show_status(&self, status: &Status) {
        let is_shown = status.is_busy && !self.runbook.workspace.abilities().has_shim();
        let activity = if is_shown { visible(&status.activity).into_owned() } else { String::new() };
        self.progress.send_modify(|progress| {
            (progress.is_under_way, progress.activity) = (is_shown, activity);
            progress.slow_work.take_if(|_| !status.is_busy);
        });
    }

    /// Shows one of the session's prompts. Dropping the future takes it back.
    pub async fn put(&self, prompt: &session::Prompt) -> session::Reply {
        let (runbook, has_shim) = (&*self.runbook, self.runbook.workspace.abilities().has_shim());
        let _asking = runbook.start_asking();
        let reply = match prompt {
            session::Prompt::Approval { approval, is_last } => {
                let choice = match has_shim {
                    true => shim::approve(runbook, approval, !is_last).await,
                    false => plain::approve(runbook, approval).await,
                };
                choice.map(|choice| session::Reply::Chosen(Chosen { choice, hash: approval.hash.clone() }))
            }
            session::Prompt::Question { question, is_after_failure } => {
                let answer = match has_shim {
                    true => shim::ask(runbook, question, *is_after_failure).await,
                    false => plain::ask(runbook, question).await,
                };
                answer.map(session::Reply::Answer)
            }
        };
        reply.unwrap_or(session::Reply::Dismissed)
    }

    pub fn finish(&self) {
        self.done.cancel();
    }

    fn new(runbook: &Arc<Runbook>, title: &'static str, key: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            runbook: Arc::clone(runbook),
            snapshot: runbook.snapshot(),
            id: runbook.workspace.peer.new_id(),
            title,
            key,
            progress: watch::Sender::default(),
            is_replaying: AtomicBool::new(false),
            is_at_start: AtomicBool::new(true),
            has_hinted: AtomicBool::new(false),
            cancelled: CancellationToken::new(),
            done: CancellationToken::new(),
        })
    }

    fn conclude(&self, outcome: Result<()>) {
        let runbook = &self.runbook;
        if let Some(error) = outcome.err().filter(|error| error.exit != Exit::Interrupted) {
            runbook.complain(&error);
        }
        runbook.jobs.remove(self);
        self.finish();
        runbook.states_changed();
        runbook.workspace.release(runbook);
    }

    /// A job's own prompt has nowhere to wait, so closing the runbook dismisses it.
    async fn put_own(&self, prompt: session::Prompt) -> Option<session::Reply> {
        self.runbook.jobs.until_abandoned().run_until_cancelled(self.put(&prompt)).await
    }
}

#[async_trait::async_trait]
impl Front for Job {
    fn attended(&self) -> bool {
        true
    }

    async fn approve(&self, request: &Approval) -> Option<Chosen> {
        self.put_own(session::Prompt::Approval { approval: Box::new(request.clone()), is_last: true })
            .await?
            .chosen()
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        self.put_own(session::Prompt::Question { question: question.clone(), is_after_failure: false })
            .await?
            .answer()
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
