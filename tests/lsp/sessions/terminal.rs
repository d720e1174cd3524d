//! So is a terminal.

use rustix::process::Signal;

use super::{editor_in_mid_step, has_lens, open, session_in, sessions, signal, three_steps};
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide, is_alive, wait_until};

const DETACH: &str = "\x1c";
const APPROVAL: &str = "Run it?";

fn terminal_in_mid_step(workspace: &Workspace) -> Terminal {
    let mut terminal = Terminal::start(workspace, &["run", "setup.md"]);
    terminal.expect(APPROVAL).answer("y").expect(APPROVAL).answer("y").expect("waiting");
    terminal
}

#[test]
fn a_run_goes_on_however_its_terminal_leaves_and_ends_in_the_next() {
    let ways: [fn(&mut Terminal); 3] = [
        |terminal| _ = terminal.press(DETACH).expect("mdstep attach").exits(130),
        |terminal| signal(terminal.pid().into(), Signal::HUP),
        |terminal| signal(terminal.pid().into(), Signal::KILL),
    ];
    for leave in ways {
        let workspace = three_steps();
        let mut first = terminal_in_mid_step(&workspace);
        leave(&mut first);
        wait_until("the terminal's end", || !is_alive(&first.pid().to_string()));
        workspace.write("sub/go", "");
        session_in(&workspace, "waiting");
        let mut second = Terminal::start(&workspace, &["attach"]);
        second.expect("waiting").expect("passed").expect(APPROVAL).answer("y").expect("kept in sub").exits(0);
        assert!(sessions(&workspace).is_empty());
        assert_eq!(workspace.read("count"), "ran\n");
    }
}

#[test]
fn leaving_at_a_prompt_leaves_it_open() {
    let workspace = three_steps();
    Terminal::start(&workspace, &["run", "setup.md"]).expect(APPROVAL).press(DETACH).exits(130);
    let id = session_in(&workspace, "waiting")["id"].as_str().unwrap().to_owned();
    Terminal::start(&workspace, &["attach", &id]).expect(APPROVAL).answer("q").exits(130);
    assert!(!workspace.has("sub") && sessions(&workspace).is_empty());
}

#[test]
fn a_run_that_ended_unwatched_gives_its_report_and_its_exit_code() {
    let workspace = Workspace::with_guide(&guide(&[crate::WAIT_FOR_GO, "(exit 7)"]));
    Terminal::start(&workspace, &["run", "setup.md", "--yes", "--report", "report.xml"])
        .expect("waiting")
        .press(DETACH)
        .exits(130);
    workspace.write("go", "");
    wait_until("the failure", || sessions(&workspace)[0]["state"] != "running");
    let mut terminal = Terminal::start(&workspace, &["attach", "setup.md"]);
    terminal.expect("failed with status 7");
    if sessions(&workspace).first().is_some_and(|session| session["state"] == "waiting") {
        terminal.expect("Choose").answer("q");
    }
    terminal.exits(7);
    assert!(workspace.read("report.xml").contains("<failure"));
}

#[test]
fn ctrl_c_interrupts_from_a_terminal_that_attached_later() {
    let workspace = three_steps();
    drop(editor_in_mid_step(&workspace));
    let mut terminal = Terminal::start(&workspace, &["attach"]);
    terminal.expect("waiting").press("\x03").expect("interrupted");
    assert!(!workspace.has("count") && is_alive(&workspace.read("shell")));
}

#[test]
fn a_run_starts_in_a_terminal_and_ends_in_an_editor() {
    let workspace = three_steps();
    let mut editor = open(&workspace);
    editor.lenses();
    let mut terminal = terminal_in_mid_step(&workspace);
    has_lens(&mut editor, "Interrupt");
    editor.inbox.clear();
    workspace.write("sub/go", "");
    terminal.expect(APPROVAL);
    assert!(editor.choose("Run").contains("Step 3"));
    terminal.expect("another window").expect("kept in sub").exits(0);
    session_in(&workspace, "idle");
}

#[test]
fn steps_that_were_run_one_at_a_time_can_be_finished_in_a_terminal() {
    let workspace = three_steps();
    workspace.write("sub/go", "");
    let mut editor = open(&workspace);
    editor.click("Run", 1);
    editor.choose("Run");
    editor.settle();
    drop(editor);
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("has a live session")
        .expect("Choose")
        .answer("1")
        .expect("What now?")
        .expect("Choose")
        .answer("1");
    terminal
        .expect("Step 2")
        .expect(APPROVAL)
        .answer("y")
        .expect(APPROVAL)
        .answer("y")
        .expect("kept in sub")
        .exits(0);
}

#[test]
fn starting_afresh_ends_the_live_session() {
    let workspace = three_steps();
    drop(editor_in_mid_step(&workspace));
    let shell = workspace.read("shell");
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal.expect("has a live session").expect("Choose").answer("2").expect("Step 1").expect(APPROVAL);
    wait_until("the old shell's end", || !is_alive(&shell));
    assert_eq!(sessions(&workspace).len(), 1);
}

#[test]
fn the_flags_of_a_terminal_hold_for_an_editor_that_goes_on() {
    let workspace = Workspace::with_guide(&guide(&["touch first", "sleep 600"]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--timeout", "1s"]);
    terminal.expect(APPROVAL).answer("y").expect(APPROVAL).press(DETACH).exits(130);
    let mut editor = open(&workspace);
    editor.choose("Quit");
    editor.settle();
    editor.click("Run", 2);
    editor.shows("time");
}

#[test]
fn an_unattended_run_has_no_session_and_attaching_starts_none() {
    let workspace =
        Workspace::with_guide(&guide(&[&format!("{} sessions --format json", env!("CARGO_BIN_EXE_mdstep"))]));
    assert!(
        workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).json()["sessions"]
            .as_array()
            .unwrap()
            .is_empty()
    );
    Terminal::start(&workspace, &["attach", "setup.md"]).expect("--resume").exits(2);
    workspace.mdstep(&["sessions", "stop", "nosuch"]).exits(2).says("mdstep sessions");
    assert!(sessions(&workspace).is_empty());
}
