//! The persistent shell, through the real binary and a real terminal.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod dialects;
mod failures;
mod guards;
mod lifetime;
mod live;
mod nesting;
mod rendering;
mod scanning;
mod state;
mod targets;

use support::{Workspace, cases, guide};

#[test]
fn every_case_gives_its_result() {
    let cases: Vec<_> = ["shell.jsonl", "failures.jsonl"].into_iter().flat_map(cases::load).collect();
    // Several wait for a time limit, so they run side by side.
    std::thread::scope(|scope| {
        for share in cases.chunks(16) {
            scope.spawn(|| cases::check_all(share, with_mdstep_on_path, &[]));
        }
    });
}

#[test]
fn a_script_of_a_megabyte_arrives_whole() {
    let data = format!("{}\n", "'日本語' \\ \"$x\"\t".repeat(5)).repeat(10_000);
    let workspace = Workspace::with_guide(&guide(&[&format!("cat >copy <<'END'\n{data}END")]));
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
    assert!(workspace.read("copy") == data);
}

#[test]
fn inherited_settings_of_bash_do_not_reach_the_driver() {
    let workspace = Workspace::with_guide(&guide(&["echo one", "(exit 5)\necho no"]));
    let noisy = workspace.write("noisy.sh", "echo noise\n").display().to_string();
    let variables = [
        ("SHELLOPTS", "errexit:xtrace:nounset:verbose:noexec"),
        ("BASHOPTS", "extdebug"),
        ("BASH_ENV", noisy.as_str()),
        ("ENV", noisy.as_str()),
        ("POSIXLY_CORRECT", "1"),
        ("PROMPT_COMMAND", "echo noise"),
        ("PS1", "noise"),
        ("TMOUT", "1"),
        ("BASH_FUNC_printf%%", "() { :; }"),
    ];
    let workspace = variables.iter().fold(workspace, |workspace, (name, value)| workspace.env(name, value));
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(5).prints("one\n");
}

#[test]
fn the_history_file_is_left_alone() {
    let workspace = Workspace::with_guide(&guide(&["echo one", "exit 0"]));
    let history = workspace.write(workspace.home.join(".bash_history"), "old\n".repeat(1000));
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
    assert_eq!(workspace.read(history), "old\n".repeat(1000));
}

#[test]
fn start_up_files_load_only_when_asked_for() {
    let workspace = Workspace::with_guide(&guide(&["type -t tool || true\necho $PAGER"]));
    let rc = "case $- in *i*) ;; *) return;; esac\necho noise\nfalse\ntool() { :; }\nexport PAGER=less PROMPT_COMMAND=:\n";
    workspace.write(workspace.home.join(".bashrc"), rc);
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).prints("cat\n");
    let workspace = workspace.env("MDSTEP_LOAD_RC_FILES", "1");
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).prints("function\ncat\n");
}

#[test]
fn a_missing_or_wrong_bash_is_named() {
    for (bash, reason) in [("/nowhere/bash", "no bash at"), ("false", "Cannot start bash")] {
        let bash = which::which(bash).map_or(bash.to_owned(), |path| path.display().to_string());
        let workspace = Workspace::with_guide(&guide(&["true"])).env("MDSTEP_BASH_PATH", bash);
        workspace.mdstep(&["run", "setup.md", "--yes"]).exits(4).says(reason);
    }
}

fn with_mdstep_on_path() -> Workspace {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_mdstep")).parent().unwrap();
    Workspace::default().env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
}

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7770);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
