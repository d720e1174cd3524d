//! Carries out what the clients of a session ask.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::audience::{Audience, Room};
use super::{Client, Notice, Request, State, Value, backlog, name_of};
use crate::app::{self, Done, Order, PickedTarget, Runner, Work};
use crate::document::Document;
use crate::error::{Error, Exit, Result};
use crate::front::{Front, RunSummary};
use crate::gate::Site;
use crate::run::{Selection, Turn};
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

    /// Replies to an order, after the status that shows it under way.
    fn take(&self, seat: u64, started: Result<()>) {
        let mut room = self.audience.room();
        self.refresh_in(&mut room);
        room.tell_one(seat, &Notice::Taken { refusal: started.err() });
    }

    fn start(
        self: &Arc<Self>,
        seat: u64,
        mut order: Order,
        key: Option<String>,
        restores_first: bool,
    ) -> Result<()> {
        if matches!(&order.work, Work::Run(Selection::Step(id)) if self.runner.engine().will_run(id)) {
            return Err(Error::new(
                Exit::Interrupted,
                "That step is already running, or about to. Interrupt it to start again.",
            ));
        }
        self.steer(seat, &mut order, restores_first);
        let turn = self.runner.enqueue(&order, key)?;
        self.memory.lock().orders += 1;
        let hub = Arc::clone(self);
        tokio::spawn(async move {
            let is_reset = matches!(order.work, Work::Reset);
            let outcome = app::panics::contain_async(hub.perform(turn, order, restores_first)).await;
            let failed = "mdstep failed unexpectedly. Reset the shell, and please report it as a bug.";
            hub.conclude(outcome.unwrap_or_else(|| Err(Error::unavailable(failed))), is_reset);
        });
        Ok(())
    }

    fn go_on(self: &Arc<Self>, seat: u64) -> Result<()> {
        let last = self.memory.lock().last_order.clone();
        let mut order = last.ok_or_else(|| Error::bad_input("Nothing has run in this session."))?;
        order.guide.document = self.runner.current_text(&order.guide);
        (order.work, order.options.resume, order.options.yes) = (Work::Run(Selection::all()), true, false);
        self.start(seat, order, None, false)
    }

    /// A run that began on another host stays there, whichever client goes on with it and whatever that was told.
    fn steer(&self, seat: u64, order: &mut Order, restores_first: bool) {
        let mut memory = self.memory.lock();
        memory.picked = order.setup.picked().cloned().or(memory.picked.take());
        order.setup.follow(memory.last_order.as_ref().map(|last| &last.setup), memory.picked.clone());
        let settings = order.setup.settings().unwrap_or_default();
        memory.idle_limit = Some(settings.session_idle);
        let site_of = |order: &Order| {
            order.setup.target(&order.guide.document.front_matter).ok().map(|target| target.site())
        };
        let resumes =
            restores_first || order.options.resume || matches!(order.work, Work::Run(Selection::Restore));
        let is_newcomer = std::mem::replace(&mut memory.last_orderer, seat) != seat;
        let earlier = match resumes {
            true => {
                app::last_run(&settings, &order.guide.provenance, &order.guide.document).map(|past| past.site)
            }
            false => memory.last_order.as_ref().filter(|_| is_newcomer).and_then(site_of),
        };
        if let Some(site) = earlier.filter(|site| *site != Site::Local && site_of(order) == Some(Site::Local))
        {
            memory.picked = Some(PickedTarget::Earlier(site));
            order.setup.follow(None, memory.picked.clone());
        }
        memory.last_order = Some(order.clone());
    }

    async fn perform(&self, mut turn: Turn, order: Order, restores_first: bool) -> Result<Done> {
        if restores_first {
            let restoring = Order { work: Work::Run(Selection::Restore), ..order.clone() };
            let restored = self.runner.perform(turn, restoring, self.audience.clone()).await?;
            if restored.summary.exit_code != 0 || restored.summary.stopped.is_some() {
                return Ok(restored);
            }
            turn = self.runner.enqueue(&order, None)?;
        }
        self.runner.perform(turn, order, self.audience.clone()).await
    }

    fn conclude(&self, outcome: Result<Done>, is_reset: bool) {
        let mut room = self.audience.room();
        let (author, is_shared) = {
            let mut memory = self.memory.lock();
            memory.orders -= 1;
            (memory.author, memory.is_shared)
        };
        let outcome: Result<RunSummary> = outcome.map(|Done { mut summary, revision }| {
            if let Some((author, revision)) = author.zip(revision) {
                room.tell_one(author, &Notice::Revision(revision));
            }
            backlog::without_outputs(&mut summary);
            summary
        });
        if is_reset {
            room.course.reset();
        }
        self.audience.share_board(&room);
        self.refresh_in(&mut room);
        room.conclude(&Notice::Done(Box::new(outcome)), !is_shared);
        self.audience.stirred.notify_one();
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
