//! The transcript of a past run.

use crate::run;
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

fn transcript(workspace: &Workspace) -> String {
    workspace.mdstep(&["logs", "show", "--format", "markdown"]).exits(0).stdout
}

#[track_caller]
fn holds_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in turn in:\n{text}")).1
    });
}

#[test]
fn a_resumed_run_is_one_transcript_with_notes_edits_and_skips() {
    let workspace = Workspace::with_guide(&guide(&[
        "echo first",
        "echo skipped",
        "echo old",
        "test -e ready",
        "echo last",
    ]))
    .env("USER", "ana");
    let editor = workspace.write("editor", "echo 'echo new' > \"$1\"\n");
    let workspace = workspace.env("EDITOR", format!("sh {}", editor.display()));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .past_the_route()
        .expect("Run it?")
        .answer("y")
        .expect("Run it?")
        .answer("a")
        .expect("transcript: ")
        .answer("Paged *db* team");
    terminal.expect("Run it?").answer("s").expect("Run it?").answer("e").expect("Run it?").answer("y!");
    terminal.expect("Choose").answer("q").expect("Save the edit").answer("n").exits(1);
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(0);
    let parts = [
        "- Started: 2",
        "- Run by: ana@",
        "- On: this machine",
        "- Result: exit code 0",
        "## 1. Step 1",
        "approved at its prompt",
        "```text\nfirst\n```",
        "Paged \\*db\\* team",
        "## 2. Step 2",
        "You skipped it.",
        "-echo old\n+echo new",
        "failed with status 1",
        "5. Step 5: The run ended before it.",
        "Continued at",
        "## 4. Step 4",
        "by `--yes`",
        "```text\nlast\n```",
    ];
    holds_in_order(&transcript(&workspace), &parts);
}

#[test]
fn rounds_are_one_transcript_and_another_run_is_not_part_of_it() {
    let workspace = Workspace::with_guide(&guide(&["echo \"on $N\""]));
    run(&workspace, &["--var", "N=earlier"]).exits(0);
    run(&workspace, &["--each", "N=a,b"]).exits(0);
    let text = transcript(&workspace);
    holds_in_order(&text, &["N=a: exit code 0; N=b: exit code 0", "\non a\n", "\non b\n"]);
    assert!(!text.contains("earlier"), "{text}");
}

#[test]
fn the_step_in_which_a_run_was_killed_is_in_it() {
    let workspace = Workspace::with_guide(&guide(&["kill -9 $PPID"]));
    run(&workspace, &[]).exits(-1);
    holds_in_order(
        &transcript(&workspace),
        &["not finished", "outcome unknown", "kill -9", "the run was killed"],
    );
}
