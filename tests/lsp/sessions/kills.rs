//! `kill -9` of each process, at seeded moments of a run.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use super::{open, session_in, sessions, signal};
use crate::support::lsp::Editor;
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide, is_alive, wait_until};

const STEPS: usize = 4;
const ROUNDS: u64 = 6;

/// Each step notes its shell and its number, and asks a question that nobody answers.
fn counting() -> Workspace {
    let step =
        |number| format!("echo $$ >> shells; echo {number} >> log\nread -rt 0.03 && touch answered || true");
    let scripts: Vec<String> = (1..=STEPS).map(step).collect();
    Workspace::with_guide(&guide(&scripts.iter().map(String::as_str).collect::<Vec<_>>()))
        .env("AUTO_APPROVE", "1")
}

/// Until a moment of the run that depends on the seed alone.
fn wait_for_moment(workspace: &Workspace, seed: u64) {
    let mixed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    let steps = mixed as usize % STEPS;
    wait_until("the moment", || steps == 0 || log(workspace).len() >= steps);
    std::thread::sleep(Duration::from_millis(mixed % 41));
}

fn log(workspace: &Workspace) -> Vec<usize> {
    let text = std::fs::read_to_string(workspace.path("log")).unwrap_or_default();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// With the run under way in its session.
fn started(workspace: &Workspace) -> Editor {
    let mut editor = open(workspace);
    editor.command("runAll", json!({}));
    wait_until("the session", || sessions(workspace).iter().any(|session| session["activity"] != ""));
    editor
}

#[test]
fn killing_a_front_neither_loses_nor_repeats_a_step() {
    for seed in 0..ROUNDS {
        let workspace = counting();
        let editor = started(&workspace);
        let terminal = Terminal::start(&workspace, &["attach"]);
        wait_for_moment(&workspace, seed);
        for pid in [editor.server.id(), terminal.pid()] {
            signal(pid.into(), Signal::KILL);
        }
        session_in(&workspace, "idle");
        assert_eq!(log(&workspace), [1, 2, 3, 4], "seed {seed}");
        assert!(!workspace.has("answered"), "seed {seed}");
    }
}

#[test]
fn a_killed_session_leaves_nothing_behind_and_its_run_resumes() {
    for seed in 0..ROUNDS {
        let workspace = counting();
        let _editor = started(&workspace);
        let pid = sessions(&workspace)[0]["pid"].as_u64().unwrap();
        wait_for_moment(&workspace, seed);
        signal(pid, Signal::KILL);
        wait_until("the shell's end", || {
            let shells = std::fs::read_to_string(workspace.path("shells")).unwrap_or_default();
            sessions(&workspace).is_empty() && !shells.lines().any(is_alive)
        });
        assert!(!workspace.has("answered"), "seed {seed}");
        let resumed = workspace.mdstep(&["run", "setup.md", "--resume", "--yes"]).exits(0);
        let mut steps = log(&workspace);
        assert!(
            steps.len() == STEPS || resumed.stderr.contains("was cut off"),
            "seed {seed}: {steps:?} {resumed:?}"
        );
        steps.dedup();
        assert_eq!(steps, [1, 2, 3, 4], "seed {seed}");
    }
}
