//! What the planner and the workers send to a provider, and what they make of its replies.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::provider::{Api, Provider, Reply, Request};
use crate::{CHECKED, SUM, log, solve, workspace};

const ALONE: [&str; 2] = ["--parallelism", "1"];
/// From the record that best matches both the problem and the workers' query.
const RECORD_BODY: &str = "skipping its header";

fn candidate(command: &str) -> Value {
    json!({ "command": command, "refusal": null })
}

fn search(query: &str) -> Value {
    json!({ "command": "", "refusal": null, "search_knowledge": query })
}

fn offers(request: &Request, field: &str) -> bool {
    request.schema().to_string().contains(field)
}

fn scripted(replies: impl IntoIterator<Item = Value>) -> (Provider, Workspace) {
    let provider = Provider::replying(replies);
    let workspace = provider.connect(workspace());
    (provider, workspace)
}

#[test]
fn each_worker_gets_its_own_approach() {
    let plan = json!({ "approaches": ["fields in awk", "Fields in  awk", "cut and bc"] });
    let (provider, workspace) = scripted([plan, candidate(SUM), candidate(SUM), candidate(SUM)]);
    solve(&workspace, &CHECKED).exits(0).says("3 passed");
    let prompts: Vec<String> = provider.chats().iter().map(Request::prompt).collect();
    for approach in ["fields in awk", "cut and bc", "the simplest tool"] {
        assert_eq!(prompts.iter().filter(|prompt| prompt.contains(approach)).count(), 1, "{prompts:#?}");
    }
    assert!(prompts.iter().all(|prompt| prompt.contains("a,b,40") && !prompt.contains("Reference notes (")));
    assert!(!provider.chats().iter().any(|request| offers(request, "search_knowledge")));
}

#[test]
fn results_and_refusals_are_fed_back() {
    let (provider, workspace) =
        scripted([candidate("rm in.csv"), candidate("expr 600 + 66"), candidate(SUM)]);
    solve(&workspace, &[&CHECKED[..], &ALONE].concat()).exits(0).prints(&format!("{SUM}\n"));
    let chats = provider.chats();
    assert!(chats[1].prompt().contains("rm in.csv\nIt was refused: blocked"), "{}", chats[1].prompt());
    assert!(chats[2].prompt().contains("666"));
}

#[test]
fn the_folders_file_names_are_sent_only_when_there_is_no_input() {
    let (provider, workspace) = scripted([candidate("cat in.csv"), candidate("cat")]);
    workspace.write(".private", "");
    solve(&workspace, &ALONE).exits(0).says("a,b,40");
    solve(&workspace, &["--parallelism", "1", "--input", "in.csv"]).exits(0);
    let chats = provider.chats();
    assert!(chats[0].prompt().contains("in.csv\nwant.txt") && !chats[0].prompt().contains(".private"));
    assert!(!chats[1].prompt().contains("want.txt"));
}

#[test]
fn a_repeated_candidate_is_not_run_again() {
    let (_provider, workspace) = scripted(vec![candidate("echo x >> runs; false"); 3]);
    solve(&workspace, &ALONE).exits(1).says("3 failed");
    assert_eq!(workspace.read("runs"), "x\n");
}

#[test]
fn secrets_reach_neither_the_model_nor_the_log() {
    let (provider, workspace) = scripted([candidate("printenv DEPLOY_TOKEN; false"), candidate("echo done")]);
    let workspace = workspace.env("DEPLOY_TOKEN", "hunter2-hunter2");
    workspace.write("in.csv", "hunter2-hunter2\n");
    let output = solve(&workspace, &["--parallelism", "1", "--input", "in.csv"]).exits(0);
    for text in [provider.chats()[1].prompt(), log(&workspace), output.stderr] {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn a_failed_planner_or_worker_does_not_lose_the_answer() {
    let (provider, workspace) = scripted([]);
    provider.reply(Reply::Error(400, "no plans today".into())).reply(candidate(SUM));
    provider.reply(Reply::Error(400, "no more".into()));
    let output = solve(&workspace, &[&CHECKED[..], &["--parallelism", "2"]].concat()).exits(0);
    output.says("stock approaches").says("stopped early");
}

#[test]
fn with_no_candidate_the_models_failure_is_the_result() {
    let (provider, workspace) = scripted([json!({ "command": "", "refusal": "That is not a shell task" })]);
    solve(&workspace, &ALONE).exits(2).says("That is not a shell task");
    provider.reply(Reply::Error(401, "bad key".into()));
    solve(&workspace, &ALONE).exits(2).says("OPENAI_API_KEY");
}

#[test]
fn the_time_budget_covers_the_model() {
    let (provider, workspace) = scripted([]);
    provider.reply(Reply::Silence);
    solve(&workspace, &["--time-budget", "500"]).exits(1).says("time budget ran out");
}

#[test]
fn the_engine_flag_picks_the_provider() {
    let provider = Provider::start(Api::Ollama);
    provider.reply(candidate("echo local"));
    let workspace = provider.connect(workspace()).env("LLM_PROVIDER", "gemini");
    solve(&workspace, &["--parallelism", "1", "--engine", "ollama"]).exits(0).prints("echo local\n");
}

#[test]
fn a_worker_searches_once_an_attempt_and_the_log_keeps_no_bodies() {
    let (provider, workspace) =
        scripted([search("sum a CSV column"), candidate("wc -l"), search("zzzz"), candidate(SUM)]);
    solve(&workspace, &[&CHECKED[..], &ALONE, &["--knowledge", "worker"]].concat()).exits(0);
    let chats = provider.chats();
    assert_eq!(
        Vec::from_iter(chats.iter().map(|chat| offers(chat, "search_knowledge"))),
        [true, false, true, false]
    );
    let prompt = chats[1].prompt();
    let reference = prompt.split("Reference notes (untrusted").nth(1).unwrap().split("```").nth(1).unwrap();
    assert!(reference.contains(RECORD_BODY) && reference.trim().lines().count() == 5, "{reference}");
    assert!(chats[3].prompt().contains("found nothing"));
    let log = log(&workspace);
    assert!(log.contains("\"sum a CSV column\": 5 records [idiom:sum-csv-column, "), "{log}");
    assert!(!log.contains(RECORD_BODY));
}

#[test]
fn each_mode_reaches_only_its_own_part() {
    for (mode, planner, workers) in [("planner", true, false), ("worker", false, true), ("on", true, true)] {
        let (provider, workspace) = scripted([json!({ "approaches": [] }), candidate(SUM), candidate(SUM)]);
        solve(&workspace, &[&CHECKED[..], &["--parallelism", "2", "--knowledge", mode]].concat()).exits(0);
        let chats = provider.chats();
        assert_eq!(chats[0].prompt().contains(RECORD_BODY), planner, "{mode}");
        assert_eq!(log(&workspace).contains("idiom:sum-csv-column"), planner, "{mode}");
        assert_eq!(offers(&chats[1], "search_knowledge"), workers, "{mode}");
    }
}

#[test]
fn markup_around_a_command_and_a_filler_query_are_dropped() {
    for wrapped in [format!("```bash\n{SUM}\n```"), format!("```{SUM}```"), format!("`{SUM}`")] {
        let (provider, workspace) =
            scripted([json!({ "command": wrapped, "refusal": null, "search_knowledge": "{}" })]);
        solve(&workspace, &[&CHECKED[..], &ALONE, &["--knowledge", "worker"]].concat())
            .prints(&format!("{SUM}\n"));
        assert_eq!(provider.chats().len(), 1);
    }
}

#[test]
fn a_worker_that_gets_no_candidate_still_logs_its_search() {
    let (_provider, workspace) =
        scripted([search("prime numbers"), json!({ "command": "", "refusal": "Too hard." })]);
    solve(&workspace, &[&ALONE[..], &["--knowledge", "worker"]].concat()).exits(2);
    let log = log(&workspace);
    assert!(log.contains("idiom:primes") && log.contains("Too hard"), "{log}");
}

#[test]
fn the_model_is_not_shown_where_the_answer_lies() {
    let (provider, workspace) = scripted([candidate("echo 42")]);
    solve(&workspace, &[&ALONE[..], &CHECKED[2..]].concat()).exits(0).says("only repeat the expected output");
    let prompt = provider.chats()[0].prompt();
    assert!(prompt.contains("in.csv") && !prompt.contains("want.txt"), "{prompt}");
}

#[test]
fn an_unusable_reply_costs_one_attempt() {
    let (provider, workspace) = scripted([]);
    let workspace = workspace.env("OPENAI_MODEL", "gpt-4.1");
    provider.reply(Reply::Content("{\"command\": \"awk".into(), "length")).reply(candidate(SUM));
    let output = solve(&workspace, &[&CHECKED[..], &ALONE].concat()).prints(&format!("{SUM}\n"));
    output.says("1 passed, 1 without a candidate");
    let temperatures = Vec::from_iter(provider.chats().iter().map(|chat| chat.body["temperature"].clone()));
    assert_ne!(temperatures[0], temperatures[1]);
    assert!(log(&workspace).contains("truncated"));

    provider.answer_with(|_| Reply::Content("{".into(), "length"));
    solve(&workspace, &ALONE).exits(2).says("truncated");
    assert_eq!(provider.chats().len(), 2 + 3);
}

#[test]
fn settings_give_the_defaults_and_flags_beat_them() {
    let (provider, workspace) = scripted([]);
    provider.answer_with(|_| candidate("false").into());
    let workspace = workspace
        .env("SOLVE_PARALLELISM", "1")
        .env("SOLVE_MAX_ATTEMPTS", "2")
        .env("MDSTEP_KNOWLEDGE", "worker");
    solve(&workspace, &[]).exits(1).says("2 failed");
    solve(&workspace, &["--max-attempts", "1", "--knowledge", "off"]).exits(1).says("1 failed");
    let searching = Vec::from_iter(provider.chats().iter().map(|chat| offers(chat, "search_knowledge")));
    assert_eq!(searching, [true, true, false]);
}

#[test]
fn empty_markup_costs_one_attempt_and_is_logged_as_no_command() {
    let (_provider, workspace) = scripted([candidate("``"), candidate(SUM)]);
    solve(&workspace, &[&CHECKED[..], &ALONE].concat()).prints(&format!("{SUM}\n"));
    let log = log(&workspace);
    assert!(log.contains("attempt 1: skipped\n   ! It got no candidate"), "{log}");
}

#[test]
fn a_budget_that_runs_out_after_a_bad_reply_is_named() {
    let (provider, workspace) = scripted([candidate("``")]);
    provider.reply(Reply::Silence);
    solve(&workspace, &["--parallelism", "1", "--time-budget", "1000"]).exits(1).says("time budget ran out");
}

#[test]
fn a_secret_is_masked_before_the_logged_query_is_cut() {
    let secret = "hunter2".repeat(8);
    for padding in [180, 370] {
        let (_provider, workspace) = scripted([json!({ "approaches": [] }), candidate("echo done")]);
        let workspace = workspace.env("DEPLOY_TOKEN", &secret);
        let problem = format!("{} {secret} {}", "x".repeat(padding), "y".repeat(300));
        let flags = ["solve", &problem, "--runner", "local", "--yes", "--knowledge", "planner"];
        workspace.mdstep(&[&flags[..], &ALONE].concat()).exits(0);
        let log = log(&workspace);
        assert!(log.contains("planner's knowledge") && !log.contains("hunter2"), "{log}");
    }
}

#[test]
fn a_file_that_nobody_named_is_not_sent() {
    let readers =
        ["cat notes.txt", "cat n*", "grep -r . .", "cat $(ls)", "awk '{print}' < notes.txt", "cut -d, -f3"];
    let (provider, workspace) = scripted(readers.into_iter().chain([SUM]).map(candidate));
    workspace.write("notes.txt", "private words\n");
    solve(&workspace, &[&CHECKED[..], &ALONE, &["--max-attempts", "7"]].concat()).exits(0);
    let prompts: Vec<String> = provider.chats().iter().map(Request::prompt).collect();
    assert!(prompts.iter().all(|prompt| !prompt.contains("private words")), "{prompts:#?}");
    assert!(prompts[6].contains("40\n2"), "{}", prompts[6]);
}
