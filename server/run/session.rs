//! One runbook's shells, and what its runs remember between them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::background::Background;
use super::flow::Run;
use super::shells::LiveShell;
use super::{
    Answer, Approval, Decision, Event, Front, Question, RunRequest, RunSummary, SharedFront, StepResult,
};
use crate::document::InputValue;
use crate::error::{Error, Result};
use crate::secrets::Masker;
use crate::shell::Controls;
use crate::syntax::ShellState;

/// Starts nothing until the first run.
pub struct Session {
    pub(super) folder: PathBuf,
    pub(super) controls: Controls,
    pub(super) masker: Masker,
    /// Held by a run for as long as it lasts.
    pub(super) shells: tokio::sync::Mutex<Vec<LiveShell>>,
    pub(super) memory: Mutex<Memory>,
    pub(super) background: Mutex<Vec<Background>>,
    running: Mutex<Option<CancellationToken>>,
}

#[derive(Default)]
pub(super) struct Memory {
    pub state: Option<Arc<ShellState>>,
    /// Ids of the steps that passed in the shells that are alive.
    pub passed: HashSet<String>,
    /// The last failure of each step, for a repair that is asked for later.
    pub failures: HashMap<String, StepResult>,
    pub inputs: BTreeMap<String, InputValue>,
    pub hosts: BTreeMap<String, String>,
    /// Runme's `$__` and the outputs of steps with upper-case names.
    pub outputs: BTreeMap<String, String>,
    /// Sentences on the variables that steps used although they were not set.
    pub unset: Vec<String>,
    pub network_granted: bool,
    pub rest_approved: bool,
    /// The name of the step in the foreground, and a count that tells it from the one before.
    pub foreground: (Option<String>, u64),
}

/// The right to run in a session, which one run holds at a time.
pub(super) struct Turn<'a> {
    session: &'a Session,
    pub cancel: CancellationToken,
}

impl Session {
    pub fn new(folder: PathBuf) -> Self {
        Self::sharing(folder, Controls::default(), Masker::default())
    }

    /// An error means that no step ran. While another run is going, it fails at once.
    pub async fn run(&self, request: RunRequest, front: SharedFront) -> Result<RunSummary> {
        let turn = self.take_turn()?;
        let summary =
            Run::new(self, &request, turn.watch(&front), turn.cancel.clone()).await?.perform().await?;
        // Whoever hears of the end may start the next run at once.
        drop(turn);
        front.report(Event::RunFinished(&summary));
        Ok(summary)
    }

    /// `interrupt` on these ends the step; an attended run then asks whether to go on.
    pub fn controls(&self) -> Controls {
        self.controls.clone()
    }

    /// Ends the step, any open question and the run.
    pub fn cancel(&self) {
        if let Some(cancel) = &*self.running.lock() {
            cancel.cancel();
        }
    }

    /// Cancels the run and ends every shell. The next run starts a new one.
    pub async fn reset(&self) {
        self.cancel();
        let mut shells = self.shells.lock().await;
        self.end_background(|_| true).await;
        futures_util::future::join_all(shells.drain(..).map(|live| live.shell.close())).await;
        *self.memory.lock() = Memory::default();
    }

    /// Unmasked; `None` before the first run.
    pub fn shell_state(&self) -> Option<Arc<ShellState>> {
        self.memory.lock().state.clone()
    }

    pub fn masker(&self) -> Masker {
        self.masker.clone()
    }

    pub(super) fn sharing(folder: PathBuf, controls: Controls, masker: Masker) -> Self {
        Self {
            folder,
            controls,
            masker,
            shells: tokio::sync::Mutex::default(),
            memory: Mutex::default(),
            background: Mutex::default(),
            running: Mutex::default(),
        }
    }

    pub(super) fn take_turn(&self) -> Result<Turn<'_>> {
        let mut running = self.running.lock();
        if running.is_some() {
            return Err(Error::unavailable("This runbook is already running. Wait for it, or interrupt it."));
        }
        Ok(Turn { session: self, cancel: running.insert(CancellationToken::new()).clone() })
    }
}

impl Turn<'_> {
    /// `front`, with questions that end unanswered when the turn is cancelled.
    pub fn watch(&self, front: &SharedFront) -> SharedFront {
        Arc::new(Cancellable { front: Arc::clone(front), cancel: self.cancel.clone() })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.session.running.lock() = None;
    }
}

struct Cancellable {
    front: SharedFront,
    cancel: CancellationToken,
}

#[async_trait::async_trait]
impl Front for Cancellable {
    fn attended(&self) -> bool {
        self.front.attended()
    }

    fn has_failed(&self) -> bool {
        self.front.has_failed()
    }

    async fn approve(&self, request: &Approval) -> Decision {
        self.cancel.run_until_cancelled(self.front.approve(request)).await.unwrap_or(Decision::Quit)
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        self.cancel.run_until_cancelled(self.front.ask(question)).await?
    }

    fn report(&self, event: Event<'_>) {
        self.front.report(event);
    }
}
