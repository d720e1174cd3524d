//! `--resume`.

use std::process::Stdio;

use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide, wait_until};
use crate::{run, stored};

const SET_UP: &str = "echo x >> count\nmkdir sub; cd sub\nexport A='1 \"2'\nlist=(x 'y z')\ngreet() { echo \"hi $1\"; }\nalias say=echo";
const USE: &str = "say \"${PWD##*/} ${list[1]}\"\nsh -c 'echo \"$A\"'\ngreet you";

#[test]
fn it_goes_on_with_the_shell_as_it_was() {
    let workspace =
        Workspace::with_guide(&guide(&[SET_UP, "cd ..; A=spoilt; test -e ready; cd sub; A='1 \"2'", USE]));
    run(&workspace, &[]).exits(1);
    // Looking around in between does not lose the place.
    run(&workspace, &["--dry-run"]).exits(0);
    run(&workspace, &["--resume"]).exits(1);
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(0).prints("sub y z\n1 \"2\nhi you\n").says("Resuming at step 2");
    run(&workspace, &["--resume"]).exits(0).prints("").says("nothing to resume");
    assert_eq!(workspace.read("count"), "x\n");
}

#[test]
fn a_step_that_was_cut_off_is_named() {
    let workspace = Workspace::with_guide(&guide(&[
        SET_UP,
        "[ -e ../started ] || { touch ../started; sleep 600; }",
        USE,
    ]));
    let mut child = workspace
        .command(&["run", "setup.md", "--yes"])
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the second step", || workspace.has("started"));
    run(&workspace, &["--resume"]).exits(4).prints("").says("still going");
    child.kill().unwrap();
    child.wait().unwrap();
    run(&workspace, &["--resume"])
        .exits(0)
        .prints("sub y z\n1 \"2\nhi you\n")
        .says("step 2 (Step 2) was cut off");
    assert_eq!(workspace.read("count"), "x\n");
}

#[test]
fn an_edited_step_is_named_and_runs() {
    let workspace = Workspace::with_guide(&guide(&["echo one", "echo two", "false"]));
    run(&workspace, &[]).exits(1);
    workspace.write("setup.md", guide(&["echo ONE", "echo two", "echo three"]));
    run(&workspace, &["--resume"])
        .exits(0)
        .prints("ONE\nthree\n")
        .says("step 1 (Step 1) is new or was edited");
}

#[test]
fn it_keeps_the_first_run_s_selection_and_answers() {
    let workspace = Workspace::with_guide(&guide(&[
        "echo <city>",
        "test -e ready",
        "echo <city> again",
        "echo unwanted",
    ]));
    run(&workspace, &["--to", "3", "--var", "city=Oslo"]).exits(1);
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(0).prints("Oslo again\n");
}

#[test]
fn secrets_are_not_stored_and_are_asked_for_again() {
    let scripts =
        ["touch made; export API_TOKEN=$(printf %s top -secret)", "test -e ready", "echo $API_TOKEN > got"];
    let workspace = Workspace::with_guide(&guide(&scripts));
    run(&workspace, &[]).exits(1);
    assert!(!stored(&workspace).contains("top-secret"));
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(2).says("--var-from API_TOKEN=");
    Terminal::start(&workspace, &["run", "setup.md", "--resume", "--yes"])
        .expect("API_TOKEN")
        .expect("): ")
        .answer("typed-again")
        .exits(0);
    assert_eq!(workspace.read("got"), "typed-again\n");
}

#[test]
fn with_no_earlier_run_it_says_so() {
    run(&Workspace::with_guide(&guide(&["echo hi"])), &["--resume"])
        .exits(2)
        .prints("")
        .says("no earlier run");
}

#[test]
fn a_newer_journal_is_left_as_it_is() {
    let workspace = Workspace::with_guide(&guide(&["false"]));
    run(&workspace, &[]).exits(1);
    let journal = std::fs::read_dir(workspace.home.join(".local/share/mdstep/journal"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    std::fs::write(&journal, "{\"version\":99}\n").unwrap();
    run(&workspace, &["--resume"]).exits(4).says("newer mdstep");
    run(&workspace, &[]).exits(1).says("newer mdstep");
    assert_eq!(std::fs::read_to_string(journal).unwrap(), "{\"version\":99}\n");
}

#[test]
fn options_and_the_umask_are_restored() {
    let set_up =
        "set -o pipefail\numask 077\nshopt -s extglob\npick() { case $1 in @(a|b)) echo picked;; esac; }";
    let workspace =
        Workspace::with_guide(&guide(&[set_up, "test -e ready", "umask; pick a; false | cat; echo reached"]));
    run(&workspace, &[]).exits(1);
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(1).prints("0077\npicked\n");
}
