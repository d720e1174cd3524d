//! mdstep started again to make or enter a view. That needs a process with one thread, so it runs before anything else.

mod adopt;
mod enter;
mod filter;
mod hold;
mod mounts;
mod skeleton;
mod sys;
mod watch;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use super::plan::{ENTER, HOLD};

/// As a container engine exits when it, rather than the program, has failed.
const FAILED: u8 = 125;

/// `None` unless this process was started as a helper.
pub fn main() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    let job: fn(&[OsString]) -> io::Result<u8> = match arguments.next()?.to_str()? {
        HOLD => hold::main,
        ENTER => enter::main,
        _ => return None,
    };
    Some(ExitCode::from(job(&arguments.collect::<Vec<_>>()).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "{error}");
        FAILED
    })))
}

/// Says what was being done, as the kernel's errors do not.
fn doing<T>(what: impl std::fmt::Display, result: Result<T, impl Into<io::Error>>) -> io::Result<T> {
    result.map_err(|error| io::Error::other(format!("cannot {what}: {}", error.into())))
}
