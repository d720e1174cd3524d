//! A container's life, and what happens when one cannot be had.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::{Workspace, guide, wait_until};
use crate::{CONTAINER_ENGINES, IMAGE, engine_says, run, workspace, wrap};

/// A run whose first step is under way, and the name of its container.
fn running(workspace: &Workspace, engine: &str) -> (Child, String) {
    let child = started(workspace, engine);
    let prefix = format!("mdstep-{}-", child.id());
    let name = labelled(engine).into_iter().find(|name| name.starts_with(&prefix));
    (child, name.unwrap())
}

fn started(workspace: &Workspace, engine: &str) -> Child {
    workspace.write("setup.md", guide(&["echo started\nsleep 60", "echo later"]));
    let mut command = workspace.command(&["run", "setup.md", "--yes", "--sandbox", engine]);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

fn labelled(engine: &str) -> Vec<String> {
    let names =
        engine_says(engine, &["ps", "--all", "--filter", "label=mdstep.owner", "--format", "{{.Names}}"]);
    names.lines().map(str::to_owned).collect()
}

#[test]
fn it_has_limits_and_its_death_is_no_success() {
    for engine in CONTAINER_ENGINES {
        let workspace = workspace();
        let (child, name) = running(&workspace, engine);
        let limits = engine_says(
            engine,
            &["inspect", "--format", "{{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}", &name],
        );
        assert_eq!(limits.trim(), "4294967296 2048");
        engine_says(engine, &["kill", &name]);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(4), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("unknown"), "{output:?}");
    }
}

#[test]
fn it_is_removed_on_exit() {
    for engine in CONTAINER_ENGINES {
        let workspace = workspace();
        let id = run(&workspace, &["sleep 60 &", "hostname"], &["--sandbox", engine]).exits(0).stdout;
        assert!(!engine_says(engine, &["ps", "--all", "--quiet"]).contains(id.trim()), "{engine}");
    }
}

#[test]
fn it_goes_with_a_killed_mdstep_and_an_orphan_goes_at_the_next_start() {
    for engine in CONTAINER_ENGINES {
        let workspace = workspace();
        let (mut child, name) = running(&workspace, engine);
        let owner =
            engine_says(engine, &["inspect", "--format", "{{index .Config.Labels \"mdstep.owner\"}}", &name]);
        let create = |name: &str| {
            let label = format!("mdstep.owner={}", owner.trim());
            engine_says(
                engine,
                &["create", "--network=none", "--name", name, "--label", &label, IMAGE, "true"],
            )
        };
        let (orphan, alive) = (format!("{name}0"), format!("mdstep-{}-0", std::process::id()));
        create(&orphan);
        create(&alive);
        child.kill().unwrap();
        child.wait().unwrap();
        wait_until("the container to go", || !labelled(engine).contains(&name));

        run(&workspace, &["true"], &["--sandbox", engine]).exits(0);
        wait_until("the orphan to go", || !labelled(engine).contains(&orphan));
        engine_says(engine, &["rm", &alive]);
    }
}

#[test]
fn the_folder_of_a_killed_bubblewrap_goes_at_the_next_start() {
    let temporary = tempfile::tempdir().unwrap();
    let workspace = workspace().env("TMPDIR", temporary.path().display().to_string());
    let folders = || {
        let names = std::fs::read_dir(temporary.path()).unwrap().flatten().map(|entry| entry.file_name());
        names.filter(|name| name.to_string_lossy().starts_with("mdstep-sandbox-")).count()
    };
    let mut child = started(&workspace, "bwrap");
    run(&workspace, &["true"], &["--sandbox", "bwrap"]).exits(0);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folders(), 1);
    run(&workspace, &["true"], &["--sandbox", "bwrap"]).exits(0);
    assert_eq!(folders(), 0);
}

#[test]
fn ports_are_published_on_loopback_only() {
    // The suite's engine has no bridge, so the request is what can be checked.
    let workspace = workspace();
    wrap(&workspace, "docker", &format!("echo \"$@\" >>{}", workspace.path("asked").display()));
    run(&workspace, &["true"], &["--sandbox", "docker", "--ports", "8088,18080:80"])
        .exits(0)
        .says("network on because of ports");
    assert!(workspace.read("asked").contains("--publish=127.0.0.1:8088:8088 --publish=127.0.0.1:18080:80"));
}

#[test]
fn podmans_container_starts_under_selinux_and_where_rootless_crun_has_no_limits() {
    let workspace = workspace();
    let refusal = "Error: OCI runtime error: crun: open `memory.max` for writing: No such file or directory";
    let stub = format!(
        "echo \"$@\" >>{}\ncase \"$*\" in *--memory=*) echo '{refusal}' >&2; exit 126 ;; esac",
        workspace.path("asked").display()
    );
    wrap(&workspace, "podman", &stub);
    run(&workspace, &["echo started"], &["--sandbox", "podman"]).exits(0).prints("started\n");
    assert!(workspace.read("asked").contains("--security-opt=label=disable"));
}

#[test]
fn nothing_falls_back_to_this_machine() {
    let registry = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let missing = format!("{}/missing", registry.server_addr());
    std::thread::spawn(move || {
        registry
            .incoming_requests()
            .for_each(|request| drop(request.respond(tiny_http::Response::empty(404))));
    });
    let refuses = |workspace: Workspace, flags: &[&str], reason: &str| {
        let mark = format!("touch {}", workspace.path("mark").display());
        run(&workspace, &[&mark], flags).exits(4).says(reason);
        assert!(!workspace.has("mark"));
    };
    for engine in CONTAINER_ENGINES {
        refuses(
            workspace(),
            &["--sandbox", engine, "--image", "localhost/mdstep-test:no-bash"],
            "has no bash",
        );
    }
    refuses(workspace(), &["--sandbox", "docker", "--image", &missing], "cannot pull");
    let stopped = workspace();
    let socket = format!("unix://{}", stopped.path("no.sock").display());
    refuses(stopped.env("DOCKER_HOST", socket), &["--sandbox", "docker"], "Start Docker");
}
