//! Selectors, standing approval and bad input, with no terminal.

use crate::run;
use crate::support::{Workspace, guide};

fn four_steps() -> Workspace {
    Workspace::with_guide(
        "# A\n\n```sh\necho 1\n```\n\n# B\n\n```sh {name=two}\necho 2\n```\n\n## C\n\n```sh\necho 3\n```\n\n# D\n\n```sh\necho 4\n```\n",
    )
}

#[test]
fn selectors_narrow_the_run() {
    let workspace = four_steps();
    for (args, printed) in [
        (&["--step", "3", "--step", "two"][..], "2\n3\n"),
        (&["--step", "d"], "4\n"),
        (&["--from", "two"], "2\n3\n4\n"),
        (&["--to", "2"], "1\n2\n"),
        (&["--from", "2", "--to", "3", "--skip", "2"], "3\n"),
        (&["--section", "b"], "2\n3\n"),
        (&["--section", "## C"], "3\n"),
    ] {
        run(&workspace, args).exits(0).prints(printed);
    }
}

#[test]
fn a_wrong_selector_runs_nothing_and_says_why() {
    let workspace = four_steps();
    run(&workspace, &["--step", "twoo"]).exits(2).prints("").says("Did you mean \"two\"?");
    run(&workspace, &["--skip", "9"]).exits(2).prints("").says("no step \"9\"");
    run(&workspace, &["--from", "4", "--to", "1"]).exits(2).prints("").says("order");
    run(&workspace, &["--section", "Z"]).exits(2).prints("").says("No section");
}

#[test]
fn auto_approve_is_announced() {
    let workspace = Workspace::with_guide(&guide(&["echo hi"])).env("AUTO_APPROVE", "yes");
    workspace.mdstep(&["run", "setup.md"]).exits(0).prints("hi\n").says("AUTO_APPROVE");
}

#[test]
fn a_flag_before_the_subcommand_is_never_dropped() {
    let workspace = Workspace::with_guide(&guide(&["echo hi"]));
    workspace
        .mdstep(&["--dry-run", "run", "setup.md", "--yes"])
        .exits(2)
        .prints("")
        .says("put --dry-run after `run`");
    workspace.mdstep(&["--env-file", "/dev/null", "run", "setup.md", "--yes"]).exits(0).prints("hi\n");
}

#[test]
fn a_dry_run_shows_scripts_and_refusals() {
    let workspace = Workspace::with_guide(&guide(&["touch <file>", "mkfs.ext4 /dev/sdzz9"]));
    let output = workspace.mdstep(&["run", "setup.md", "--dry-run", "--var", "file=made"]).exits(0);
    assert!(output.stdout.contains("touch made") && output.stdout.contains("would be refused"), "{output:?}");
    assert!(!workspace.has("made"));
}

#[test]
fn the_live_shell_can_make_a_step_blocked() {
    let workspace = Workspace::with_guide(&guide(&["DISK=$(cat disk)", "touch early\nmkfs.ext4 \"$DISK\""]));
    workspace.write("disk", "/dev/sdzz9");
    run(&workspace, &[]).exits(3).says("/dev/sdzz9");
    assert!(!workspace.has("early"));
}

#[test]
fn the_run_has_a_time_limit() {
    let workspace = Workspace::with_guide(&guide(&["sleep 60", "touch later"])).env("EXECUTE_TIMEOUT", "1");
    run(&workspace, &[]).exits(124).says("EXECUTE_TIMEOUT");
    assert!(!workspace.has("later"));
}

#[test]
fn a_failure_early_in_a_pipeline_fails_the_step() {
    run(&Workspace::with_guide(&guide(&["(exit 3) | cat"])), &[]).exits(3).says("`(exit 3)` failed");
}

#[test]
fn a_run_names_what_it_left_out() {
    let workspace = Workspace::with_guide("```sh\n> info memory\n```\n\n```sh\necho ok\n```\n");
    run(&workspace, &[]).exits(0).prints("ok\n").says("Left out line 1");
}

#[test]
fn a_file_that_is_no_guide_gets_one_line() {
    let workspace = Workspace::with_guide("Only prose.\n");
    workspace.write("binary.md", [0x7f, b'E', b'L', b'F', 2, 1, 1, 0, 0, 0, 0xff, 0xfe, 0, 0, 3]);
    for (file, cause) in [
        ("setup.md", "No steps"),
        ("stup.md", "Did you mean setup.md?"),
        ("setup", "Did you mean setup.md?"),
        (".", "folder"),
        ("binary.md", "binary"),
    ] {
        let output = workspace.mdstep(&["run", file, "--yes"]).exits(2).says(cause);
        assert_eq!(output.stderr.lines().count(), 1, "{output:?}");
    }
}

#[test]
fn hosts_can_be_mapped_to_this_machine() {
    let workspace =
        Workspace::with_guide("```console\nweb1 $ echo a\n```\n\n```console\ndb1 $ echo b\n```\n");
    run(&workspace, &["--host", "web1=local"]).exits(2).prints("").says("--host db1=");
    run(&workspace, &["--host", "web1=local", "--host", "db1=local"]).exits(0).prints("a\nb\n");
}

#[test]
fn carriage_returns_of_the_step_s_own_survive() {
    run(&Workspace::with_guide(&guide(&[r"printf 'a\r\nb\rc\r'"])), &[]).exits(0).prints("a\r\nb\rc\r");
}

#[test]
fn a_name_with_a_further_ending_gets_a_suggestion() {
    let workspace = Workspace::with_guide("# Deploy\n\n```sh\nls\n```\n");
    for flags in [["--section", "Deployment"], ["--step", "deploy-app"]] {
        run(&workspace, &flags).exits(2).says("Did you mean \"Deploy\"?");
    }
}
