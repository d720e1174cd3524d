//! `mdstep solve` and `mdstep knowledge`, with replayed candidates and no sandbox.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod approval;
mod editor;
mod judging;
mod knowledge;
mod man_pages;
mod model;
mod replay;

use support::{Output, Workspace};

const SUM: &str = "awk -F, '{s+=$3} END{print s}'";
const CHECKED: [&str; 4] = ["--input", "in.csv", "--expect", "want.txt"];

/// With a CSV whose third column adds up to 42.
fn workspace() -> Workspace {
    let workspace = Workspace::default().env("DISABLE_EMBEDDINGS", "1");
    workspace.write("in.csv", "a,b,40\nc,d,2\n");
    workspace.write("want.txt", "42\n");
    workspace
}

fn solve(workspace: &Workspace, flags: &[&str]) -> Output {
    workspace.mdstep(&[&["solve", "sum the third column", "--runner", "local", "--yes"], flags].concat())
}

fn replay(workspace: &Workspace, candidates: &[&str], flags: &[&str]) -> Output {
    workspace.write("replay", candidates.join("\n"));
    solve(workspace, &[&["--engine", "mock", "--mock-file", "replay"], flags].concat())
}

fn log(workspace: &Workspace) -> String {
    workspace.mdstep(&["logs", "show"]).exits(0).stdout
}
