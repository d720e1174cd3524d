//! Keys, the window and signals while a step runs.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide, is_alive, wait_until};

const WAIT: &str = "sh -c 'echo $$ > pid; echo wai\"\"ting; exec sleep 600'";

#[test]
fn prompts_are_answered_and_hidden_input_stays_hidden() {
    let workspace = Workspace::with_guide(&guide(&[
        "read -r -p 'Name? ' a\nread -rs -p 'Pin? ' b\necho \"$a $b\" > out",
    ]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--yes"]);
    terminal.expect("Name? ").answer("Ada").expect("Pin? ").answer("80417").exits(0);
    assert_eq!(workspace.read("out"), "Ada 80417\n");
    assert!(!terminal.transcript().contains("80417"));
}

#[test]
fn steps_see_the_window_and_its_changes() {
    let workspace = Workspace::with_guide(&guide(&[
        "stty size\nuntil [ \"$(stty size)\" = '30 90' ]; do sleep 0.05; done",
    ]));
    Terminal::start(&workspace, &["run", "setup.md", "--yes"]).expect("40 120").resize(30, 90).exits(0);
}

#[test]
fn one_ctrl_c_interrupts_the_step_and_asks() {
    let workspace = Workspace::with_guide(&guide(&[&format!("A=kept\n{WAIT}"), "echo $A > out"]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("Run it?")
        .answer("y!")
        .expect("waiting")
        .press("\x03")
        .expect("Go on")
        .expect("[y/n]")
        .answer("y")
        .exits(130);
    assert_eq!(workspace.read("out"), "kept\n");
}

#[test]
fn two_end_the_run_and_one_does_when_unattended() {
    for (args, keys) in [(&["run", "setup.md"][..], "\x03\x03"), (&["run", "setup.md", "--yes"], "\x03")] {
        let workspace = Workspace::with_guide(&guide(&[WAIT, "touch later"]));
        let mut terminal = Terminal::start(&workspace, args);
        if args.len() == 2 {
            terminal.expect("Run it?").answer("y!");
        }
        terminal.expect("waiting").press(keys).exits(130);
        assert!(!workspace.has("later"));
    }
}

#[test]
fn signals_end_the_step_and_give_the_terminal_back() {
    for signal in [Signal::TERM, Signal::INT] {
        let workspace = Workspace::with_guide(&guide(&[WAIT, "touch later"]));
        let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--yes"]);
        let is_cooked = |terminal: &Terminal| {
            format!("{:?}", terminal.master.get_termios().unwrap().local_flags).contains("ICANON")
        };
        terminal.expect("waiting");
        assert!(!is_cooked(&terminal));
        kill_process(Pid::from_raw(terminal.pid().cast_signed()).unwrap(), signal).unwrap();
        terminal.exits(130);
        assert!(is_cooked(&terminal) && !workspace.has("later"));
        wait_until("the step to end", || !is_alive(&workspace.read("pid")));
    }
}

#[test]
fn keys_typed_during_a_step_do_not_approve_the_next() {
    let workspace = Workspace::with_guide(&guide(&[
        "echo wai''ting\nuntil [ -e go ]; do sleep 0.05; done",
        "touch later",
    ]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal.expect("Run it?").answer("y").expect("waiting").answer("y").answer("y");
    workspace.write("go", "");
    terminal.expect("Run it?").answer("q").exits(130);
    assert!(!workspace.has("later"));
}
