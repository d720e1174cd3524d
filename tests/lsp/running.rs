//! Running from a standard editor.

use serde_json::json;

use crate::WAIT_FOR_GO;
use crate::support::lsp::{Editor, standard};
use crate::support::{Workspace, guide, is_alive, wait_until};

fn approving(markdown: &str) -> Editor {
    Editor::open_in(Workspace::default().env("AUTO_APPROVE", "1"), standard(), markdown)
}

#[test]
fn the_next_step_finds_the_shell_as_the_last_one_left_it() {
    let mut editor =
        Editor::with_guide(&guide(&["mkdir sub\ncd sub\nNAME=mdstep", "echo \"$NAME in ${PWD##*/}\""]));
    editor.click("Run", 1);
    assert!(editor.output_uri.starts_with("mdstep-output:"));
    editor.choose("Run");
    editor.click("Run", 2);
    let output = editor.shows("\nmdstep in sub\n✓ passed");
    assert!(
        output.contains("## 1. Step 1 (line 5)\n$ mkdir sub\n> cd sub\n> NAME=mdstep\n✓ passed in "),
        "{output}"
    );
    assert!(editor.hover("NAME in").contains("NAME=mdstep"));
}

#[test]
fn output_streams_as_a_terminal_would_show_it() {
    let mut editor =
        approving(&guide(&[&format!("printf '\\033[31m10%%\\r\\033[0m99%%\\n'\n{WAIT_FOR_GO}")]));
    editor.click("Run", 1);
    let output = editor.shows("\nwaiting\n… running");
    assert!(output.contains("\n99%\n") && !output.contains('\x1b'), "{output}");
    editor.expect("workspace/textDocumentContent/refresh");
    assert!(editor.hover("printf").contains("running"));
    editor.workspace.write("go", "");
    editor.shows("\n99%\nwaiting\n✓ passed");
}

#[test]
fn a_failure_shows_its_status_and_an_open_question_does_not_hold_up_the_next_run() {
    let mut editor = approving(&guide(&["(exit 7)\necho unreached", "echo after"]));
    editor.click("Run", 1);
    assert!(!editor.shows("✗ failed with status 7 in ").contains("\nunreached"));
    assert!(json!(editor.lenses()).to_string().contains("✗ failed with status 7"));
    editor.click("Run", 2);
    editor.shows("\nafter\n✓ passed");
}

#[test]
fn a_second_click_does_not_run_a_step_twice() {
    let mut editor = approving(&guide(&[&format!("echo x >> count\n{WAIT_FOR_GO}")]));
    let lens = editor.lens("Run", 1);
    editor.execute(&lens);
    editor.execute(&lens);
    editor.shows("\nwaiting\n");
    editor.execute(&lens);
    editor.workspace.write("go", "");
    editor.settle();
    assert_eq!(editor.workspace.read("count"), "x\n");
    editor.execute(&lens);
    editor.settle();
    assert_eq!(editor.workspace.read("count"), "x\nx\n");
}

#[test]
fn a_run_that_waited_behind_a_failure_asks_again() {
    let mut editor = approving(&guide(&[&format!("{WAIT_FOR_GO}\nfalse"), "touch made"]));
    editor.click("Run", 1);
    editor.shows("\nwaiting\n");
    editor.click("Run", 2);
    editor.workspace.write("go", "");
    editor.take("an approval", |m| {
        m["method"] == "window/showMessageRequest" && m.to_string().contains("touch made")
    });
    assert!(!editor.workspace.has("made"));
}

#[test]
fn each_way_of_choosing_runs_just_those_steps() {
    let step = |name: &str| format!("```sh\necho {name} >> log\n```\n\n");
    let text = format!(
        "# A\n\n{}# B\n\n{}{}# C\n\nTry `echo e >> log`.\n\n{}",
        step("a"),
        step("b"),
        step("c"),
        step("d")
    );
    let mut editor = approving(&text);
    let cases = [
        (editor.cursor("# A"), "Run all", "a b c d"),
        (editor.cursor("# B"), "Run section", "b c"),
        (editor.cursor("echo c"), "Run from here", "c d"),
        (editor.cursor("echo b"), "Run step", "b"),
        (editor.range("echo d >> log"), "Run the selection", "d"),
        (editor.cursor("e >> log`"), "Run the inline code", "e"),
    ];
    for (range, title, expected) in cases {
        editor.workspace.write("log", "");
        let action = editor.action(range, title);
        editor.execute(&action["command"]);
        editor.settle();
        assert_eq!(editor.workspace.read("log").trim().replace('\n', " "), expected, "{title}");
    }
}

#[test]
fn a_selection_never_leaves_its_steps_host_behind() {
    let mut editor = approving("```sh {ssh=db.invalid}\ntouch made\nls\n```\n");
    editor.command("runSelection", json!({ "range": editor.range("touch made") }));
    editor.is_told("Run the whole step");
    assert!(!editor.workspace.has("made"));
}

#[test]
fn interrupt_keeps_the_shell_and_reset_does_not() {
    let mut editor = approving(&guide(&[&format!("KEPT=yes\n{WAIT_FOR_GO}")]));
    editor.click("Run", 1);
    editor.shows("\nwaiting\n");
    editor.click("Interrupt", 1);
    editor.shows("– interrupted");
    editor.command("runCommand", json!({ "text": "echo \"first:${KEPT-}\"" }));
    editor.shows("\nfirst:yes\n✓");
    editor.command("resetShell", json!({}));
    editor.command("runCommand", json!({ "text": "echo \"second:${KEPT-}\"" }));
    editor.shows("\nsecond:\n✓");
}

#[test]
fn cancelling_the_progress_ends_the_run() {
    let mut editor = approving(&guide(&[WAIT_FOR_GO, "touch made"]));
    editor.click("Run all", 1);
    let begin = editor.expect("$/progress")["params"].take();
    assert_eq!(begin["value"]["cancellable"], true);
    editor.shows("\nwaiting\n");
    editor.notify("window/workDoneProgress/cancel", json!({ "token": begin["token"] }));
    editor.take("the end", |message| message["params"]["value"]["kind"] == "end");
    assert!(!editor.workspace.has("made") && !editor.output().contains("✓"));
}

#[test]
fn secrets_are_masked_in_the_output_and_on_hover() {
    let script = "API_TOKEN=$(echo zebra-crossing-42 | tr a-z A-Z)\nLINK=\"https://u:$API_TOKEN@host\"";
    let mut editor = approving(&guide(&[script, "echo \"$API_TOKEN $LINK\""]));
    editor.click("Run all", 1);
    editor.settle();
    let shown = [editor.output(), editor.hover("API_TOKEN $"), editor.hover("LINK\"")];
    assert!(shown[2].contains("https://u:") && !shown.concat().contains("ZEBRA"), "{shown:?}");
}

#[test]
fn the_last_output_becomes_the_expectation() {
    let mut editor = approving("```sh\ncat fruit\n```\n");
    editor.workspace.write("fruit", "apple\n");
    editor.click("Run", 1);
    editor.act("cat", "Record the last output");
    editor.accept_edit();
    assert!(editor.text().contains("expect") && editor.text().contains("\napple\n"), "{}", editor.text());
    editor.workspace.write("fruit", "pear\n");
    editor.click("Run", 1);
    editor.shows("+pear");
}

#[test]
fn a_fence_goes_to_the_waiting_program_after_approval() {
    let mut editor = Editor::with_guide(
        "```sh\nread -rp 'sql> ' line\necho \"got $line\"\n```\n\n```sql\nSELECT 1;\n```\n",
    );
    editor.command("runAll", json!({}));
    editor.choose("Run");
    editor.is_told("wait for input");
    editor.act("SELECT", "Send this block");
    assert!(editor.choose("Run").contains("SELECT 1;"));
    editor.shows("got SELECT 1;");
}

#[test]
fn a_background_step_has_its_own_output_and_can_be_stopped() {
    let mut editor =
        approving("```sh {background=true}\necho serv''ing\nsh -c 'echo $$ > pid; exec sleep 600'\n```\n");
    editor.click("Run", 1);
    editor.shows("\nserving\n");
    wait_until("its start", || editor.workspace.has("pid") && editor.workspace.read("pid").ends_with('\n'));
    editor.act("echo", "Stop this background step");
    wait_until("its end", || !is_alive(&editor.workspace.read("pid")));
}

#[test]
fn resume_goes_on_from_the_step_that_failed() {
    let mut editor =
        approving(&guide(&["echo x >> count\nNAME=kept", "test -e ready", "echo \"name:$NAME\""]));
    editor.click("Run all", 1);
    editor.settle();
    editor.command("resetShell", json!({}));
    editor.workspace.write("ready", "");
    editor.act("test -e", "Resume");
    editor.shows("\nname:kept\n✓");
    assert_eq!(editor.workspace.read("count"), "x\n");
}

#[test]
fn an_untitled_document_runs_in_the_workspace() {
    let mut editor = Editor::with_guide("");
    editor.uri = "untitled:Untitled-1".to_owned();
    let item = json!({ "uri": editor.uri, "version": 1, "text": "```sh\npwd\n```\n" });
    editor.notify("textDocument/didOpen", json!({ "textDocument": item }));
    editor.click("Run", 1);
    editor.shows("/project\n✓ passed");
}

#[test]
fn an_interrupt_is_not_lost_however_early_it_comes() {
    let mut editor = approving(&guide(&["sleep 600"]));
    for _ in 0..10 {
        editor.click("Run", 1);
        editor.command("interrupt", json!({}));
        editor.settle();
        editor.click("Run", 1);
        editor.shows("… running");
        editor.command("interrupt", json!({}));
        editor.settle();
    }
    assert!(editor.output().matches("– interrupted").count() >= 10 && !editor.output().contains('✓'));
}

#[test]
fn a_rehearsal_reports_its_changes_or_why_it_cannot_and_touches_nothing() {
    let mut editor = Editor::with_guide(&guide(&["touch rehearsed.txt"]));
    editor.click("Rehearse", 1);
    editor.settle();
    let output = editor.output();
    // Overlays are missing on some machines; the suite for targets insists on them.
    assert!(output.contains("## Rehearsal\n") || output.contains("container"), "{output}");
    assert!(!editor.workspace.has("rehearsed.txt") && !json!(editor.lenses()).to_string().contains("passed"));
}

#[test]
fn a_past_run_is_exported_with_no_flag_given_beforehand() {
    let mut editor = approving(&guide(&["echo first-$((0 + 1))"]));
    editor.workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
    editor.command("exportRun", json!({}));
    editor.is_told("setup-run.md");
    assert!(editor.workspace.read("setup-run.md").contains("\nfirst-1\n"));

    editor.edit("first", "second");
    editor.click("Run", 1);
    editor.settle();
    editor.command("exportRun", json!({}));
    let dialog = editor.expect("window/showMessageRequest");
    editor.reply(&dialog, dialog["params"]["actions"][0].clone());
    editor.is_told("setup-run-2.md");
    assert!(editor.workspace.read("setup-run-2.md").contains("\nsecond-1\n"));
}
