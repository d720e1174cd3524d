//! One runbook's shells, its queue and its board, and what its runs remember between them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use super::background::Background;
use super::flow::{Run, Terms};
use super::inputs::Answers;
use super::places::Hosts;
use super::queue::Queue;
use super::shells::Shells;
use super::{Board, RunRequest, Turn};
use crate::error::{Error, Result};
use crate::front::{Event, Outcome, RunSummary, SharedFront, StepResult};
use crate::secrets::Masker;
use crate::shell::Controls;
use crate::syntax::ShellState;

const INTERRUPT_RETRY: Duration = Duration::from_millis(5);

/// Starts nothing until the first run.
pub struct Engine {
    folder: PathBuf,
    controls: Controls,
    masker: Masker,
    queue: Queue,
    board: watch::Sender<Board>,
    state: watch::Receiver<Option<Arc<ShellState>>>,
    background: Background,
    /// Held by a run for as long as it lasts.
    holdings: tokio::sync::Mutex<Holdings>,
}

pub(super) struct Holdings {
    pub shells: Shells,
    pub memory: Memory,
}

/// What one run leaves for the next, until the shell is reset.
#[derive(Default)]
pub(super) struct Memory {
    pub answers: Answers,
    pub hosts: Hosts,
    /// The last failure of each step, by id, for a repair that is asked for later.
    pub failures: HashMap<String, StepResult>,
    pub is_rest_approved: bool,
    /// The subject of the last run, and the series of logs that it is part of.
    pub series: Option<(String, String)>,
}

impl Engine {
    pub fn new(folder: PathBuf) -> Self {
        Self::sharing(folder, Controls::default(), Masker::default())
    }

    /// An engine with the same secrets and no keyboard, whose steps meet the end of their input.
    pub fn annex(&self) -> Self {
        let controls = Controls::default();
        controls.feed_from(Box::new(std::io::empty()));
        Self::sharing(self.folder.clone(), controls, self.masker.clone())
    }

    /// A place in the queue. Asking again with the same `key`, while that is under way, is refused.
    pub fn enqueue(&self, key: Option<String>) -> Result<Turn> {
        self.queue.join(key)
    }

    /// An error means that no step ran.
    pub async fn run(&self, turn: &Turn, request: &RunRequest, front: &SharedFront) -> Result<RunSummary> {
        turn.wait(&**front).await?;
        let front = self.watch(turn, front);
        let _unwinding = Unwinding { engine: self, front: &front };
        let mut holdings = self.holdings.lock().await;
        let terms = Terms::of(request, self, turn, &*front)?;
        let summary =
            Run::new(self, &mut holdings, turn, request, Arc::clone(&front), terms).perform().await?;
        drop(holdings);
        front.report(&Event::RunFinished(Box::new(summary.clone())));
        Ok(summary)
    }

    /// Ends the running step, and the runs that wait behind it; an attended run then asks whether to go on.
    /// False if no step is running.
    pub fn interrupt(&self) -> bool {
        let (board, controls) = (self.board.subscribe(), self.controls());
        let Some(execution) = board.borrow().foreground() else { return false };
        self.queue.cancel_waiting();
        tokio::spawn(async move {
            // A step shows as running a moment before its shell listens for keys.
            while board.borrow().foreground() == Some(execution) {
                if controls.type_keys(b"") {
                    return controls.interrupt();
                }
                tokio::time::sleep(INTERRUPT_RETRY).await;
            }
        });
        true
    }

    /// Ends the step, any open question, the run and those that wait.
    pub fn cancel(&self) {
        self.queue.cancel(None);
    }

    /// As `cancel`, for a reason that the run then gives as its end.
    pub fn abort(&self, fault: Error) {
        self.queue.cancel(Some(fault));
    }

    pub fn cancel_waiting(&self) {
        self.queue.cancel_waiting();
    }

    /// Ends every shell once the run in hand has ended, and forgets all that ran. The next run starts a new shell.
    pub async fn reset(&self) {
        let mut holdings = self.holdings.lock().await;
        self.background.end_all().await;
        holdings.shells.close_all().await;
        holdings.memory = Memory::default();
        self.board.send_modify(Board::wipe);
    }

    /// Keys from a person. False if no step is running, and they were dropped.
    pub fn type_keys(&self, keys: &[u8]) -> bool {
        // Cleared first: the program's next prompt may arrive before the keys are sent.
        if keys.contains(&b'\r') || keys.contains(&b'\n') {
            self.board.send_if_modified(Board::stop_waiting);
        }
        self.controls.type_keys(keys)
    }

    pub fn board(&self) -> watch::Receiver<Board> {
        self.board.subscribe()
    }

    pub fn is_busy(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Whether a run that is going has this step still to finish.
    pub fn will_run(&self, step: &str) -> bool {
        self.queue.will_run(step)
    }

    pub fn background(&self) -> &Background {
        &self.background
    }

    /// Unmasked; `None` while there is no shell.
    pub fn shell_state(&self) -> Option<Arc<ShellState>> {
        self.state.borrow().clone()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn controls(&self) -> Controls {
        self.controls.clone()
    }

    pub fn masker(&self) -> &Masker {
        &self.masker
    }

    pub(super) fn sharing(folder: PathBuf, controls: Controls, masker: Masker) -> Self {
        let shells = Shells::new(folder.clone(), controls.clone(), masker.clone());
        Self {
            folder,
            controls,
            masker,
            queue: Queue::default(),
            board: watch::Sender::default(),
            state: shells.latest_state(),
            background: Background::default(),
            holdings: tokio::sync::Mutex::new(Holdings { shells, memory: Memory::default() }),
        }
    }

    pub(super) fn watch(&self, turn: &Turn, front: &SharedFront) -> SharedFront {
        turn.watch(front, &self.board)
    }

    pub(super) async fn holdings(&self) -> tokio::sync::MutexGuard<'_, Holdings> {
        self.holdings.lock().await
    }

    /// A resumed run starts from the states that the last one left.
    pub(super) fn recall(&self, board: Board) {
        self.board.send_replace(board);
    }
}

/// A run that ends without a last word must not leave its step shown as running.
struct Unwinding<'a> {
    engine: &'a Engine,
    front: &'a SharedFront,
}

impl Drop for Unwinding<'_> {
    fn drop(&mut self) {
        let running = self.engine.board.borrow().running().cloned();
        if let Some(step) = running {
            let result = StepResult { step, outcome: Outcome::Unknown, ..StepResult::default() };
            self.front.report(&Event::StepFinished(Box::new(result)));
        }
    }
}
