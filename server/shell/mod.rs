//! One persistent bash in a PTY; `docs/driver.md` describes how it is driven.

mod activity;
mod capture;
mod controls;
mod driver;
mod feed;
mod guards;
mod link;
mod nesting;
mod once;
mod persistent;
mod processes;
mod pty;
mod render;
mod request;
mod scanner;
mod state;
mod steps;
mod supervisor;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use activity::Activity;
pub use capture::Capture;
pub use controls::Controls;
pub use guards::with_guards;
pub use once::{Captured, MAX_CAPTURED_BYTES, run_once};
pub use persistent::Shell;
pub use render::Renderer;
pub use scanner::{MAX_FRAME_BYTES, Piece, Scanner};

use crate::error::{Error, Result};
use crate::gate::{Approved, Placement, Site};

/// Set in the steps of an unattended run. A run inside one then knows that nobody is at its terminal.
pub const UNATTENDED_VARIABLE: &str = "MDSTEP_UNATTENDED";

/// The largest script that a shell takes.
pub const MAX_SCRIPT_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, Default)]
pub struct ShellOptions {
    /// Where it starts, on targets that see this machine's files.
    pub folder: PathBuf,
    /// In place of the user's, on this machine.
    pub home: Option<PathBuf>,
    /// The bash to start on this machine, in place of the one on PATH.
    pub bash: Option<PathBuf>,
    pub load_rc_files: bool,
}

#[derive(Debug, Clone, Default)]
pub struct StepOptions {
    pub timeout: Option<Duration>,
    /// Gives [`StepEnd::output`]. The step's standard output is then a pipe, and is shown a line at a time.
    pub keeps_output: bool,
    /// The next step starts by reading `$?`, so the status of this one's last command is no failure.
    pub status_is_read: bool,
    /// Variables for [`ShellEvent::Variable`].
    pub watched: Vec<String>,
}

/// Called on the reader's thread, so a slow observer holds the program back as a slow terminal would.
pub type Observer = Arc<dyn Fn(ShellEvent<'_>) + Send + Sync>;

#[derive(Debug, Clone, Copy)]
pub enum ShellEvent<'a> {
    /// Raw terminal bytes, without the driver's markers. Between steps, a background job's go to the last observer.
    Output(&'a [u8]),
    /// The program seems to wait for a line; `hidden` when echo is off.
    WaitingForInput { hidden: bool },
    /// Keys or unattended input, before the program gets them. `echo` is `None` where that cannot be seen.
    Typed { bytes: &'a [u8], echo: Option<bool> },
    /// A watched variable's new value, before the next command runs.
    Variable { name: &'a str, value: &'a str },
    /// Slow start-up work, such as pulling an image.
    Progress(&'a str),
}

#[derive(Debug, Clone)]
pub struct StepEnd {
    pub ending: Ending,
    /// Where it stopped, unless it passed or that is not known.
    pub failure: Option<Failure>,
    /// Its standard output alone, rendered, if that was asked for.
    pub output: Option<String>,
    /// The shell is gone, and its state with it.
    pub shell_lost: bool,
}

impl StepEnd {
    pub fn new(ending: Ending, shell_lost: bool) -> Self {
        Self { ending, failure: None, output: None, shell_lost }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// In the script, counted from 0.
    pub line: usize,
    /// For a failure inside a function or a subshell, the command that started it.
    pub command: String,
    /// The lines that it left undone.
    pub not_run: Vec<String>,
    /// A missing command that start-up files define, when they were not loaded.
    pub needs_rc_files: Option<String>,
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

/// Refuses what was approved for another place, or is too large.
fn admit(script: &Approved, site: &Site, user: Option<&str>) -> Result<()> {
    let proposal = script.proposal();
    if proposal.placement.site != *site || proposal.placement.user.as_deref() != user {
        let here = Placement { user: user.map(String::from), ..Placement::at(site.clone()) };
        return Err(Error::policy(format!(
            "This step was approved for {}, so it does not run on {here}.",
            proposal.placement
        )));
    }
    if proposal.script.len() > MAX_SCRIPT_BYTES {
        return Err(Error::bad_input(format!(
            "This step is larger than {} MiB. Move its data to a file.",
            MAX_SCRIPT_BYTES >> 20
        )));
    }
    Ok(())
}
