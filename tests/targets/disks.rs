//! Disks that are really full, read-only or coming and going, mounted in a namespace around mdstep itself.

use std::process::Command;

use crate::support::{Output, Workspace, guide};

const FILL: &str = "{ cat /dev/zero > ~/filler || true; } 2> /dev/null";

/// Runs a script in which `mdstep` is the binary, and whose mounts nothing else sees.
fn with_own_mounts(workspace: &Workspace, script: &str) -> Output {
    let mut command = Command::new("unshare");
    command.args(["--mount", "bash", "-c", &format!("mdstep() {{ \"$0\" \"$@\"; }}\n{script}")]);
    command.arg(env!("CARGO_BIN_EXE_mdstep"));
    Output::of(command.current_dir(&workspace.folder).env_clear().envs(workspace.env.iter().cloned()), "")
}

fn with_small_home(workspace: &Workspace, script: &str) -> Output {
    with_own_mounts(workspace, &format!("mount -t tmpfs -o size=1m none ~ || exit 99\n{script}"))
}

#[test]
fn a_read_only_home_costs_a_warning() {
    let workspace = Workspace::with_guide(&guide(&["echo ok"]));
    with_own_mounts(&workspace, "mount --bind -o ro ~ ~ && mdstep run setup.md --yes")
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
    workspace.write("older.md", guide(&["true"]));
    let script = "mdstep run older.md --yes --report ~/r.json
        mdstep run setup.md --yes --report ~/r.json > /dev/null; echo $?; grep -c older ~/r.json";
    with_small_home(&workspace, script).prints("4\n0\n").says("r.json: No space left");
}

#[test]
fn bwrap_and_rehearsals_start_while_mounts_come_and_go() {
    let workspace = Workspace::default();
    workspace.write("guide/setup.md", guide(&["echo ok"]));
    // As a container engine does in its data folder, many times faster.
    workspace.write(
        "engine/churn.py",
        "import ctypes, os
libc, names = ctypes.CDLL(None), [b'mount-%d' % n for n in range(200)]
while not os.path.exists('stop'):
    for name in names: os.mkdir(name); assert libc.mount(b'none', name, b'tmpfs', 0, None) == 0
    for name in names: libc.umount2(name, 2); os.rmdir(name)
",
    );
    let script = "(cd engine && python3 churn.py) &
        for n in {1..10}; do mdstep run guide/setup.md --yes --sandbox bwrap; mdstep rehearse guide/setup.md; done
        touch engine/stop; wait $!";
    let output = with_own_mounts(&workspace, script).exits(0);
    assert_eq!(output.stdout.lines().filter(|line| *line == "ok").count(), 20, "{output:?}");
}
