//! A runbook's tie to its session: what the editor knows of that, and the errands that go to it in order.

mod courier;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::mpsc;

use super::runbook::Runbook;
use super::types::MessageType;
use super::workspace::Workspace;
use crate::run::Board;
use crate::session::{self, Card, Registry, Request, Status, Value};
use crate::store::journal::{Past, Stage};
use crate::store::logs::Outcome;
use courier::{Courier, Errand};

/// How soon an open runbook notices a session that another window or a terminal started.
const WATCH_INTERVAL: Duration = Duration::from_millis(300);

pub struct Attachment {
    errands: mpsc::UnboundedSender<Errand>,
    known: Mutex<Known>,
}

/// The session as its notices left it.
#[derive(Default)]
pub struct Known {
    /// The session's id, also while attaching to it.
    pub session: Option<String>,
    pub board: Board,
    pub status: Status,
    pub variables: BTreeMap<String, Value>,
    /// Orders that the session has yet to take.
    pub untaken: usize,
    /// What the journal says, once it has been read.
    journal: Option<Recalled>,
}

#[derive(Default)]
pub struct Recalled {
    pub can_resume: bool,
    /// Of an unfinished run.
    board: Option<Board>,
    /// The number of the first step whose effects a new shell would lack.
    pub lost_from: Option<usize>,
}

impl Attachment {
    /// Nothing is delivered until the second value is called with the runbook.
    pub fn new() -> (Self, impl FnOnce(&Arc<Runbook>)) {
        let (errands, received) = mpsc::unbounded_channel();
        let start = |runbook: &Arc<Runbook>| {
            _ = runbook.workspace.runtime.spawn(Courier::new(runbook).serve(received))
        };
        (Self { errands, known: Mutex::default() }, start)
    }

    pub fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }

    /// Dropped if there is no session.
    pub fn send(&self, request: Request) {
        let _ = self.errands.send(Errand::Send(request));
    }

    /// Starts a session if there is none.
    pub fn order(&self, request: Request) {
        self.known().untaken += 1;
        let _ = self.errands.send(Errand::Order(request));
    }

    /// The runbook was edited, closed or opened again.
    pub fn revised(&self, is_edit: bool) {
        if self.known().session.is_some() {
            let _ = self.errands.send(Errand::Revised { is_edit });
        }
    }

    pub fn is_busy(&self) -> bool {
        let known = self.known();
        known.untaken > 0 || known.status.is_busy
    }

    pub fn forget_journal(&self) {
        self.known().journal = None;
    }
}

impl Runbook {
    /// What its session goes by. An untitled document belongs to this window alone.
    pub fn session_name(&self) -> String {
        let untitled = || format!("{} of editor {}", self.name(), std::process::id());
        self.provenance.subject.file.as_deref().map_or_else(untitled, session::name_of)
    }

    /// Attaches to its session if it has one. This never starts one.
    pub fn look_for_session(&self) {
        if self.attachment.known().session.is_some() || !self.is_open() || self.workspace.is_audit_only() {
            return;
        }
        let card: Option<Card> = Registry::of_user().find(&self.session_name()).unwrap_or_default();
        if let Some(card) = card.filter(Card::is_in_use) {
            self.attachment.known().session = Some(card.id.clone());
            let _ = self.attachment.errands.send(Errand::Attach(card));
        }
    }

    /// For someone who closes the runbook or the editor during a run.
    pub fn say_that_it_goes_on(&self) {
        let known = self.attachment.known();
        if let Some(id) = known.session.as_ref().filter(|_| known.status.is_busy && !known.status.is_asking) {
            let message = format!(
                "The run of {} goes on. Open it again to return, or run `mdstep attach {id}`.",
                self.name()
            );
            self.workspace.peer.show(MessageType::Info, &message);
        }
    }

    /// The session's board, or with no session that of the last unfinished run.
    pub fn board<T>(&self, read: impl FnOnce(&Board) -> T) -> T {
        self.recall();
        let known = self.attachment.known();
        let recalled = known.journal.as_ref().and_then(|recalled| recalled.board.as_ref());
        read(recalled.filter(|_| known.session.is_none() && known.board.is_blank()).unwrap_or(&known.board))
    }

    pub fn recalled<T: Default>(&self, read: impl FnOnce(&Recalled) -> T) -> T {
        self.recall();
        self.attachment.known().journal.as_ref().map(read).unwrap_or_default()
    }

    /// The first step that passed in a shell which went with its session, and could be restored.
    pub fn lost_from(&self) -> Option<usize> {
        let is_gone = self.attachment.known().session.is_none() && !self.attachment.is_busy();
        is_gone.then(|| self.recalled(|recalled| recalled.lost_from)).flatten()
    }

    fn recall(&self) {
        let snapshot = self.snapshot();
        let mut known = self.attachment.known();
        if let Some(settings) = snapshot.settings().filter(|_| known.journal.is_none()) {
            let past = crate::app::last_run(settings, &self.provenance, &snapshot.document);
            known.journal =
                Some(past.filter(|past| !past.complete).as_ref().map(Recalled::of).unwrap_or_default());
        }
    }
}

impl Recalled {
    fn of(past: &Past) -> Self {
        let left_something =
            past.site != Default::default() || past.state.values().any(|change| !change.is_empty());
        let first = past.steps.iter().position(|step| step.stage == Stage::Done(Outcome::Passed));
        let lost_from = first.filter(|_| left_something).map(|index| index + 1);
        Self { can_resume: past.can_resume(), board: Some(Board::of_past(past)), lost_from }
    }
}

/// One look at a folder's time, however many runbooks are open.
pub async fn watch_for_sessions(workspace: Arc<Workspace>) {
    let (registry, mut seen) = (Registry::of_user(), None);
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        if std::mem::replace(&mut seen, registry.last_change()) != seen {
            workspace.runbooks().iter().for_each(|runbook| runbook.look_for_session());
        }
    }
}
