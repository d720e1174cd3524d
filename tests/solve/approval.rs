//! The gate, and consent for the `local` runner.

use crate::support::terminal::Terminal;
use crate::{log, replay, workspace};

const LOCAL: [&str; 10] = [
    "solve",
    "make a mark",
    "--runner",
    "local",
    "--engine",
    "mock",
    "--mock-file",
    "replay",
    "--parallelism",
    "1",
];

#[test]
fn the_solve_profile_refuses_even_where_another_is_configured() {
    let workspace = workspace().env("MDSTEP_PROFILE", "runbook");
    replay(&workspace, &["rm in.csv; echo gone"], &["--max-risk", "high"])
        .exits(1)
        .says("was refused: blocked");
    assert!(workspace.has("in.csv"));
    assert!(log(&workspace).contains("refused"));
}

#[test]
fn a_command_policy_applies() {
    let workspace = workspace();
    workspace.write("policy.json", r#"{"blockedCommands":[{"name":"touch","reason":"No marks here"}]}"#);
    replay(&workspace, &["touch mark; echo x"], &["--command-policy", "policy.json"])
        .exits(1)
        .says("No marks here");
    assert!(!workspace.has("mark"));
}

#[test]
fn yes_stops_short_of_high_risk() {
    let workspace = workspace();
    replay(&workspace, &["find . -name in.csv -delete -print"], &[]).exits(1).says("refused");
    assert!(workspace.has("in.csv"));
}

#[test]
fn an_answer_never_holds_hidden_characters() {
    replay(&workspace(), &["echo a\u{202e}b"], &[]).exits(1).says("invisible").says("<U+202E>");
}

#[test]
fn local_needs_approval() {
    let workspace = workspace();
    workspace.write("replay", "touch mark; echo x");
    workspace.mdstep(&LOCAL).exits(2).says("--yes");
    assert!(!workspace.has("mark"));
    workspace.env("AUTO_APPROVE", "1").mdstep(&LOCAL).exits(0).says("AUTO_APPROVE");
}

#[test]
fn a_person_decides_on_each_local_candidate() {
    let workspace = workspace();
    workspace.write("replay", "touch first; echo x\ntouch second; echo x");
    let mut terminal = Terminal::start(&workspace, &LOCAL);
    terminal.expect("touch first").expect("uit").answer("s");
    terminal.expect("touch second").expect("uit").answer("y").exits(0);
    assert!(!workspace.has("first") && workspace.has("second"));

    let mut terminal = Terminal::start(&workspace, &LOCAL);
    terminal.expect("touch first").expect("uit").answer("q").exits(130);
    assert!(!workspace.has("first"));
}

#[test]
fn without_a_sandbox_nothing_runs_on_this_machine() {
    let workspace = workspace().env("PATH", "/nonexistent");
    workspace.write("replay", ": > mark; echo x");
    let arguments = ["solve", "make a mark", "--engine", "mock", "--mock-file", "replay", "--yes"];
    workspace.mdstep(&arguments).exits(4).says("--runner local");
    workspace.mdstep(&[&arguments[..], &["--runner", "podman"]].concat()).exits(4);
    assert!(!workspace.has("mark"));
}
