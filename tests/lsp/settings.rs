//! Settings files, trust and the target, as they change under an open runbook.

use serde_json::json;

use crate::support::lsp::{Editor, shim, standard};
use crate::support::{Workspace, guide};

#[test]
fn a_changed_settings_file_is_noticed_without_saving_the_runbook() {
    let mut editor = Editor::with_guide(&guide(&["frobnicate one"]));
    assert!(editor.diagnostics().is_empty());
    let patterns = editor.workspace.write("dangerous_patterns.txt", "frobnicate\n");
    editor.edit("one", "two");
    assert_eq!(editor.diagnostics().len(), 1);
    std::fs::remove_file(patterns).unwrap();
    editor.lenses();
    assert!(editor.diagnostics().is_empty());
    editor.workspace.write(".mdstep.toml", "not toml");
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_eq!(editor.diagnostics()[0]["code"], "setup");
}

#[test]
fn a_folder_approves_only_once_it_is_trusted() {
    let workspace = Workspace::default();
    workspace.write(".env", "AUTO_APPROVE=1\n");
    let mut editor = Editor::open_in(workspace, standard(), &guide(&["touch made"]));
    editor.act("touch", "Trust");
    editor.choose("Do not trust");
    editor.click("Run", 1);
    editor.choose("Quit");
    editor.settle();
    assert!(!editor.workspace.has("made"));
    editor.act("touch", "Trust");
    editor.choose("Trust");
    editor.is_told("Trusted");
    editor.click("Run", 1);
    editor.shows("passed");
    assert!(editor.workspace.has("made"));
}

#[test]
fn a_picked_target_is_shown_until_it_is_taken_back() {
    let mut editor = Editor::open_in(Workspace::default(), shim(), &guide(&["ls"]));
    let picks = [
        (vec![json!({ "choice": 4 }), json!({ "text": "me@127.0.0.1" })], "me@127.0.0.1"),
        (vec![json!({ "choice": 0 })], "this machine"),
    ];
    for (answers, target) in picks {
        editor.click("Target…", 1);
        for answer in answers {
            let question = editor.expect("mdstep/ask");
            editor.inbox.clear();
            editor.reply(&question, answer);
        }
        editor.take(target, |message| message["params"]["target"].to_string().contains(target));
        editor.settle();
    }
}

#[test]
fn an_error_names_a_setting_in_place_of_a_flag() {
    let workspace = Workspace::default().env("LLM_PROVIDER", "nobody");
    let mut editor = Editor::open_in(workspace, standard(), &guide(&["ls"]));
    editor.act("ls", "Explain");
    editor.is_told("Set LLM_PROVIDER to");
}
