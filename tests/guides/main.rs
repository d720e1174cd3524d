//! How guides are read: `mdstep list`, small runbooks, and the analysis behind them.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod cues;
mod edits;
mod flow;
mod inputs;
mod list;
mod places;
mod properties;
mod reading;
mod requests;
mod roles;
mod route;
mod structure;

use mdstep::document::Document;
use support::{Workspace, cases};

#[test]
fn every_convention_runs_as_it_should() {
    cases::check_all(&cases::load("guides.jsonl"), Workspace::default, &[]);
}

fn fence(info: &str, body: &str) -> String {
    mdstep::text::fenced(info, body) + "\n"
}

fn sh(body: &str) -> Document {
    Document::parse(fence("sh", body))
}

fn scripts(document: &Document) -> Vec<&str> {
    document.steps.iter().map(|step| step.script.as_str()).collect()
}

fn codes(document: &Document) -> Vec<&str> {
    document.problems.iter().map(|problem| problem.code).collect()
}
