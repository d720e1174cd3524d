//! Broken messages, editors that leave, and many runbooks at once.

use serde_json::{Value, json};

use crate::WAIT_FOR_GO;
use crate::support::lsp::{Editor, standard};
use crate::support::{Workspace, guide, is_alive, wait_until};

/// An editor whose step waits at a prompt, with the ids of the shell and of the program.
fn at_a_prompt() -> (Editor, [String; 2]) {
    let script =
        "echo $$ > shell\nsh -c 'echo $$ > program; printf \"Su\"\"re? \"; read answer && touch answered'";
    let mut editor = Editor::with_guide(&guide(&[script]));
    editor.click("Run", 1);
    editor.choose("Run");
    editor.shows("Sure?");
    let ids = ["shell", "program"].map(|name| editor.workspace.read(name));
    (editor, ids)
}

#[test]
fn the_server_outlives_malformed_messages() {
    let mut editor = Editor::with_guide(&guide(&["ls"]));
    let framed = |body: &[u8]| [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
    let deep = "[".repeat(100_000);
    let bodies: [(&[u8], i64); 6] = [
        (b"{not json", -32700),
        (b"\"\xff\"", -32700),
        (b"", -32700),
        (deep.as_bytes(), -32700),
        (b"[]", -32600),
        (b"{}", -32600),
    ];
    for (body, code) in bodies {
        editor.send_bytes(&framed(body));
        assert_eq!(editor.take("an error", |message| message["error"].is_object())["error"]["code"], code);
    }
    editor.send_bytes(b"noise\r\nContent-Length: many\r\n\r\nContent-Length: -1\r\n\r\nmore noise");
    editor.send(json!({ "id": 987_654, "result": { "title": "Run" } }));
    editor.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    assert_eq!(editor.call("textDocument/hover", json!({ "position": "here" }))["error"]["code"], -32602);
    assert_eq!(editor.call("no/suchMethod", Value::Null)["error"]["code"], -32601);
    assert!(editor.hover("ls").contains("low"));
}

#[test]
fn an_oversized_message_is_skipped() {
    let mut editor = Editor::with_guide(&guide(&["ls"]));
    let length = (64 << 20) + 1;
    editor.send_bytes(format!("Content-Length: {length}\r\n\r\n").as_bytes());
    editor.send_bytes(&vec![b' '; length]);
    editor.is_told("64 MiB");
    assert!(editor.hover("ls").contains("low"));
}

#[test]
fn wild_positions_and_arguments_harm_nothing() {
    let mut editor = Editor::with_guide("# 😀\n\n```sh\ntouch made\n```");
    let ends = [(0, 3), (4, 99), (u32::MAX, u32::MAX), (0, 0)]
        .map(|(line, at)| json!({ "line": line, "character": at }));
    for (start, end) in ends.iter().zip(ends.iter().rev()) {
        let range = json!({ "start": start, "end": end });
        let params = json!({ "textDocument": { "uri": editor.uri }, "position": start, "range": range });
        for method in ["hover", "definition", "references", "prepareRename", "completion", "codeAction"] {
            editor.request(&format!("textDocument/{method}"), params.clone());
        }
    }
    for arguments in [
        json!([]),
        json!([7]),
        json!([{ "uri": "file:///not/open.md" }]),
        json!([{ "uri": editor.uri, "step": 1 }]),
    ] {
        let response = editor
            .call("workspace/executeCommand", json!({ "command": "mdstep.runStep", "arguments": arguments }));
        assert_eq!(response["error"]["code"], -32602, "{arguments}");
    }
    assert!(!editor.workspace.has("made"));
}

#[test]
fn leaving_in_any_way_spares_the_step_and_answers_no_prompt() {
    let ways: [fn(&mut Editor); 4] = [
        |editor| {
            editor.request("shutdown", json!({}));
            editor.notify("exit", Value::Null);
            assert_eq!(editor.server.wait().unwrap().code(), Some(0));
        },
        Editor::close_input,
        |editor| editor.server.kill().unwrap(),
        |editor| {
            let id = rustix::process::Pid::from_child(&editor.server);
            rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
        },
    ];
    for leave in ways {
        let (mut editor, ids) = at_a_prompt();
        leave(&mut editor);
        wait_until("the server's end", || editor.server.try_wait().unwrap().is_some());
        assert!(ids.iter().all(|id| is_alive(id)));
        editor.workspace.mdstep(&["sessions", "stop", "setup.md"]).exits(0);
        wait_until("the shell's end", || !ids.iter().any(|id| is_alive(id)));
        assert!(!editor.workspace.has("answered"));
    }
}

#[test]
fn a_killed_shell_is_no_success_and_is_replaced() {
    let (mut editor, [shell, _]) = at_a_prompt();
    let id = rustix::process::Pid::from_raw(shell.trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(id, rustix::process::Signal::KILL).unwrap();
    assert!(!editor.shows("✗ ").contains("✓"));
    editor.edit("# Guide", "# Guide\n\n```sh\necho again\n```");
    editor.click("Run", 1);
    editor.shows("\nagain\n✓");
}

#[test]
fn twenty_runbooks_run_side_by_side() {
    let mut editor = Editor::open_in(Workspace::default().env("AUTO_APPROVE", "1"), standard(), "");
    let mut outputs = Vec::new();
    for number in 0..20 {
        editor.open(
            &format!("手順 {number}.md"),
            &guide(&[&format!("OWN={number}\n{WAIT_FOR_GO}"), "echo \"own:$OWN\""]),
        );
        editor.click("Run all", 1);
        editor.shows("\nwaiting\n");
        outputs.push(editor.output_uri.clone());
    }
    editor.workspace.write("go", "");
    for (number, uri) in outputs.into_iter().enumerate() {
        editor.output_uri = uri;
        editor.shows(&format!("\nown:{number}\n✓"));
    }
}

/// Only a debug build can be asked to panic.
#[cfg(debug_assertions)]
mod a_panic {
    use super::*;

    fn provoked_by(sign: &str, scripts: &[&str]) -> Editor {
        let workspace = Workspace::default().env("MDSTEP_PANIC_ON", sign).env("AUTO_APPROVE", "1");
        Editor::open_in(workspace, standard(), &guide(scripts))
    }

    #[test]
    fn in_a_request_fails_only_that_request() {
        let mut editor = provoked_by("documentSymbol", &["ls"]);
        let params = json!({ "textDocument": { "uri": editor.uri } });
        assert_eq!(editor.call("textDocument/documentSymbol", params)["error"]["code"], -32603);
        assert!(editor.hover("ls").contains("low"));
    }

    #[test]
    fn in_the_analysis_withdraws_the_steps_until_the_next_edit() {
        let mut editor = provoked_by("BOOM", &["touch made"]);
        let run = editor.lens("Run", 1);
        editor.edit("# Guide", "# BOOM");
        assert!(editor.diagnostics()[0]["message"].as_str().unwrap().contains("failed to read"));
        assert!(editor.lenses().is_empty());
        editor.call("workspace/executeCommand", run);
        editor.is_told("nothing ran");

        editor.edit("BOOM", "Mended");
        assert!(editor.diagnostics().is_empty() && !editor.workspace.has("made"));
        editor.click("Run", 1);
        editor.shows("✓");
    }

    #[test]
    fn in_a_run_is_no_success_and_stops_it() {
        let mut editor = provoked_by("BOOM", &["echo BO''OM", "touch later"]);
        editor.click("Run all", 1);
        editor.is_told("failed unexpectedly");
        editor.settle();
        assert!(!editor.output().contains("✓") && !editor.workspace.has("later"));
        editor.click("Run", 2);
        editor.shows("✓");
        assert!(editor.workspace.has("later"));
    }
}

#[test]
fn an_odd_capability_costs_only_itself() {
    let mut capabilities = crate::support::lsp::shim();
    capabilities["textDocument"]["hover"] = json!({ "contentFormat": 7 });
    capabilities["general"] = json!({ "positionEncodings": ["utf-8"], "markdown": [1] });
    let options = json!({ "settings": [], "auditOnly": true });
    let initialize =
        json!({ "processId": "me", "capabilities": capabilities, "initializationOptions": options });
    let mut editor = Editor::start(Workspace::default(), initialize);
    assert_eq!(editor.greeting["capabilities"]["positionEncoding"], "utf-8");
    editor.open("setup.md", &guide(&["ls"]));
    editor.expect("mdstep/state");
    assert_eq!(editor.lenses().len(), 1, "audit-only mode offers the risk alone");
}

#[test]
fn neovim_stays_in_step_after_a_carriage_return() {
    let initialize = json!({ "capabilities": {}, "clientInfo": { "name": "Neovim" } });
    let mut editor = Editor::start(Workspace::default(), initialize);
    // Like Neovim, the test's editor ends lines only at line feeds.
    editor.open("setup.md", "one\rtwo\rthree\r\n\n```sh\nls\r\n```\n");
    editor.edit("three\r", "three\r, four");
    editor.edit("ls", "rm -rf data");
    assert_eq!(editor.diagnostics()[0]["range"]["start"], editor.range("rm -rf")["start"]);
    assert!(editor.hover("rm -rf").contains("high"));
}
