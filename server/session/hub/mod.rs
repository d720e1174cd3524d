//! Carries out what the clients of a session ask.

mod orders;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::audience::{Audience, Room};
use super::{Client, Notice, Request, State, Value, name_of};
use crate::app::{Order, PickedTarget, Runner};
use crate::document::Document;
use crate::front::Front;
use crate::secrets::is_secret_name;
use crate::syntax::ShellState;

const MAX_VALUE_BYTES: usize = 2 << 10;

pub struct Hub {
    pub audience: Arc<Audience>,
    pub ending: CancellationToken,
    runner: Runner,
    /// Locked after the audience's room, never before it.
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    file: String,
    last_order: Option<Order>,
    /// The seat that gave it.
    last_orderer: u64,
    /// Where steps run, whichever client asks for them.
    picked: Option<PickedTarget>,
    idle_limit: Option<Duration>,
    /// The orders that have been taken and are not done.
    orders: usize,
    /// The seat of the editor whose text the runner has.
    author: Option<u64>,
    /// An editor has worked here, so the session is more than one terminal's run.
    is_shared: bool,
    shown_state: Option<Arc<ShellState>>,
}

impl Hub {
    pub fn new(folder: PathBuf, file: String) -> Self {
        let runner = Runner::new(folder);
        let audience = Arc::new(Audience::new(runner.engine().board()));
        Self {
            audience,
            ending: CancellationToken::new(),
            runner,
            memory: Mutex::new(Memory { file, ..Memory::default() }),
        }
    }

    /// Never waits, so each client's requests take effect in the order that it sent them.
    pub fn handle(self: &Arc<Self>, seat: u64, client: Client, request: Request) {
        let engine = self.runner.engine();
        if client == Client::Editor && matches!(request, Request::Order { .. } | Request::Answer { .. }) {
            self.memory.lock().is_shared = true;
        }
        match request {
            Request::Order { order, key, restores_first } => {
                self.take(seat, self.start(seat, *order, key, restores_first))
            }
            Request::GoOn => self.take(seat, self.go_on(seat)),
            Request::SendBlock { text, setup } => {
                let hub = Arc::clone(self);
                tokio::spawn(async move {
                    if let Err(error) = hub.runner.send_block(&text, &setup, &*hub.audience).await {
                        (&*hub.audience as &dyn Front).warn(&error.message);
                    }
                });
            }
            Request::Answer { prompt, reply } => self.audience.room().answer(prompt, reply),
            Request::Text(Some(text)) => {
                self.memory.lock().author = Some(seat);
                self.runner.revise(Some(Arc::new(Document::parse(text))));
            }
            Request::Text(None) => self.forget_text_of(seat),
            Request::Renamed(file) => self.rename(&file),
            Request::Pick(picked) => {
                let mut memory = self.memory.lock();
                memory.last_order.iter_mut().for_each(|order| order.setup.forget_flags());
                (memory.picked, memory.last_orderer) = (picked, seat);
            }
            Request::Keys(keys) => _ = self.type_keys(&keys),
            Request::Line { text, step, is_secret } => {
                if is_secret {
                    engine.masker().add(&text);
                }
                // A password must not reach whichever step runs by now.
                let is_same_step =
                    engine.board().borrow().running().map(|running| &running.id) == step.as_ref();
                if !is_same_step || !self.type_keys(format!("{text}\r").as_bytes()) {
                    (&*self.audience as &dyn Front).warn("The step had ended, so nothing was typed.");
                }
            }
            Request::Resize { rows, columns } => engine.controls().resize(rows, columns),
            Request::Interrupt if engine.interrupt() => {}
            Request::Interrupt | Request::Cancel => engine.cancel(),
            Request::StopBackground(ids) => ids.iter().for_each(|id| engine.background().stop(id)),
            Request::Finish => {
                let room = self.audience.room();
                let memory = self.memory.lock();
                if memory.is_shared || memory.orders > 0 {
                    room.tell_one(seat, &Notice::Kept)
                } else {
                    self.ending.cancel()
                }
            }
        }
        self.audience.stirred.notify_one();
    }

    pub fn part(&self, seat: u64) {
        self.audience.room().leave(seat);
        self.forget_text_of(seat);
    }

    /// Tells the clients of what changes without an event.
    pub fn refresh(&self) {
        self.refresh_in(&mut self.audience.room());
    }

    pub fn rename(&self, file: &Path) {
        let mut memory = self.memory.lock();
        let settings = memory.last_order.as_ref().and_then(|order| order.setup.settings().ok());
        let old = std::mem::replace(&mut memory.file, name_of(file));
        self.runner.rename(Path::new(&old), Path::new(&memory.file), settings.as_deref());
    }

    pub fn file(&self) -> String {
        self.memory.lock().file.clone()
    }

    pub fn state(&self) -> State {
        let is_waiting = self.runner.engine().board().borrow().waiting().is_some();
        let room = self.audience.room();
        match (room.is_asking() || is_waiting, self.is_working(&room)) {
            (true, _) => State::Waiting,
            (false, true) => State::Running,
            (false, false) => State::Idle,
        }
    }

    /// Whether a step or a service is running, or a run is on its way to one.
    pub fn is_working(&self, room: &Room) -> bool {
        let status = room.status();
        (status.is_busy && !room.is_asking())
            || room.course.running().is_some()
            || !status.background.is_empty()
    }

    /// `None` until the first order.
    pub fn idle_limit(&self) -> Option<Duration> {
        self.memory.lock().idle_limit
    }

    /// Stops the run in good order, so that it is recorded and can be resumed.
    pub async fn close(&self) {
        self.runner.close().await;
        while self.memory.lock().orders > 0 {
            // What is left is an offer to keep a repair.
            self.audience.room().dismiss_all();
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    fn refresh_in(&self, room: &mut Room) {
        let (engine, mut memory) = (self.runner.engine(), self.memory.lock());
        let state = engine.shell_state();
        if state.as_ref().map(Arc::as_ptr) != memory.shown_state.as_ref().map(Arc::as_ptr) {
            room.share_variables(&Notice::Variables(
                state.as_deref().map(|state| self.variables(state)).unwrap_or_default(),
            ));
            memory.shown_state = state;
        }
        let flagged =
            memory.last_order.as_ref().filter(|order| order.setup.has_flags() && memory.picked.is_none());
        let target = flagged.and_then(|order| order.setup.target(&order.guide.document.front_matter).ok());
        room.update_status(|status| {
            (status.is_busy, status.has_shell) = (memory.orders > 0, memory.shown_state.is_some());
            (status.file, status.picked) = (memory.file.clone(), memory.picked.clone());
            (status.background, status.target) =
                (engine.background().steps(), target.map(|target| target.label()));
        });
    }

    fn variables(&self, state: &ShellState) -> BTreeMap<String, Value> {
        let shown = |name: &str, value: Option<&str>| match value {
            None => Value::TooLarge,
            Some(value) if is_secret_name(name) && !value.is_empty() => Value::Secret,
            Some(value) => {
                let value = self.runner.engine().masker().mask(value);
                let (start, rest) = value.split_at(value.floor_char_boundary(MAX_VALUE_BYTES));
                Value::Shown(format!("{start}{}", if rest.is_empty() { "" } else { "…" }))
            }
        };
        state
            .variables
            .iter()
            .map(|(name, variable)| (name.clone(), shown(name, variable.value.as_deref())))
            .collect()
    }

    fn type_keys(&self, keys: &[u8]) -> bool {
        let is_waiting = || self.runner.engine().board().borrow().waiting().is_some();
        let was_waiting = is_waiting();
        let is_typed = self.runner.engine().type_keys(keys);
        if was_waiting && !is_waiting() {
            self.audience.share_board(&self.audience.room());
        }
        is_typed
    }

    fn forget_text_of(&self, seat: u64) {
        if self.memory.lock().author.take_if(|author| *author == seat).is_some() {
            self.runner.revise(None);
        }
    }
}
