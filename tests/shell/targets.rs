//! Targets that are refused before anything starts. The `targets` suite has the rest.

use crate::support::{Output, Workspace, guide};

fn refused(workspace: &Workspace, flags: &[&str], exit: i32) -> Output {
    workspace.write("setup.md", guide(&[": >ran"]));
    let output = workspace.mdstep(&[&["run", "setup.md", "--yes"], flags].concat()).exits(exit);
    assert!(!workspace.has("ran"));
    output
}

/// No engine and no ssh can start, even if a check fails.
fn without_programs() -> Workspace {
    Workspace::default().env("PATH", "/nowhere")
}

#[test]
fn a_missing_program_never_falls_back_to_this_machine() {
    for engine in ["docker", "podman", "bwrap"] {
        refused(&without_programs(), &["--sandbox", engine], 4).says(&format!("{engine} is not installed"));
    }
    refused(&without_programs(), &["--ssh", "localhost"], 4).says("ssh is not installed");
}

#[test]
fn a_name_is_never_an_option() {
    for host in ["-oProxyCommand=true", "me@-x", "a b", "a;b", "$(x)", "ssh://-x"] {
        refused(&without_programs(), &[&format!("--ssh={host}")], 2);
    }
    refused(&without_programs(), &["--sandbox", "docker", "--image=--privileged"], 2);
}

#[test]
fn ports_folders_and_policies_are_checked() {
    let workspace = without_programs();
    workspace.write("off.json", r#"{"networkAccess":"off","filesystemScope":"workdir-only"}"#);
    workspace.write("typo.json", r#"{"network":"off"}"#);
    let cases: [(&[&str], &str); 6] = [
        (&["--ports", "0.0.0.0:80:80"], "not a port"),
        (&["--ports", "70000"], "not a port"),
        (&["--workdir", "nowhere"], "not a folder"),
        (&["--workdir", "/"], "whole machine"),
        (&["--sandbox-policy", "off.json", "--network"], "turns the network off"),
        (&["--sandbox-policy", "typo.json"], "typo.json: unknown field"),
    ];
    for (flags, reason) in cases {
        refused(&workspace, &[&["--sandbox", "docker"], flags].concat(), 2).says(reason);
    }
}

#[test]
fn a_flag_that_counts_on_a_sandbox_is_refused_without_one() {
    let workspace = Workspace::default();
    workspace.write("policy.json", "{}");
    for flags in [
        &["--image", "ubuntu"][..],
        &["--ports", "8088"],
        &["--sandbox-policy", "policy.json"],
        &["--workdir", "."],
        &["--writable-workdir"],
    ] {
        refused(&workspace, flags, 2).says(flags[0]).says("Add --sandbox");
    }
}
