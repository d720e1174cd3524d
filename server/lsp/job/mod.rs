//! Background work on a runbook. Each command that takes time is one job, and the front of the flow it starts.

mod events;
mod plain;
pub mod progress;
mod prompts;
mod shim;

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::runbook::{Runbook, Snapshot};
use super::types::MessageType;
use crate::error::{Error, Exit, Result};
use crate::run::{Answer, Approval, Decision, Event, Front, Question};
pub use prompts::{Prompt, Prompts, Reply};

/// A prompt that nobody answers is taken back, so that it does not hold the runbook for ever.
const PROMPT_PATIENCE: Duration = Duration::from_secs(60 * 60);
const MAX_JOBS: usize = 64;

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
}

/// A runbook's jobs, oldest first.
#[derive(Default)]
pub struct Jobs(Mutex<Vec<Arc<Job>>>);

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
        runbook.states_changed();
        runbook.workspace.runtime.spawn(progress::show(Arc::clone(&job)));
        runbook.workspace.runtime.spawn(async move {
            let outcome = AssertUnwindSafe(job.carry_out(earlier, task)).catch_unwind().await;
            let failed = || {
                Error::unavailable(
                    "mdstep failed unexpectedly. Reset the shell, and please report it as a bug.",
                )
            };
            job.conclude(outcome.unwrap_or_else(|_| Err(failed())));
        });
        Ok(())
    }

    /// Wraps a call into the runbook's session.
    pub async fn in_session<T>(&self, call: impl Future<Output = T>) -> T {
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
        runbook.jobs.0.lock().retain(|job| !Arc::ptr_eq(job, self));
        self.done.cancel();
        runbook.states_changed();
        runbook.workspace.release(runbook);
    }

    /// The answer, unless the prompt is taken back first.
    async fn answer<T>(&self, prompt: impl Future<Output = Option<T>>) -> Option<T> {
        // After a failure, asking for another run answers "what now?".
        let stumbled = self.course.lock().stumbled;
        tokio::select! {
            biased;
            () = self.cancelled.cancelled() => None,
            () = self.abandoned.cancelled() => None,
            () = self.superseded.cancelled(), if stumbled => None,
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

    async fn approve(&self, request: &Approval) -> Decision {
        self.announce(format!("Waiting for approval: {}", super::runbook::title(&request.step)));
        self.answer(prompts::decide(self, request)).await.unwrap_or(Decision::Quit)
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        if self.runbook.workspace.abilities().has_shim() {
            self.answer(shim::ask(&self.runbook, question)).await
        } else {
            self.answer(plain::ask(&self.runbook, question)).await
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

impl Jobs {
    pub fn is_busy(&self) -> bool {
        !self.0.lock().is_empty()
    }

    /// Whether a run that is going has this step still to finish.
    pub fn will_run(&self, step: &str) -> bool {
        self.0.lock().iter().any(|job| {
            let course = job.course.lock();
            !job.cancelled.is_cancelled() && !course.settled && course.ahead.contains(step)
        })
    }

    pub fn cancel_all(&self) {
        self.0.lock().iter().for_each(|job| job.cancelled.cancel());
    }

    pub fn cancel_runs(&self) {
        self.0.lock().iter().filter(|job| job.work.needs_shell).for_each(|job| job.cancelled.cancel());
    }

    /// Cancels the runs that wait for their turn.
    pub fn cancel_waiting(&self) {
        self.0
            .lock()
            .iter()
            .filter(|job| job.work.needs_shell)
            .skip(1)
            .for_each(|job| job.cancelled.cancel());
    }

    pub fn abandon_all(&self) {
        self.cancel_waiting();
        self.0.lock().iter().for_each(|job| job.abandoned.cancel());
    }

    pub async fn finished(&self) {
        let jobs = self.0.lock().clone();
        for job in jobs {
            job.done.cancelled().await;
        }
    }

    /// Returns the jobs that must end before this one begins.
    fn admit(&self, job: &Arc<Job>) -> Result<Vec<Arc<Job>>> {
        let mut jobs = self.0.lock();
        let is_live = |other: &Job| !other.cancelled.is_cancelled() && !other.course.lock().settled;
        if jobs.iter().any(|other| other.work.key == job.work.key && is_live(other)) {
            return Err(Error::new(
                Exit::Interrupted,
                "That is already under way. Interrupt it to start again.",
            ));
        }
        if jobs.len() >= MAX_JOBS {
            return Err(Error::unavailable(format!(
                "{MAX_JOBS} actions are waiting already. Let them end, or cancel them."
            )));
        }
        let shares_shell = |other: &&Arc<Job>| job.work.needs_shell && other.work.needs_shell;
        let earlier: Vec<_> = jobs.iter().filter(shares_shell).cloned().collect();
        earlier.iter().for_each(|other| other.superseded.cancel());
        jobs.push(Arc::clone(job));
        Ok(earlier)
    }
}
