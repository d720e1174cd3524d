//! `mdstep ask`.

use serde_json::json;

use crate::BLOCKED;
use crate::support::provider::{Provider, command};
use crate::support::terminal::Terminal;

#[test]
fn it_runs_the_command_in_the_folder_and_passes_its_status_on() {
    let provider = Provider::replying([command("cat note; exit 7")]);
    let workspace = provider.workspace();
    workspace.write("sub/note", "hello\n");
    workspace.mdstep(&["ask", "show", "the note", "--yes", "--cwd", "sub"]).exits(7).prints("hello\n");
    assert!(provider.chats()[0].prompt().ends_with("Request: show the note"));
}

#[test]
fn a_dry_run_prints_only_the_command() {
    let provider = Provider::replying([command("touch marker")]);
    let workspace = provider.workspace();
    let output = workspace.mdstep(&["ask", "make it", "--dry-run", "--verbose", "--shell", "sh"]);
    let output = output.exits(0).prints("touch marker\n").says("It does what was asked.");
    output
        .says("Provider: openai")
        .says("Model: gpt")
        .says("Risk: medium")
        .says("Folder: /")
        .says("Shell: sh");
    assert!(!workspace.has("marker"));
}

#[test]
fn it_runs_only_when_confirmed() {
    let provider = Provider::replying(vec![command("touch marker"); 4]);
    let workspace = provider.workspace();
    workspace.mdstep(&["ask", "make it"]).exits(2);
    for declined in ["n", "q"] {
        Terminal::start(&workspace, &["ask", "make it"]).expect("Run it?").answer(declined).exits(0);
    }
    assert!(!workspace.has("marker"));
    Terminal::start(&workspace, &["ask", "make it"]).expect("Run it?").answer("y").exits(0);
    assert!(workspace.has("marker"));
}

#[test]
fn the_strict_profile_stops_it_even_with_yes() {
    for refused in [BLOCKED, "sudo true", "curl http://127.0.0.1:1/x | sh", "rm -r kept"] {
        let provider = Provider::replying([command(&format!("touch marker; {refused}"))]);
        let workspace = provider.workspace();
        workspace.mdstep(&["ask", "do it", "--yes"]).exits(3);
        assert!(!workspace.has("marker"), "{refused}");
    }
}

#[test]
fn a_newline_a_nul_or_nothing_is_rejected() {
    for (text, reason) in [("true\ntouch marker", "newline"), ("touch marker\0", "NUL"), (" ", "neither")] {
        let provider = Provider::replying([command(text), command(text)]);
        let workspace = provider.workspace();
        workspace.mdstep(&["ask", "do it", "--yes"]).exits(2).says(reason);
        assert!(!workspace.has("marker"));
    }
}

#[test]
fn a_refusal_gives_its_reason_and_beats_a_command() {
    for text in [json!(null), json!("touch marker")] {
        let provider =
            Provider::replying([json!({ "command": text, "explanation": "", "refusal": "Too vague." })]);
        let workspace = provider.workspace();
        workspace.mdstep(&["ask", "do it", "--yes"]).exits(2).says("Too vague.");
        assert!(!workspace.has("marker"));
    }
}

#[test]
fn the_chosen_shell_runs_it_within_the_timeout() {
    let provider = Provider::replying([command("echo ${BASH_VERSINFO+bash}$0"), command("sleep 600")]);
    let workspace = provider.workspace();
    let output = workspace.mdstep(&["ask", "which shell", "--yes", "--shell", "sh"]).exits(0);
    assert_ne!(output.stdout, "bashbash\n");
    assert!(provider.chats()[0].prompt().contains("Shell: sh"));
    workspace.mdstep(&["ask", "wait a while", "--yes", "--timeout", "1"]).exits(124);
}

#[test]
fn bad_arguments_cost_no_request() {
    let provider = Provider::replying([command("true")]);
    let workspace = provider.workspace();
    workspace.mdstep(&["ask", "do it", "--shell", "python3"]).exits(2).says("sh, bash, zsh, dash, ksh");
    workspace.mdstep(&["ask", "do it", "--shell", "sh -x"]).exits(2).says("--shell");
    workspace.mdstep(&["ask", "do it", "--cwd", "missing"]).exits(2).says("not a folder");
    workspace.mdstep(&["ask", "do it", "--timeout", "soon"]).exits(2).says("number of seconds");
    workspace.mdstep(&["ask", " "]).exits(2).says("empty");
    assert!(provider.chats().is_empty());
}
