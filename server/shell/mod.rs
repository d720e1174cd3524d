//! One persistent bash in a PTY; `docs/shell.md` describes how it is driven.

mod activity;
mod capture;
mod controls;
mod driver;
mod feed;
mod link;
mod once;
mod persistent;
mod processes;
mod pty;
mod render;
mod scanner;
mod script;
mod state;
mod supervisor;

use std::path::PathBuf;
use std::sync::Arc;

pub use activity::Activity;
pub use capture::Capture;
pub use controls::Controls;
pub use once::{Captured, MAX_CAPTURED_BYTES, run_once};
pub use persistent::Shell;
pub use render::Renderer;
pub use scanner::{MAX_FRAME_BYTES, Piece, Scanner};

use crate::error::{Error, Result};
use crate::gate::{Approved, Site};

/// The largest script that a shell takes.
pub const MAX_SCRIPT_BYTES: usize = 8 << 20;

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

/// Refuses what was approved for another target, or is too large.
fn admit(script: &Approved, site: &Site) -> Result<()> {
    let proposal = script.proposal();
    if proposal.placement.site != *site {
        return Err(Error::policy(format!(
            "This step was approved for {}, so it does not run on {site}.",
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
