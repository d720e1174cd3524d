//! The language server, over real LSP and a real PTY.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod approval;
mod assistance;
mod faults;
mod generated;
mod no_shim;
mod reading;
mod running;
mod sessions;
mod settings;
mod shim;

/// Blocked, and harmless if it ever ran.
const BLOCKED: &str = "mkfs.ext4 /dev/sdzz9";
/// Prints `waiting`, then runs until the test makes the file `go`.
const WAIT_FOR_GO: &str = "echo wait''ing\nuntil [ -e go ]; do sleep 0.05; done";
