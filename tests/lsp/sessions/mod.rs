//! Runs that outlive their window, through the real language server and a real terminal.

mod editor;
mod kills;
mod socket;
mod terminal;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::WAIT_FOR_GO;
use crate::support::lsp::{Editor, list, standard};
use crate::support::{Workspace, guide, wait_until};

/// Sets a variable and a folder, waits, and then uses both.
fn three_steps() -> Workspace {
    let wait = format!("touch began\n{WAIT_FOR_GO}\necho ran >> ../count");
    Workspace::with_guide(&guide(&[
        "mkdir -p sub; cd sub; WORD=kept; echo $$ > ../shell",
        &wait,
        "echo \"$WORD in ${PWD##*/}\" | tee ../result",
    ]))
}

/// Another window on the same file.
fn open(workspace: &Workspace) -> Editor {
    Editor::open_in(workspace.clone(), standard(), &workspace.read("setup.md"))
}

/// With the second of [`three_steps`] running.
fn editor_in_mid_step(workspace: &Workspace) -> Editor {
    let mut editor = open(workspace);
    editor.click("Run all", 1);
    editor.choose("Run");
    editor.choose("Run");
    editor.shows("\nwaiting\n");
    editor
}

fn sessions(workspace: &Workspace) -> Vec<Value> {
    list(&workspace.mdstep(&["sessions", "--format", "json"]).exits(0).json()["sessions"])
}

#[track_caller]
fn session_in(workspace: &Workspace, state: &str) -> Value {
    let mut found = None;
    wait_until(state, || {
        found =
            sessions(workspace).into_iter().find(|session| session["state"] == state && session["pid"] != 0);
        found.is_some()
    });
    found.unwrap()
}

fn signal(pid: u64, signal: Signal) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

#[track_caller]
fn has_lens(editor: &mut Editor, words: &str) {
    editor.until(words, |editor| {
        editor.lenses().iter().any(|lens| lens["command"]["title"].as_str().unwrap().contains(words))
    });
}
