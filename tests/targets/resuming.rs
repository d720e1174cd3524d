//! A resumed run goes on where the last one was.

use crate::support::histories;
use crate::{ENGINES, run, workspace};

#[test]
fn random_histories_stay_on_their_host() {
    histories::check(4, workspace, &["--ssh", "testhost"], "remote");
}

#[test]
fn another_place_is_refused() {
    let (workspace, scripts) = (workspace(), ["false", "touch here"]);
    run(&workspace, &scripts, &["--ssh", "testhost"]).exits(1);
    run(&workspace, &scripts, &["--resume", "--sandbox", "bwrap"]).exits(2).says("was on ssh testhost");
    assert!(!workspace.has("here"));
}

#[test]
fn a_sandbox_is_resumed_as_a_sandbox_and_keeps_its_state_when_it_is_allowed_more() {
    for engine in ENGINES {
        let (workspace, scripts) = (workspace(), ["KEPT=yes", "echo \"$KEPT\" > out"]);
        run(&workspace, &scripts, &["--sandbox", engine]).exits(1);
        run(&workspace, &scripts, &["--resume"]).exits(1).says("sandbox");
        assert!(!workspace.has("out"));
        run(&workspace, &scripts, &["--resume", "--sandbox", engine, "--writable-workdir"]).exits(0);
        assert_eq!(workspace.read("out"), "yes\n");
    }
}
