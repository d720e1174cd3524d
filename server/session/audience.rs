//! Everyone who is attached, as one [`Front`]: all hear the same events, and the first answer to a prompt counts.
//!
//! With nobody attached a prompt stays open, so nothing is approved or refused by absence.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, oneshot, watch};

use super::backlog::{self, Backlog};
use super::course::Course;
use super::outbox::Outbox;
use super::{Client, Notice, Prompt, Reply, Status, messages};
use crate::front::{Answer, Approval, Chosen, Event, Front, Question};
use crate::run::Board;

/// A terminal has seen the output already, and shows at most the end again.
const TERMINAL_TAIL_BYTES: usize = 16 << 10;

pub struct Audience {
    room: Mutex<Room>,
    board: watch::Receiver<Board>,
    /// Something happened that may change the status or the card.
    pub stirred: Notify,
}

/// Locked while anything is sent, so that every client hears of things in one order.
#[derive(Default)]
pub struct Room {
    pub course: Course,
    seats: BTreeMap<u64, Seat>,
    prompts: BTreeMap<u64, (Prompt, oneshot::Sender<Reply>)>,
    backlog: Backlog,
    status: Status,
    /// The last `Variables`, and the last `Done` if no terminal has heard it.
    variables: Option<Arc<[u8]>>,
    unheard: Option<Arc<[u8]>>,
    last_id: u64,
}

struct Seat {
    client: Client,
    outbox: Arc<Outbox>,
}

impl Audience {
    pub fn new(board: watch::Receiver<Board>) -> Self {
        Self { room: Mutex::default(), board, stirred: Notify::new() }
    }

    pub fn room(&self) -> MutexGuard<'_, Room> {
        self.room.lock()
    }

    /// Tells a new client of the past and of the open prompts, and returns its seat.
    pub fn admit(&self, client: Client, outbox: &Arc<Outbox>) -> u64 {
        let mut room = self.room();
        room.backlog.lines().for_each(|line| outbox.push(line));
        if client == Client::Editor {
            outbox.send(&Notice::Board(Box::new(self.board.borrow().clone())));
            room.variables.iter().for_each(|line| outbox.push(Arc::clone(line)));
        }
        outbox.send(&Notice::Status(room.status.clone()));
        room.unheard
            .iter()
            .filter(|_| client == Client::Terminal)
            .for_each(|line| outbox.push(Arc::clone(line)));
        outbox.send(&Notice::CaughtUp);
        for (&id, (prompt, _)) in &room.prompts {
            outbox.send(&Notice::Prompt { id, prompt: Box::new(prompt.clone()) });
        }
        let seat = room.new_id();
        room.seats.insert(seat, Seat { client, outbox: Arc::clone(outbox) });
        self.stirred.notify_one();
        seat
    }

    /// Sets the editors' copies right, as a board also changes without an event.
    pub fn share_board(&self, room: &Room) {
        if room.has(Client::Editor) {
            room.tell(Client::Editor, &Notice::Board(Box::new(self.board.borrow().clone())));
        }
    }

    async fn put(&self, prompt: impl FnOnce(&Course) -> Prompt) -> Option<Reply> {
        struct Withdrawal<'a>(&'a Audience, u64);
        impl Drop for Withdrawal<'_> {
            fn drop(&mut self) {
                let mut room = self.0.room();
                room.prompts.remove(&self.1);
                room.tell_all(&Notice::Withdrawn(self.1));
                room.update_status(|_| {});
                self.0.stirred.notify_one();
            }
        }
        let (reply, replied) = oneshot::channel();
        let _withdrawal = {
            let mut room = self.room();
            let (id, prompt) = (room.new_id(), prompt(&room.course));
            room.prompts.insert(id, (prompt.clone(), reply));
            self.share_board(&room);
            room.update_status(|_| {});
            room.tell_all(&Notice::Prompt { id, prompt: Box::new(prompt) });
            Withdrawal(self, id)
        };
        self.stirred.notify_one();
        replied.await.ok()
    }
}

#[async_trait::async_trait]
impl Front for Audience {
    fn attended(&self) -> bool {
        true
    }

    async fn approve(&self, request: &Approval) -> Option<Chosen> {
        let prompt = |course: &Course| Prompt::Approval {
            approval: Box::new(request.clone()),
            is_last: course.is_last(&request.step),
        };
        self.put(prompt).await?.chosen()
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        let prompt = |course: &Course| Prompt::Question {
            question: question.clone(),
            is_after_failure: course.has_stumbled(),
        };
        self.put(prompt).await?.answer()
    }

    fn report(&self, event: &Event) {
        if let Event::StepFinished(result) = event {
            crate::app::panics::provoke(&result.output);
        }
        let mut event = event.clone();
        if let Event::RunFinished(summary) = &mut event {
            backlog::without_outputs(summary);
        }
        let mut room = self.room();
        room.backlog.push(&event);
        room.course.follow(&event);
        let notice = Notice::Event(event);
        match &notice {
            Notice::Event(Event::Output { step, bytes }) => {
                let Some(line) = (!room.is_empty()).then(|| messages::encode(&notice)).flatten() else {
                    return;
                };
                return room
                    .seats
                    .values()
                    .for_each(|seat| seat.outbox.push_output(Arc::clone(&line), step, bytes.len()));
            }
            Notice::Event(Event::StepFinished(result)) => {
                let short = Box::new(backlog::shortened(result, TERMINAL_TAIL_BYTES));
                room.tell(Client::Terminal, &Notice::Event(Event::StepFinished(short)));
                room.tell(Client::Editor, &notice);
            }
            Notice::Event(Event::RunStarted { .. }) => {
                room.tell_all(&notice);
                self.share_board(&room);
            }
            _ => room.tell_all(&notice),
        }
        room.update_status(|_| {});
        self.stirred.notify_one();
    }
}

impl Room {
    pub fn is_empty(&self) -> bool {
        self.seats.is_empty()
    }

    pub fn is_asking(&self) -> bool {
        !self.prompts.is_empty()
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn leave(&mut self, seat: u64) {
        self.seats.remove(&seat);
    }

    /// An answer that comes second finds no prompt.
    pub fn answer(&mut self, prompt: u64, reply: Reply) {
        if let Some((_, waiting)) = self.prompts.remove(&prompt) {
            let _ = waiting.send(reply);
        }
    }

    /// `change` sets what the events do not tell.
    pub fn update_status(&mut self, change: impl FnOnce(&mut Status)) {
        let mut status = self.status.clone();
        change(&mut status);
        (status.has_run, status.is_asking) = (self.course.has_run(), self.is_asking());
        self.unheard.take_if(|_| status.is_busy);
        let running = self.course.running().map(str::to_owned);
        (status.activity, status.current) = match self.prompts.values().next_back() {
            Some((Prompt::Approval { approval, .. }, _)) => {
                (format!("Waiting for approval: {}", approval.step.title()), Some(approval.step.id.clone()))
            }
            Some((Prompt::Question { is_after_failure: false, .. }, _)) => {
                ("Waiting for an answer".to_owned(), running)
            }
            _ => (self.course.activity().to_owned(), running),
        };
        if status != self.status {
            self.tell_all(&Notice::Status(status.clone()));
            self.status = status;
        }
    }

    pub fn share_variables(&mut self, notice: &Notice) {
        self.variables = messages::encode(notice);
        self.tell(Client::Editor, notice);
    }

    /// With `must_be_heard`, it waits for a terminal to attach if none is there.
    pub fn conclude(&mut self, done: &Notice, must_be_heard: bool) {
        self.unheard =
            (must_be_heard && !self.has(Client::Terminal)).then(|| messages::encode(done)).flatten();
        self.tell_all(done);
    }

    pub fn dismiss_all(&mut self) {
        self.prompts.clear();
    }

    pub fn tell_one(&self, seat: u64, notice: &Notice) {
        self.seats.get(&seat).iter().for_each(|seat| seat.outbox.send(notice));
    }

    pub fn close(&self) {
        self.tell_all(&Notice::Ended);
        self.seats.values().for_each(|seat| seat.outbox.close());
    }

    fn has(&self, client: Client) -> bool {
        self.seats.values().any(|seat| seat.client == client)
    }

    fn tell(&self, client: Client, notice: &Notice) {
        let Some(line) = self.has(client).then(|| messages::encode(notice)).flatten() else { return };
        self.seats
            .values()
            .filter(|seat| seat.client == client)
            .for_each(|seat| seat.outbox.push(Arc::clone(&line)));
    }

    fn tell_all(&self, notice: &Notice) {
        self.tell(Client::Editor, notice);
        self.tell(Client::Terminal, notice);
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}
