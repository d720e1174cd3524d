//! One persistent bash in a PTY.
#![allow(unused)]

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Result;
use crate::gate::Approved;
use crate::syntax::ShellState;
use crate::target::Target;

#[derive(Debug, Clone, Default)]
pub struct ShellOptions {
    /// Where it starts, on targets that see this machine's files.
    pub folder: PathBuf,
    /// The bash to start on this machine, in place of the one on PATH.
    pub bash: Option<PathBuf>,
    pub load_rc_files: bool,
}

/// Called on the reader's thread, so a slow observer holds the program back as a slow terminal would.
pub type Observer = Arc<dyn Fn(ShellEvent<'_>) + Send + Sync>;

#[derive(Debug, Clone, Copy)]
pub enum ShellEvent<'a> {
    /// Raw terminal bytes, without the driver's markers. Between steps, a background job's go to the last observer.
    Output(&'a [u8]),
    /// The program seems to wait for a line; `hidden` when echo is off.
    WaitingForInput { hidden: bool },
    /// Slow start-up work, such as pulling an image.
    Progress(&'a str),
}

/// The keyboard and window of whichever shell is running a step. A cheap handle that outlives shells; never blocks.
#[derive(Debug, Clone, Default)]
pub struct Controls {}

impl Controls {
    /// Keys from a person. Returns false, and drops them, unless a step (or an ssh login) is running.
    pub fn type_keys(&self, bytes: &[u8]) -> bool {
        todo!()
    }
    /// Unattended input, such as a pipe on standard input. It is read on a thread of its own once a step first waits for
    /// input, and given one line at a time; after its end, every read meets the end of input.
    pub fn feed_from(&self, input: Box<dyn std::io::Read + Send>) {
        todo!()
    }
    pub fn resize(&self, rows: u16, columns: u16) {
        todo!()
    }
    /// Ctrl-C, then stronger means, ending in a kill within 3 s.
    pub fn interrupt(&self) {
        todo!()
    }
}

#[derive(Debug, Clone)]
pub struct StepEnd {
    pub ending: Ending,
    /// Statuses of earlier pipeline stages that failed (SIGPIPE aside) although the step went on.
    pub pipeline_failures: Vec<i32>,
    /// The shell is gone, and its state with it.
    pub shell_lost: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// Also that of a step that ended the shell, and 2 for a syntax error.
    Status(i32),
    Interrupted,
    TimedOut,
    /// A dropped connection, a killed container or a lost marker.
    Unknown,
}

/// `Send + Sync`. Dropping it ends the shell and its jobs without answering any prompt.
pub struct Shell {}

impl Shell {
    /// Login prompts go to `observer` and are answered through `controls`.
    pub async fn start(
        target: &Target,
        options: &ShellOptions,
        controls: Controls,
        observer: Observer,
    ) -> Result<Self> {
        todo!()
    }
    /// Honours the proposal's target, folder, interpreter and secrets. An error means that nothing ran.
    pub async fn run(
        &mut self,
        script: &Approved,
        timeout: Option<Duration>,
        observer: Observer,
    ) -> Result<StepEnd> {
        todo!()
    }
    /// As of the end of the last step, or the start.
    pub fn state(&self) -> Arc<ShellState> {
        todo!()
    }
    pub fn is_alive(&self) -> bool {
        todo!()
    }
    /// Another shell in the same place (the same container), for a background step. It starts in this one's folder
    /// with its variables, functions and aliases.
    pub async fn sibling(&self, controls: Controls, observer: Observer) -> Result<Self> {
        todo!()
    }
    /// Also waits until its container is removed.
    pub async fn close(self) {
        todo!()
    }
}

/// Keeps the head and tail of a stream within a limit.
#[derive(Debug, Clone)]
pub struct Capture {}

impl Capture {
    pub fn new(limit: usize) -> Self {
        todo!()
    }
    pub fn push(&mut self, bytes: &[u8]) {
        todo!()
    }
    /// As a terminal would show it: no escape codes, progress bars collapsed, long lines whole. Says what was dropped.
    pub fn render(&self) -> String {
        todo!()
    }
}

/// Renders a stream piece by piece, for a live view.
pub struct Renderer {}

impl Renderer {
    pub fn new() -> Self {
        todo!()
    }
    pub fn push(&mut self, bytes: &[u8]) {
        todo!()
    }
    /// Whole lines that can no longer change, since the last call.
    pub fn take_settled(&mut self) -> String {
        todo!()
    }
    /// The text after them, which still can.
    pub fn unsettled(&self) -> String {
        todo!()
    }
}

#[derive(Debug, Clone)]
pub struct Captured {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a script in a fresh shell with pipes in place of a terminal. Output is bounded; dropping the future kills it.
pub async fn run_once(
    target: &Target,
    options: &ShellOptions,
    script: &Approved,
    stdin: &[u8],
    timeout: Duration,
) -> Result<Captured> {
    todo!()
}
