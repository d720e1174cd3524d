//! An exact hit, then similar plans, then a new plan.

use serde_json::Value;

use crate::support::provider::{self, Provider, Reply};
use crate::support::terminal::Terminal;
use crate::{cached, data_dir, planned};

#[test]
fn the_second_request_costs_nothing_and_needs_no_key() {
    let (provider, mut workspace) = planned(&[("Say hello", "echo hello")]);
    let requests = provider.requests("").len();
    workspace.mdstep(&["  ＳＡＹ   hello ", "--yes"]).exits(0).prints("hello\n").says("not run yet");
    assert_eq!(provider.requests("").len(), requests);
    workspace.env.retain(|(name, _)| !name.starts_with("OPENAI"));
    workspace.mdstep(&["Say hello", "--yes"]).exits(0).prints("hello\n").says("last run succeeded");
}

#[test]
fn only_a_real_run_changes_the_record_of_the_last_one() {
    let (_provider, workspace) = planned(&[("Check it", "test -e ready || exit 7")]);
    workspace.mdstep(&["Check it", "--dry-run"]).exits(0);
    workspace.mdstep(&["Check it"]).exits(2);
    assert_eq!(cached(&workspace, "lastRunSucceeded"), [Value::Null]);
    workspace.mdstep(&["Check it", "--yes"]).exits(7);
    assert_eq!(cached(&workspace, "lastRunSucceeded"), [false]);
    workspace.write("ready", "");
    workspace.mdstep(&["Check it", "--yes"]).exits(0).says("last run failed");
    assert_eq!(cached(&workspace, "lastRunSucceeded"), [true]);
}

#[test]
fn a_plan_that_failed_can_be_replaced() {
    let (provider, workspace) = planned(&[("Check it", "exit 7")]);
    workspace.mdstep(&["Check it", "--yes"]).exits(7);
    provider.reply(provider::plan(&["echo better"]));
    Terminal::start(&workspace, &["plan", "Check it"]).expect("Make a new plan").answer("2").exits(0);
    workspace.mdstep(&["Check it", "--yes"]).exits(0).prints("better\n");
}

#[test]
fn a_similar_plan_is_offered_and_never_taken_silently() {
    let (provider, workspace) = planned(&[("Install the Redis server", "echo cached-redis")]);
    let mut terminal = Terminal::start(&workspace, &["plan", "Install Redis"]);
    terminal
        .expect("Install the Redis server")
        .expect("not run yet")
        .answer("2")
        .expect("cached-redis")
        .exits(0);
    assert_eq!(provider.chats().len(), 1);

    provider.reply(provider::plan(&["echo second"])).reply(provider::plan(&["echo third"]));
    Terminal::start(&workspace, &["plan", "Install Redis"])
        .expect("not run yet")
        .answer("1")
        .expect("second")
        .exits(0);
    workspace.mdstep(&["Install Redis now", "--yes"]).exits(0).prints("third\n");
}

#[test]
fn only_the_task_and_title_are_embedded() {
    let (provider, workspace) = planned(&[("Say hello", "echo body")]);
    let request = provider.requests("/embeddings").remove(0).body;
    assert_eq!(request["model"], "text-embedding-3-small");
    assert_eq!(
        request["input"][0],
        format!("Say hello\n{}", cached(&workspace, "title")[0].as_str().unwrap())
    );
}

#[test]
fn text_alone_is_used_when_embeddings_are_off_or_fail() {
    for is_off in [true, false] {
        let provider = Provider::replying([provider::plan(&["true"])]);
        provider.route("/embeddings", Reply::json(400, &serde_json::json!({})));
        let workspace = provider.workspace().env("DISABLE_EMBEDDINGS", is_off.to_string());
        workspace.mdstep(&["plan", "Install Redis"]).exits(0);
        assert!(
            workspace.mdstep(&["cache", "search", "redis cluster"]).exits(0).stdout.contains("Install Redis")
        );
        assert_eq!(provider.requests("/embeddings").is_empty(), is_off);
    }
}

#[test]
fn a_file_is_planned_again_only_when_its_content_changes() {
    let provider = Provider::replying([provider::plan(&["echo one"]), provider::plan(&["echo two"])]);
    let workspace = provider.workspace();
    let plan = |file: &str, text: &str| {
        workspace.write(file, text);
        workspace.mdstep(&["plan", file]).exits(0).stdout
    };
    assert!(plan("notes.md", "Say one.\n").contains("echo one"));
    assert!(plan("copy.md", "Say one.\r\n").contains("echo one"));
    assert!(plan("notes.md", "Say two.\n").contains("echo two"));
    assert!(provider.requests("/embeddings").is_empty());
}

#[test]
fn a_cached_plan_is_audited_again() {
    let (_provider, workspace) = planned(&[("Make a marker", "touch marker")]);
    workspace.mdstep(&["Make a marker", "--yes", "--max-risk", "low"]).exits(3);
    assert!(!workspace.has("marker"));
}

#[test]
fn secrets_stay_out_of_the_cache() {
    let task = format!("Log in with {}", provider::KEY);
    let (provider, workspace) = planned(&[(&task, &format!("echo {}", provider::KEY))]);
    let file = std::fs::read(data_dir(&workspace).join("plans.db")).unwrap();
    let file = String::from_utf8_lossy(&file);
    assert!(file.contains("Log in with") && !file.contains("0123456789abcdef"));
    assert!(!provider.requests("/embeddings")[0].body.to_string().contains(provider::KEY));

    provider.reply(provider::plan(&["echo afresh"]));
    workspace.mdstep(&[&task, "--yes"]).exits(0).prints("afresh\n").says("had a secret masked");
}
