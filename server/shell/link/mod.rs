//! A running driver: its process, the lines typed to it and the frames that come back.

mod reader;

use std::sync::Arc;

use rustix::process::{Pid, Signal, WaitOptions};
use tokio::sync::mpsc::UnboundedReceiver;

pub use reader::Screen;

use super::processes::{self, Watchdog};
use super::pty::Pty;
use super::{MAX_FRAME_BYTES, Observer, driver, state};
use crate::error::Result;
use crate::syntax::ShellState;
use crate::target::{Launch, Place};
use reader::Message;

/// 128 + SIGPIPE: the next stage had read enough.
const BROKEN_PIPE: i32 = 141;

/// Dropping it ends the shell and its jobs.
pub struct Link {
    pub pty: Arc<Pty>,
    pub screen: Arc<Screen>,
    pub state: Arc<ShellState>,
    /// The shell's id as the target sees it, once it has answered.
    pub far_pid: Option<u32>,
    /// Input that the last step did not read.
    pub unread: Vec<Vec<u8>>,
    pub exit: Option<i32>,
    /// The process in the terminal: the shell, or what carries it.
    leader: Pid,
    nonce: String,
    messages: UnboundedReceiver<Message>,
    /// The rest of the request, last line first.
    unsent: Vec<String>,
    lines_sent: u64,
    /// A report that arrives a line at a time.
    report: Vec<u8>,
    watchdog: Option<Watchdog>,
    ended: bool,
}

#[derive(Debug)]
pub enum Reply {
    Started,
    /// The request is done, and the driver waits for the next.
    Ready {
        status: i32,
        pipeline_failures: Vec<i32>,
    },
    Exited(i32),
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
            state: Arc::default(),
            far_pid: None,
            unread: Vec::new(),
            exit: None,
            leader,
            nonce,
            messages,
            unsent: Vec::new(),
            lines_sent: 0,
            report: Vec::new(),
            ended: false,
        })
    }

    /// Call it after the login, which tells the shell's id and whether a second one would need a person.
    pub fn watch_far_shell(&mut self, place: &Place) {
        let signals = self.far_pid.and_then(|shell| processes::far_signals(place, shell));
        self.watchdog = Watchdog::start_far(signals.as_ref(), &self.pty);
    }

    pub fn observe(&self, observer: Observer) {
        self.screen.observe(observer);
    }

    pub fn request(&mut self, request: &str) {
        self.unsent = driver::lines(&self.nonce, request);
        self.unsent.reverse();
        self.send_line();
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

    fn send_line(&mut self) -> bool {
        let Some(line) = self.unsent.pop() else { return false };
        self.lines_sent += 1;
        self.pty.send(line.as_bytes())
    }

    fn absorb(&mut self, frame: &[u8]) -> Option<Reply> {
        let (&kind, contents) = frame.split_first()?;
        match kind {
            b'H' => self.far_pid = str::from_utf8(contents).ok()?.parse().ok(),
            b'S' => return Some(Reply::Started),
            b'R' => return self.ready(str::from_utf8(contents).ok()?),
            b'U' => self.unread.push(contents.to_vec()),
            // With the terminal's line end, so that a value's own carriage return survives.
            b'+' if self.report.len() < MAX_FRAME_BYTES => self.report.extend(contents.iter().chain(b"\r\n")),
            b'+' => {}
            _ => {
                let mut report = std::mem::take(&mut self.report);
                report.extend_from_slice(contents);
                self.update_state(kind, &report);
            }
        }
        None
    }

    /// `LINE STATUS`, then the statuses of pipelines such as `1,0`. Stray input or Ctrl-C repeats an old one.
    fn ready(&mut self, contents: &str) -> Option<Reply> {
        let mut fields = contents.split(' ');
        if fields.next()?.parse() != Ok(self.lines_sent) || self.send_line() {
            return None;
        }
        let status = fields.next()?.parse().ok()?;
        let stages = fields.flat_map(|pipeline| pipeline.split(',')).filter_map(|stage| stage.parse().ok());
        let pipeline_failures = stages.filter(|&stage| stage != 0 && stage != BROKEN_PIPE).collect();
        Some(Reply::Ready { status, pipeline_failures })
    }

    fn update_state(&mut self, kind: u8, report: &[u8]) {
        let is_whole = report.len() < MAX_FRAME_BYTES;
        let report = String::from_utf8_lossy(report).replace("\r\n", "\n");
        let known = Arc::make_mut(&mut self.state);
        match kind {
            b'D' => known.cwd = report.strip_suffix('\n').unwrap_or(&report).to_owned(),
            b'V' if is_whole => known.variables = state::variables(&report).collect(),
            b'V' => {
                known.variables.values_mut().for_each(|variable| variable.value = None);
                known.variables.extend(state::variables(&report));
            }
            b'N' => known.variables.extend(state::variables(&report)),
            b'F' => known.functions = state::functions(&report),
            b'A' => known.aliases = state::aliases(&report),
            _ => {}
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end();
    }
}
