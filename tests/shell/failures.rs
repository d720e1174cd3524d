//! What a shell says of a failure, and the proof that one stops a step.

use std::os::unix::fs::PermissionsExt;

use mdstep::shell::{Controls, Ending, StepOptions};

use crate::live::{approved, pass, start, unobserved};
use crate::support::{Workspace, guide};

#[tokio::test]
async fn a_failure_names_its_command_its_line_and_what_did_not_run() {
    let workspace = Workspace::default();
    let mut shell = start(&workspace, &Controls::default()).await;
    pass(&mut shell, "f() { true; false; }").await;
    let cases: [(&str, usize, &str, &[&str]); 7] = [
        ("true\n\ncd missing # why\n# next\nmake\nmake install", 2, "cd missing", &["make", "make install"]),
        ("true && cd missing && make\nlast", 0, "cd missing", &["make", "last"]),
        ("true |\n  sh -c 'exit 3' | cat\nlast", 1, "sh -c 'exit 3'", &["last"]),
        ("for n in 1; do\n  (false)\n  inner\ndone\nouter", 1, "(false)", &["inner", "outer"]),
        ("true\nf 1", 1, "f 1", &[]),
        ("true\n: ${missing:?}\nlast", 1, ": ${missing:?}", &["last"]),
        ("[ -f x ] && last", 0, "[ -f x ]", &["last"]),
    ];
    for (script, line, command, not_run) in cases {
        let failure = shell.run(&approved(script), None, unobserved()).await.unwrap().failure.unwrap();
        assert_eq!((failure.line, failure.command.as_str()), (line, command), "{script}");
        assert_eq!(failure.not_run, not_run, "{script}");
    }
}

#[tokio::test]
async fn a_status_that_the_next_step_reads_excuses_only_the_last_command() {
    let workspace = Workspace::default();
    let mut shell = start(&workspace, &Controls::default()).await;
    let options = StepOptions { status_is_read: true, ..StepOptions::default() };
    for (script, status) in [("false\ntrue", 1), ("true\n(exit 3)", 0)] {
        let end = shell.run_with(&approved(script), &options, unobserved()).await.unwrap();
        assert_eq!(end.ending, Ending::Status(status), "{script}");
    }
    pass(&mut shell, "[ $? = 3 ]").await;
}

#[test]
fn a_shell_in_which_a_failure_would_not_stop_runs_nothing() {
    let workspace = Workspace::with_guide(&guide(&["touch ran"]));
    let bash = std::env::var("MDSTEP_BASH_PATH").unwrap_or("bash".to_owned());
    let without_traps =
        format!("#!/bin/sh\nPROMPT_COMMAND=\"enable -n trap; $PROMPT_COMMAND\" exec {bash} \"$@\"\n");
    let wrapper = workspace.write("deaf-bash", without_traps);
    std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o755)).unwrap();
    let workspace = workspace.env("MDSTEP_BASH_PATH", wrapper.display().to_string());
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(4).says("would not stop a step");
    assert!(!workspace.has("ran"));
}
