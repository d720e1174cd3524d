//! `mdstep run`, through the real binary.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

use support::{Workspace, cases};

#[test]
fn every_case_gives_its_result() {
    cases::check_all(&cases::load("run.jsonl"), Workspace::default, &[]);
}
