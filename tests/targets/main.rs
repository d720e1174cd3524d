//! Sandboxes and remote hosts, on the real engines and sshd that `.ci/suites/targets` starts.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod behaviour;
mod clients;
mod completions;
mod containers;
mod disks;
mod fleet;
mod isolation;
mod rehearsal;
mod remote;
mod resuming;
mod shells;
mod solve;
mod testing;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use support::{Output, Workspace, guide};

const IMAGE: &str = "localhost/mdstep-test:bash";
const CONTAINER_ENGINES: [&str; 2] = ["docker", "podman"];
const ENGINES: [&str; 3] = ["bwrap", "docker", "podman"];

/// Reaches only the suite's engines, with its image, and its sshd as the host `testhost`.
fn workspace() -> Workspace {
    let mut workspace = Workspace::default().env("MDSTEP_SANDBOX_IMAGE", IMAGE);
    for name in ["DOCKER_HOST", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF"] {
        workspace = workspace.env(name, from_suite(name));
    }
    let (keys, port) = (from_suite("MDSTEP_TEST_SSH_FOLDER"), from_suite("MDSTEP_TEST_SSH_PORT"));
    let config = format!(
        "Host locked\nIdentityFile {keys}/locked\n\
         Host stranger\nUserKnownHostsFile {}/known_hosts\n\
         Host * !locked\nIdentityFile {keys}/user\n\
         Host *\nHostName 127.0.0.1\nPort {port}\nIdentitiesOnly yes\nUserKnownHostsFile {keys}/known_hosts\n",
        workspace.home.display()
    );
    // ssh looks for its configuration in the account's real home, whatever HOME says.
    let config = workspace.write(workspace.home.join("ssh_config"), config);
    wrap(&workspace, "ssh", &format!("set -- -F {} \"$@\"", config.display()));
    let path = format!("{}/bin:{}", workspace.home.display(), from_suite("PATH"));
    workspace.env("PATH", path)
}

/// Puts a script on PATH that runs `before`, and then the real program.
fn wrap(workspace: &Workspace, program: &str, before: &str) {
    let script = format!("#!/bin/sh\n{before}\nexec {} \"$@\"\n", which::which(program).unwrap().display());
    let path = workspace.write(workspace.home.join("bin").join(program), script);
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn run(workspace: &Workspace, scripts: &[&str], flags: &[&str]) -> Output {
    workspace.write("setup.md", guide(scripts));
    workspace.mdstep(&[&["run", "setup.md", "--yes"], flags].concat())
}

/// The output of a command to one of the suite's engines.
fn engine_says(engine: &str, arguments: &[&str]) -> String {
    from_suite("DOCKER_HOST");
    from_suite("CONTAINERS_STORAGE_CONF");
    Output::of(Command::new(engine).args(arguments), "").exits(0).stdout
}

fn from_suite(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run .ci/suites/targets"))
}
