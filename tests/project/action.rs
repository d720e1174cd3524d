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
fn it_audits_runs_and_tests_and_its_inputs_stay_text() {
    let workspace = Workspace::default();
    let name = "a $(touch x) guide.md";
    workspace.write(name, guide(&["echo a >> old; rm -r old; echo done"]));
    assert!(act(&workspace, "audit", ".", "").exits(3).stdout.starts_with("::warning "));
    act(&workspace, "audit", name, "--fail-on=blocked\n").exits(0);
    act(&workspace, "run", name, "--report\nr.xml").exits(0).prints("done\n");
    assert!(workspace.has("r.xml") && !workspace.has("x"));
    act(&workspace, "test", ".", "--max-risk=high").exits(0);
    workspace.write("broken.md", guide(&["false"]));
    assert!(act(&workspace, "test", "broken.md", "").exits(1).stdout.starts_with("::error file=broken.md,"));
    act(&workspace, "plan", name, "").exits(2);
}

#[test]
fn the_hooks_take_every_kind_of_file_that_a_folder_audit_does() {
    let workspace = Workspace::default();
    let names = ["a.md", "b.MD", "c.markdown", "d.mdx", "e.mdown", "f.qmd", "g.txt"];
    names.iter().for_each(|name| drop(workspace.write(name, guide(&["ls"]))));
    let audited = workspace.mdstep(&["audit", ".", "--format", "json"]).exits(0).stdout;
    let hooks = std::fs::read_to_string(Path::new(ROOT).join(".pre-commit-hooks.yaml")).unwrap();
    let patterns = Vec::from_iter(hooks.lines().filter_map(|line| line.strip_prefix("  files: ")));
    assert_eq!(patterns.len(), 2);
    for pattern in patterns.into_iter().map(|pattern| regex::Regex::new(pattern).unwrap()) {
        assert_eq!(names.map(|name| pattern.is_match(name)), names.map(|name| audited.contains(name)));
    }
}

#[test]
fn the_hook_builds_once_from_the_lock_file_and_then_audits() {
    let workspace = Workspace::default();
    let hooks = std::fs::read_to_string(Path::new(ROOT).join(".pre-commit-hooks.yaml")).unwrap();
    let entry = hooks.lines().find_map(|line| line.strip_prefix("  entry: ")).unwrap();
    let hook = workspace.write(format!("clone/{entry}"), "");
    std::fs::copy(Path::new(ROOT).join(entry), &hook).unwrap();
    // In place of a release build, this installs the binary under test.
    let install = r#"echo "$*" >> ../builds; until [ "$1" = --root ]; do shift; done; mkdir -p "$2/bin"; ln -s "$BUILT" "$2/bin/mdstep""#;
    let cargo = workspace.write("bin/cargo", format!("#!/bin/sh\n{install}\n"));
    std::fs::set_permissions(cargo, hook.metadata().unwrap().permissions()).unwrap();
    workspace.write("safe.md", guide(&["ls"]));
    workspace.write("not safe.md", guide(&["rm -r old"]));
    for (file, code) in [("safe.md", 0), ("not safe.md", 3)] {
        let mut command = Command::new("bash");
        command.arg(&hook).arg(file).current_dir(&workspace.folder).env_clear().envs(workspace.env.clone());
        command
            .env("PATH", format!("{}:{}", workspace.path("bin").display(), std::env::var("PATH").unwrap()));
        Output::of(command.env("BUILT", env!("CARGO_BIN_EXE_mdstep")), "").exits(code);
    }
    let builds = workspace.read("builds");
    assert!(builds.lines().count() == 1 && builds.contains(" --locked "), "{builds}");
}

/// The plain cache action saves only after a job that succeeds, so every finding would cost another build.
#[test]
fn the_action_saves_its_build_before_a_finding_can_fail_the_job() {
    let action = std::fs::read_to_string(Path::new(ROOT).join("action.yml")).unwrap();
    let order =
        ["actions/cache/restore@", "cargo install --locked", "actions/cache/save@", ".github/action.sh"];
    assert!(order.map(|step| action.find(step).unwrap()).is_sorted());
}
