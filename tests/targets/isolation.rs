//! What a sandbox can and cannot reach, shown on files and sockets made here.

use std::net::TcpListener;

use crate::{ENGINES, run, workspace};

#[test]
fn only_the_working_folder_is_seen_and_it_is_read_only() {
    for engine in ENGINES {
        let workspace = workspace();
        workspace.write("note", "visible\n");
        let private = workspace.write(workspace.home.join("private"), "hidden\n");
        let look = format!("cat note\n[ ! -e {} ]\n[ ! -e /etc/shadow ]", private.display());
        let output = run(&workspace, &[&look, "touch mark"], &["--sandbox", engine]).exits(1);
        assert!(output.says("--writable-workdir").stdout.starts_with("visible\n"), "{engine}");
        assert!(!workspace.has("mark"), "{engine}");

        run(&workspace, &["touch mark"], &["--sandbox", engine, "--writable-workdir"]).exits(0);
        assert!(workspace.has("mark"), "{engine}");
    }
}

#[test]
fn another_working_folder_replaces_the_guides_whatever_its_name() {
    for engine in ENGINES {
        let workspace = workspace();
        workspace.write("a, \"b\":c/note", "inner\n");
        let flags = ["--sandbox", engine, "--workdir", "a, \"b\":c"];
        run(&workspace, &["cat note\n[ ! -e ../setup.md ]"], &flags).exits(0).prints("inner\n");
    }
}

#[test]
fn none_of_the_environment_goes_in() {
    for engine in ENGINES {
        let workspace = workspace().env("HOST_ONLY", "leaked").env("ftp_proxy", "leaked");
        let search = "{ env; cat /proc/1/environ || true; } 2>&1 | tr '\\0' '\\n' | grep -c leaked || true";
        run(&workspace, &[search], &["--sandbox", engine]).exits(0).prints("0\n");
    }
}

#[test]
fn there_is_no_network_until_it_is_asked_for() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    // From a file, so that the audit does not see a use of the network and stop the run first.
    let connect = format!("exec 3<>/dev/tcp/127.0.0.1/{}\n", listener.local_addr().unwrap().port());
    let workspace = workspace();
    workspace.write("connect.sh", connect);
    for engine in ENGINES {
        let routes = "[ \"$(wc -l </proc/net/route)\" -le 1 ]\necho no route";
        let output = run(&workspace, &[routes, "bash connect.sh"], &["--sandbox", engine]).exits(1);
        assert!(output.stdout.starts_with("no route\n"), "{engine}");
        assert!(listener.accept().is_err(), "{engine}");
    }
    run(&workspace, &["bash connect.sh"], &["--sandbox", "bwrap", "--network"]).exits(0);
    assert!(listener.accept().is_ok());
}

#[test]
fn this_machines_processes_are_out_of_sight() {
    for engine in ENGINES {
        let look = format!("[ ! -e /proc/{} ]", std::process::id());
        run(&workspace(), &[&look], &["--sandbox", engine]).exits(0);
    }
}

#[test]
fn sudo_works_for_root() {
    for engine in ENGINES {
        let script = "sudo -E -u root A=1 sh -c 'echo $A'\necho two | sudo tee /tmp/two\nsh -c 'sudo -n -- echo three'\nsudo -v";
        run(&workspace(), &[script, "sudo sh -c 'exit 6'"], &["--sandbox", engine])
            .exits(6)
            .prints("1\ntwo\nthree\n");
    }
    run(&workspace(), &["sudo -u guest id -un"], &["--sandbox", "docker"]).exits(0).prints("guest\n");
}

#[test]
fn front_matter_can_ask_for_a_sandbox() {
    let workspace = workspace();
    workspace.write("setup.md", "---\nsandbox: docker\n---\n\n```bash\ngrep ^ID= /etc/os-release\n```\n");
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).prints("ID=testos\n");
}
