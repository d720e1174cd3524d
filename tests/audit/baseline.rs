//! `mdstep audit --baseline`.

use crate::support::{Workspace, guide};

const CHECK: [&str; 4] = ["audit", ".", "--baseline", "accepted.json"];

fn recorded(steps: &[&str]) -> Workspace {
    let workspace = Workspace::with_guide(&guide(steps));
    workspace.mdstep(&[&CHECK[..], &["--update-baseline"]].concat()).exits(0);
    workspace
}

#[test]
fn only_new_findings_fail() {
    let workspace = recorded(&["rm a", "D=b; rm -r $D"]);
    for (steps, new) in [
        (&["ls", "D=b; rm -r $D", "ls\n  rm   a"][..], 0),
        (&["rm a", "rm a"], 1),
        (&["rm c"], 1),
        (&["D=/; rm -r $D"], 1),
    ] {
        workspace.write("setup.md", guide(steps).replace('\n', "\r\n"));
        let output = workspace.mdstep(&[&CHECK[..], &["--format", "json"]].concat()).exits(if new > 0 {
            3
        } else {
            0
        });
        assert_eq!(output.json()["files"][0]["findings"].as_array().unwrap().len(), new, "{steps:?}");
    }
}

#[test]
fn a_guide_is_known_by_any_path_and_keeps_its_entries_when_another_is_recorded() {
    let workspace = recorded(&["rm a"]);
    workspace.write("docs/other.md", guide(&["rm a"]));
    workspace.mdstep(&CHECK).exits(3).says("1 finding, 1 in the baseline.");
    workspace.mdstep(&["audit", "docs", "--baseline", "docs/../accepted.json", "--update-baseline"]).exits(0);
    let folder = workspace.folder.to_str().unwrap();
    workspace
        .mdstep(&["audit", folder, "--baseline", "accepted.json"])
        .exits(0)
        .says("no findings, 2 in the baseline.");
}

#[test]
fn a_missing_or_foreign_baseline_is_an_error_and_is_not_overwritten() {
    let workspace = Workspace::with_guide(&guide(&["rm a"]));
    workspace.mdstep(&CHECK).exits(2).says("--update-baseline");
    for (text, cause) in [
        ("# Notes\n", "not a baseline"),
        (r#"{"version":2}"#, "version 2"),
        (r#"{"version":1,"name":"a"}"#, "not a baseline"),
    ] {
        workspace.write("accepted.json", text);
        workspace.mdstep(&[&CHECK[..], &["--update-baseline"]].concat()).exits(2).says(cause);
        assert_eq!(std::fs::read_to_string(workspace.folder.join("accepted.json")).unwrap(), text);
    }
}

#[test]
fn a_blocked_finding_is_never_excused() {
    let workspace = Workspace::with_guide(&guide(&["rm a", "mkfs.ext4 /dev/sdzz9"]));
    workspace.mdstep(&[&CHECK[..], &["--update-baseline"]].concat()).exits(3);
    workspace.mdstep(&CHECK).exits(3).says("1 finding, 1 in the baseline.");
}
