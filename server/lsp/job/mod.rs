//! Background work on a runbook. Each command that takes time is one job, and the front of the flow it starts.

mod events;
mod plain;
pub mod progress;
mod prompts;
mod queue;
mod shim;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::panics;
use super::runbook::{Runbook, Snapshot};
use super::types::MessageType;
use crate::error::{Error, Exit, Result};
use crate::run::{Answer, Approval, Decision, Event, Front, Question};
pub use prompts::{Prompt, Prompts, Reply};
pub use queue::Jobs;

/// A prompt that nobody answers is taken back, so that it does not hold the runbook for ever.
const PROMPT_PATIENCE: Duration = Duration::from_secs(60 * 60);

pub struct Job {
    pub runbook: Arc<Runbook>,
    /// The version that was on screen when it was asked for.
    pub snapshot: Arc<Snapshot>,
    id: i64,
    work: Work,
    course: Mutex<Course>,
    progress: watch::Sender<String>,
    /// While set, cancelling asks the session to wind down, so that the run is logged.
    is_in_session: AtomicBool,
    cancelled: CancellationToken,
    /// The user asked for another run.
    superseded: CancellationToken,
    /// The runbook was closed, so nobody is there to answer.
    abandoned: CancellationToken,
    done: CancellationToken,
}

/// What a job is for.
pub struct Work {
    pub title: &'static str,
    /// Equal for two clicks on the same thing.
    pub key: String,
    /// Such jobs take turns, in the order that they were asked for.
    pub needs_shell: bool,
}

/// How far a job's run has come.
#[derive(Default)]
struct Course {
    total: usize,
    /// The ids of the steps that have not finished.
    ahead: HashSet<String>,
    /// The last step did not pass.
    stumbled: bool,
    /// Nothing more will run unless the user says so.
    settled: bool,
    follows_failure: bool,
    had_session: bool,
    is_asking: bool,
}

impl Job {
    pub fn start<F>(runbook: &Arc<Runbook>, work: Work, task: impl FnOnce(Arc<Job>) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let job = Arc::new(Self {
            runbook: Arc::clone(runbook),
            snapshot: runbook.snapshot(),
            id: runbook.workspace.peer.new_id(),
            work,
            course: Mutex::default(),
            progress: watch::Sender::default(),
            is_in_session: AtomicBool::new(false),
            cancelled: CancellationToken::new(),
            superseded: CancellationToken::new(),
            abandoned: CancellationToken::new(),
            done: CancellationToken::new(),
        });
        let task = task(Arc::clone(&job));
        let earlier = runbook.jobs.admit(&job)?;
        if earlier.iter().any(|other| other.course.lock().is_asking && !other.cancelled.is_cancelled()) {
            job.say("This waits for the run before it, which has a prompt open. Answer that, or cancel it.");
        }
        runbook.states_changed();
        runbook.workspace.runtime.spawn(progress::show(Arc::clone(&job)));
        runbook.workspace.runtime.spawn(async move {
            let outcome = panics::contain_async(job.carry_out(earlier, task)).await;
            let failed = || {
                Error::unavailable(
                    "mdstep failed unexpectedly. Reset the shell, and please report it as a bug.",
                )
            };
            job.conclude(outcome.unwrap_or_else(|| Err(failed())));
        });
        Ok(())
    }

    /// Wraps a call into the runbook's session.
    pub async fn in_session<T>(&self, call: impl Future<Output = T>) -> T {
        self.course.lock().had_session = true;
        self.is_in_session.store(true, SeqCst);
        let result = call.await;
        self.is_in_session.store(false, SeqCst);
        result
    }

    /// Whether it was asked for while an earlier run was going, which then failed.
    pub fn follows_failure(&self) -> bool {
        self.course.lock().follows_failure
    }

    pub fn say(&self, message: &str) {
        self.runbook.workspace.peer.show(MessageType::Info, message);
    }

    async fn carry_out(&self, earlier: Vec<Arc<Job>>, task: impl Future<Output = Result<()>>) -> Result<()> {
        let mut task = std::pin::pin!(async {
            for job in earlier {
                let was_settled = job.course.lock().settled;
                self.progress.send_replace("Waiting for its turn".to_owned());
                job.done.cancelled().await;
                let stumbled = job.course.lock().stumbled;
                self.course.lock().follows_failure |= stumbled && !was_settled;
            }
            task.await
        });
        tokio::select! {
            biased;
            () = self.cancelled.cancelled() => {}
            outcome = &mut task => return outcome,
        }
        if !self.is_in_session.load(SeqCst) {
            return Err(Error::interrupted());
        }
        self.runbook.session().cancel();
        task.await
    }

    fn conclude(self: &Arc<Self>, outcome: Result<()>) {
        let runbook = &self.runbook;
        if let Some(error) = outcome.err().filter(|error| error.exit != Exit::Interrupted) {
            runbook.complain(&error);
        }
        self.wind_up();
        runbook.jobs.remove(self);
        self.done.cancel();
        runbook.states_changed();
        runbook.workspace.release(runbook);
    }

    /// The answer, unless the prompt is taken back first. `is_dead_end` if the run cannot go on as it is, so that
    /// asking for another run is an answer too.
    async fn answer<T>(
        &self,
        is_dead_end: bool,
        step: Option<&str>,
        prompt: impl Future<Output = Option<T>>,
    ) -> Option<T> {
        self.course.lock().is_asking = !is_dead_end;
        self.runbook.states.lock().asking = Some(step.map(str::to_owned));
        self.runbook.states_changed();
        let answer = tokio::select! {
            biased;
            () = self.cancelled.cancelled() => None,
            () = self.abandoned.cancelled() => None,
            () = self.superseded.cancelled(), if is_dead_end => None,
            () = tokio::time::sleep(PROMPT_PATIENCE) => None,
            answer = prompt => answer,
        };
        self.course.lock().is_asking = false;
        self.runbook.states.lock().asking = None;
        self.runbook.states_changed();
        answer
    }
}

#[async_trait::async_trait]
impl Front for Job {
    fn attended(&self) -> bool {
        true
    }

    async fn approve(&self, request: &Approval) -> Decision {
        let before = self.runbook.states.lock().activity.clone();
        self.announce(format!("Waiting for approval: {}", super::runbook::title(&request.step)));
        let decision = self
            .answer(request.forbidden.is_some(), Some(&request.step.id), prompts::decide(self, request))
            .await;
        self.announce(before.unwrap_or_default());
        decision.unwrap_or(Decision::Quit)
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        let is_after_failure = self.course.lock().stumbled;
        if self.runbook.workspace.abilities().has_shim() {
            self.answer(is_after_failure, None, shim::ask(&self.runbook, question, is_after_failure)).await
        } else {
            self.answer(is_after_failure, None, plain::ask(&self.runbook, question)).await
        }
    }

    fn report(&self, event: Event<'_>) {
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
