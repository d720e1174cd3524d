//! What release 0.1.0 stored still opens whole, and its unfinished runs resume.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod fixture;
#[cfg(feature = "embeddings")]
mod vectors;

use mdstep::store::cache::CachedPlan;
use serde_json::{Value, json};

use fixture::{printed, restored};
use support::lsp::{Editor, standard};
use support::provider::{Api, Provider, Reply};

/// Fields may be added, but none may be lost or changed.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(fields) => {
            for (name, then) in fields {
                assert_holds(
                    now.get(name).unwrap_or_else(|| panic!("{path}.{name} is gone")),
                    then,
                    &format!("{path}.{name}"),
                );
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "the length of {path}");
            items
                .iter()
                .enumerate()
                .for_each(|(at, then)| assert_holds(&now[at], then, &format!("{path}[{at}]")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn every_cached_plan_reads_as_it_did() {
    let workspace = restored();
    let listed = workspace.mdstep(&["cache", "list", "--format", "json"]).exits(0).json();
    assert_eq!(listed["plans"].as_array().unwrap().len(), 2);
    let show = |index| workspace.mdstep(&["cache", "show", index, "--format", "json"]).exits(0).json();
    assert_holds(&json!([show("1"), show("2")]), &printed(&workspace, "plans.json"), "plans");
}

#[test]
fn a_cached_plan_is_found_by_its_task_and_by_its_stored_embedding() {
    let stored_key = &printed(&restored(), "plans.json")[1]["key"];
    assert_eq!(stored_key, &json!(CachedPlan::for_task("say HELLO", "debian").key));
    for (vector, task) in [([1, 0, 0, 0], "Say hello"), ([0, 1, 0, 0], "行を数える")] {
        let provider = Provider::start(Api::OpenAi);
        provider.route("/embeddings", Reply::json(200, &json!({ "data": [{ "embedding": vector }] })));
        let workspace = provider.connect(restored()).env("EMBEDDING_MODEL", "text-embedding-3-small");
        let found = workspace.mdstep(&["cache", "search", "xyzzy", "--format", "json"]).exits(0).json();
        assert_eq!(found["plans"][0]["task"], task);
    }
}

#[test]
fn every_log_reads_as_it_did() {
    let workspace = restored();
    let listed = workspace.mdstep(&["logs", "list", "--format", "json"]).exits(0).json();
    let show = |run: &Value| {
        workspace.mdstep(&["logs", "show", run["id"].as_str().unwrap(), "--format", "json"]).exits(0).json()
    };
    let logs = listed["runs"].as_array().unwrap().iter().map(show).collect();
    assert_holds(&logs, &printed(&workspace, "logs.json"), "logs");
}

#[test]
fn a_failed_run_resumes_with_its_shell_inputs_and_selection_and_repeats_nothing() {
    let workspace = restored();
    let ran = workspace.read("ran");
    let resume = || workspace.mdstep(&["run", "setup.md", "--yes", "--resume"]);
    resume().exits(1).prints("");
    workspace.write("ready", "");
    resume().exits(0).prints("good \"morning\", Grace H\nOslo in sub\n");
    resume().exits(0).prints("").says("nothing to resume");
    assert_eq!(workspace.read("ran"), ran);
}

#[test]
fn a_killed_run_resumes_at_the_step_that_was_cut_off() {
    let workspace = restored();
    let ran = workspace.read("ran");
    workspace.write("ready", "");
    workspace
        .mdstep(&["run", "killed.md", "--yes", "--resume"])
        .exits(0)
        .prints("second\n")
        .says("was cut off");
    assert_eq!(workspace.read("ran"), ran);
}

#[test]
fn a_trusted_folder_stays_trusted_until_its_settings_change() {
    let workspace = restored();
    workspace.write("mark.md", support::guide(&["touch marker"]));
    let settings = workspace.read(".env");
    workspace.write(".env", format!("{settings}# changed\n"));
    workspace.mdstep(&["run", "mark.md"]);
    assert!(!workspace.has("marker"));
    workspace.write(".env", settings);
    workspace.mdstep(&["run", "mark.md"]).exits(0);
    assert!(workspace.has("marker"));
}

#[test]
fn a_fetched_draft_is_still_not_the_users_own() {
    let run = |addition: &str| {
        let workspace = restored().env("AUTO_APPROVE", "1");
        workspace.write("precious", "");
        let text = workspace.read("fetched.md") + addition;
        let mut editor = Editor::start(workspace, json!({ "capabilities": standard() }));
        editor.open("fetched.md", &text);
        editor.click("Run", 1);
        editor
    };
    let mut unread = run("");
    unread.take("a question or a refusal", |message| {
        message["method"] == "window/showMessageRequest" || message.to_string().contains("Refused")
    });
    assert!(unread.workspace.has("precious"));
    let mut adopted = run("\nI have read this.\n");
    adopted.until("the step", |editor| !editor.workspace.has("precious"));
}
