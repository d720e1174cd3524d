//! Every choice at an approval and after a failure, in a real terminal.

use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

fn start(workspace: &Workspace) -> Terminal {
    Terminal::start(workspace, &["run", "setup.md"])
}

/// An editor that replaces the text with `script`.
fn with_editor(workspace: Workspace, script: &str) -> Workspace {
    let replacement = workspace.write("replacement", script);
    let editor = workspace.write("editor", format!("cat '{}' > \"$1\"\n", replacement.display()));
    workspace.env("EDITOR", format!("sh {}", editor.display()))
}

#[test]
fn the_prompt_shows_what_a_decision_needs() {
    let workspace = Workspace::with_guide("# Tidy\n\nThis frees space.\n\n```sh\necho one\nrm -r old\n```\n");
    workspace.write("old/file", "");
    let mut terminal = start(&workspace);
    terminal
        .expect("setup.md · 1. Tidy (line 5) · on this machine")
        .expect("This frees space.")
        .expect("echo one")
        .expect("rm -r old")
        .expect("high")
        .expect("line 2");
    terminal.expect(workspace.folder.to_str().unwrap());
    // Enter alone asks again, and so does one letter.
    terminal.expect("Type yes").answer("").expect("Type yes").answer("y").expect("Type yes");
    assert!(workspace.has("old"));
    terminal.answer("yes").exits(0);
    assert!(!workspace.has("old"));
}

#[test]
fn run_skip_and_finish() {
    let workspace = Workspace::with_guide(&guide(&["touch a", "touch b", "touch c", "touch d"]));
    start(&workspace)
        .expect("Run it?")
        .answer("")
        .expect("Run it?")
        .answer("s")
        .expect("Run it?")
        .answer("f")
        .exits(0);
    assert_eq!(["a", "b", "c", "d"].map(|name| workspace.has(name)), [true, false, false, false]);
}

#[test]
fn quitting_rejecting_and_closing_the_prompt_run_nothing() {
    for keys in ["q\r", "n\r", "\x04", "\x03"] {
        let workspace = Workspace::with_guide(&guide(&["touch a", "touch b"]));
        start(&workspace).expect("Run it?").press(keys).exits(130);
        assert!(!workspace.has("a") && !workspace.has("b"));
    }
}

#[test]
fn approving_the_rest_asks_once_about_high_steps() {
    let scripts = ["echo a >> old", "touch a", "rm -r old", "touch b"];
    let workspace = Workspace::with_guide(&guide(&scripts));
    start(&workspace)
        .past_the_route()
        .expect("Run it?")
        .answer("y!")
        .expect("rm -r old")
        .expect("[yes/n]")
        .answer("y")
        .expect("[yes/n]")
        .answer("yes")
        .exits(0);
    assert!(workspace.has("b") && !workspace.has("old"));

    let workspace = Workspace::with_guide(&guide(&scripts));
    start(&workspace)
        .past_the_route()
        .expect("Run it?")
        .answer("y!")
        .expect("[yes/n]")
        .answer("n")
        .expect("Type y")
        .answer("s")
        .exits(0);
    assert!(workspace.has("b") && workspace.has("old"));
}

#[test]
fn an_edit_is_what_runs() {
    let workspace = with_editor(Workspace::with_guide(&guide(&["touch a"])), "touch edited");
    start(&workspace)
        .expect("Run it?")
        .answer("e")
        .expect("touch edited")
        .expect("Run it?")
        .answer("y")
        .expect("Save the edit")
        .answer("n")
        .exits(0);
    assert!(workspace.has("edited") && !workspace.has("a"));
    assert_eq!(workspace.read("setup.md"), guide(&["touch a"]));
}

#[test]
fn an_edit_is_audited_again() {
    let workspace =
        with_editor(Workspace::with_guide(&guide(&["touch a"])), "touch marker\nmkfs.ext4 /dev/sdzz9\n");
    let mut terminal = start(&workspace);
    terminal
        .expect("Run it?")
        .answer("e")
        .expect("blocked")
        .expect("cannot run")
        .answer("y")
        .expect("cannot run")
        .answer("q")
        .exits(3);
    assert!(!workspace.has("marker"));
}

#[test]
fn the_approval_shows_live_values_and_the_cluster() {
    let workspace = Workspace::with_guide(&guide(&["kubectl get pods"]));
    workspace.write("../home/.kube/config", "apiVersion: v1\ncurrent-context: prod-eu\n");
    start(&workspace).expect("Kubernetes context").expect("prod-eu").expect("Run it?").answer("q").exits(130);
}

#[test]
fn control_characters_show_as_text() {
    let workspace = Workspace::with_guide(&guide(&["echo a \x1b[2K b"]));
    let mut terminal = start(&workspace);
    terminal.expect("echo a <U+001B>[2K b").expect("?").answer("q").exits(130);
    assert!(!terminal.transcript().contains("\x1b[2K"));
}

#[test]
fn after_a_failure_retry_edit_continue_or_quit() {
    let workspace = with_editor(
        Workspace::with_guide(&guide(&["cat ready", "false", "(exit 5)", "(exit 6)", "touch last"])),
        "true",
    );
    let mut terminal = start(&workspace);
    terminal.expect("Run it?").answer("y!").expect("Choose");
    workspace.write("ready", "");
    terminal.answer("retry").expect("step 2");
    // With no model, Repair is not offered.
    assert!(!terminal.transcript().contains("Repair"));
    terminal.expect("Choose").answer("e").expect("Run it?").answer("y");
    terminal
        .expect("step 3")
        .expect("Choose")
        .answer("c")
        .expect("step 4")
        .expect("Choose")
        .answer("q")
        .expect("Save the edit")
        .answer("n")
        .exits(6);
    assert!(!workspace.has("last"));
}

#[test]
fn going_past_a_failure_is_not_success() {
    let workspace = Workspace::with_guide(&guide(&["(exit 5)", "touch last"]));
    start(&workspace).expect("Run it?").answer("y!").expect("Choose").answer("c").exits(5);
    assert!(workspace.has("last"));
}

#[test]
fn alternatives_manual_steps_and_clean_up_ask_even_after_approving_the_rest() {
    let workspace = Workspace::with_guide(
        "=== \"nginx\"\n\n    ```sh\n    touch nginx\n    ```\n\n=== \"Apache\"\n\n    ```sh\n    touch apache\n    ```\n\n\
         ```sh {manual=true}\ntouch by-hand\n```\n\n```sh\ntouch after\n```\n\n## Clean up\n\n```sh\ntouch cleaned\n```\n",
    );
    let mut terminal = start(&workspace);
    terminal
        .expect("Choose")
        .answer("apache")
        .expect("Run it?")
        .answer("y!")
        .expect("touch by-hand")
        .expect("Choose");
    assert!(!workspace.has("after"));
    terminal.answer("c").expect("Clean up").expect("[y/n]").answer("n").exits(0);
    assert_eq!(
        ["nginx", "apache", "by-hand", "after", "cleaned"].map(|name| workspace.has(name)),
        [false, true, false, true, false]
    );
}

#[test]
fn a_job_does_not_print_over_a_question() {
    let job = "(until [ -e go ]; do sleep 0.05; done; echo ban''ner; touch printed) &";
    let workspace = Workspace::with_guide(&guide(&[job, "true"]));
    let mut terminal = start(&workspace);
    terminal.expect("Run it?").answer("y").expect("Step 2").expect("Run it?");
    workspace.write("go", "");
    crate::support::wait_until("the job to print", || workspace.has("printed"));
    assert!(!terminal.transcript().contains("banner"));
    terminal.answer("y").expect("banner").exits(0);
}
