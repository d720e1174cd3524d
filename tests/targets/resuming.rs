//! A resumed run goes on where the last one was.

use serde_json::json;

use crate::support::{histories, lsp};
use crate::{ENGINES, run, workspace};

#[test]
fn random_histories_stay_on_their_host() {
    histories::check(4, workspace, &["--ssh", "testhost"], "remote");
}

#[test]
fn a_needed_step_runs_again_on_another_target() {
    let guide = "```sh {name=first}\necho first\n```\n\n```sh {needs=first}\necho second\n```\n";
    let mut editor = lsp::Editor::open_in(workspace(), lsp::standard(), guide);
    editor.click("Run", 1);
    editor.shows("passed");
    editor.command("chooseTarget", json!({}));
    editor.choose("bubblewrap");
    editor.is_told("The next run is on");
    editor.click("Run", 2);
    let asked = editor.choose("Run");
    assert!(asked.contains("echo first"), "{asked}");
}

#[test]
fn another_place_is_refused() {
    let (workspace, scripts) = (workspace(), ["false", "touch here"]);
    run(&workspace, &scripts, &["--ssh", "testhost"]).exits(1);
    run(&workspace, &scripts, &["--resume", "--sandbox", "bwrap"]).exits(2).says("was on ssh testhost");
    assert!(!workspace.has("here"));
}

#[test]
fn a_sandbox_is_resumed_as_a_sandbox_and_keeps_its_state_when_it_is_allowed_more() {
    for engine in ENGINES {
        let (workspace, scripts) = (workspace(), ["KEPT=yes", "echo \"$KEPT\" > out"]);
        run(&workspace, &scripts, &["--sandbox", engine]).exits(1);
        run(&workspace, &scripts, &["--resume"]).exits(1).says("sandbox");
        assert!(!workspace.has("out"));
        run(&workspace, &scripts, &["--resume", "--sandbox", engine, "--writable-workdir"]).exits(0);
        assert_eq!(workspace.read("out"), "yes\n");
    }
}
