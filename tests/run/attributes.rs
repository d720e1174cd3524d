//! `needs`, `retry`, `allowFailure`, `always`, `timeout`, `background`, `cwd` and Runme's outputs.

use crate::run;
use crate::support::{Workspace, is_alive, wait_until};

fn steps(steps: &[(&str, &str)]) -> Workspace {
    Workspace::with_guide(
        &steps
            .iter()
            .map(|(info, script)| format!("```sh {{{info}}}\n{script}\n```\n\n"))
            .collect::<String>(),
    )
}

#[test]
fn needs_run_first_and_once() {
    let workspace =
        steps(&[("name=c needs=a,b", "echo c"), ("name=b needs=a", "echo b"), ("name=a", "echo a")]);
    run(&workspace, &[]).exits(0).prints("a\nb\nc\n");
    run(&workspace, &["--step", "b"]).exits(0).prints("a\nb\n");
    run(&workspace, &["--step", "c", "--skip", "a"]).exits(0).prints("b\nc\n");
}

#[test]
fn a_cycle_runs_nothing() {
    let workspace = steps(&[("name=a needs=b", "echo a"), ("name=b needs=a", "echo b")]);
    run(&workspace, &[]).exits(2).prints("");
    run(&workspace, &["--step", "a"]).exits(2).prints("").says("cycle");
}

#[test]
fn retry_is_the_number_of_further_tries() {
    let script = "echo x >> tries\n[ $(wc -l < tries) -ge 3 ]";
    run(&steps(&[("retry=2", script)]), &[]).exits(0);
    let workspace = steps(&[("retry=1", script)]);
    run(&workspace, &[]).exits(1);
    assert_eq!(workspace.read("tries"), "x\nx\n");
}

#[test]
fn an_allowed_failure_is_still_a_failure_in_the_report() {
    let workspace = steps(&[("allowFailure=true", "(exit 3)"), ("", "echo on")]);
    run(&workspace, &["--report", "r.json"]).exits(0).prints("on\n");
    assert!(workspace.read("r.json").contains(r#""outcome": "failed""#));
}

#[test]
fn clean_up_runs_after_a_failure_in_the_state_it_expects() {
    for failure in ["(exit 7)", "exit 7"] {
        let workspace = steps(&[
            ("", "mkdir sub; cd sub; A=1"),
            ("", failure),
            ("", "echo no"),
            ("always=true", "echo ${PWD##*/} $A"),
        ]);
        run(&workspace, &[]).exits(7).prints("sub 1\n");
    }
}

#[test]
fn a_step_has_its_own_timeout() {
    run(&steps(&[("timeout=300ms", "sleep 60"), ("always=true", "echo clean")]), &[])
        .exits(124)
        .says("timed out");
}

#[test]
fn a_background_step_has_its_own_output_and_ends_with_the_run() {
    let workspace = steps(&[
        ("", "WORD=serving"),
        ("name=server background=true", "echo $WORD\nsh -c 'echo $$ > pid; exec sleep 600'"),
        ("needs=server", "until [ -s pid ]; do sleep 0.05; done; echo up"),
    ]);
    run(&workspace, &[]).exits(0).prints("up\n").says("[server] serving");
    wait_until("the server to end", || !is_alive(&workspace.read("pid")));
}

#[test]
fn a_background_step_that_fails_stops_the_run() {
    let workspace = steps(&[
        ("background=true", "(exit 9)"),
        ("", "until grep -q 'status 9' log; do sleep 0.05; done"),
        ("", "touch later"),
    ]);
    let log = std::fs::File::create(workspace.path("log")).unwrap();
    let status = workspace
        .command(&["run", "setup.md", "--yes"])
        .stdin(std::process::Stdio::null())
        .stderr(log)
        .status();
    assert_eq!((status.unwrap().code(), workspace.has("later")), (Some(9), false));
}

#[test]
fn cwd_is_for_one_step() {
    let workspace = steps(&[("cwd=sub", "cat note; A=kept"), ("", "echo ${PWD##*/} $A")]);
    workspace.write("sub/note", "here\n");
    run(&workspace, &[]).exits(0).prints("here\nproject kept\n");
}

#[test]
fn outputs_reach_later_steps() {
    let workspace = steps(&[("name=CITY", "echo Oslo"), ("", "echo Bergen"), ("", "echo \"$CITY and $__\"")]);
    run(&workspace, &[]).exits(0).prints("Oslo\nBergen\nOslo and Bergen\n");
}

#[test]
fn tags_select_steps() {
    let workspace = steps(&[("tag=db", "echo a"), ("", "echo b"), ("tag=web,db", "echo c")]);
    run(&workspace, &["--tag", "db"]).exits(0).prints("a\nc\n");
}
