//! Who may reach a session, and what a bad client can do to it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{editor_in_mid_step, open, session_in, sessions, three_steps};
use crate::WAIT_FOR_GO;
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide, wait_until};

/// With its sessions in a folder that the test can look into.
fn apart(workspace: Workspace) -> (Workspace, PathBuf, tempfile::TempDir) {
    let parent = tempfile::tempdir_in("/tmp").unwrap();
    let folder = parent.path().join(format!("mdstep-{}", rustix::process::geteuid().as_raw()));
    (workspace.env("MDSTEP_SESSION_DIR", parent.path().to_str().unwrap()), folder, parent)
}

fn socket_in(folder: &std::path::Path) -> PathBuf {
    let mut paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().unwrap() == "sock").unwrap()
}

fn stop(workspace: &Workspace) {
    workspace.mdstep(&["sessions", "stop", "--all"]).exits(0);
}

#[test]
fn the_folder_is_private_and_one_that_is_not_is_refused() {
    let (workspace, folder, _parent) = apart(three_steps());
    let mut editor = editor_in_mid_step(&workspace);
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    stop(&workspace);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
    editor.settle();
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    editor.click("Run all", 1);
    editor.is_told("only you can reach");
}

#[test]
fn a_folder_cannot_choose_a_session_or_end_it_early() {
    let workspace = three_steps();
    let chosen = workspace.path("chosen");
    workspace.write(".env", format!("MDSTEP_SESSION_DIR={}\nMDSTEP_SESSION_IDLE=1ms\n", chosen.display()));
    drop(editor_in_mid_step(&workspace));
    workspace.write("sub/go", "");
    session_in(&workspace, "waiting");
    std::thread::sleep(std::time::Duration::from_millis(600));
    assert!(!chosen.exists() && sessions(&workspace).len() == 1);
}

#[test]
fn a_client_of_another_version_or_none_leaves_the_run_alone() {
    let (workspace, folder, _parent) = apart(three_steps());
    let mut editor = editor_in_mid_step(&workspace);
    let mut stranger = UnixStream::connect(socket_in(&folder)).unwrap();
    write!(stranger, "{}\n{}\n\"Cancel\"\n", json!({ "version": "99.0.0" }), json!({ "client": "Terminal" }))
        .ok();
    let mut greeting = String::new();
    BufReader::new(stranger).read_line(&mut greeting).unwrap();
    assert!(
        serde_json::from_str::<Value>(&greeting).unwrap()["refusal"].as_str().unwrap().contains("version")
    );
    UnixStream::connect(socket_in(&folder)).unwrap().write_all(b"\xff not json\n").unwrap();
    workspace.write("sub/go", "");
    editor.choose("Run");
    editor.shows("\nkept in sub\n");
    stop(&workspace);
}

#[test]
fn a_session_of_another_version_is_named_with_the_remedy() {
    let (workspace, folder, _parent) = apart(three_steps());
    drop(editor_in_mid_step(&workspace));
    let socket = socket_in(&folder);
    let card = std::fs::read(socket.with_extension("json")).unwrap();
    stop(&workspace);
    let listener = UnixListener::bind(&socket).unwrap();
    std::fs::write(socket.with_extension("json"), card).unwrap();
    std::thread::spawn(move || {
        let greet =
            |mut client: UnixStream| writeln!(client, "{}", json!({ "version": "99.0.0" })).map(|()| client);
        let _held: Vec<_> = listener.incoming().flatten().map(greet).collect();
    });
    Terminal::start(&workspace, &["attach"]).expect("mdstep 99.0.0").expect("mdstep sessions stop").exits(4);
    open(&workspace).is_told("mdstep 99.0.0");
}

#[test]
fn a_client_that_stops_reading_stalls_no_step_and_a_late_one_gets_the_end() {
    let flood =
        "head -c 12000000 /dev/zero | tr '\\0' x | fold -w 999\necho; echo the-end; touch done\nsleep 600";
    let (workspace, folder, _parent) =
        apart(Workspace::with_guide(&guide(&[&format!("{WAIT_FOR_GO}\n{flood}")])));
    Terminal::start(&workspace, &["run", "setup.md", "--yes"]).expect("waiting").press("\x1c").exits(130);
    let mut stuck = UnixStream::connect(socket_in(&folder)).unwrap();
    let greeting = json!({ "version": env!("CARGO_PKG_VERSION") });
    write!(stuck, "{greeting}\n{}\n", json!({ "client": "Terminal" })).unwrap();
    let mut notices = BufReader::new(stuck).lines().map(Result::unwrap);
    notices.find(|notice| notice == "\"CaughtUp\"").unwrap();
    workspace.write("go", "");
    wait_until("the flood's end", || workspace.has("done"));
    assert!(notices.any(|notice| notice.starts_with("{\"Skipped\"")));

    let mut late = Terminal::start(&workspace, &["attach"]);
    late.expect("are not shown here").expect("the-end");
    assert!(late.transcript().len() < 1 << 20);
    stop(&workspace);
}
