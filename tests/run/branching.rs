//! Calm approvals, and leaving the guide's order.

use crate::run;
use crate::support::lsp::Editor;
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

const INCIDENT: &str = "# Incident\n\n## 1. Look\n\n```sh\necho look >> trace\n```\n\n\
    ## 2. Restart\n\nIf it is unhealthy, see [the way back](#roll-back) or [drain it](drain.md).\n\n\
    ```sh\necho \"restart $HOST\" >> trace\n```\n\n```sh\ntest \"$HOST\" != web2 || test -e healthy\n```\n\n\
    ## 3. Announce\n\n```sh\necho announce >> trace\n```\n\n\
    ## Roll back\n\n```sh\necho \"back $HOST\" >> trace\n```\n\n```sh\ntest -e ready\necho restored >> trace\n```\n";

/// At the approval of the restart.
fn at_the_restart(workspace: &Workspace, host: &str) -> Terminal {
    let mut terminal = Terminal::start(workspace, &["run", "setup.md", "--var", &format!("HOST={host}")]);
    terminal.past_the_route().expect("Run it?").answer("y").expect("2. Restart").expect("Run it?");
    terminal
}

#[test]
fn an_approval_shows_live_values_and_keeps_the_rest_behind_a_key() {
    let workspace = Workspace::with_guide(&guide(&[
        "HOST=web1 API_TOKEN=hunter2hunter2",
        "svc-tool \"$HOST\" \"$API_TOKEN\"",
        "true",
    ]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal.past_the_route().expect("Run it?").answer("y");
    terminal
        .expect("$HOST   web1")
        .expect("$API_TOKEN ***")
        .expect("[y] Run  [s] Skip  [q] Quit")
        .expect("Run it?");
    assert!(!terminal.transcript().contains("audit knows") && !terminal.transcript().contains("Rehearse"));
    terminal
        .answer("d")
        .expect("audit knows")
        .expect("Run it?")
        .answer("?")
        .expect("[r] Rehearse: see which files");
    terminal.expect("Run it?").answer("q").exits(130);
}

#[test]
fn prose_is_rendered_and_wrapped_and_namesakes_are_told_apart() {
    let prose = format!("See **the** [board](https://example.com/b). {}\n\n* one\n* two", "word ".repeat(30));
    let workspace = Workspace::with_guide(&format!(
        "## 4. Restart\n\n{prose}\n\n```sh\necho drain\n```\n\n```sh\necho start\n```\n"
    ));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .past_the_route()
        .expect("1. Restart: echo drain")
        .expect("See the board (https://example.com/b). word");
    terminal.expect("word\r\nword").expect("• one\r\n• two").expect("Run it?").answer("q").exits(130);
}

#[test]
fn steps_that_only_read_go_on_until_one_writes() {
    let workspace = Workspace::with_guide(&guide(&["echo one", "echo two", "touch made", "echo four"]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .past_the_route()
        .expect("Run it?")
        .answer("u")
        .expect("two")
        .expect("touch made")
        .expect("Run it?");
    assert!(!workspace.has("made"));
    terminal.answer("y").expect("echo four").expect("Run it?").answer("y").exits(0);
}

#[test]
fn a_failure_can_be_rolled_back_and_still_decides_the_exit_code() {
    let workspace = Workspace::with_guide(INCIDENT);
    workspace.write("ready", "");
    let mut terminal = at_the_restart(&workspace, "web2");
    terminal
        .answer("y!")
        .expect("What now")
        .expect("Choose")
        .answer("go")
        .expect("Choose")
        .answer("go to \"roll back\"");
    terminal.expect("That part is done").expect("Choose").answer("end").exits(1);
    assert_eq!(workspace.read("trace"), "look\nrestart web2\nback web2\nrestored\n");
}

#[test]
fn a_resumed_run_goes_the_way_that_was_taken() {
    let workspace = Workspace::with_guide(INCIDENT);
    let mut terminal = at_the_restart(&workspace, "web1");
    terminal
        .answer("g")
        .expect("Choose")
        .answer("go to")
        .expect("Run it?")
        .answer("y!")
        .expect("Choose")
        .answer("q")
        .exits(1);
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(0);
    assert_eq!(workspace.read("trace"), "look\nback web1\nrestored\n");
}

#[test]
fn going_back_and_skipping_a_section() {
    let workspace = Workspace::with_guide(INCIDENT);
    let mut terminal = at_the_restart(&workspace, "web1");
    terminal.answer("g").expect("Choose").answer("back").expect("1. Look").expect("Run it?").answer("y");
    terminal
        .expect("Run it?")
        .answer("g")
        .expect("Choose")
        .answer("skip")
        .expect("Announce")
        .expect("Run it?")
        .answer("y")
        .exits(0);
    assert_eq!(workspace.read("trace"), "look\nlook\nannounce\n");
}

#[test]
fn a_section_is_repeated_for_each_value_and_resumed_in_its_round() {
    let workspace = Workspace::with_guide(INCIDENT);
    let mut terminal = at_the_restart(&workspace, "web1");
    terminal
        .answer("g")
        .expect("Choose")
        .answer("repeat")
        .expect("values for HOST")
        .expect(": ")
        .answer("web2, web3");
    terminal.expect("Run it?").answer("y!").expect("What now").expect("Choose").answer("q").exits(1);
    workspace.write("healthy", "");
    run(&workspace, &["--resume"]).exits(0);
    assert_eq!(workspace.read("trace"), "look\nrestart web1\nrestart web2\nrestart web3\nannounce\n");
}

#[test]
fn a_linked_guide_runs_in_the_same_shell_and_returns() {
    let workspace = Workspace::with_guide(INCIDENT);
    workspace.write("drain.md", guide(&["echo \"drain $HOST\" >> trace"]));
    let mut terminal = at_the_restart(&workspace, "web1");
    terminal
        .answer("g")
        .expect("Choose")
        .answer("run drain.md")
        .expect("(drain.md)")
        .expect("Run it?")
        .answer("y");
    terminal.expect("2. Restart").expect("Run it?").answer("y!").exits(0);
    assert_eq!(workspace.read("trace"), "look\ndrain web1\nrestart web1\nannounce\n");
}

#[test]
fn a_failed_check_can_be_tried_until_it_passes() {
    let check = "```sh {interval=10ms}\necho x >> tries\ntest \"$(grep -c . tries)\" = 4\n```\n";
    let workspace = Workspace::with_guide(check);
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal.past_the_route().expect("Run it?").answer("y").expect("Choose").answer("try").exits(0);
    assert_eq!(workspace.read("tries").lines().count(), 4);
}

#[test]
fn an_editor_branches_in_the_same_way() {
    let mut editor = Editor::with_guide(&INCIDENT.replace("$HOST", "web1"));
    editor.workspace.write("ready", "");
    editor.click("Run section", 1);
    for answer in ["Go elsewhere", "Go to \"Roll back\"", "Approve the rest", "End the run here"] {
        editor.choose(answer);
    }
    editor.settle();
    assert_eq!(editor.workspace.read("trace"), "back web1\nrestored\n");
}
