//! `--each`.

use crate::run;
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

#[test]
fn each_value_gets_a_round_and_a_resume_takes_only_what_is_unfinished() {
    let workspace = Workspace::with_guide(&guide(&[
        "HOST=example\necho \"a $HOST $ZONE\"",
        "test $HOST != two || test -e ready",
        "echo \"b $HOST\"",
        "echo unwanted",
    ]));
    let first = run(&workspace, &["--each", "HOST=one,two,three", "--to", "3", "--var", "ZONE=eu"]);
    first
        .exits(1)
        .prints("a one eu\nb one\na two eu\n")
        .says("HOST=two    ✓ ✗ –")
        .says("Not started: HOST=three");
    run(&workspace, &["--resume", "--each", "HOST=other"]).exits(2).says("HOST=one, HOST=two, HOST=three");
    workspace.write("ready", "");
    run(&workspace, &["--resume"])
        .exits(0)
        .prints("b two\na three eu\nb three\n")
        .says("passed in an earlier run");
    run(&workspace, &["--resume"]).exits(0).prints("").says("nothing to resume");
}

#[test]
fn the_first_round_goes_alone_and_the_others_side_by_side() {
    // Rounds b and c can end only if both have begun.
    let meet = "touch $N; test $N = a || until test -e b && test -e c; do sleep 0.02; done";
    let workspace = Workspace::with_guide(&guide(&["test $N != a || test ! -e b", meet, "echo \"done $N\""]));
    let output = run(&workspace, &["--each", "N=a,b,c", "--serial", "2", "--timeout", "60"]).exits(0);
    let mut lines: Vec<&str> = output.stdout.lines().collect();
    lines[1..].sort_unstable();
    assert_eq!(lines, ["done a", "done b", "done c"]);
}

#[test]
fn one_approval_covers_only_the_rounds_whose_text_is_the_same() {
    let workspace = Workspace::with_guide(&guide(&["echo <zone> >> same", "touch <name>"]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--each", "name=a,b"]);
    terminal.expect("Value for zone").answer("eu").expect("Also for name=b").expect("Run it?").answer("y");
    terminal
        .expect("touch a")
        .expect("Run it?")
        .answer("y")
        .expect("touch b")
        .expect("Run it?")
        .answer("s")
        .exits(0);
    assert_eq!(
        (workspace.read("same"), workspace.has("a"), workspace.has("b")),
        ("eu\neu\n".to_owned(), true, false)
    );
}

#[test]
fn a_value_stays_text_and_an_empty_one_is_refused() {
    let workspace = Workspace::with_guide(&guide(&["echo \"[$N]\""]));
    run(&workspace, &["--each", "N=a b,$(touch made)"]).exits(0).prints("[a b]\n[$(touch made)]\n");
    run(&workspace, &["--each", "N=a,,b"]).exits(2).prints("").says("empty");
    assert!(!workspace.has("made"));
}

#[test]
fn the_route_is_chosen_and_shown_once_for_all_rounds() {
    let tab = |name| format!("=== \"{name}\"\n\n    ```sh\n    echo {name}-$N\n    ```\n\n");
    let guide = tab("nginx") + &tab("Apache") + "## Uninstall\n\n```sh\ntouch gone\n```\n";
    let workspace = Workspace::with_guide(&guide);
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--each", "N=1,2"]);
    terminal.expect("Which one applies?").expect("Choose").answer("apache").past_the_route();
    terminal.expect("Run it?").answer("y").expect("Apache-1");
    terminal.expect("Run it?").answer("y").expect("Apache-2").exits(0);
    assert_eq!(terminal.transcript().matches("This is the route").count(), 1);
}
