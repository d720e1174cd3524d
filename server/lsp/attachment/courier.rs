//! The task that holds a runbook's link: it delivers errands to the session, and brings its notices to the editor.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::Known;
use crate::app::Revision;
use crate::error::{Error, Exit, Result};
use crate::front::{Event, Front, Outcome, StepResult};
use crate::lsp::commands::apply_to;
use crate::lsp::job::Job;
use crate::lsp::runbook::Runbook;
use crate::lsp::types::MessageType;
use crate::run::StepState;
use crate::session::{Card, Client, Link, Notice, Notices, Prompt, Request, Status};

pub enum Errand {
    Attach(Card),
    Order(Request),
    Send(Request),
    Revised { is_edit: bool },
}

pub struct Courier {
    runbook: Arc<Runbook>,
    /// Shows the session's events and prompts.
    stage: Arc<Job>,
    link: Option<Link>,
    notices: Option<Notices>,
    /// The open prompts, each with the task that shows it while the runbook is open.
    prompts: BTreeMap<u64, (Prompt, Option<JoinHandle<()>>)>,
    /// The session lacks the latest edits. It gets them only while it has work.
    is_behind: bool,
}

impl Courier {
    pub fn new(runbook: &Arc<Runbook>) -> Self {
        let (runbook, stage) = (Arc::clone(runbook), Job::for_session(runbook));
        Self { runbook, stage, link: None, notices: None, prompts: BTreeMap::new(), is_behind: false }
    }

    pub async fn serve(mut self, mut errands: mpsc::UnboundedReceiver<Errand>) {
        let ended = self.runbook.ended.clone();
        loop {
            let is_attached = self.notices.is_some();
            let notice = async { self.notices.as_mut()?.recv().await };
            tokio::select! {
                biased;
                Some(errand) = errands.recv() => self.run(errand).await,
                () = ended.cancelled() => break,
                notice = notice, if is_attached => match notice {
                    Some(notice) => _ = crate::lsp::panics::contain(|| self.hear(notice)),
                    None => self.part(Some("The session was killed, or this window fell too far behind it.")),
                },
            }
        }
        self.prompts.values().flat_map(|(_, task)| task).for_each(JoinHandle::abort);
        self.stage.finish();
    }

    async fn run(&mut self, errand: Errand) {
        match errand {
            Errand::Attach(_) if self.link.is_some() => {}
            Errand::Attach(card) => match Link::attach(card, Client::Editor).await {
                Ok(Some(attached)) => self.join(attached),
                failure => {
                    failure.err().iter().for_each(|error| self.runbook.workspace.warn_once(&error.message));
                    self.known().session = None;
                }
            },
            Errand::Order(order) => {
                if let Err(error) = self.order(&order).await {
                    self.taken(Some(error));
                }
            }
            Errand::Send(request) => _ = self.send(&request),
            Errand::Revised { is_edit } => {
                self.is_behind |= is_edit || !self.runbook.is_open();
                self.catch_up();
                self.show_prompts();
            }
        }
    }

    async fn order(&mut self, order: &Request) -> Result<()> {
        if self.link.is_none() {
            let attached =
                Link::open(&self.runbook.session_name(), &self.runbook.folder, Client::Editor).await?;
            self.join(attached);
        }
        self.send_text();
        let unsent = || Error::bad_input("The runbook's path is not UTF-8, or its session has just ended.");
        self.send(order).then_some(()).ok_or_else(unsent)
    }

    fn join(&mut self, (link, notices): (Link, Notices)) {
        let runbook = &self.runbook;
        if let Err(error) = runbook.prepare_output() {
            runbook.complain(&error);
        }
        if !link.is_new {
            // All of it is about to be told again.
            runbook.output.clear();
        }
        if let Some(file) =
            runbook.provenance.subject.file.clone().filter(|_| link.card.file != runbook.session_name())
        {
            link.send(&Request::Renamed(file));
        }
        runbook.terminal.lock().size().iter().for_each(|size| _ = link.send(size));
        self.known().session = Some(link.card.id.clone());
        self.stage.set_replaying(true);
        (self.link, self.notices, self.is_behind) = (Some(link), Some(notices), false);
    }

    fn hear(&mut self, notice: Notice) {
        let runbook = Arc::clone(&self.runbook);
        match notice {
            Notice::Event(event) => {
                let has_changed = self.known().board.apply(&event);
                self.stage.report(&event);
                if !has_changed {
                    return;
                }
            }
            Notice::Skipped { step, bytes } => {
                return self.stage.report(&Event::Output { step, bytes: Notice::gap(bytes).into_bytes() });
            }
            Notice::CaughtUp => {
                self.stage.set_replaying(false);
                if self.known().status.is_busy {
                    runbook.reveal_output();
                }
                self.let_go_if_unused();
            }
            Notice::Board(board) => self.known().board = *board,
            Notice::Status(status) => self.take_status(status),
            Notice::Variables(variables) => self.known().variables = variables,
            Notice::Prompt { id, prompt } => {
                self.prompts.insert(id, (*prompt, None));
                self.show_prompts();
            }
            Notice::Withdrawn(id) => {
                self.prompts.remove(&id).and_then(|(_, task)| task).iter().for_each(JoinHandle::abort)
            }
            Notice::Taken { refusal } => self.taken(refusal),
            Notice::Revision(Revision { document, edits }) => {
                let apply = |job: Arc<Job>| async move {
                    apply_to(&job, &document.text, "Keep the repair", &edits).await
                };
                let key = format!("revision {}", runbook.workspace.peer.new_id());
                Job::start(&runbook, "Keep the repair", key, apply)
                    .unwrap_or_else(|error| runbook.complain(&error));
            }
            Notice::Done(outcome) => {
                outcome
                    .err()
                    .iter()
                    .filter(|error| error.exit != Exit::Interrupted)
                    .for_each(|error| runbook.complain(error));
                runbook.attachment.forget_journal();
                self.let_go_if_unused();
            }
            Notice::Kept => {}
            Notice::Ended => self.part(None),
        }
        runbook.states_changed();
    }

    fn take_status(&mut self, status: Status) {
        let before = std::mem::replace(&mut self.known().status, status.clone());
        if status.picked != before.picked && status.picked != *self.runbook.picked_target.lock() {
            *self.runbook.picked_target.lock() = status.picked.clone();
            self.runbook.reconfigure();
        }
        if before.is_busy && !status.is_busy {
            self.runbook.attachment.forget_journal();
        }
        self.stage.show_status(&status);
        self.catch_up();
        // The file lives on under another name, which has a runbook of its own.
        if !self.runbook.is_open() && !status.file.is_empty() && status.file != self.runbook.session_name() {
            self.detach();
        }
    }

    fn taken(&mut self, refusal: Option<Error>) {
        match refusal {
            Some(error) if error.exit == Exit::Interrupted => {
                self.runbook.workspace.peer.show(MessageType::Info, &error.message)
            }
            Some(error) => self.runbook.complain(&error),
            None => {}
        }
        let mut known = self.known();
        known.untaken = known.untaken.saturating_sub(1);
        drop(known);
        self.runbook.states_changed();
        self.let_go_if_unused();
    }

    /// A closed runbook shows no prompts, and answers none: they wait for it to be opened again.
    fn show_prompts(&mut self) {
        let is_open = self.runbook.is_open();
        for (&id, (prompt, task)) in &mut self.prompts {
            if !is_open {
                task.take().iter().for_each(JoinHandle::abort);
            } else if task.is_none() {
                let (stage, prompt) = (Arc::clone(&self.stage), prompt.clone());
                *task = Some(tokio::spawn(async move {
                    let reply = stage.put(&prompt).await;
                    stage.runbook.attachment.send(Request::Answer { prompt: id, reply });
                }));
            }
        }
        if !is_open && !self.prompts.is_empty() {
            self.stage.say(&format!("{} waits for an answer. Open it again to go on.", self.runbook.name()));
        }
    }

    fn catch_up(&mut self) {
        if self.is_behind && self.runbook.attachment.is_busy() {
            self.send_text();
        }
    }

    fn send_text(&mut self) {
        let snapshot = self.runbook.snapshot();
        self.send(&Request::Text(snapshot.is_open.then(|| snapshot.document.text.clone())));
        self.is_behind = false;
    }

    /// A session in which nothing has run ends once nobody is attached.
    fn let_go_if_unused(&mut self) {
        let status = self.known().status.clone();
        if !status.has_run && !self.runbook.attachment.is_busy() {
            self.detach();
        }
        self.runbook.workspace.release(&self.runbook);
    }

    /// The session has gone, on purpose or with `trouble`.
    fn part(&mut self, trouble: Option<&str>) {
        let runbook = Arc::clone(&self.runbook);
        let (board, had_run) = {
            let mut known = self.known();
            known.untaken = 0;
            (std::mem::take(&mut known.board), known.status.has_run)
        };
        if let Some(step) = board.running().cloned() {
            let state = StepState {
                label: "was cut off".to_owned(),
                ..StepState::of(&StepResult { outcome: Outcome::Unknown, ..StepResult::default() })
            };
            runbook.output.finish(&StepResult { step, ..StepResult::default() }, &state);
        }
        match trouble {
            Some(trouble) => (&*self.stage as &dyn Front).warn(trouble),
            None if had_run => runbook.output.note("The session has ended, and its shell with it."),
            None => {}
        }
        self.known().status.activity.clear();
        self.detach();
        runbook.look_for_session();
    }

    fn detach(&mut self) {
        (self.link, self.notices) = (None, None);
        std::mem::take(&mut self.prompts).values().flat_map(|(_, task)| task).for_each(JoinHandle::abort);
        let mut known = self.known();
        let activity = std::mem::take(&mut known.status.activity);
        (known.session, known.status) = (None, Status { activity, ..Status::default() });
        (known.variables, known.journal) = (BTreeMap::new(), None);
        drop(known);
        self.stage.show_status(&Status::default());
        self.runbook.states_changed();
        self.runbook.workspace.release(&self.runbook);
    }

    fn send(&self, request: &Request) -> bool {
        self.link.as_ref().is_some_and(|link| link.send(request))
    }

    fn known(&self) -> parking_lot::MutexGuard<'_, Known> {
        self.runbook.attachment.known()
    }
}
