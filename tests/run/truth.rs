//! Never a false success, and never the wrong place or values.

use std::process::Stdio;

use crate::run;
use crate::support::provider::{Provider, plan};
use crate::support::terminal::Terminal;
use crate::support::{Output, Workspace, guide, wait_until};

const STAGES: &str = "## Staging\n\n```sh\necho restart\n```\n\n```sh\ntest -e ready\n```\n\n## Production\n\n```sh\necho restart\n```\n";

#[test]
fn a_step_that_may_fail_must_still_print_what_is_expected() {
    let guide = |script: &str| {
        format!(
            "```sh {{allowFailure=true}}\n{script}\n```\n\n```text {{expect=true}}\nright\n```\n\n```sh\ntouch later\n```\n"
        )
    };
    for script in ["echo wrong", "echo wrong; false"] {
        let workspace = Workspace::with_guide(&guide(script));
        run(&workspace, &[]).exits(1).says("not as expected");
        assert!(!workspace.has("later"));
    }
    run(&Workspace::with_guide(&guide("echo right; false")), &[]).exits(0);
}

#[test]
fn doubt_about_a_place_stops_every_way_of_running() {
    for doubtful in
        ["```sh {\"ssh\":\"db1\",}\ntouch here\n```\n", "---\nssh: [db1\n---\n\n```sh\ntouch here\n```\n"]
    {
        let workspace = Workspace::with_guide(doubtful);
        for flags in [&[][..], &["--step", "1"], &["--from", "1"]] {
            run(&workspace, flags).exits(2);
        }
        Terminal::start(&workspace, &["run", "setup.md", "--step", "1"]).exits(2);
        assert!(!workspace.has("here"));
    }
}

#[test]
fn resume_keeps_what_a_step_set_to_the_value_that_it_had() {
    let setters =
        ["export AWS_PROFILE=dev; unset REGION", "source ./profile.sh", "eval \"$(cat profile.sh)\""];
    for setter in setters {
        let scripts = [setter, "test -e ready", "echo \"$AWS_PROFILE ${AWS_REGION-none}\""]
            .map(|script| script.replace(" REGION", " AWS_REGION"));
        let workspace = Workspace::with_guide(&guide(&scripts.each_ref().map(String::as_str)));
        workspace.write("profile.sh", "export AWS_PROFILE=dev\nunset AWS_REGION\n");
        Output::of(workspace.command(&["run", "setup.md", "--yes"]).env("AWS_PROFILE", "dev"), "").exits(1);
        workspace.write("ready", "");
        let workspace = workspace.env("AWS_PROFILE", "prod").env("AWS_REGION", "eu");
        run(&workspace, &["--resume"]).exits(0).prints("dev none\n");
    }
}

#[test]
fn an_edit_outside_the_selection_does_not_join_a_resumed_run() {
    let workspace = Workspace::with_guide(STAGES);
    run(&workspace, &["--section", "Staging"]).exits(1).prints("restart\n");
    workspace.write("ready", "");
    let (staging, _) = STAGES.split_once("## Production").unwrap();
    workspace.write(
        "setup.md",
        format!("{staging}## Production\n\n```sh\ntouch edited\n```\n\n```sh\ntouch added\n```\n"),
    );
    run(&workspace, &["--resume"]).exits(0).prints("");
    assert!(!workspace.has("edited") && !workspace.has("added"));
}

#[test]
fn identical_steps_keep_their_own_pasts() {
    let workspace = Workspace::with_guide(STAGES);
    run(&workspace, &[]).exits(1);
    workspace.write("ready", "");
    workspace.write("setup.md", STAGES.replacen("echo restart", "echo edited", 1));
    run(&workspace, &["--resume"]).exits(0).prints("edited\nrestart\n");
}

#[test]
fn a_failure_that_was_gone_past_still_decides_the_resumed_run() {
    let workspace = Workspace::with_guide(&guide(&["(exit 5)", "touch a"]));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("Run it?")
        .answer("y")
        .expect("Choose")
        .answer("continue")
        .expect("Run it?")
        .answer("q")
        .exits(130);
    run(&workspace, &["--resume"]).exits(5);
    assert!(workspace.has("a"));
}

#[test]
fn an_approval_shows_each_command_s_own_cluster() {
    let script = "# kubectl --context comment\nkubectl --context staging get ns\nkubectl get pods";
    let workspace = Workspace::with_guide(&guide(&[script]));
    workspace.write("../home/.kube/config", "current-context: prod\n");
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("setup.md")
        .expect("staging, for line 2")
        .expect("prod, for line 3")
        .expect("?")
        .answer("q")
        .exits(130);
}

#[test]
fn a_named_output_is_whole_or_an_error() {
    let guide = |bytes: usize| {
        format!("```sh {{name=DATA}}\nprintf %0{bytes}d 1\n```\n\n```sh\necho \"${{#DATA}}\" > length\n```\n")
    };
    let workspace = Workspace::with_guide(&guide(100_000));
    run(&workspace, &[]).exits(0);
    assert_eq!(workspace.read("length"), "100000\n");
    let workspace = Workspace::with_guide(&guide(200_000));
    run(&workspace, &[]).exits(2).says("larger than 120 KiB");
    assert!(!workspace.has("length"));
}

#[test]
fn a_guide_typed_at_the_prompt_has_its_own_folder_and_policy() {
    let workspace = Workspace::default();
    workspace.write("sub/guide.md", guide(&["touch made"]));
    Output::of(&mut workspace.command(&["--yes"]), "sub/guide.md\n").exits(0);
    assert!(workspace.has("sub/made"));
    workspace.write("sub/.env", "MAX_RISK=low\n");
    Output::of(&mut workspace.command(&["--yes"]), "sub/guide.md\n").exits(3);
}

#[test]
fn a_saved_plan_is_a_model_s_text_until_it_is_changed() {
    let provider = Provider::replying([plan(&["rm -r old"])]);
    let workspace = provider.workspace();
    workspace.write("old/file", "");
    workspace.mdstep(&["plan", "tidy up", "--output", "setup.md"]).exits(0);
    run(&workspace, &[]).exits(3).says("above --max-risk medium");
    workspace.write("setup.md", workspace.read("setup.md") + "\nI have read this.\n");
    run(&workspace, &[]).exits(0);
}

#[test]
fn a_run_whose_reader_leaves_is_not_complete() {
    let scripts = ["echo first", "until [ -e ready ]; do echo more; sleep 0.05; done", "touch last"];
    let workspace = Workspace::with_guide(&guide(&scripts));
    let mut command = workspace.command(&["run", "setup.md", "--yes", "--report", "r.json"]);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut start = [0; 11];
    std::io::Read::read_exact(&mut child.stdout.take().unwrap(), &mut start).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(4));
    let report: serde_json::Value = serde_json::from_str(&workspace.read("r.json")).unwrap();
    let outcomes: Vec<_> =
        report["steps"].as_array().unwrap().iter().map(|step| step["outcome"].as_str().unwrap()).collect();
    assert_eq!((report["end"].as_str(), outcomes), (Some("stopped"), vec!["passed", "failed", "skipped"]));
    workspace.write("ready", "");
    run(&workspace, &["--resume"]).exits(0).says("step 2 (Step 2) was cut off");
    assert!(workspace.has("last"));
}

#[test]
fn an_earlier_report_never_stands_for_a_run_that_was_killed_or_could_not_start() {
    let workspace = Workspace::with_guide(&guide(&["[ ! -e stick ] || { touch stuck; sleep 60; }"]));
    run(&workspace, &["--report", "r.xml"]).exits(0);
    workspace.write("stick", "");
    let mut command = workspace.command(&["run", "setup.md", "--yes", "--report", "r.xml"]);
    let mut child = command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the step", || workspace.has("stuck"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(workspace.read("r.xml").contains("or it was killed"));
    workspace.mdstep(&["run", "missing.md", "--report", "r.xml"]).exits(2);
    assert!(workspace.read("r.xml").contains("no such file"));
}

#[test]
fn a_report_replaces_only_a_report() {
    let workspace = Workspace::with_guide(&guide(&["touch ran"]));
    for (name, text) in
        [("README.md", "# Mine\n"), ("package.json", "{\"version\":1}"), ("pom.xml", "<project/>")]
    {
        workspace.write(name, text);
        run(&workspace, &["--report", name]).exits(2).says("no report");
        assert_eq!(workspace.read(name), text);
    }
    assert!(!workspace.has("ran"));
    for name in ["r.md", "r.md", "r.json", "r.json"] {
        run(&workspace, &["--report", name]).exits(0);
    }
}
