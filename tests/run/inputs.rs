//! Values from flags and from the keyboard.

use crate::run;
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

#[test]
fn a_missing_input_stops_the_run_before_its_first_step() {
    let workspace = Workspace::with_guide(&guide(&["touch early", "echo <old file>"]));
    run(&workspace, &[]).exits(2).says("--var 'old file'=VALUE");
    assert!(!workspace.has("early"));
    run(&workspace, &["--var", "old-file=a b"]).exits(0).prints("a b\n");
}

#[test]
fn declared_inputs_have_defaults_and_choices() {
    let workspace = Workspace::with_guide(
        "---\ninputs:\n  REGION:\n    default: north\n    choices: [north, south]\n---\n\n```sh\necho $REGION\n```\n",
    );
    run(&workspace, &[]).exits(0).prints("north\n");
    run(&workspace, &["--var", "REGION=south"]).exits(0).prints("south\n");
    run(&workspace, &["--var", "REGION=west"]).exits(2).prints("").says("north, south");
}

#[test]
fn an_unset_variable_is_a_warning_and_var_sets_it() {
    let workspace = Workspace::with_guide(&guide(&["echo \"[$WHO]\"", "sh -c 'echo \"$WHO\"'"]));
    run(&workspace, &[]).exits(0).prints("[]\n\n").says("--var WHO=VALUE");
    run(&workspace, &["--var", "WHO=$(touch x); it's"])
        .exits(0)
        .prints("[$(touch x); it's]\n$(touch x); it's\n");
    assert!(!workspace.has("x"));
}

#[test]
fn a_variable_from_a_sourced_file_gets_no_warning() {
    let workspace = Workspace::with_guide(&guide(&[". ./app.env; echo $REGION"]));
    workspace.write("app.env", "REGION=north\n");
    assert!(!run(&workspace, &[]).exits(0).prints("north\n").stderr.contains("warning"));
}

#[test]
fn an_input_is_asked_once_and_a_secret_is_hidden() {
    let workspace = Workspace::with_guide(&guide(&[
        "echo <your-name> > a\necho <your-token> > b",
        "echo <your-name> > c",
    ]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("your-name")
        .expect(": ")
        .answer("Ada")
        .expect("your-token")
        .expect(": ")
        .answer("hunter2-hunter2");
    terminal.expect("Run it?").answer("y").expect("Step 2").expect("Run it?").answer("y").exits(0);
    assert_eq!(
        [workspace.read("a"), workspace.read("b"), workspace.read("c")],
        ["Ada\n", "hunter2-hunter2\n", "Ada\n"]
    );
    assert!(!terminal.transcript().contains("hunter2"));
}

#[test]
fn the_step_that_sets_a_variable_is_offered_first() {
    let workspace = Workspace::with_guide(&guide(&["NAME=$(echo made)", "touch \"./$NAME\""]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--step", "2"]);
    terminal.expect("Run step 1 first").expect("Choose").answer("1");
    terminal
        .expect("Step 1")
        .expect("Run it?")
        .answer("y")
        .expect("Step 2")
        .expect("Run it?")
        .answer("y")
        .exits(0);
    assert!(workspace.has("made"));
}

#[test]
fn a_variable_that_nothing_sets_is_offered_as_an_input() {
    let workspace = Workspace::with_guide(&guide(&["echo \"$COLOUR\" > out"]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("$COLOUR is not set")
        .expect(": ")
        .answer("red")
        .expect("export COLOUR=red")
        .expect("Run it?")
        .answer("")
        .exits(0);
    assert_eq!(workspace.read("out"), "red\n");
}
