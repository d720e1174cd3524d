//! What a model adds in the editor, against a loopback provider.

use serde_json::{Value, json};

use crate::support::lsp::{Editor, shim, standard};
use crate::support::provider::{self, Api, Provider, Reply};
use crate::support::{Workspace, guide};

fn open(provider: &Provider, markdown: &str) -> Editor {
    Editor::open_in(provider.workspace(), standard(), markdown)
}

fn opened_runbook(editor: &mut Editor) -> String {
    let shown = editor
        .take("a runbook", |m| m["method"] == "window/showDocument" && m["params"]["takeFocus"] == true);
    let uri = url::Url::parse(shown["params"]["uri"].as_str().unwrap()).unwrap();
    std::fs::read_to_string(uri.to_file_path().unwrap()).unwrap()
}

#[test]
fn a_plan_lands_in_its_place_whatever_is_typed_meanwhile() {
    let provider = Provider::replying([provider::plan(&["touch planned"])]);
    let mut editor = open(&provider, "# Notes\r\n\r\nTODO: make a file\r\n\r\n## Later\r\n");
    editor.act("TODO", "Plan this TODO");
    let too_late = editor.expect("workspace/applyEdit");
    editor.edit("# Notes", "# Notes\r\n\r\nTyped meanwhile 😀.");
    editor.reply(&too_late, json!({ "applied": false }));
    editor.accept_edit();
    let text = editor.text();
    assert!(
        text.starts_with("# Notes\r\n\r\nTyped meanwhile 😀.\r\n\r\nTODO: make a file\r\n\r\n"),
        "{text}"
    );
    assert!(text.ends_with("touch planned\r\n```\r\n\r\n## Later\r\n"), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert!(provider.chats()[0].prompt().contains("make a file") && !editor.workspace.has("planned"));
}

#[test]
fn a_plan_that_the_editor_refuses_is_not_lost() {
    let provider = Provider::replying([provider::plan(&["touch planned"])]);
    let mut editor = open(&provider, "# Make a file");
    editor.act("Make", "Plan this heading");
    let request = editor.expect("workspace/applyEdit");
    editor.reply(&request, json!({ "applied": false }));
    editor.shows("touch planned");
}

#[test]
fn with_no_provider_it_says_how_to_set_one_up() {
    let mut editor = Editor::with_guide(&guide(&["ls"]));
    editor.act("ls", "Explain");
    editor.is_told("OPENAI_API_KEY");
}

#[test]
fn a_key_from_the_editor_reaches_the_provider_and_no_step() {
    let provider = Provider::replying([provider::explanation("It lists the environment.")]);
    let settings: Value = provider.env().into_iter().collect();
    let initialize = json!({ "capabilities": standard(), "initializationOptions": { "settings": settings } });
    let mut editor = Editor::start(Workspace::default(), initialize);
    editor.open("setup.md", &guide(&["env > seen"]));
    editor.click("Run", 1);
    editor.choose("Run");
    editor.shows("passed");
    assert!(!editor.workspace.read("seen").contains("API_KEY") && provider.chats().is_empty());
    editor.act("env", "Explain");
    editor.shows("It lists the environment.");
}

#[test]
fn a_call_to_a_model_can_be_cancelled() {
    let provider = Provider::start(Api::OpenAi);
    provider.reply(Reply::Silence);
    let mut editor = open(&provider, &guide(&["ls"]));
    editor.act("ls", "Explain");
    editor.until("the call", |_| !provider.chats().is_empty());
    editor.click("Cancel", 1);
    editor.settle();
    assert_eq!(editor.output(), "");
}

#[test]
fn an_asked_command_needs_approval_under_the_strict_profile() {
    let provider =
        Provider::replying([provider::command("echo suggested"), provider::command("sudo touch made")]);
    let mut editor = open(&provider, &guide(&["ls"]));
    editor.command("ask", json!({ "text": "say something" }));
    assert!(editor.choose("Run").contains("echo suggested"));
    editor.shows("\nsuggested\n✓");
    editor.command("ask", json!({ "text": "make a file as root" }));
    let verdict =
        editor.take("a refusal", |message| message["params"]["message"].to_string().contains("blocked"));
    assert!(!verdict.to_string().contains(r#"{"title":"Run"}"#) && !editor.workspace.has("made"));
}

#[test]
fn an_accepted_repair_replaces_only_its_step() {
    let provider = Provider::replying([provider::repair("echo mended")]);
    let text = guide(&["ls missing", "ls"]);
    let mut editor = open(&provider, &text);
    editor.click("Run", 1);
    editor.act("ls missing", "Repair");
    let is_dialog =
        |m: &Value| m["method"] == "window/showMessageRequest" && m.to_string().contains("+echo mended");
    let approval = editor.take("the proposal", is_dialog);
    editor.reply(&approval, json!({ "title": "Run" }));
    let keep = editor.take("the question", is_dialog);
    editor.reply(&keep, keep["params"]["actions"][0].clone());
    editor.accept_edit();
    assert_eq!(editor.text(), text.replace("ls missing", "echo mended"));
}

#[test]
fn refine_rewrites_the_runbook_from_its_last_run() {
    let provider = Provider::replying([provider::plan(&["echo refined"])]);
    let mut editor = open(&provider, &guide(&["echo rough"]));
    editor.click("Run", 1);
    editor.act("echo", "Refine");
    let question = editor.expect("window/showMessageRequest");
    editor.reply(&question, question["params"]["actions"][0].clone());
    editor.accept_edit();
    assert!(editor.text().contains("echo refined") && !editor.text().contains("echo rough"));
}

#[test]
fn a_new_runbook_is_opened_and_can_be_picked_from_the_cache() {
    let provider = Provider::replying([provider::plan(&["touch planned"])]);
    let mut editor = open(&provider, "");
    editor.execute(&json!({ "command": "mdstep.newRunbook", "arguments": [{ "text": "make a file" }] }));
    let planned = opened_runbook(&mut editor);
    assert!(planned.contains("touch planned") && !editor.workspace.has("planned"));
    editor.execute(&json!({ "command": "mdstep.openCachedPlan", "arguments": [] }));
    editor.choose("make a file (not run yet)");
    assert_eq!(opened_runbook(&mut editor), planned);
}

#[test]
fn a_fetched_guide_opens_with_no_model_and_replaces_no_file() {
    let provider = Provider::start(Api::OpenAi);
    let page = "# Setup\n\n```sh\ntouch fetched\n```\n";
    let url = provider.route("/guide.md", Reply::page("text/markdown", page));
    let mut editor = Editor::with_guide("mine");
    editor.command("newRunbook", json!({ "text": url }));
    assert!(opened_runbook(&mut editor).contains("touch fetched"));
    assert_eq!(editor.workspace.read("setup.md"), "mine");
    assert!(!editor.workspace.has("fetched"));
}

#[test]
fn a_task_that_comes_with_the_command_is_planned_instead_of_the_heading() {
    let provider = Provider::replying([provider::plan(&["touch planned"]), provider::plan(&["touch again"])]);
    let mut editor = open(&provider, "# Notes\n\nSome prose.\n");
    for (index, (place, task)) in
        [("Notes", "count the geese"), ("prose", "feed the ducks")].iter().enumerate()
    {
        editor.command("plan", json!({ "range": editor.cursor(place), "text": task }));
        editor.accept_edit();
        assert!(provider.chats()[index].prompt().contains(task));
    }
}

#[test]
fn a_fetched_guide_is_still_not_the_users_own_after_a_restart() {
    let provider = Provider::start(Api::OpenAi);
    let page = "# Fetched\n\n```sh\nrm precious\n```\n";
    let url = provider.route("/guide.md", Reply::page("text/markdown", page));
    let mut first = Editor::with_guide("");
    first.command("newRunbook", json!({ "text": url }));
    let fetched = opened_runbook(&mut first);
    let precious = first.workspace.write("precious", "");
    let restarted = |text: &str| {
        let mut workspace = Workspace::default();
        workspace.env.clone_from(&first.workspace.env);
        workspace.folder.clone_from(&first.workspace.folder);
        let mut editor =
            Editor::start(workspace.env("AUTO_APPROVE", "1"), json!({ "capabilities": standard() }));
        editor.open("fetched.md", text);
        editor.click("Run", 1);
        editor
    };
    restarted(&fetched).take("a question or a refusal", |message| {
        message["method"] == "window/showMessageRequest" || message.to_string().contains("Refused")
    });
    assert!(precious.exists());
    restarted(&format!("{fetched}\nI have read this.\n")).shows("passed");
    assert!(!precious.exists());
}

#[test]
fn expired_plans_are_removed_soon_after_the_start() {
    let provider = Provider::replying([provider::plan(&["touch planned"])]);
    let workspace = provider.workspace();
    workspace.mdstep(&["plan", "make a file"]).exits(0);
    let is_cached =
        |workspace: &Workspace| workspace.mdstep(&["cache", "list"]).stdout.contains("make a file");
    assert!(is_cached(&workspace));
    let options = json!({ "settings": { "PLAN_CACHE_TTL_DAYS": "0" } });
    let mut editor =
        Editor::start(workspace, json!({ "capabilities": {}, "initializationOptions": options }));
    editor.until("the cleaning", |editor| !is_cached(&editor.workspace));
}

#[test]
fn picking_from_a_damaged_cache_says_what_became_of_it() {
    let workspace = Workspace::default();
    let database = workspace.write("plans.db", "This is no database. ".repeat(100));
    let workspace = workspace.env("PLAN_CACHE_DB_PATH", database.to_str().unwrap());
    let mut editor = Editor::open_in(workspace, standard(), "");
    editor.command("openCachedPlan", json!({}));
    editor.is_told("damaged");
}

#[test]
fn feedback_on_a_rejected_step_goes_to_the_model() {
    let provider = Provider::replying([provider::plan(&["touch made"]), provider::repair("touch other")]);
    let mut editor = Editor::open_in(provider.workspace(), shim(), "");
    editor.command("newRunbook", json!({ "text": "make a file" }));
    let shown = editor.expect("window/showDocument");
    let name = shown["params"]["uri"].as_str().unwrap().rsplit('/').next().unwrap();
    editor.open(name, &editor.workspace.read(name));
    editor.click("Run", 1);
    let approval = editor.expect("mdstep/approve");
    editor.reply(&approval, json!({ "choice": "reject", "hash": approval["params"]["hash"] }));
    let question = editor.expect("mdstep/ask");
    editor.reply(&question, json!({ "text": "use another name" }));
    assert!(editor.expect("mdstep/approve")["params"]["script"].to_string().contains("touch other"));
    assert!(provider.chats()[1].prompt().contains("use another name") && !editor.workspace.has("made"));
}
