//! Runs take turns at a runbook's shells, in the order that they were asked for.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Board;
use crate::error::{Error, Exit, Result};
use crate::front::{Answer, Approval, Chosen, Event, Front, Outcome, Question, SharedFront};

const MAX_TURNS: usize = 64;

/// Oldest first.
#[derive(Clone, Default)]
pub(super) struct Queue(Arc<Mutex<Vec<Arc<Ticket>>>>);

/// A place in the queue, which is given up by dropping it.
pub struct Turn {
    ticket: Arc<Ticket>,
    /// Those that must end first, each with whether it had settled when this one was asked for.
    earlier: Mutex<Vec<(Arc<Ticket>, bool)>>,
    queue: Queue,
}

#[derive(Default)]
struct Ticket {
    /// Equal for two clicks on the same thing.
    key: Option<String>,
    cancelled: CancellationToken,
    /// Why it was cancelled, if not at the user's request.
    fault: OnceLock<Error>,
    /// The user asked for another run.
    superseded: CancellationToken,
    done: CancellationToken,
    course: Mutex<Course>,
}

/// How far a turn's run has come.
#[derive(Default)]
struct Course {
    /// The ids of the steps that have not finished.
    ahead: HashSet<String>,
    /// The last step did not pass.
    has_stumbled: bool,
    /// Nothing more will run unless the user says so.
    is_settled: bool,
    follows_failure: bool,
    is_asking: bool,
}

impl Queue {
    pub fn join(&self, key: Option<String>) -> Result<Turn> {
        let mut tickets = self.0.lock();
        if key.is_some() && tickets.iter().any(|other| other.key == key && other.is_live()) {
            return Err(Error::new(
                Exit::Interrupted,
                "That is already under way. Interrupt it to start again.",
            ));
        }
        if tickets.len() >= MAX_TURNS {
            return Err(Error::unavailable(format!(
                "{MAX_TURNS} actions are waiting already. Let them end, or cancel them."
            )));
        }
        tickets.iter().for_each(|other| other.superseded.cancel());
        let earlier =
            tickets.iter().map(|other| (Arc::clone(other), other.course.lock().is_settled)).collect();
        let ticket = Arc::new(Ticket { key, ..Ticket::default() });
        tickets.push(Arc::clone(&ticket));
        Ok(Turn { ticket, earlier: Mutex::new(earlier), queue: self.clone() })
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn will_run(&self, step: &str) -> bool {
        self.0.lock().iter().any(|ticket| ticket.is_live() && ticket.course.lock().ahead.contains(step))
    }

    pub fn cancel(&self, fault: Option<Error>) {
        for ticket in self.0.lock().iter() {
            fault.iter().for_each(|fault| _ = ticket.fault.set(fault.clone()));
            ticket.cancelled.cancel();
        }
    }

    pub fn cancel_waiting(&self) {
        self.0.lock().iter().skip(1).for_each(|ticket| ticket.cancelled.cancel());
    }
}

impl Ticket {
    fn is_live(&self) -> bool {
        !self.cancelled.is_cancelled() && !self.course.lock().is_settled
    }

    /// The answer, unless the prompt is taken back first. `is_dead_end` if the run cannot go on as it is, so that
    /// asking for another run is an answer too.
    async fn answer<T>(&self, is_dead_end: bool, prompt: impl Future<Output = Option<T>>) -> Option<T> {
        self.course.lock().is_asking = !is_dead_end;
        let answer = tokio::select! {
            biased;
            () = self.cancelled.cancelled() => None,
            () = self.superseded.cancelled(), if is_dead_end => None,
            answer = prompt => answer,
        };
        self.course.lock().is_asking = false;
        answer
    }
}

impl Turn {
    /// Until the turns before it have ended. An error if it is cancelled first.
    pub async fn wait(&self, front: &dyn Front) -> Result<()> {
        let earlier = std::mem::take(&mut *self.earlier.lock());
        if earlier.iter().any(|(other, _)| other.course.lock().is_asking && !other.cancelled.is_cancelled()) {
            front.report(&Event::Queued { is_behind_a_prompt: true });
        } else if !earlier.is_empty() {
            front.report(&Event::Queued { is_behind_a_prompt: false });
        }
        for (other, was_settled) in earlier {
            self.ticket.cancelled.run_until_cancelled(other.done.cancelled()).await;
            let has_stumbled = other.course.lock().has_stumbled;
            self.ticket.course.lock().follows_failure |= has_stumbled && !was_settled;
        }
        if self.ticket.cancelled.is_cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }

    /// Cancelling it ends the step, any open question and the run, which is still recorded.
    pub fn cancellation(&self) -> CancellationToken {
        self.ticket.cancelled.clone()
    }

    /// Whether it was asked for while an earlier run was going, which then failed.
    pub(super) fn follows_failure(&self) -> bool {
        self.ticket.course.lock().follows_failure
    }

    pub(super) fn fault(&self) -> Option<Error> {
        self.ticket.fault.get().cloned()
    }

    /// `front`, with its events on the board, and with questions that end unanswered when the turn is cancelled.
    pub(super) fn watch(&self, front: &SharedFront, board: &watch::Sender<Board>) -> SharedFront {
        Arc::new(Watched { front: Arc::clone(front), ticket: Arc::clone(&self.ticket), board: board.clone() })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.queue.0.lock().retain(|other| !Arc::ptr_eq(other, &self.ticket));
        self.ticket.done.cancel();
    }
}

impl Course {
    fn follow(&mut self, event: &Event) {
        match event {
            Event::RunStarted { steps, .. } => {
                self.ahead = steps.iter().map(|step| step.id.clone()).collect()
            }
            Event::StepStarted { step, .. } => {
                (self.has_stumbled, self.is_settled) = (false, false);
                self.ahead.insert(step.id.clone());
            }
            Event::StepFinished(result) => {
                self.ahead.remove(&result.step.id);
                self.has_stumbled =
                    matches!(result.outcome, Outcome::Failed | Outcome::Unknown) && !result.stopped;
                self.is_settled = self.has_stumbled || self.ahead.is_empty();
            }
            Event::RunFinished(_) => self.is_settled = true,
            _ => {}
        }
    }
}

struct Watched {
    front: SharedFront,
    ticket: Arc<Ticket>,
    board: watch::Sender<Board>,
}

#[async_trait::async_trait]
impl Front for Watched {
    fn attended(&self) -> bool {
        self.front.attended()
    }

    async fn approve(&self, request: &Approval) -> Option<Chosen> {
        self.ticket.answer(request.forbidden.is_some(), self.front.approve(request)).await
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        let is_after_failure = self.ticket.course.lock().has_stumbled;
        self.ticket.answer(is_after_failure, self.front.ask(question)).await
    }

    fn report(&self, event: &Event) {
        if !matches!(event, Event::Output { .. }) {
            self.ticket.course.lock().follow(event);
        }
        self.board.send_if_modified(|board| board.apply(event));
        self.front.report(event);
    }
}
