//! The terminal as a session's client: it shows the run and answers for it, and can leave it going.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::{BoxFuture, FutureExt, OptionFuture};
use tokio_util::sync::CancellationToken;

use super::{Steering, Terminal, cancellable, keyboard};
use crate::app::Order;
use crate::cli::output::{self, DIM, paint};
use crate::error::{Error, Exit, Result};
use crate::front::{Detail, Event, Front, RunSummary};
use crate::session::{self, Client, Link, Notice, Notices, Prompt, Reply, Request, Status};
use crate::text::visible;

struct Remote {
    link: Link,
    left: CancellationToken,
    has_cancelled: AtomicBool,
    /// Nothing is under way, so Ctrl-C only leaves.
    is_idle: AtomicBool,
}

/// What the user has answered.
enum Response {
    Reply(u64, Reply),
    /// To the question of what to do with an idle session.
    Next(Option<Next>),
}

#[derive(Clone, Copy)]
enum Next {
    GoOn,
    Watch,
    Stop,
}

struct Follower<'a> {
    terminal: &'a Terminal,
    remote: &'a Remote,
    status: Status,
    prompts: BTreeMap<u64, Prompt>,
    /// The prompt on screen, with its id if it is the session's.
    shown: Option<(Option<u64>, BoxFuture<'a, Response>)>,
    /// An order of this terminal's has yet to be taken.
    is_ordering: bool,
    outcome: Option<Result<RunSummary>>,
}

impl Terminal {
    /// Whether a run could do without this process: a person is there, and nothing flows through a pipe of ours.
    pub fn can_leave(&self, order: &Order) -> bool {
        let is_stream = |path: &Path| {
            let is_ours = (path.starts_with("/dev") && path != "/dev/null" && !path.starts_with("/dev/shm"))
                || path.starts_with("/proc");
            is_ours || path.metadata().is_ok_and(|found| found.file_type().is_fifo())
        };
        let names_a_stream = std::env::args_os().any(|argument| {
            argument
                .to_str()
                .is_none_or(|argument| is_stream(Path::new(argument.rsplit('=').next().unwrap_or(argument))))
        });
        self.attended()
            && std::io::stdout().is_terminal()
            && !names_a_stream
            && serde_json::to_vec(order).is_ok()
    }

    /// Has the session of `name` carry out the order. If one is live already, the user chooses between the two.
    pub async fn order_in_session(self: &Arc<Self>, name: &str, order: Order) -> Result<u8> {
        loop {
            let (link, notices) = Link::open(name, order.setup.folder(), Client::Terminal).await?;
            if link.is_new {
                return self.follow(link, notices, Some(order)).await;
            }
            let card = &link.card;
            let doing = if card.activity.is_empty() { card.state.name() } else { &card.activity };
            let title = format!("{} has a live session ({doing}).", order.guide.name);
            let options =
                [("Attach to it", Some(true)), ("Start afresh, which ends it", Some(false)), ("Quit", None)];
            let choice = (&**self as &dyn Front).pick(&title, Detail::None, &options);
            if cancellable(async { choice.await.flatten().ok_or_else(Error::interrupted) }).await? {
                return self.follow(link, notices, None).await;
            }
            session::stop(&card.id).await?;
        }
    }

    /// Shows the session until its run ends or the user leaves, and returns the exit code.
    pub async fn follow(self: &Arc<Self>, link: Link, notices: Notices, order: Option<Order>) -> Result<u8> {
        let remote = Arc::new(Remote {
            link,
            left: CancellationToken::new(),
            has_cancelled: AtomicBool::new(false),
            is_idle: AtomicBool::new(false),
        });
        let (id, file) = (&remote.link.card.id, visible(&remote.link.card.file));
        let greeting = if order.is_some() { String::new() } else { format!("Attached to {file}. ") };
        output::status(&paint(DIM, &format!("{greeting}Ctrl-\\ detaches, and leaves the run going.")));
        let follower = Follower {
            terminal: self,
            remote: &remote,
            status: Status::default(),
            prompts: BTreeMap::new(),
            shown: None,
            is_ordering: order.is_some(),
            outcome: None,
        };
        let following = async {
            // Sent from here, so that the window's size has gone first.
            if let Some(order) = order {
                remote.link.send(&Request::Order {
                    order: Box::new(order),
                    key: None,
                    restores_first: false,
                });
            }
            follower.follow(notices).await
        };
        let ending = self.steer(remote.clone(), following).await;
        self.screen.lock().make_room();
        ending.unwrap_or_else(|code| {
            output::note(&format!(
                "\nDetached. The session goes on, and `mdstep attach {id}` returns to it."
            ));
            Ok(code)
        })
    }
}

impl Follower<'_> {
    /// An error is the exit code of leaving the session behind.
    async fn follow(mut self, mut notices: Notices) -> Result<Result<u8>, u8> {
        loop {
            let answering = OptionFuture::from(self.shown.as_mut().map(|(_, answering)| answering));
            tokio::select! {
                biased;
                // A script must not take a run that is still going for one that passed.
                () = self.remote.left.cancelled() => return Err(if self.status.is_busy || self.is_ordering { Exit::Interrupted.code() } else { 0 }),
                Some(response) = answering => self.respond(response),
                notice = notices.recv() => match notice {
                    Some(Notice::Kept | Notice::Ended) => return Ok(self.exit_code("The session has ended.")),
                    Some(notice) => self.hear(notice),
                    None => return Ok(self.exit_code("The session was killed, or this terminal fell too far behind it.")),
                },
            }
            self.show_next_prompt();
        }
    }

    fn hear(&mut self, notice: Notice) {
        match notice {
            Notice::Event(event) => self.terminal.report(&event),
            Notice::Skipped { step, bytes } => {
                self.terminal.report(&Event::Output { step, bytes: Notice::gap(bytes).into_bytes() })
            }
            Notice::Status(status) => {
                if status.is_busy {
                    self.shown.take_if(|(id, _)| id.is_none());
                    self.remote.is_idle.store(false, Ordering::Relaxed);
                }
                self.status = status;
            }
            Notice::CaughtUp if !self.status.is_busy && !self.is_ordering && self.outcome.is_none() => {
                self.ask_what_next()
            }
            Notice::Prompt { id, prompt } => _ = self.prompts.insert(id, *prompt),
            Notice::Withdrawn(id) => {
                self.prompts.remove(&id);
                if self.shown.take_if(|(shown, _)| *shown == Some(id)).is_some() {
                    let is_own_doing = self.remote.has_cancelled.load(Ordering::Relaxed);
                    output::status(&paint(
                        DIM,
                        if is_own_doing { "" } else { "\nThat was settled in another window." },
                    ));
                    self.terminal.resume_keys();
                }
            }
            Notice::Taken { refusal } => {
                self.is_ordering = false;
                refusal.into_iter().for_each(|error| self.conclude(Err(error)));
            }
            Notice::Done(outcome) if !self.status.is_busy => self.conclude(*outcome),
            _ => {}
        }
    }

    fn respond(&mut self, response: Response) {
        self.shown = None;
        let link = &self.remote.link;
        match response {
            // A terminal that has gone reads as the end of input, which is no answer of the user's.
            _ if keyboard::is_gone() => self.remote.left.cancel(),
            Response::Reply(prompt, reply) => {
                self.prompts.remove(&prompt);
                link.send(&Request::Answer { prompt, reply });
                self.terminal.resume_keys();
            }
            Response::Next(None) => self.remote.left.cancel(),
            Response::Next(Some(Next::Watch)) => {}
            Response::Next(Some(Next::GoOn)) => self.is_ordering = link.send(&Request::GoOn),
            Response::Next(Some(Next::Stop)) => {
                self.outcome = Some(Ok(RunSummary::default()));
                let id = link.card.id.clone();
                tokio::spawn(async move { session::stop(&id).await });
            }
        }
    }

    fn show_next_prompt(&mut self) {
        let is_free = self.shown.is_none() && !self.remote.left.is_cancelled();
        if let Some((&id, prompt)) = self.prompts.first_key_value().filter(|_| is_free) {
            let (prompt, terminal) = (prompt.clone(), self.terminal);
            self.shown =
                Some((Some(id), async move { Response::Reply(id, prompt.put_to(terminal).await) }.boxed()));
        }
    }

    fn ask_what_next(&mut self) {
        let front: &dyn Front = self.terminal;
        let asking = async move {
            let options = [
                ("Go on with the remaining steps", Some(Next::GoOn)),
                ("Watch", Some(Next::Watch)),
                ("Detach", None),
                ("Stop the session", Some(Next::Stop)),
            ];
            Response::Next(
                front.pick("No step is running. What now?", Detail::None, &options).await.flatten(),
            )
        };
        self.shown = Some((None, asking.boxed()));
        self.remote.is_idle.store(true, Ordering::Relaxed);
    }

    fn conclude(&mut self, outcome: Result<RunSummary>) {
        self.outcome = Some(outcome);
        self.remote.link.send(&Request::Finish);
    }

    fn exit_code(self, otherwise: &str) -> Result<u8> {
        let unfinished = || {
            Err(Error::unavailable(format!(
                "{otherwise} `mdstep attach` or `--resume` goes on with its run."
            )))
        };
        self.outcome.unwrap_or_else(unfinished).map(|summary| summary.exit_code)
    }
}

impl Steering for Remote {
    fn type_keys(&self, keys: &[u8]) {
        self.link.send(&Request::Keys(keys.to_vec()));
    }

    fn resize(&self, rows: u16, columns: u16) {
        self.link.send(&Request::Resize { rows, columns });
    }

    fn interrupt(&self) {
        self.link.send(&Request::Interrupt);
    }

    fn cancel(&self) {
        if self.is_idle.load(Ordering::Relaxed) {
            return self.left.cancel();
        }
        self.has_cancelled.store(true, Ordering::Relaxed);
        self.link.send(&Request::Cancel);
    }

    fn leave(&self, _: Option<Error>) {
        self.left.cancel();
    }

    fn can_be_left(&self) -> bool {
        true
    }
}
