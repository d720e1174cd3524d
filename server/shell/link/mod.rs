//! A running driver: its process, the lines typed to it and the frames that come back.

mod level;
mod reader;
mod screen;

use std::sync::Arc;

use rustix::process::{Pid, Signal, WaitOptions};
use rustix::termios::LocalModes;
use tokio::sync::mpsc::UnboundedReceiver;

pub use level::Level;
pub use screen::{Screen, Veil};

use super::processes::{self, Watchdog};
use super::pty::Pty;
use super::{MAX_CAPTURED_BYTES, MAX_FRAME_BYTES, Renderer, driver};
use crate::error::Result;
use crate::target::{Launch, Place};
use reader::Message;

/// Dropping it ends the shell and its jobs.
pub struct Link {
    pub pty: Arc<Pty>,
    pub screen: Arc<Screen>,
    /// Input that the last step did not read.
    pub unread: Vec<Vec<u8>>,
    pub exit: Option<i32>,
    /// The process in the terminal: the shell, or what carries it.
    leader: Pid,
    nonce: String,
    /// The first shell, then each that was opened inside the last. Never empty.
    levels: Vec<Level>,
    /// Whether the first is on our terminal itself.
    is_near: bool,
    messages: UnboundedReceiver<Message>,
    /// The rest of the request, last line first.
    unsent: Vec<String>,
    /// Standard output that the step's relay passed on, and whether that is all of it.
    relayed: (Vec<u8>, bool),
    /// A report that arrives a line at a time.
    report: Vec<u8>,
    watchdog: Option<Watchdog>,
    ended: bool,
}

#[derive(Debug)]
pub enum Reply {
    Started,
    /// A shell that has no driver yet has answered the greeting.
    Greeted {
        is_bash: bool,
    },
    /// The request is done, and a driver waits for the next: the same, a new one inside it, or one around it.
    Ready(Outcome),
    Exited(i32),
}

#[derive(Debug, Clone, Copy)]
pub struct Outcome {
    /// -1 if bash could not read the step with its guards.
    pub status: i32,
    /// The statement that ran last.
    pub site: usize,
    /// The step reached its end.
    pub finished: bool,
}

impl Link {
    /// `watched` is for a shell on this terminal itself; see [`Link::watch_far_shell`] for the others.
    pub fn spawn(
        launch: Launch,
        nonce: String,
        (pty, far_end): (Pty, Box<dyn portable_pty::SlavePty + Send>),
        watched: bool,
    ) -> Result<Self> {
        let (pty, screen) = (Arc::new(pty), Arc::new(Screen::default()));
        let (leader, messages) = reader::start(launch, far_end, &pty, &screen, &nonce)?;
        Ok(Self {
            watchdog: watched.then(|| Watchdog::start(leader, &pty)).flatten(),
            pty,
            screen,
            levels: vec![Level::default()],
            is_near: watched,
            unread: Vec::new(),
            exit: None,
            leader,
            nonce,
            messages,
            unsent: Vec::new(),
            relayed: Default::default(),
            report: Vec::new(),
            ended: false,
        })
    }

    /// Call it after the login, which tells the shell's id and whether a second one would need a person.
    pub fn watch_far_shell(&mut self, place: &Place) {
        let signals = self.far_pid().and_then(|shell| processes::far_signals(place, shell));
        self.watchdog = Watchdog::start_far(signals.as_ref(), &self.pty);
    }

    /// The first shell's id as the target sees it, once it has answered.
    pub fn far_pid(&self) -> Option<u32> {
        self.levels[0].pid
    }

    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// How many shells the current one is inside.
    pub fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn level(&self) -> &Level {
        &self.levels[self.depth()]
    }

    pub fn level_mut(&mut self) -> &mut Level {
        let depth = self.depth();
        &mut self.levels[depth]
    }

    /// Whether the current shell is on our terminal itself, so that its modes and readers can be seen.
    pub fn is_direct(&self) -> bool {
        if self.depth() == 0 { self.is_near } else { self.level().near_pid.is_some() }
    }

    pub fn request(&mut self, request: &str) {
        self.relayed = Default::default();
        self.unsent = driver::lines(&format!("{}.{}", self.nonce, self.depth()), request);
        self.unsent.reverse();
        self.send_line();
    }

    pub fn greeting(&self) -> String {
        driver::greeting(&self.nonce)
    }

    /// Types the driver into a bash that has answered the greeting.
    pub fn load_driver(&mut self) {
        let folder = self.levels[0].first_folder.clone().unwrap_or_default();
        self.unsent = driver::loading_lines(&self.nonce, self.levels.len(), &folder);
        self.unsent.reverse();
        self.type_line();
    }

    /// The last step's standard output, rendered, once its relay has passed all of it on.
    pub async fn relayed_output(&mut self) -> Option<String> {
        while !self.relayed.1 {
            match self.messages.recv().await? {
                Message::Frame(frame) => drop(self.absorb(&frame)),
                Message::Exited(code) => self.exit = Some(code),
            }
        }
        let mut renderer = Renderer::new();
        renderer.push(&std::mem::take(&mut self.relayed).0);
        Some(renderer.take_settled() + &renderer.unsettled())
    }

    /// Safe to cancel.
    pub async fn reply(&mut self) -> Reply {
        loop {
            if let Some(code) = self.exit {
                return Reply::Exited(code);
            }
            match self.messages.recv().await {
                Some(Message::Frame(frame)) => {
                    if let Some(reply) = self.absorb(&frame) {
                        return reply;
                    }
                }
                Some(Message::Exited(code)) => self.exit = Some(code),
                None => self.exit = Some(i32::from(u8::MAX)),
            }
        }
    }

    pub fn is_alive(&self) -> bool {
        !self.ended && !self.screen.is_closed()
    }

    /// Whether everything printed so far has been seen. The checks follow the way that the bytes take.
    pub fn is_caught_up(&self) -> bool {
        !self.pty.has_output() && !self.screen.is_busy() && self.messages.is_empty()
    }

    pub fn let_jobs_detach(&self) {
        if !self.ended {
            processes::let_jobs_detach(self.leader);
        }
    }

    /// Ends the shell and its jobs, typing nothing. Blocks briefly if some are slow to go.
    pub fn end(&mut self) {
        if std::mem::replace(&mut self.ended, true) {
            return;
        }
        self.pty.discard_unsent();
        // Stopped first, so that it cannot go on to the step's next command.
        processes::signal(self.leader, Signal::STOP);
        if let Some(job) = self.pty.foreground_group().filter(|&group| group != self.leader) {
            processes::signal_group(job, Signal::KILL);
        }
        processes::signal(self.leader, Signal::HUP);
        processes::signal(self.leader, Signal::CONT);
        processes::end_session(self.leader, self.pty.device());
        processes::signal(self.leader, Signal::KILL);
        self.watchdog = None;
        self.reap();
    }

    fn reap(&self) {
        let leader = self.leader;
        if matches!(rustix::process::waitpid(Some(leader), WaitOptions::NOHANG), Ok(None)) {
            let wait = move || rustix::process::waitpid(Some(leader), WaitOptions::empty());
            let _ = std::thread::Builder::new().spawn(wait);
        }
    }

    fn type_line(&mut self) -> bool {
        self.unsent.pop().is_some_and(|line| self.pty.send(line.as_bytes()))
    }

    fn send_line(&mut self) -> bool {
        let is_sent = self.type_line();
        self.level_mut().lines_sent += u64::from(is_sent);
        is_sent
    }

    fn absorb(&mut self, frame: &[u8]) -> Option<Reply> {
        let [depth, kind, contents @ ..] = frame else { return None };
        let depth = usize::from(depth.checked_sub(b'0')?);
        match kind {
            b'H' => {
                if depth == self.levels.len() {
                    self.levels.push(Level::default());
                }
                self.levels.get_mut(depth)?.pid = str::from_utf8(contents).ok()?.parse().ok();
            }
            b'P' => return Some(Reply::Greeted { is_bash: !contents.is_empty() }),
            b'B' => drop(self.type_line()),
            b'S' => return Some(Reply::Started),
            b'R' => return self.ready(depth, str::from_utf8(contents).ok()?),
            // What mdstep itself typed is nobody's input.
            b'U' if memchr::memmem::find(contents, self.nonce.as_bytes()).is_some() => {}
            b'U' => self.unread.push(contents.to_vec()),
            b'O' | b'L' if self.relayed.0.len() < MAX_CAPTURED_BYTES => {
                self.relayed.0.extend(contents.iter().chain((*kind == b'L').then_some(&b'\n')));
            }
            b'Z' => self.relayed.1 = true,
            // With the terminal's line end, so that a value's own carriage return survives.
            b'+' if self.report.len() < MAX_FRAME_BYTES => self.report.extend(contents.iter().chain(b"\r\n")),
            b'+' | b'O' | b'L' | b'W' | b'X' => {}
            _ => {
                let mut report = std::mem::take(&mut self.report);
                report.extend_from_slice(contents);
                self.levels.get_mut(depth)?.update(*kind, &report);
            }
        }
        None
    }

    /// `LINE STATUS SITE FINISHED`. Stray input or Ctrl-C repeats an old one.
    fn ready(&mut self, depth: usize, contents: &str) -> Option<Reply> {
        let mut fields = contents.split(' ');
        if fields.next()?.parse() != Ok(self.levels.get(depth)?.lines_sent) {
            return None;
        }
        if depth < self.depth() {
            self.levels.truncate(depth + 1);
            self.unsent.clear();
        }
        // The rest of a driver is for a shell that has ended.
        if self.unsent.last().is_some_and(|line| !line.starts_with('\x15')) {
            self.unsent.clear();
        }
        if self.send_line() {
            return None;
        }
        if self.level().first_folder.is_none() {
            self.settle_in();
        }
        let (status, site) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some(Reply::Ready(Outcome { status, site, finished: fields.next()? == "1" }))
    }

    /// At a shell's first reply. A program that relays a terminal of its own has made ours raw.
    fn settle_in(&mut self) {
        let is_near = self.is_near && self.pty.has_mode(LocalModes::ICANON);
        let near_pid = self.pty.foreground_group().filter(|_| is_near);
        let level = self.level_mut();
        (level.near_pid, level.first_folder) = (near_pid, Some(level.state.cwd.clone()));
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end();
    }
}
