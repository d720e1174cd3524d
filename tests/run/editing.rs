//! A guide that is edited during a run, and edits and repairs that are saved to it.

use serde_json::json;

use crate::support::lsp::{Editor, standard};
use crate::support::provider::{Provider, plan, repair};
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

const WAIT: &str = "echo waiting; until [ -e go ]; do sleep 0.02; done";

fn approving(markdown: &str) -> Editor {
    Editor::open_in(Workspace::default().env("AUTO_APPROVE", "1"), standard(), markdown)
}

fn ticks(editor: &mut Editor) -> usize {
    editor.settle();
    json!(editor.lenses()).to_string().matches('✓').count()
}

#[test]
fn retry_takes_the_step_as_the_file_has_it_now() {
    let workspace = Workspace::with_guide(&guide(&["cat missing", "touch last"]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal.expect("Run it?").answer("y!").expect("Choose");
    workspace.write("setup.md", guide(&["touch mended", "touch last"]));
    terminal
        .answer("retry")
        .expect("touch mended")
        .expect("Run it?")
        .answer("y")
        .expect("2 passed.")
        .exits(0);
    assert!(workspace.has("mended") && workspace.has("last"));
}

#[test]
fn steps_that_change_while_an_earlier_one_runs_are_asked_about_again() {
    let mut editor = approving(&guide(&[WAIT, "touch old", "touch removed", "touch same"]));
    editor.click("Run all", 1);
    editor.shows("\nwaiting\n");
    editor.edit("touch old", "touch new");
    editor.edit(
        "## Step 3\n\n```bash\ntouch removed\n```\n",
        "## Other\n\nMore.\n\n```bash\ntouch added\n```\n",
    );
    editor.output();
    editor.workspace.write("go", "");
    assert!(editor.choose("Run").contains("touch new"));
    assert!(editor.choose("Run").contains("touch added"));
    editor.settle();
    let made = ["old", "new", "removed", "added", "same"].map(|name| editor.workspace.has(name));
    assert_eq!(made, [false, true, false, true, true]);
}

#[test]
fn a_step_that_is_edited_while_its_approval_is_open_is_shown_again() {
    let mut editor = Editor::with_guide(&guide(&["touch old"]));
    editor.click("Run", 1);
    let dialog = editor.expect("window/showMessageRequest");
    editor.edit("touch old", "touch new");
    editor.reply(&dialog, json!({ "title": "Run" }));
    assert!(editor.choose("Run").contains("touch new"));
    editor.settle();
    assert!(editor.workspace.has("new") && !editor.workspace.has("old"));
}

#[test]
fn a_tick_stays_with_its_own_step_its_own_text_and_its_own_shell() {
    let mut editor = approving(&guide(&["echo restart", "echo restart", "exit 3"]));
    editor.click("Run", 1);
    assert_eq!(ticks(&mut editor), 1);
    editor.edit("echo restart", "echo edited");
    assert_eq!(ticks(&mut editor), 0);
    editor.edit("echo edited", "echo restart");
    assert_eq!(ticks(&mut editor), 1);
    editor.click("Run", 3);
    assert_eq!(ticks(&mut editor), 0);
    assert!(editor.hover("echo restart").contains("in a shell that has ended"));
}

#[test]
fn a_repair_earns_its_tick_only_when_it_is_saved() {
    for (answer, expected) in [("No", 0), ("Yes", 1)] {
        let provider = Provider::replying([repair("echo good")]);
        let mut editor =
            Editor::open_in(provider.workspace().env("AUTO_APPROVE", "1"), standard(), &guide(&["false"]));
        editor.click("Run", 1);
        editor.act("false", "Repair this step");
        editor.choose(answer);
        if answer == "Yes" {
            editor.accept_edit();
        }
        assert_eq!(ticks(&mut editor), expected);
    }
}

#[test]
fn a_background_step_can_be_stopped_after_it_is_edited() {
    let mut editor = approving("```sh {background=true}\nsleep 600\n```\n");
    editor.click("Run", 1);
    editor.settle();
    editor.edit("600", "700");
    editor.click("Stop", 1);
    editor.shows("stopped after");
}

#[test]
fn a_saved_repair_keeps_the_placeholders() {
    let broken = "ecoh \"to <city>\" <city> > out\ntest <db password> != x";
    let provider = Provider::replying([repair(
        "echo \"to Oslo\" Oslo > out\necho Oslo again\ntest \"${MDSTEP_SECRET_DB_PASSWORD}\" != x",
    )]);
    let workspace = provider.connect(Workspace::with_guide(&guide(&[broken])));
    let flags = ["run", "setup.md", "--repair", "--var", "city=Oslo", "--var", "db password=hunter2hunter2"];
    let mut terminal = Terminal::start(&workspace, &flags);
    terminal
        .expect("Run it?")
        .answer("y")
        .expect("Run it?")
        .answer("y")
        .expect("Save the repair")
        .answer("y")
        .exits(0);
    let mended = "echo \"to <city>\" <city> > out\necho <city> again\ntest <db password> != x";
    assert_eq!(workspace.read("setup.md"), guide(&[mended]));
}

#[test]
fn an_edit_that_passes_is_offered_for_saving() {
    let workspace = Workspace::with_guide(&guide(&["touch <name>"]));
    let editor = workspace.write("editor", "sed 's/touch/mkdir/' \"$1\" >edited && cat edited >\"$1\"\n");
    let workspace = workspace.env("EDITOR", format!("sh {}", editor.display()));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--var", "name=made"]);
    terminal.expect("Run it?").answer("e").expect("mkdir made").expect("Run it?").answer("y");
    terminal.expect("Save the edit").answer("y").exits(0);
    assert_eq!(workspace.read("setup.md"), guide(&["mkdir <name>"]));
}

#[test]
fn a_refinement_keeps_the_prose_and_the_placeholders() {
    let text = |first: &str| format!("My words.\n\n{}", guide(&[first, "echo <city>", "false"]));
    let provider = Provider::replying([plan(&["mkdir -p out", "echo Oslo"])]);
    let workspace = provider.connect(Workspace::with_guide(&text("mkdir out")));
    crate::run(&workspace, &["--var", "city=Oslo"]).exits(1);
    workspace.mdstep(&["refine", "--yes"]).exits(0);
    assert_eq!(workspace.read("setup.md"), text("mkdir -p out"));
}

#[test]
fn another_language_is_repaired_in_that_language() {
    let provider = Provider::replying([repair("# it's fine\nBEGIN { print \"mended\" }")]);
    let workspace = provider
        .connect(Workspace::with_guide("```awk {\"interpreter\":\"awk -f\"}\nBEGIN { exit 1 }\n```\n"));
    crate::run(&workspace, &["--repair", "--max-risk", "high"]).exits(0).prints("mended\n");
    assert!(provider.chats()[0].prompt().contains("must be awk too"));
}
