//! `mdstep run`, through the real binary.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod attended;
mod attributes;
mod branching;
mod deeds;
mod editing;
mod faults;
mod fronts;
mod handover;
mod histories;
mod inputs;
mod keyboard;
mod masking;
mod reports;
mod resume;
mod rounds;
mod route;
mod services;
mod truth;
mod unattended;

use support::{Output, Workspace, cases};

/// `mdstep run setup.md --yes` and more.
fn run(workspace: &Workspace, args: &[&str]) -> Output {
    workspace.mdstep(&[&["run", "setup.md", "--yes"], args].concat())
}

/// Everything that mdstep stored, as one text.
fn stored(workspace: &Workspace) -> String {
    let files = ignore::WalkBuilder::new(&workspace.home).standard_filters(false).build().flatten();
    files
        .filter_map(|entry| std::fs::read(entry.path()).ok())
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .collect()
}

#[test]
fn every_case_gives_its_result() {
    cases::check_all(&cases::load("run.jsonl"), Workspace::default, &[]);
}
