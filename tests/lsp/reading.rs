//! What the editor shows before anything runs.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::BLOCKED;
use crate::support::lsp::{Editor, list, standard};
use crate::support::{Workspace, guide};

#[test]
fn a_warning_appears_and_goes_as_you_type() {
    let mut editor = Editor::with_guide(&guide(&["ls", "mkdir build"]));
    assert_eq!(editor.diagnostics(), [] as [Value; 0]);
    editor.edit("mkdir build", "git push --force");
    let found = editor.diagnostics();
    assert_eq!(found.len(), 1, "{found:?}");
    assert_eq!((&found[0]["severity"], &found[0]["source"]), (&json!(2), &json!("mdstep")));
    assert_eq!(found[0]["range"]["start"], editor.range("git push")["start"]);
    assert!(found[0]["code"].is_string());
    editor.edit("git push --force", BLOCKED);
    assert_eq!(editor.diagnostics()[0]["severity"], 1);
    editor.edit(BLOCKED, "ls");
    assert!(editor.diagnostics().is_empty());
}

#[test]
fn positions_count_in_the_agreed_encoding() {
    let text = format!("# 手順\r\n\r\n> ```sh\r\n> echo '😀é'; {BLOCKED}\r\n> ```\r\n");
    for (encoding, column) in [("utf-16", 14), ("utf-8", 17), ("utf-32", 13)] {
        let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
        let mut editor = Editor::open_in(Workspace::default(), capabilities, &text);
        assert_eq!(editor.greeting["capabilities"]["positionEncoding"], encoding);
        assert_eq!(editor.diagnostics()[0]["range"]["start"], json!({ "line": 3, "character": column }));
    }
}

#[test]
fn typing_gives_the_same_result_as_opening() {
    let pieces =
        ["😀", "\r\n", "\n", "```sh\n", "\n```\n", "git push --force", "日本", "# ", "> ", "ls", " "];
    let piece = || proptest::sample::select(pieces.to_vec());
    let edits = proptest::collection::vec((piece(), piece(), piece()), 1..12);
    let editor = std::cell::RefCell::new(Editor::with_guide(""));
    let config =
        Config { cases: 30, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(config).run(&edits, |edits| {
        let mut editor = editor.borrow_mut();
        editor.open("typed.md", "# 日本 😀\n\n```sh\ngit push --force\n```\n\n```sh\nls\n```\n");
        editor.diagnostics();
        let mut typed = Vec::new();
        for (old, first, second) in edits {
            // A position between CR and LF does not exist.
            let old = if old.starts_with('\n') || !editor.text().contains(old) { "" } else { old };
            editor.edit(old, &format!("{first}{second}"));
            typed = editor.diagnostics();
        }
        let (text, symbols) = (editor.text().to_owned(), editor.at("textDocument/documentSymbol", ""));
        editor.open("opened.md", &text);
        prop_assert_eq!(typed, editor.diagnostics());
        prop_assert_eq!(symbols, editor.at("textDocument/documentSymbol", ""));
        Ok(())
    });
    result.unwrap();
}

#[test]
fn run_comes_first_on_each_step_even_on_the_first_line() {
    let mut editor = Editor::with_guide("```sh\nls\n```\n\n```sh\ntouch x\n```\n");
    let lenses = editor.lenses();
    for line in [0, 4] {
        let first = &lenses.iter().find(|lens| lens["range"]["start"]["line"] == line).unwrap()["command"];
        assert_eq!((&first["title"], &first["command"]), (&json!("Run"), &json!("mdstep.runStep")));
    }
    assert_eq!(editor.lens("Run all", 1)["command"], "mdstep.runAll");
    assert!(!editor.workspace.has("x"));
}

#[test]
fn every_command_is_documented_and_every_offer_is_a_command() {
    let mut editor = Editor::with_guide(&guide(&["touch a", "ls"]));
    let commands = list(&editor.greeting["capabilities"]["executeCommandProvider"]["commands"]);
    let manual = include_str!("../../docs/protocol.md");
    assert_eq!(manual.matches("\n| `mdstep.").count(), commands.len());
    for command in &commands {
        assert!(manual.contains(&format!("| `{}` |", command.as_str().unwrap())), "{command}");
    }
    for offer in editor.actions(editor.cursor("touch")).into_iter().chain(editor.lenses()) {
        assert!(offer["edit"].is_object() || commands.contains(&offer["command"]["command"]), "{offer}");
    }
}

#[test]
fn ordinary_markdown_shows_nothing() {
    let mut editor = Editor::with_guide("# Notes\n\nJust words.\n\n```json\n{}\n```\n");
    assert!(editor.diagnostics().is_empty());
    assert!(editor.lenses().is_empty());
    assert!(editor.actions(editor.cursor("words")).is_empty());
    let context = json!({ "diagnostics": [], "triggerKind": 2 });
    let unbidden =
        json!({ "textDocument": { "uri": editor.uri }, "range": editor.cursor("Notes"), "context": context });
    assert_eq!(editor.request("textDocument/codeAction", unbidden), json!([]));
    assert_eq!(editor.hover("words"), "");
    assert!(!editor.was_sent("window/showMessage"));
}

#[test]
fn an_unclosed_fence_is_an_error_and_the_other_steps_stay() {
    let mut editor = Editor::with_guide("```sh\nls\n```\n\n```sh\ntouch x\n");
    assert_eq!(editor.diagnostics()[0]["severity"], 1);
    assert_eq!(editor.lenses().iter().filter(|lens| lens["command"]["title"] == "Run").count(), 1);
}

#[test]
fn hover_gives_the_risk_and_its_reasons_as_text() {
    let mut editor = Editor::with_guide(
        "# [x](command:evil) \\[y\\](z)\n\n```sh\ngit push --force\n```\n\n```sh\nls\n```\n",
    );
    let rule = editor.diagnostics()[0]["code"].as_str().unwrap().to_owned();
    let hover = editor.hover("git push");
    assert!(hover.contains("**high**") && hover.contains(&rule), "{hover}");
    assert!(hover.contains("\\[y\\](z)"), "{hover}");
    assert!(editor.hover("ls\n").contains("**low**"));
}

#[test]
fn a_quick_fix_clears_its_warning() {
    let mut editor = Editor::with_guide("1. Push:\n\n   ```sh\n   git push --force\n   ```\n");
    let rule = editor.diagnostics()[0]["code"].clone();
    let params = json!({
        "textDocument": { "uri": editor.uri }, "range": editor.cursor("git"), "context": { "only": ["quickfix"] },
    });
    let fixes = list(&editor.request("textDocument/codeAction", params));
    assert!(fixes.iter().all(|fix| fix["command"].is_null()), "{fixes:?}");
    editor.apply(&fixes[0]["edit"]);
    assert_eq!(editor.text(), "1. Push:\n\n   ```sh\n   git push --force-with-lease\n   ```\n");
    assert!(editor.diagnostics().iter().all(|diagnostic| diagnostic["code"] != rule));
}

#[test]
fn a_step_can_be_made_noninteractive() {
    let mut editor = Editor::with_guide("> ```console\n> $ dnf install <package>\n> Done\n> ```\n");
    editor.act("dnf", "Make this step non-interactive");
    assert!(editor.text().contains(" -y"), "{}", editor.text());
    assert_eq!(editor.text().replace(" -y", ""), "> ```console\n> $ dnf install <package>\n> Done\n> ```\n");
}

#[test]
fn steps_are_the_symbols() {
    let mut editor = Editor::with_guide("# Build\n\n```sh\nls\n```\n\n```sh {name=ship}\npwd\n```\n");
    let names: Vec<_> =
        list(&editor.at("textDocument/documentSymbol", "#")).iter().map(|s| s["name"].clone()).collect();
    assert_eq!(names, ["Build", "ship"]);
}

#[test]
fn variables_and_step_names_link_across_steps() {
    let text = "```sh {name=first}\nPORT=80; OTHER=1\n```\n\n```sh {needs=first}\necho \"😀$PORT ${PORT}\" '$PORT'\n```\n";
    let mut editor = Editor::with_guide(text);
    assert_eq!(editor.at("textDocument/definition", "PORT}")[0]["range"], editor.range("PORT"));
    assert_eq!(list(&editor.at("textDocument/references", "PORT=")).len(), 3);
    assert!(editor.at("textDocument/completion", "PORT}").to_string().contains("OTHER"));
    let mut rename = |needle: &str, name: &str| {
        let position = editor.range(needle)["start"].clone();
        let params = json!({ "textDocument": { "uri": editor.uri }, "position": position, "newName": name });
        let response = editor.call("textDocument/rename", params);
        response["error"].is_object() || {
            editor.apply(&response["result"]);
            false
        }
    };
    let refused = [("PORT=", "a;b"), ("PORT=", "OTHER"), ("PORT=", "HTTP"), ("first", "setup")]
        .map(|(at, to)| rename(at, to));
    assert_eq!(refused, [true, true, false, false]);
    assert_eq!(editor.text(), text.replacen("PORT", "HTTP", 3).replace("first", "setup"));
}

#[test]
fn a_bad_setting_is_shown_and_stops_runs_while_warnings_go_on() {
    let workspace = Workspace::default();
    workspace.write(".mdstep.toml", "\nmax_risk = \n");
    let mut editor = Editor::open_in(workspace, standard(), &guide(&["echo hi", BLOCKED]));
    let found = editor.diagnostics();
    assert!(found.len() == 2 && found[1]["message"].as_str().unwrap().contains(".mdstep.toml"), "{found:?}");
    editor.click("Run", 1);
    editor.is_told(".mdstep.toml");
    assert!(!editor.output().contains("passed"));
}

#[test]
fn a_hover_says_each_thing_once_and_stays_short() {
    let mut editor = Editor::with_guide("```sh\nacme up\nrm a\nrm b\nrm c\nrm d\nrm -rf \"$DIR/\"*\n```\n");
    let hover = editor.hover("rm -rf");
    assert_eq!(hover.matches("is empty, this deletes").count(), 1, "{hover}");
    assert!(hover.contains("${DIR:?}") && hover.contains("and 2 more"), "{hover}");
    assert!(!hover.contains('…') && !hover.contains("audit knows") && hover.lines().count() < 10, "{hover}");
}

#[test]
fn a_step_off_the_route_says_why_and_can_be_put_on_it() {
    let mut editor = Editor::with_guide("# Go\n\n```sh\nls\n```\n\n## Rollback\n\n```sh\npwd\n```\n");
    let reasons = |editor: &mut Editor| {
        let titles = editor.lenses().into_iter().map(|lens| lens["command"]["title"].to_string());
        titles.filter(|title| title.contains("Off the route: it rolls back")).count()
    };
    assert_eq!(reasons(&mut editor), 1);
    let hover = editor.hover("pwd");
    assert!(hover.contains("\"Rollback\", line 7") && hover.contains("it is tagged as shell"), "{hover}");
    editor.act("pwd", "Mark this block as on the route");
    assert!(editor.text().contains("```sh {\"route\":\"run\"}\npwd"), "{}", editor.text());
    assert_eq!(reasons(&mut editor), 0);
}
