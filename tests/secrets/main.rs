//! Secrets stay out of everything that mdstep shows, stores or sends, and masking damages nothing else.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod giving;
mod keeping;
mod leaks;
mod recognition;
mod streams;

use support::{Output, Workspace};

/// Plain words, so that only where it stands can give it away.
const SECRET: &str = "winter-horse";

fn run(workspace: &Workspace, args: &[&str]) -> Output {
    workspace.mdstep(&[&["run", "setup.md", "--yes"], args].concat())
}

fn everything_stored(workspace: &Workspace) -> String {
    let files = ignore::WalkBuilder::new(&workspace.home).standard_filters(false).build().flatten();
    let contents =
        files.filter(|entry| entry.path().is_file()).filter_map(|entry| std::fs::read(entry.path()).ok());
    contents.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}
