//! What was approved is what runs, and nothing else approves.

use serde_json::{Value, json};

use crate::BLOCKED;
use crate::support::lsp::{Editor, list, standard};
use crate::support::{Workspace, guide};

#[test]
fn approval_shows_the_script_the_risk_and_the_place() {
    for capabilities in [standard(), json!({}), Value::Null] {
        let mut editor =
            Editor::open_in(Workspace::default(), capabilities, &guide(&["touch made\necho 'a  b'"]));
        editor.click("Run", 1);
        let message = editor.choose("Run");
        for part in
            ["touch made\necho 'a  b'", "medium", editor.workspace.folder.to_str().unwrap(), "this machine"]
        {
            assert!(message.contains(part), "no {part:?} in {message}");
        }
        editor.shows("\na  b\n✓ passed in ");
        assert!(editor.workspace.has("made"));
    }
}

#[test]
fn no_other_answer_approves() {
    let mut editor = Editor::with_guide(&guide(&["touch made"]));
    let answers = [
        json!({ "result": null }),
        json!({ "result": true }),
        json!({ "result": "Run" }),
        json!({ "result": { "title": "run" } }),
        json!({ "result": { "title": "Skip" } }),
        json!({ "result": { "title": "Quit" } }),
        json!({ "error": { "code": -32603, "message": "broken" } }),
        json!({ "result": { "title": "Run" }, "error": { "code": 1, "message": "broken" } }),
    ];
    for mut answer in answers {
        editor.click("Run", 1);
        answer["id"] = editor.expect("window/showMessageRequest")["id"].take();
        editor.send(answer.clone());
        editor.settle();
        assert!(!editor.workspace.has("made"), "{answer}");
    }
}

#[test]
fn an_unanswered_approval_blocks_no_request_and_a_late_answer_runs_nothing() {
    let mut editor = Editor::with_guide(&guide(&["touch made", "echo fine"]));
    editor.click("Run", 1);
    let dialog = editor.expect("window/showMessageRequest");
    for _ in 0..200 {
        assert!(editor.hover("touch").contains("medium"));
    }
    editor.click("Cancel", 1);
    assert_eq!(editor.expect("$/cancelRequest")["params"]["id"], dialog["id"]);
    editor.reply(&dialog, json!({ "title": "Run" }));
    editor.click("Run", 2);
    editor.shows("\nfine\n✓ passed");
    assert!(!editor.workspace.has("made"));
}

#[test]
fn a_stale_offer_runs_nothing() {
    let edits = [("echo one", "echo other"), ("```bash", "```bash {cwd=/}"), ("```bash\necho one\n```", "")];
    for (old, new) in edits {
        let mut editor = Editor::with_guide(&guide(&["echo one", "echo two"]));
        let mut offers = ["Run", "Run all", "Run from here"].map(|title| editor.lens(title, 1)).to_vec();
        offers.push(editor.action(editor.cursor("echo one"), "Run section")["command"].take());
        editor.edit(old, new);
        for offer in offers {
            editor.execute(&offer);
            editor.is_told("nothing ran");
        }
        editor.settle();
        assert!(!editor.output().contains("$ echo") && !editor.was_sent("window/showMessageRequest"));
    }
}

#[test]
fn an_offer_survives_edits_elsewhere() {
    let mut editor = Editor::with_guide(&guide(&["echo one", "echo two"]));
    let lens = editor.lens("Run", 2);
    editor.edit("# Guide\n", "# Guide\n\n```sh\necho new\n```\n");
    editor.execute(&lens);
    assert!(!editor.shows("\ntwo\n✓ passed").contains("one"));
}

#[test]
fn a_step_that_is_edited_during_its_approval_is_asked_about_again() {
    let mut editor = Editor::with_guide(&guide(&["touch shown"]));
    editor.click("Run", 1);
    let dialog = editor.expect("window/showMessageRequest");
    editor.edit("touch shown", "touch unseen");
    editor.reply(&dialog, json!({ "title": "Run" }));
    let again = editor.expect("window/showMessageRequest");
    assert!(again["params"]["message"].as_str().unwrap().contains("touch unseen"));
    assert!(!editor.workspace.has("shown") && !editor.workspace.has("unseen"));
    editor.reply(&again, json!({ "title": "Run" }));
    editor.shows("passed");
    assert!(!editor.workspace.has("shown") && editor.workspace.has("unseen"));
}

#[test]
fn a_blocked_step_is_never_offered_to_run() {
    let mut editor = Editor::with_guide(&guide(&[&format!("touch made\n{BLOCKED}")]));
    editor.click("Run", 1);
    let is_verdict =
        |message: &Value| message["method"].as_str().is_some_and(|m| m.starts_with("window/showMessage"));
    let verdict = editor.take("a refusal", is_verdict);
    assert!(
        verdict.to_string().contains("blocked") && !verdict.to_string().contains(r#"{"title":"Run"}"#),
        "{verdict}"
    );
    if !verdict["id"].is_null() {
        editor.reply(&verdict, json!({ "title": "Run" }));
    }
    editor.settle();
    assert!(!editor.workspace.has("made"));
}

#[test]
fn enter_alone_does_not_run_a_high_step() {
    let mut editor = Editor::with_guide(&guide(&["rm -rf ./data"]));
    editor.click("Run", 1);
    let actions = list(&editor.expect("window/showMessageRequest")["params"]["actions"]);
    assert_eq!(actions[0]["title"], "Skip");
    assert!(actions.contains(&json!({ "title": "Run" })));
}

#[test]
fn hidden_characters_are_spelled_out() {
    let mut editor = Editor::with_guide(&guide(&["touch 'a\u{202e}b\u{1b}[2K'"]));
    editor.click("Run", 1);
    assert!(editor.choose("Skip").contains("a<U+202E>b<U+001B>[2K"));
}

#[test]
fn only_the_users_own_settings_can_approve() {
    for (scope, asks) in [("settings", false), ("workspaceSettings", true)] {
        let options = json!({ scope: { "AUTO_APPROVE": true } });
        let initialize = json!({ "capabilities": standard(), "initializationOptions": options });
        let mut editor = Editor::start(Workspace::default(), initialize);
        editor.open("setup.md", &guide(&["touch made"]));
        editor.click("Run", 1);
        if asks {
            editor.is_told("AUTO_APPROVE");
            editor.choose("Skip");
        }
        editor.settle();
        assert_eq!(editor.workspace.has("made"), !asks);
    }
}

#[test]
fn audit_only_mode_warns_and_runs_nothing_until_it_is_lifted() {
    let initialize = json!({ "capabilities": standard(), "initializationOptions": { "auditOnly": true } });
    let mut editor = Editor::start(Workspace::default(), initialize);
    editor.open("setup.md", &guide(&["echo hi", BLOCKED]));
    assert_eq!(editor.diagnostics().len(), 1);
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    assert!(!json!(editor.lenses()).to_string().contains("mdstep.run"));
    editor.command("runStep", json!({ "range": editor.cursor("echo") }));
    editor.is_told("Restricted Mode");
    assert!(!editor.output().contains("$ echo"));
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "mdstep": { "auditOnly": false } } }),
    );
    editor.click("Run", 1);
    editor.shows("\nhi\n");
}

#[test]
fn with_no_model_rejecting_asks_for_no_feedback() {
    let mut editor = Editor::with_guide(&guide(&["touch made", "echo ne''xt"]));
    editor.click("Run", 1);
    editor.choose("Reject");
    editor.settle();
    editor.click("Run", 2);
    editor.shows("\nnext\n");
    assert!(!editor.workspace.has("made"));
}

#[test]
fn a_numbered_heading_is_not_numbered_twice() {
    let mut editor = Editor::with_guide("## 1. Install\n\n```sh\ntouch made\n```\n");
    assert!(editor.hover("```sh").starts_with("**1. Install**"));
    editor.click("Run", 1);
    assert!(editor.choose("Run").starts_with("Run 1. Install?"));
    assert!(editor.shows("passed").starts_with("## 1. Install (line 3)"));
}
