//! Shell text as commands with byte spans, behind our own types.

pub mod noninteractive;
mod state;

pub use state::{ShellState, Variable};
