//! What the journal keeps and for how long, and that harmless values are left whole.

use crate::support::{Workspace, guide};
use crate::{everything_stored, run};

#[test]
fn ordinary_words_and_keys_are_not_damaged() {
    let workspace = Workspace::with_guide(&guide(&[
        "SORT_KEY=name DB_PASSWORD=postgres\nS3_KEY=backups/db.tar CACHE_KEY=build-$(echo 3f9a8c7e12d4b6a0)",
        "echo hostname,username postgres://x",
        "test -e ready",
        "echo $S3_KEY $CACHE_KEY",
    ]));
    run(&workspace, &[]).exits(1).prints("hostname,username postgres://x\n");
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(0).prints("backups/db.tar build-3f9a8c7e12d4b6a0\n");
}

#[test]
fn values_are_kept_only_while_the_run_can_be_resumed() {
    let workspace = Workspace::with_guide(&guide(&["NOTE=$(printf %s plain -value)", "test -e ready"]));
    run(&workspace, &[]).exits(1);
    assert!(everything_stored(&workspace).contains("plain-value"));
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(0);
    assert!(!everything_stored(&workspace).contains("plain-value"));
    run(&workspace, &["--resume"]).exits(0).says("nothing to resume");
}

#[test]
fn a_journal_goes_with_its_log() {
    let workspace = Workspace::with_guide(&guide(&["NOTE=$(printf %s plain -value)", "false"]))
        .env("MDSTEP_LOG_MAX_RUNS", "2");
    workspace.write("other.md", guide(&["true"]));
    run(&workspace, &[]).exits(1);
    for is_kept in [true, false] {
        workspace.mdstep(&["run", "other.md", "--yes"]).exits(0);
        assert_eq!(everything_stored(&workspace).contains("plain-value"), is_kept);
    }
}
