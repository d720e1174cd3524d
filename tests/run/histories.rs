//! Random failures, kills, edits and resumes on this machine.

use crate::support::{Workspace, histories};

#[test]
fn no_step_is_skipped_or_repeated_and_the_report_says_what_ran() {
    histories::check(12, Workspace::default, &[], "");
}
