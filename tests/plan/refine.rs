//! `mdstep refine`.

use crate::scripts_in;
use crate::support::provider::{Api, Provider, plan, repair};
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

/// After a run of `text`, whose next request gets `refined`.
fn after_running(text: &str, status: i32, refined: &[&str]) -> (Provider, Workspace) {
    let provider = Provider::replying(vec![plan(refined); 3]);
    let workspace = provider.connect(Workspace::with_guide(text));
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(status);
    (provider, workspace)
}

#[test]
fn with_no_run_or_no_success_it_says_so() {
    for name in ["refine", "distill", "distil"] {
        Provider::replying([plan(&["true"])]).workspace().mdstep(&[name]).exits(2).says("run");
    }
    after_running(&guide(&["false"]), 1, &["true"]).1.mdstep(&["refine"]).exits(2).says("nothing to refine");
}

#[test]
fn a_repaired_plan_is_refined_from_its_successes_and_saved_over_the_cached_one() {
    let noisy = "seq -f 'noise-%g' 50";
    let provider = Provider::replying([
        plan(&[noisy, "false first"]),
        repair("false second"),
        repair("echo good"),
        plan(&["echo clean"]),
    ]);
    let workspace = provider.workspace();
    workspace.mdstep(&["do the work", "--yes"]).exits(0).says("mdstep refine");
    workspace.mdstep(&["refine", "--yes"]).exits(0).says("+echo clean");
    let prompt = provider.chats()[3].prompt();
    assert!([noisy, "echo good", "do the work"].iter().all(|sent| prompt.contains(sent)), "{prompt}");
    assert!(
        !prompt.contains("noise-25") && prompt.contains("status 1, so leave it out:\n```\nfalse first"),
        "{prompt}"
    );
    workspace.mdstep(&["do the work", "--yes"]).exits(0).prints("clean\n");
    assert_eq!(provider.chats().len(), 4);
}

#[test]
fn a_file_keeps_its_prose_line_ends_and_secrets() {
    let text = |script| {
        format!("\u{feff}My words.\n\n{}", guide(&["API_TOKEN=hunter2hunter2", script])).replace('\n', "\r\n")
    };
    let (provider, workspace) = after_running(&text("mkdir out"), 0, &["API_TOKEN=***", "mkdir -p out"]);
    let output = workspace.mdstep(&["refine", "--yes"]).exits(0);
    assert_eq!(workspace.read("setup.md"), text("mkdir -p out"));
    assert!(!provider.chats()[0].prompt().contains("hunter2") && !output.stderr.contains("hunter2"));
}

#[test]
fn a_mask_is_never_saved_over_a_secret() {
    let text = guide(&["API_TOKEN=hunter2hunter2"]);
    let (_provider, workspace) = after_running(&text, 0, &["export API_TOKEN=***"]);
    workspace.mdstep(&["refine", "--yes"]).exits(0);
    assert_eq!(workspace.read("setup.md"), guide(&["export API_TOKEN=hunter2hunter2"]));

    let (_provider, workspace) = after_running(&text, 0, &["export API_TOKEN=***", "true"]);
    workspace.mdstep(&["refine", "--yes"]).exits(2);
    assert_eq!(workspace.read("setup.md"), text);
}

#[test]
fn a_rewrite_drops_what_failed_and_keeps_the_front_matter() {
    let text = format!("---\ntitle: Mine\n---\n\n{}", guide(&["true", "false"]));
    let (_provider, workspace) = after_running(&text, 1, &["dnf install jq"]);
    workspace.mdstep(&["refine", "--output", "clean.md"]).exits(0).says("left out: 1");
    assert!(workspace.read("clean.md").starts_with("---\ntitle: Mine\n---\n\n# A plan"));
    assert_eq!(scripts_in(&workspace.read("clean.md")), ["dnf install -y jq\n"]);
    assert_eq!(workspace.read("setup.md"), text);
}

#[test]
fn a_step_that_runs_elsewhere_keeps_its_place() {
    let text = "```sh { cwd=.. }\ntrue\n```\n";
    let (_provider, workspace) = after_running(text, 0, &["echo a", "echo b"]);
    workspace.mdstep(&["refine", "--yes"]).exits(2).says("must have 1");
    assert_eq!(workspace.read("setup.md"), text);
}

#[test]
fn nothing_is_saved_without_consent() {
    let text = guide(&["mkdir out"]);
    let (_provider, workspace) = after_running(&text, 0, &["mkdir -p out"]);
    workspace.mdstep(&["refine"]).exits(2).says("--yes").prints(&guide(&["mkdir -p out"]));
    workspace.mdstep(&["refine", "--dry-run"]).exits(0).says("-mkdir out");
    Terminal::start(&workspace, &["refine"]).expect("+mkdir -p out").expect("Choose:").answer("n").exits(0);
    assert_eq!(workspace.read("setup.md"), text);
}

#[test]
fn the_result_can_be_edited_before_it_is_saved() {
    let (_provider, workspace) = after_running(&guide(&["mkdir out"]), 0, &["mkdir -p out"]);
    let editor = workspace.write("editor", "sed 's/-p/-pv/' \"$1\" >edited && cat edited >\"$1\"\n");
    let workspace = workspace.env("EDITOR", format!("sh {}", editor.display()));
    let mut terminal = Terminal::start(&workspace, &["refine"]);
    terminal.expect("+mkdir -p out").expect("Choose:").answer("e");
    terminal.expect("+mkdir -pv out").expect("Choose:").answer("y").exits(0);
    assert_eq!(workspace.read("setup.md"), guide(&["mkdir -pv out"]));
}

#[test]
fn steps_that_were_never_tried_are_not_removed_unseen() {
    let text = guide(&["true", "false", "echo later"]);
    let (_provider, workspace) = after_running(&text, 1, &["echo clean"]);
    workspace.mdstep(&["refine", "--yes"]).exits(0);
    assert_eq!(workspace.read("setup.md"), guide(&["echo clean", "false", "echo later"]));
}

#[test]
fn auto_approve_saves_over_a_cached_plan_but_not_over_a_file() {
    let (_provider, workspace) = after_running(&guide(&["true"]), 0, &["echo clean"]);
    workspace.env("AUTO_APPROVE", "1").mdstep(&["refine"]).exits(2).says("--yes");
    let provider = Provider::replying([plan(&["true"]), plan(&["echo clean"])]);
    let workspace = provider.workspace().env("AUTO_APPROVE", "1");
    workspace.mdstep(&["do the work"]).exits(0);
    workspace.mdstep(&["refine"]).exits(0).says("Saved over the cached plan");
}

#[test]
fn only_ollama_is_held_to_the_number_of_steps() {
    for (api, most) in [(Api::Ollama, Some(2)), (Api::Gemini, None)] {
        let provider = Provider::start(api);
        let workspace =
            provider.reply(plan(&["true", ":"])).connect(Workspace::with_guide(&guide(&["true", ":"])));
        workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
        workspace.mdstep(&["refine", "--dry-run"]).exits(0);
        assert_eq!(provider.chats()[0].schema()["properties"]["steps"]["maxItems"].as_u64(), most);
    }
}
