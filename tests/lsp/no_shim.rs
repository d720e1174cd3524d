//! An editor like Helix: no dialogs, no lenses and no virtual documents.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::lsp::Editor;
use crate::support::{Workspace, guide, wait_until};

fn run_first_step(markdown: &str) -> Editor {
    let mut editor = Editor::open_in(Workspace::default(), json!({}), markdown);
    editor.act("```", "Run step");
    let dialog = editor.expect("window/showMessageRequest");
    editor.send(json!({ "id": dialog["id"], "error": { "code": -32601, "message": "Method not found" } }));
    editor
}

fn path(uri: &Value) -> PathBuf {
    url::Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap()
}

fn shows_diagnostic(editor: &mut Editor, text: &str) {
    editor.take(text, |message| message["params"]["diagnostics"].to_string().contains(text));
}

#[test]
fn approval_is_a_code_action_and_output_a_private_file() {
    let mut editor = run_first_step(&guide(&["echo x >> count\necho h''ello"]));
    shows_diagnostic(&mut editor, "echo x >> count");
    let approval = editor.action(editor.cursor("echo"), "Approve and run")["command"].take();
    let mut forged = approval.clone();
    forged["arguments"][0]["hash"] = json!("0000");
    editor.execute(&forged);
    editor.is_told("no longer open");
    assert!(!editor.workspace.has("count"));

    editor.execute(&approval);
    let file = path(&json!(editor.output_uri));
    wait_until("the output", || std::fs::read_to_string(&file).unwrap().contains("\nhello\n✓ passed"));
    assert_eq!(path(&editor.expect("window/showDocument")["params"]["uri"]), file);
    for private in [file.as_path(), file.parent().unwrap()] {
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    shows_diagnostic(&mut editor, "\\nhello");

    editor.settle();
    editor.act("```", "Run step");
    editor.action(editor.cursor("echo"), "Approve and run");
    editor.execute(&approval);
    editor.is_told("no longer open");
    editor.act("echo", "Skip");
    editor.settle();
    assert_eq!(editor.workspace.read("count"), "x\n");
    drop(editor);
    assert!(!file.exists());
}

#[test]
fn an_edit_is_made_in_a_file_and_shown_again() {
    let mut editor = run_first_step(&guide(&["touch first"]));
    editor.act("touch", "Edit");
    let file = path(&editor.expect("window/showDocument")["params"]["uri"]);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "touch first\n");
    std::fs::write(&file, "touch second\n").unwrap();
    editor.act("touch", "Answer: use the saved text");
    shows_diagnostic(&mut editor, "touch second");
    editor.act("touch", "Approve and run");
    editor.shows("passed");
    assert!(editor.workspace.has("second") && !editor.workspace.has("first") && !file.exists());
}

#[test]
fn actions_that_an_editor_applies_unseen_never_approve() {
    let mut editor = run_first_step(&guide(&["touch made"]));
    editor.action(editor.cursor("touch"), "Approve and run");
    let context = json!({ "diagnostics": [], "only": ["quickfix", "source.fixAll"] });
    let params =
        json!({ "textDocument": { "uri": editor.uri }, "range": editor.cursor("touch"), "context": context });
    assert_eq!(editor.request("textDocument/codeAction", params), json!([]));
}

#[test]
fn a_waiting_program_is_answered_through_a_file() {
    let mut editor = run_first_step(&guide(&["touch made\nread -rp 'Name? ' name\necho \"hi $name\""]));
    editor.act("touch", "Approve and run");
    editor.is_told("wait for input");
    editor.act("touch", "Type a line");
    let shown = editor.take("the file", |message| message["params"]["uri"].to_string().contains("/answer-"));
    std::fs::write(path(&shown["params"]["uri"]), "\u{feff}Ada\r\n").unwrap();
    editor.act("touch", "Answer: use the saved text");
    editor.shows("\nhi Ada\n✓");
}

#[test]
fn silencing_a_finding_asks_for_the_reason() {
    let mut editor = run_first_step(&guide(&["touch made", "rm old"]));
    editor.act("touch", "Approve and run");
    editor.settle();
    editor.act("rm old", "Silence delete-files");
    let shown = editor.take("the file", |message| message["params"]["uri"].to_string().contains("/answer-"));
    std::fs::write(path(&shown["params"]["uri"]), "made by the last release\n").unwrap();
    editor.act("rm old", "Answer: use the saved text");
    editor.accept_edit();
    assert!(editor.text().contains("rm old # mdstep-ignore delete-files: made by the last release\n"));
    assert!(editor.diagnostics().iter().all(|diagnostic| diagnostic["code"] != "delete-files"));
}
