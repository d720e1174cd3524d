//! One guide on several hosts. Each is a login of its own to the suite's sshd.

use std::os::unix::fs::PermissionsExt;

use crate::support::Workspace;
use crate::support::terminal::Terminal;
use crate::{run, wrap};

/// A host learns its own name from `$WHO`, which its shell is started with.
fn workspace() -> Workspace {
    let workspace = crate::workspace();
    let config = workspace.home.join("ssh_config");
    let named = r#"a=; for word; do shift; [ "$a" != host ] || word="WHO=$who; export WHO; $word"; case $a in --) who=$word; a=host ;; *) a=$word ;; esac; set -- "$@" "$word"; done"#;
    wrap(&workspace, "ssh", &format!("{named}\nset -- -F {} \"$@\"", config.display()));
    workspace
}

#[test]
fn a_failure_stops_further_hosts_and_a_resume_takes_only_what_is_unfinished() {
    let workspace = workspace();
    let check = format!("test $WHO != web2 || test -e {}", workspace.path("ready").display());
    let scripts = ["echo \"a $WHO\"", &check, "echo \"b $WHO\""];
    run(&workspace, &scripts, &["--ssh", "web1,web2,web3"])
        .exits(1)
        .prints("a web1\nb web1\na web2\n")
        .says("Not started: web3");
    workspace.write("ready", "");
    run(&workspace, &scripts, &["--resume"]).exits(0).prints("b web2\na web3\nb web3\n");
    let transcript = workspace.mdstep(&["logs", "show", "--format", "markdown"]).stdout;
    assert!(transcript.contains("- On: ssh web1, ssh web2, ssh web3"), "{transcript}");
}

#[test]
fn an_incident_rolls_through_the_hosts_and_back_from_the_second() {
    let workspace = workspace();
    let guide = "## Restart\n\n```sh\necho \"restarted $WHO\"\n```\n\n```sh\ntest $WHO != web2\n```\n\n## Roll back\n\n```sh\necho \"rolled back $WHO\"\n```\n";
    workspace.write("setup.md", guide);
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--ssh", "web1,web2,web3"]);
    terminal
        .past_the_route()
        .expect("Also for web2, web3")
        .expect("Run it?")
        .answer("y")
        .expect("restarted web1");
    terminal
        .expect("Run it?")
        .answer("y")
        .expect("restarted web2")
        .expect("Choose")
        .answer("go")
        .expect("Choose")
        .answer("go to");
    terminal
        .expect("Run it?")
        .answer("y")
        .expect("rolled back web2")
        .expect("Choose")
        .answer("end")
        .expect("web3")
        .exits(1);
    assert!(!terminal.transcript().contains("restarted web3"));
}

#[test]
fn a_group_comes_from_the_inventory() {
    let workspace = workspace();
    let listing = r#"{"_meta":{"hostvars":{"b":{"ansible_host":"web2"}}},"web":{"hosts":["web1"],"children":["edge"]},"edge":{"hosts":["b","web3"]},"db":{"hosts":["db1"]}}"#;
    let program = workspace
        .write(workspace.home.join("bin/ansible-inventory"), format!("#!/bin/sh\necho '{listing}'\n"));
    std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
    let output = run(&workspace, &["echo $WHO"], &["--ssh", "@web", "--serial", "2"]).exits(0);
    let mut hosts: Vec<&str> = output.stdout.lines().collect();
    hosts.sort_unstable();
    assert_eq!(hosts, ["web1", "web2", "web3"]);
    run(&workspace, &["true"], &["--ssh", "@cache"]).exits(2).says("no hosts in the group");
}
