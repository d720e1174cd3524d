//! An editor is only a view of its session.

use rustix::process::Signal;
use serde_json::json;

use super::{editor_in_mid_step, has_lens, open, session_in, sessions, signal, three_steps};
use crate::support::lsp::{Editor, shim, standard};
use crate::support::{Workspace, guide, is_alive, wait_until};

#[test]
fn opening_starts_no_session_and_one_in_which_nothing_ran_ends_at_once() {
    let workspace = three_steps();
    let mut editor = open(&workspace);
    editor.lenses();
    assert!(sessions(&workspace).is_empty());
    editor.click("Run all", 1);
    assert_eq!(session_in(&workspace, "waiting")["file"], json!(workspace.path("setup.md")));
    editor.choose("Quit");
    wait_until("the session's end", || sessions(&workspace).is_empty());
}

#[test]
fn a_new_editor_finds_the_shell_the_ticks_the_output_and_the_approval() {
    let workspace = three_steps();
    let mut first = editor_in_mid_step(&workspace);
    first.server.kill().unwrap();
    workspace.write("sub/go", "");
    session_in(&workspace, "waiting");
    assert!(!workspace.has("result"));

    let mut second = Editor::open_in(workspace.clone(), shim(), &workspace.read("setup.md"));
    let approval = second.expect("mdstep/approve");
    assert_eq!(approval["params"]["title"], "3. Step 3");
    assert!(second.lines.contains(&"waiting".to_owned()), "{:?}", second.lines);
    has_lens(&mut second, "✓ passed");
    assert!(second.hover("WORD in").contains("WORD=kept"));
    second.reply(&approval, json!({ "choice": "run", "hash": approval["params"]["hash"] }));
    second.until("the last step", |editor| editor.lines.contains(&"kept in sub".to_owned()));
    assert_eq!(workspace.read("count"), "ran\n");
}

#[test]
fn a_closed_runbook_answers_nothing_and_asks_again_when_it_is_opened() {
    let workspace = three_steps();
    let mut editor = editor_in_mid_step(&workspace);
    editor.close();
    editor.is_told("The run of setup.md goes on");
    workspace.write("sub/go", "");
    editor.is_told("waits for an answer");
    assert!(!editor.was_sent("window/showMessageRequest"));
    editor.open("setup.md", &workspace.read("setup.md"));
    editor.choose("Run");
    editor.shows("\nkept in sub\n");
}

#[test]
fn two_editors_see_one_run_and_the_first_answer_counts() {
    let workspace = Workspace::with_guide(&guide(&["echo once >> count"]));
    let (mut first, mut second) = (open(&workspace), open(&workspace));
    first.click("Run", 1);
    let dialogs = [&mut first, &mut second].map(|editor| editor.expect("window/showMessageRequest"));
    second.reply(&dialogs[1], json!({ "title": "Run" }));
    assert_eq!(first.expect("$/cancelRequest")["params"]["id"], dialogs[0]["id"]);
    first.reply(&dialogs[0], json!({ "title": "Run" }));
    has_lens(&mut first, "✓ passed");
    has_lens(&mut second, "✓ passed");
    assert_eq!(workspace.read("count"), "once\n");
}

#[test]
fn editors_that_start_at_once_share_one_session() {
    let workspace = Workspace::with_guide(&guide(&["echo $$ >> shells"])).env("AUTO_APPROVE", "1");
    let mut editors: Vec<_> = (0..4).map(|_| open(&workspace)).collect();
    for (number, editor) in editors.iter_mut().enumerate() {
        let argument = json!({ "uri": editor.uri, "text": format!("echo $$ >> shells # {number}") });
        let params = json!({ "command": "mdstep.runCommand", "arguments": [argument] });
        editor.send(json!({ "id": 1, "method": "workspace/executeCommand", "params": params }));
    }
    wait_until("four commands", || workspace.has("shells") && workspace.read("shells").lines().count() == 4);
    let shells = workspace.read("shells");
    assert!(shells.lines().all(|shell| shells.starts_with(shell)), "{shells}");
    assert_eq!(sessions(&workspace).len(), 1);
}

#[test]
fn a_session_follows_its_file_through_a_rename() {
    let workspace = three_steps();
    let mut editor = editor_in_mid_step(&workspace);
    std::fs::rename(workspace.path("setup.md"), workspace.path("moved.md")).unwrap();
    editor.close();
    editor.open("moved.md", &workspace.read("moved.md"));
    has_lens(&mut editor, "Interrupt");
    editor.click("Interrupt", 1);
    editor.choose("No");
    assert_eq!(session_in(&workspace, "idle")["file"], json!(workspace.path("moved.md")));
    workspace.mdstep(&["sessions", "stop", "moved.md"]).exits(0);
    workspace.write("sub/go", "");
    workspace.mdstep(&["run", "moved.md", "--resume", "--yes"]).exits(0);
    assert_eq!(workspace.read("result"), "kept in sub\n");
}

#[test]
fn an_editor_can_tell_of_a_rename_that_made_a_new_file() {
    let workspace = three_steps();
    let mut editor = editor_in_mid_step(&workspace);
    let old = editor.uri.clone();
    editor.close();
    editor.open("copy.md", &workspace.read("setup.md"));
    editor.notify("workspace/didRenameFiles", json!({ "files": [{ "oldUri": old, "newUri": editor.uri }] }));
    has_lens(&mut editor, "Interrupt");
}

#[test]
fn after_a_kill_the_file_shows_what_happened_and_no_step_starts_unrestored() {
    let workspace = three_steps();
    let mut editor = editor_in_mid_step(&workspace);
    signal(session_in(&workspace, "running")["pid"].as_u64().unwrap(), Signal::KILL);
    editor.is_told("The session was killed");
    wait_until("the shell's end", || !is_alive(&workspace.read("shell")));

    let mut editor = open(&workspace);
    for words in ["passed, in a shell that has ended", "was cut off", "Restore shell", "Resume"] {
        has_lens(&mut editor, words);
    }
    editor.click("Run", 3);
    editor.choose("Restore the shell first");
    editor.until("the last step", |editor| {
        if editor.was_sent("window/showMessageRequest") {
            editor.choose("Run");
        }
        editor.output().contains("\nkept in sub\n")
    });
    assert!(!workspace.has("count"));
}

#[test]
fn a_session_ends_when_it_has_been_idle_but_not_while_it_works() {
    let workspace = three_steps().env("MDSTEP_SESSION_IDLE", "100ms");
    drop(editor_in_mid_step(&workspace));
    std::thread::sleep(std::time::Duration::from_millis(700));
    session_in(&workspace, "running");
    workspace.write("sub/go", "");
    wait_until("the session's end", || sessions(&workspace).is_empty());
    assert!(!workspace.has("result"));
    wait_until("the shell's end", || !is_alive(&workspace.read("shell")));
    workspace.mdstep(&["run", "setup.md", "--resume", "--yes"]).exits(0).prints("kept in sub\n");
}

#[test]
fn quitting_says_how_to_return() {
    let workspace = three_steps();
    let mut editor = editor_in_mid_step(&workspace);
    editor.request("shutdown", json!({}));
    editor.is_told(&format!("mdstep attach {}", session_in(&workspace, "running")["id"].as_str().unwrap()));
}

#[test]
fn the_picker_lists_and_stops_sessions() {
    let workspace = three_steps();
    drop(editor_in_mid_step(&workspace));
    session_in(&workspace, "running");
    let mut editor = Editor::start(workspace.clone(), json!({ "capabilities": standard() }));
    editor.execute(&json!({ "command": "mdstep.sessions", "arguments": [] }));
    editor.choose("setup.md (Running 2/3: Step 2)");
    editor.choose("Stop");
    editor.is_told("Stopped the session");
    assert!(sessions(&workspace).is_empty() && !workspace.has("count"));
}

#[test]
fn restricted_mode_shows_no_prompt_of_a_session() {
    let workspace = three_steps();
    let mut first = open(&workspace);
    first.click("Run all", 1);
    session_in(&workspace, "waiting");
    let options = json!({ "capabilities": standard(), "initializationOptions": { "auditOnly": true } });
    let mut restricted = Editor::start(workspace.clone(), options);
    restricted.open("setup.md", &workspace.read("setup.md"));
    first.choose("Run");
    first.shows("✓");
    restricted.lenses();
    assert!(!restricted.was_sent("window/showMessageRequest"));
}

#[test]
fn steps_reach_the_agent_of_whoever_attached_last() {
    let workspace = Workspace::with_guide(&guide(&["cat \"$SSH_AUTH_SOCK\""]));
    for name in ["first-agent", "second-agent"] {
        let agent = workspace.write(name, format!("{name}\n"));
        let mut editor =
            open(&workspace.clone().env("SSH_AUTH_SOCK", agent.to_str().unwrap()).env("AUTO_APPROVE", "1"));
        editor.click("Run", 1);
        editor.shows(&format!("\n{name}\n"));
        editor.settle();
    }
}

#[test]
fn a_run_on_another_host_stays_there_for_an_editor_with_other_settings() {
    let workspace = Workspace::with_guide(&guide(&["touch first", "touch second"]));
    // It stands for a host that is down, so that nothing can run there.
    let ssh = workspace.write("bin/ssh", "#!/bin/sh\necho \"$@\" >> \"$HOME/logins\"; exit 255\n");
    std::fs::set_permissions(ssh, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", workspace.path("bin").display(), std::env::var("PATH").unwrap());
    let workspace = workspace.env("PATH", path).env("AUTO_APPROVE", "1");
    let mut first = open(&workspace);
    first.click("Run", 1);
    first.shows("✓");
    let settings = json!({ "settings": { "mdstep": { "settings": { "SSH_DESTINATION": "db1" } } } });
    first.notify("workspace/didChangeConfiguration", settings);
    first.click("Run", 2);
    first.settle();
    let logins = || std::fs::read_to_string(workspace.home.join("logins")).unwrap().lines().count();
    let before = logins();

    let mut second = open(&workspace);
    second.click("Run", 2);
    second.settle();
    assert!(logins() > before && !workspace.has("second"));
}
