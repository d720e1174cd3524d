//! Steps that last while later ones run.

use crate::run;
use crate::support::terminal::Terminal;
use crate::support::{Workspace, is_alive};

fn serving(attributes: &str, script: &str, then: &str) -> Workspace {
    let workspace =
        Workspace::with_guide(&format!("Start it:\n\n```sh {attributes}\nbash serve.sh\n```\n\n{then}"));
    workspace.write("serve.sh", format!("echo $$ > pid\n{script}\n"));
    workspace
}

const CHECK: &str = "In another terminal, run:\n\n```sh\ncat state\n```\n";

#[test]
fn the_next_step_waits_for_exactly_what_ready_says() {
    let workspace = serving(
        "{\"ready\":\"now serving\"}",
        "echo starting; sleep 3; echo up > state; echo now serving; sleep 600",
        CHECK,
    );
    run(&workspace, &[]).exits(0).prints("up\n");
    assert!(!is_alive(&workspace.read("pid")));
}

#[test]
fn one_that_never_becomes_ready_or_dies_first_is_a_failure() {
    run(&serving("{\"ready\":\"never\",\"timeout\":\"1s\"}", "echo up > state; sleep 600", CHECK), &[])
        .exits(124)
        .prints("");
    run(&serving("", "echo up > state; echo port in use; exit 5", CHECK), &[])
        .exits(5)
        .prints("")
        .says("port in use");
}

#[test]
fn it_stops_where_the_prose_says_so() {
    let then = format!(
        "{CHECK}\nPress Ctrl+C to stop the server.\n\n```sh\nif kill -0 \"$(cat pid)\" 2>/dev/null; then echo alive; else echo gone; fi\n```\n"
    );
    run(&serving("", "echo up > state; echo listening; sleep 600", &then), &[]).exits(0).prints("up\ngone\n");
}

#[test]
fn a_log_follower_is_shown_for_a_moment() {
    let workspace = Workspace::with_guide("```sh\ntail -f app.log\n```\n\n```sh\necho next\n```\n");
    workspace.write("app.log", "a line\n");
    run(&workspace, &[]).exits(0).prints("next\n").says("a line");
}

#[test]
fn a_person_decides_when_a_last_service_ends() {
    let workspace = serving("{background=true}", "echo listening; sleep 600", "");
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal.past_the_route().expect("Run it?").answer("y").expect("is still running").expect("Choose");
    assert!(is_alive(&workspace.read("pid")));
    terminal.answer("stop").exits(0);
    assert!(!is_alive(&workspace.read("pid")));
}
