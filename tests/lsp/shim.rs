//! The `mdstep/*` messages.

use serde_json::{Value, json};

use crate::WAIT_FOR_GO;
use crate::support::lsp::{Editor, list, shim};
use crate::support::{Workspace, guide, is_alive};

fn open(markdown: &str) -> Editor {
    Editor::open_in(Workspace::default(), shim(), markdown)
}

fn decide(editor: &mut Editor, choice: &str) -> Value {
    let mut request = editor.expect("mdstep/approve");
    editor.reply(&request, json!({ "choice": choice, "hash": request["params"]["hash"] }));
    request["params"].take()
}

fn answer(editor: &mut Editor, answer: Value) -> Value {
    let mut request = editor.expect("mdstep/ask");
    editor.reply(&request, answer);
    request["params"].take()
}

fn state(editor: &mut Editor, holds: impl Fn(&Value) -> bool) -> Value {
    editor.take("a state", |message| message["method"] == "mdstep/state" && holds(&message["params"]))["params"].take()
}

#[test]
fn another_protocol_version_is_reported_and_falls_back_to_standard_lsp() {
    let capabilities = json!({ "experimental": { "mdstep": { "version": 99 } } });
    let mut editor = Editor::open_in(Workspace::default(), capabilities, &guide(&["touch made"]));
    assert_eq!(editor.greeting["capabilities"]["experimental"]["mdstep"]["version"], 1);
    editor.is_told("Update mdstep");
    editor.click("Run", 1);
    editor.choose("Skip");
}

#[test]
fn an_edited_script_is_audited_again() {
    let mut editor = open("# Files\n\nMake a file.\n\n```sh\ntouch made\n```\n");
    editor.click("Run", 1);
    let first = decide(&mut editor, "edit");
    assert_eq!(
        [&first["script"], &first["risk"], &first["prose"]],
        ["touch made\n", "medium", "Make a file."]
    );
    assert_eq!(answer(&mut editor, Value::Null)["text"], "touch made\n");
    decide(&mut editor, "edit");
    answer(&mut editor, json!({ "text": "touch edited\nrm -rf ./data\n" }));
    let second = decide(&mut editor, "run");
    assert_eq!(second["risk"], "high");
    assert!(
        list(&second["findings"]).iter().any(|finding| finding["risk"] == "high" && finding["line"] == 1)
    );
    editor.shows("passed");
    assert!(editor.workspace.has("edited") && !editor.workspace.has("made"));
}

#[test]
fn a_wrong_hash_approves_nothing_and_a_withdrawn_prompt_is_dismissed() {
    let mut editor = open(&guide(&["touch made"]));
    editor.click("Run", 1);
    let request = editor.expect("mdstep/approve");
    editor.reply(&request, json!({ "choice": "run", "hash": "0000" }));
    editor.settle();
    editor.click("Run", 1);
    let request = editor.expect("mdstep/approve");
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri } }));
    assert_eq!(editor.expect("mdstep/dismiss")["params"]["id"], request["params"]["id"]);
    assert!(!editor.workspace.has("made"));
}

#[test]
fn states_follow_a_run_and_later_edits() {
    let mut editor = open(&guide(&["touch a", "touch b", WAIT_FOR_GO]));
    assert_eq!(state(&mut editor, |_| true)["status"], "3 steps");
    editor.click("Run all", 1);
    for choice in ["run", "skip", "run"] {
        decide(&mut editor, choice);
    }
    let running = state(&mut editor, |state| state["steps"][2]["state"] == "running");
    assert_eq!([&running["status"], &running["target"]], ["Running 3/3: Step 3", "this machine"]);
    assert_eq!([&running["steps"][0]["state"], &running["steps"][1]["state"]], ["passed", "skipped"]);
    editor.workspace.write("go", "");
    state(&mut editor, |state| state["busy"] == false && state["steps"][2]["state"] == "passed");
    editor.edit("touch a", "touch c\n");
    let edited = state(&mut editor, |state| state["version"] == 2);
    assert_eq!([&edited["steps"][0]["edited"], &edited["steps"][2]["edited"]], [true, false]);
}

#[test]
fn the_output_links_to_its_steps_both_ways() {
    let mut editor = open(&guide(&["echo one", "echo two"]));
    editor.click("Run", 1);
    editor.click("Run", 2);
    editor.settle();
    editor.command("showOutput", json!({ "range": editor.cursor("echo two") }));
    let shown = editor.take("a line", |m| m["method"] == "mdstep/showOutput" && m["params"]["line"].is_u64());
    let line = shown["params"]["line"].as_u64().unwrap();
    assert_eq!(editor.lines[line as usize], "## 2. Step 2 (line 11)");
    editor.edit("# Guide", "# Guide\n");
    let source = editor.request("mdstep/source", json!({ "uri": editor.uri, "line": line + 2 }));
    assert_eq!(source["range"]["start"]["line"], 11);
}

#[test]
fn a_flood_arrives_in_bounded_pieces_with_its_head_and_tail() {
    let mut editor = open(&guide(&["touch made\nseq 300000", "echo next"]));
    editor.click("Run", 1);
    decide(&mut editor, "run");
    editor.click("Run", 2);
    state(&mut editor, |state| state["steps"][1]["state"] == "passed");
    let output = editor.output();
    editor.until("the same lines", |editor| editor.lines == output.lines().collect::<Vec<_>>());
    assert!(output.contains("\n1\n2\n") && output.contains("\n300000\n✓") && output.contains("truncated"));
    assert!(editor.lines.len() < 6_000);
    assert!(editor.inbox.iter().all(|message| message.to_string().len() < 1 << 20));
}

#[test]
fn a_password_is_typed_in_the_terminal_and_stray_keys_run_nothing() {
    let mut editor = open(&guide(&[
        "touch made\nstty size\nread -rsp 'Pass: ' word\necho \"length ${#word}\"",
        "echo end",
    ]));
    let keys = |editor: &mut Editor, text| {
        editor.notify("mdstep/terminalInput", json!({ "uri": editor.uri, "text": text }))
    };
    editor.notify("mdstep/terminalAttach", json!({ "uri": editor.uri, "rows": 31, "columns": 97 }));
    editor.notify("mdstep/terminalDetach", json!({ "uri": editor.uri }));
    editor.click("Run", 1);
    decide(&mut editor, "run");
    state(&mut editor, |state| state["waiting"] == "secret");
    editor.notify("mdstep/terminalAttach", json!({ "uri": editor.uri, "rows": 31, "columns": 97 }));
    let replay = editor.expect("mdstep/terminalOutput").to_string();
    assert!(replay.contains("31 97") && replay.contains("Pass: "), "{replay}");
    keys(&mut editor, "hunter2\r");
    assert!(!editor.shows("length 7\n✓").contains("hunter2"));
    keys(&mut editor, "touch stray\r");
    editor.click("Run", 2);
    editor.shows("\nend\n✓");
    assert!(!editor.workspace.has("stray"));
}

#[test]
fn a_secret_input_is_asked_for_hidden_and_stays_out_of_sight() {
    let mut editor = open(&guide(&["echo <your-token> | tee seen"]));
    editor.click("Run", 1);
    assert_eq!(answer(&mut editor, json!({ "text": "zebra-crossing-42" }))["secret"], true);
    assert!(!decide(&mut editor, "run").to_string().contains("zebra"));
    assert!(!editor.shows("passed").contains("zebra"));
    assert_eq!(editor.workspace.read("seen"), "zebra-crossing-42\n");
}

#[test]
fn the_palette_lists_what_applies() {
    let mut editor = open(&guide(&["ls"]));
    let mut palette = |params| {
        let commands = list(&editor.request("mdstep/actions", params));
        commands.iter().map(|command| command["command"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(palette(json!({})), ["mdstep.newRunbook", "mdstep.openCachedPlan", "mdstep.sessions"]);
    let here = editor.request("mdstep/actions", json!({ "uri": editor.uri, "range": editor.cursor("ls") }));
    assert_eq!(here[0]["command"], "mdstep.runStep");
    assert!(
        here.to_string().contains("mdstep.chooseTarget") && !here.to_string().contains("mdstep.interrupt")
    );
}

#[test]
fn the_picked_target_is_shown_before_anything_runs_there() {
    let mut editor = open(&guide(&["ls"]));
    editor.click("Target…", 1);
    answer(&mut editor, json!({ "choice": 4 }));
    answer(&mut editor, json!({ "text": "ops@db.invalid" }));
    state(&mut editor, |state| state["target"].to_string().contains("ops@db.invalid"));
}

#[test]
fn reloading_keeps_the_shell_and_a_new_session_has_a_new_one() {
    let text = guide(&["count=$((count + 1)); echo count-$count; echo $$ > shell"]);
    let mut editor =
        Editor::start(Workspace::default().env("AUTO_APPROVE", "1"), json!({ "capabilities": shim() }));
    let run_and_close = |editor: &mut Editor, is_done: &dyn Fn(&str) -> bool| {
        editor.click("Run", 1);
        editor.until("the output", |editor| is_done(&editor.lines.join("\n")));
        editor.settle();
        editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri } }));
    };
    editor.open("setup.md", &text);
    run_and_close(&mut editor, &|lines| lines.contains("count-1"));
    editor.open("setup.md", &text);
    run_and_close(&mut editor, &|lines| lines.contains("count-2"));
    let shell = editor.workspace.read("shell");
    editor.workspace.mdstep(&["sessions", "stop", "--all"]).exits(0);
    editor.until("the shell's end", |_| !is_alive(&shell));
    editor.open("setup.md", &text);
    run_and_close(&mut editor, &|lines| lines.matches("count-1").count() > lines.matches("count-2").count());
}

#[test]
fn an_approval_names_its_runbook_and_guards_a_high_risk() {
    let mut editor = Editor::open_in(Workspace::default(), shim(), &guide(&["rm -rf data", "ls"]));
    editor.command("runAll", json!({}));
    let approval = editor.expect("mdstep/approve")["params"].take();
    assert_eq!((&approval["runbook"], &approval["more"]), (&json!("setup.md"), &json!(true)));
    let choices = |is_meant: fn(&serde_json::Value) -> bool| {
        let choices = approval["choices"].as_array().unwrap().iter().filter(|choice| is_meant(choice));
        choices.map(|choice| choice["choice"].as_str().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(choices(|choice| choice["guarded"] == true), ["run", "runUntilChange", "approveRest"]);
    assert_eq!(choices(|choice| choice["meaning"].is_null()), ["run", "skip", "quit"]);
}

#[test]
fn the_palette_and_the_lenses_lead_with_what_matters_now() {
    let mut editor = Editor::with_guide(&guide(&[crate::WAIT_FOR_GO]));
    editor.click("Run", 1);
    editor.shows("waiting");
    let place = json!({ "uri": editor.uri, "range": editor.cursor("until") });
    assert_eq!(editor.request("mdstep/actions", place.clone())[0]["command"], "mdstep.interrupt");
    editor.workspace.write("go", "");
    editor.settle();
    assert_eq!(editor.request("mdstep/actions", place)[0]["command"], "mdstep.runStep");
    let first = editor.lenses().into_iter().find(|lens| lens["range"]["start"]["line"] != 0).unwrap();
    assert!(first["command"]["title"].as_str().unwrap().starts_with("✓ passed"), "{first}");
}

#[test]
fn the_state_stops_waiting_when_the_program_goes_on() {
    let script = "printf 'Name: '; until [ -e gave-up ]; do read -rt 1 || true; done; echo; sleep 600";
    let mut editor =
        Editor::open_in(Workspace::default().env("AUTO_APPROVE", "1"), shim(), &guide(&[script]));
    editor.click("Run", 1);
    editor.take("a wait", |message| message["params"]["waiting"] == "input");
    editor.inbox.clear();
    editor.workspace.write("gave-up", "");
    editor.take("its end", |message| {
        message["params"]["busy"] == true && message["params"]["waiting"].is_null()
    });
    editor.click("Interrupt", 1);
    editor.take("an interrupted step", |message| message["params"]["steps"][0]["state"] == "interrupted");
}

#[test]
fn an_approval_s_prose_has_no_markup() {
    let markdown = "## Go\n\nRead **this**\n[first](#go), then `make`.\n\n```sh\ntouch made\n```\n";
    let mut editor = Editor::open_in(Workspace::default(), shim(), markdown);
    editor.click("Run", 1);
    assert_eq!(editor.expect("mdstep/approve")["params"]["prose"], "Read this first, then `make`.");
}
