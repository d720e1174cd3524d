//! `--knowledge` under `plan` and `ask`.

use crate::support::Output;
use crate::support::provider::{Provider, command, plan};

const COMMANDS: [&[&str]; 2] =
    [&["plan", "sum the third column"], &["ask", "sum the third column", "--dry-run"]];

/// The output and the prompt of each command.
fn consult(flags: &[&str]) -> [(Output, String); 2] {
    COMMANDS.map(|words| {
        let provider =
            Provider::replying([if words[0] == "plan" { plan(&["true"]) } else { command("true") }]);
        let workspace = provider.workspace().env("DISABLE_EMBEDDINGS", "1");
        workspace.write("mine.jsonl", r#"{"id":"ours","text":"Sum a column with tallyho"}"#);
        let output = workspace.mdstep(&[words, flags].concat()).exits(0);
        (output, provider.chats()[0].prompt())
    })
}

#[test]
fn records_reach_the_prompt_as_untrusted_only_when_asked_for() {
    for (flags, is_given) in
        [(&[][..], false), (&["--knowledge", "on"], true), (&["--knowledge", "worker"], true)]
    {
        for (_, prompt) in consult(flags) {
            assert_eq!(prompt.contains("Add up one column"), is_given, "{prompt}");
            assert!(!is_given || prompt.to_lowercase().contains("untrusted"), "{prompt}");
        }
    }
}

#[test]
fn a_named_data_set_replaces_the_starter_idioms() {
    for (_, prompt) in consult(&["--knowledge", "all", "--knowledge-dataset", "mine.jsonl"]) {
        assert!(prompt.contains("tallyho") && !prompt.contains("Add up one column"), "{prompt}");
    }
}

#[test]
fn unreadable_knowledge_costs_a_warning() {
    for (output, _) in consult(&["--knowledge", "all", "--knowledge-dataset", "missing.jsonl"]) {
        output.says("without local knowledge").says("missing.jsonl");
    }
}

#[test]
fn the_query_and_the_ids_are_shown_and_logged_without_the_bodies() {
    let note = "\"sum the third column\": 5 records [idiom:";
    for (output, _) in consult(&["--knowledge", "on"]) {
        output.says(note);
    }
    for (reply, words) in [(command("true"), &["ask"][..]), (plan(&["true"]), &[])] {
        let provider = Provider::replying([reply]);
        let workspace = provider.workspace().env("DISABLE_EMBEDDINGS", "1").env("MDSTEP_KNOWLEDGE", "on");
        workspace.mdstep(&[words, &["sum the third column", "--yes"]].concat()).exits(0);
        let log = workspace.mdstep(&["logs", "show"]).stdout;
        assert!(log.contains(note) && !log.contains("Add up one column"), "{log}");
    }
}

#[test]
fn a_plan_from_a_file_says_that_it_uses_no_knowledge() {
    let provider = Provider::replying([plan(&["true"])]);
    let workspace = provider.workspace();
    workspace.write("notes.txt", "Sum the third column.");
    workspace.mdstep(&["plan", "notes.txt", "--knowledge", "on"]).exits(0).says("knowledge is not used");
}
