//! Run logs.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Workspace, guide, wait_until};
use crate::{data_dir, planned};

fn run(workspace: &Workspace) -> i32 {
    workspace.mdstep(&["run", "setup.md", "--yes"]).code
}

fn latest(workspace: &Workspace) -> Value {
    workspace.mdstep(&["logs", "show", "--format", "json"]).exits(0).json()
}

fn files(workspace: &Workspace) -> Vec<PathBuf> {
    let files = std::fs::read_dir(data_dir(workspace).join("logs")).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

#[test]
fn every_command_is_recorded_with_its_approval_and_result() {
    let workspace = Workspace::with_guide(&guide(&["echo hello", "touch made; (exit 5)"]));
    assert_eq!(run(&workspace), 5);
    let log = latest(&workspace);
    assert_eq!((&log["file"], &log["exitCode"]), (&json!(workspace.path("setup.md")), &json!(5)));
    let fields = ["script", "origin", "risk", "approvedBy", "target", "outcome", "status"];
    let step = |index: usize| json!(fields.map(|field| &log["steps"][index][field]));
    assert_eq!(step(0), json!(["echo hello\n", "document", "low", "yes-flag", "this machine", "passed", 0]));
    assert_eq!(
        step(1),
        json!(["touch made; (exit 5)\n", "document", "medium", "yes-flag", "this machine", "failed", 5])
    );
    assert!(log["steps"][0]["durationMs"].is_u64());
    let text = workspace.mdstep(&["logs", "show", "1"]).exits(0).stdout;
    assert!(text.contains("$ echo hello\n   | hello\n") && text.contains("failed, status 5"), "{text}");
    assert_eq!(files(&workspace)[0].metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn runs_are_listed_by_file_or_task_and_found_by_index_or_id() {
    let (_provider, workspace) = planned(&[("Say hello", "echo hello")]);
    workspace.mdstep(&["logs", "show"]).exits(2).says("No run has been logged");
    workspace.write("setup.md", guide(&["true"]));
    run(&workspace);
    workspace.mdstep(&["Say hello", "--yes"]).exits(0);
    let listing = workspace.mdstep(&["logs", "list"]).exits(0).stdout;
    let lines: Vec<&str> = listing.lines().collect();
    assert!(
        lines[1].ends_with("Say hello") && lines[2].ends_with("setup.md") && lines[2].contains("exit 0"),
        "{listing}"
    );
    assert_eq!(latest(&workspace)["steps"][0]["origin"], "model");
    let id = lines[2].split_whitespace().nth(1).unwrap();
    for name in ["2", id, &id[9..]] {
        assert!(workspace.mdstep(&["logs", "show", name]).exits(0).stdout.contains("setup.md"));
    }
    workspace.mdstep(&["logs", "show", "3"]).exits(2).says("There is no run 3");
    workspace.mdstep(&["logs", "show", "-"]).exits(2).says("2 runs match");
    workspace.mdstep(&["logs", "show", "../history"]).exits(2);
}

#[test]
fn output_is_bounded_and_masked() {
    let script = "cat secret; seq -f 'é%g' 60000";
    let workspace = Workspace::with_guide(&guide(&[script])).env("TAVILY_API_KEY", "hunter2-hunter2");
    workspace.write("secret", "key hunter2-hunter2\n");
    assert_eq!(run(&workspace), 0);
    let log = latest(&workspace);
    let output = log["steps"][0]["output"].as_str().unwrap();
    assert!(output.starts_with("key ") && output.trim_end().ends_with("é60000") && output.len() < 70_000);
    assert!(!std::fs::read_to_string(&files(&workspace)[0]).unwrap().contains("hunter2"));
}

#[test]
fn a_log_survives_a_kill_and_a_torn_line() {
    let workspace = Workspace::with_guide(&guide(&["echo first", "touch waiting; sleep 60"]));
    let mut command = workspace.command(&["run", "setup.md", "--yes"]);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the second step", || workspace.has("waiting"));
    child.kill().unwrap();
    child.wait().unwrap();
    let file = &files(&workspace)[0];
    workspace.write(file, workspace.read(file) + "{\"step\":{\"scr");
    let log = latest(&workspace);
    assert_eq!((log["steps"].as_array().unwrap().len(), &log["exitCode"]), (2, &Value::Null));
    assert_eq!([&log["steps"][0]["outcome"], &log["steps"][1]["outcome"]], ["passed", "unknown"]);
    assert!(workspace.mdstep(&["logs", "list"]).stdout.contains("unfinished"));
}

#[test]
fn old_logs_are_pruned_by_age_and_by_count() {
    let workspace = Workspace::with_guide(&guide(&["true"])).env("MDSTEP_LOG_RETENTION_DAYS", "0");
    let old = workspace.write(data_dir(&workspace).join("logs/20010101-000000-000000.jsonl"), "");
    let foreign = workspace.write(data_dir(&workspace).join("logs/0-notes.jsonl"), "");
    run(&workspace);
    assert!(old.exists());
    let workspace = workspace.env("MDSTEP_LOG_RETENTION_DAYS", "30");
    run(&workspace);
    assert!(!old.exists());
    let (before, workspace) = (files(&workspace), workspace.env("MDSTEP_LOG_MAX_RUNS", "2"));
    run(&workspace);
    assert_eq!(files(&workspace)[..2], [foreign, before[2].clone()]);
    assert_eq!(files(&workspace).len(), 3);
}

#[test]
fn a_newer_log_is_refused_and_hides_no_other() {
    let workspace = Workspace::with_guide(&guide(&["true"]));
    run(&workspace);
    workspace.write(data_dir(&workspace).join("logs/29990101-000000-000000.jsonl"), "{\"version\":2}\n");
    workspace.mdstep(&["logs", "show", "1"]).exits(4).says("a newer mdstep");
    assert!(workspace.mdstep(&["logs", "list"]).exits(0).stdout.contains("setup.md"));
}
