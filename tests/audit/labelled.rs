//! The model-labelled sets, each command in a guide of its own, through the real binary.

use crate::support::{Workspace, guide};

pub const DEVELOPMENT: &str = include_str!("cases/development.txt");

/// (label, script) pairs.
pub fn cases(text: &str) -> Vec<(&str, String)> {
    let mut label = "";
    let mut cases = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with("## ")) {
        match line.strip_prefix("=== ") {
            Some(next) => label = next,
            None => cases.push((label, line.replace('⏎', "\n"))),
        }
    }
    cases
}

#[test]
fn the_sample_gets_its_labels() {
    check(include_str!("cases/sample.txt"));
}

#[test]
fn the_development_set_gets_its_labels() {
    check(DEVELOPMENT);
}

#[test]
fn the_sets_written_after_the_rules_get_their_labels() {
    check(include_str!("cases/later.txt"));
    check(include_str!("cases/unseen.txt"));
}

#[test]
fn disguises_and_look_alikes_get_their_labels() {
    check(include_str!("cases/awkward.txt"));
}

#[test]
fn only_what_surely_reads_is_low() {
    let low = [
        "ls -la | sort | uniq -c",
        "sed -n '/^we/,$p' notes",
        "git -C repo log --oneline",
        "kubectl -n a get pods",
        "find . -name x",
    ];
    let not_low = [
        "sed 'w copy' notes",
        "sed '1e date' notes",
        "sed -i s/a/b/ notes",
        "sort -o a a",
        "uniq a b",
        "find . -fprint list",
        "awk '{ print > \"out\" }' a",
        "git -c core.pager=touch log",
        "git --no-pager commit status",
        "git diff --output=a",
        "./ls",
        "PATH=. ls",
        "python3 tool.py --help",
        "date -s now",
        "apt -y install show",
        "$TOOL",
        "hostname other",
        "ls > list",
    ];
    for script in low.into_iter().chain(not_low) {
        assert_eq!(crate::audit(script).risk == mdstep::audit::Risk::Low, low.contains(&script), "{script}");
    }
}

#[test]
fn no_public_guide_is_blocked_or_too_complex() {
    let Ok(folder) = std::env::var("MDSTEP_GUIDES") else { return };
    let folder = std::path::absolute(folder).unwrap();
    let output =
        Workspace::default().mdstep(&["audit", folder.to_str().unwrap(), "--fail-on", "blocked"]).exits(0);
    assert!(output.stdout.contains("run-download") && !output.stdout.contains("too-complex"));
}

fn check(set: &str) {
    let (workspace, cases) = (Workspace::default(), cases(set));
    for (index, (_, script)) in cases.iter().enumerate() {
        workspace.write(format!("{index:05}.md"), guide(&[script]));
    }
    let report = workspace.mdstep(&["audit", ".", "--format", "json"]).exits(3).json();
    let files = report["files"].as_array().unwrap();
    assert_eq!(files.len(), cases.len());
    let wrong = cases.iter().zip(files).filter_map(|((label, script), file)| {
        let risk = file["risk"].as_str().unwrap();
        let found = if matches!(risk, "low" | "medium") { "ordinary" } else { risk };
        (found != *label).then(|| format!("{label}, but found {risk}: {script}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), Vec::<String>::new());
}
