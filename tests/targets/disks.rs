//! A home that is really full or read-only. Bubblewrap makes the mounts, around mdstep itself.

use std::process::Command;

use crate::support::{Output, Workspace, guide};

const FILL: &str = "{ cat /dev/zero > ~/filler || true; } 2> /dev/null";

/// Runs a script in which `mdstep` is the binary, with `mount` and then the home as bubblewrap's last arguments.
fn with_home(workspace: &Workspace, mount: &[&str], script: &str) -> Output {
    let mut command = Command::new("bwrap");
    command.args(["--dev-bind", "/", "/"]).args(mount).arg(&workspace.home);
    command.args([
        "bash",
        "-c",
        &format!("mdstep() {{ \"$0\" \"$@\"; }}\n{script}"),
        env!("CARGO_BIN_EXE_mdstep"),
    ]);
    Output::of(command.current_dir(&workspace.folder).env_clear().envs(workspace.env.iter().cloned()), "")
}

fn with_small_home(workspace: &Workspace, script: &str) -> Output {
    with_home(workspace, &["--size", "1048576", "--tmpfs"], script)
}

#[test]
fn a_read_only_home_costs_a_warning() {
    let workspace = Workspace::with_guide(&guide(&["echo ok"]));
    let mount = ["--ro-bind", workspace.home.to_str().unwrap()];
    with_home(&workspace, &mount, "mdstep run setup.md --yes")
        .exits(0)
        .prints("ok\n")
        .says("Read-only file system");
}

#[test]
fn a_disk_that_fills_in_mid_run_costs_a_warning_and_keeps_what_was_logged() {
    let workspace = Workspace::with_guide(&guide(&["echo ear''ly", FILL, "seq 3000", "echo late"]));
    let output = with_small_home(
        &workspace,
        "mdstep run setup.md --yes | tail -1 && mdstep logs show | grep -o early",
    );
    output.exits(0).prints("late\nearly\n").says("No space left");
}

#[test]
fn a_resume_after_a_full_disk_never_skips_a_step_that_did_not_pass() {
    let workspace =
        Workspace::with_guide(&guide(&["echo one", FILL, "seq 3000 > /dev/null", "test -e go && echo last"]));
    let script = "mdstep run setup.md --yes; echo $?; rm ~/filler; touch go; mdstep run setup.md --yes --resume | tail -1";
    with_small_home(&workspace, script).exits(0).prints("one\n1\nlast\n");
}

#[test]
fn a_report_that_does_not_fit_is_an_error_and_no_older_one_stands_in_for_it() {
    let workspace = Workspace::with_guide(&guide(&["seq 9000", FILL]));
    let script = "echo older > ~/r.json; mdstep run setup.md --yes --report ~/r.json > /dev/null; echo $?; grep -c older ~/r.json";
    with_small_home(&workspace, script).prints("4\n0\n").says("r.json: No space left");
}
