//! The GitHub Action's step, with the real binary.

use std::path::Path;
use std::process::Command;

use crate::ROOT;
use crate::support::{Output, Workspace, guide};

fn act(workspace: &Workspace, command: &str, path: &str, arguments: &str) -> Output {
    let bin = Path::new(env!("CARGO_BIN_EXE_mdstep")).parent().unwrap();
    let mut step = Command::new("bash");
    step.arg(Path::new(ROOT).join(".github/action.sh"))
        .current_dir(&workspace.folder)
        .env_clear()
        .envs(workspace.env.clone());
    step.env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    Output::of(
        step.envs([("INPUT_COMMAND", command), ("INPUT_PATH", path), ("INPUT_ARGUMENTS", arguments)]),
        "",
    )
}

#[test]
fn it_audits_and_runs_and_its_inputs_stay_text() {
    let workspace = Workspace::default();
    let name = "a $(touch x) guide.md";
    workspace.write(name, guide(&["mkdir old; rm -r old; echo done"]));
    assert!(act(&workspace, "audit", ".", "").exits(3).stdout.starts_with("::warning "));
    act(&workspace, "audit", name, "--fail-on=blocked\n").exits(0);
    act(&workspace, "run", name, "--report\nr.xml").exits(0).prints("done\n");
    assert!(workspace.has("r.xml") && !workspace.has("x"));
    act(&workspace, "plan", name, "").exits(2);
}
