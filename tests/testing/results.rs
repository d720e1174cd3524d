//! What counts as a pass, and how it is told.

use serde_json::{Value, json};

use crate::support::{Workspace, guide};
use crate::{shows, test};

fn mixed_docs() -> Workspace {
    let workspace = Workspace::default();
    workspace.write("docs/a-broken.md", guide(&["true", "echo '::warning::'said; (exit 7)", "true"]));
    workspace.write("docs/b-good.md", guide(&["X=1", "test $X = 1"]));
    workspace.write("docs/c-prose.md", "# Only words\n");
    workspace.write("docs/d-input.md", guide(&["echo <your-name>"]));
    workspace.write("docs/e-off.md", "```sh {\"excludeFromRunAll\":true}\nfalse\n```\n");
    workspace
}

#[test]
fn it_goes_on_after_a_failure_and_sums_up() {
    let output = test(&mixed_docs(), &["docs", "docs/b-good.md"]).exits(1);
    shows(
        &output,
        &[
            "✗ docs/a-broken.md:12: failed",
            "│ ::warning::said",
            "✓ docs/b-good.md",
            "docs/d-input.md:",
            "--var",
        ],
    );
    assert!(output.stdout.ends_with("\n1 passed, 1 failed, 1 not run, 2 with no steps.\n"), "{output:#?}");
}

#[test]
fn a_guide_that_needs_something_fails_until_it_is_given_or_excluded() {
    let workspace = mixed_docs();
    test(&workspace, &["docs", "--exclude", "a-*"]).exits(1);
    test(&workspace, &["docs", "--exclude", "a-*", "--var", "your-name=x"]).exits(0);
    shows(
        &test(&workspace, &[".", "--exclude", "a-*", "--exclude", "./docs/d-input.md"]).exits(0),
        &["2 excluded"],
    );
}

#[test]
fn finding_no_guide_is_an_error() {
    let workspace = mixed_docs();
    test(&workspace, &["docs/c-prose.md"]).exits(1).says("No guide was found");
    test(&workspace, &["docs", "--exclude", "docs/"]).exits(1).says("No guide was found");
    shows(&test(&workspace, &["docs/b-good.md", "missing.md"]).exits(1), &["✗ missing.md"]);
    workspace.write("open.md", "```sh\ntrue\n");
    shows(&test(&workspace, &["open.md"]).exits(1), &["never closed"]);
}

#[test]
fn steps_above_medium_and_on_other_hosts_need_leave() {
    let workspace = Workspace::with_guide(&guide(&["rm -r data"]));
    workspace.write("data/file", "kept");
    shows(&test(&workspace, &["setup.md"]).exits(1), &["not run", "--sandbox", "--max-risk high"]);
    test(&workspace, &["setup.md", "--max-risk", "high"]).exits(0);
    assert!(workspace.has("data/file"));
    workspace.write("setup.md", guide(&["mkfs.ext4 /dev/sdzz9"]));
    shows(&test(&workspace, &["setup.md", "--max-risk", "high"]).exits(1), &["refused"]);
    workspace.write("setup.md", "```sh {ssh=db1.invalid}\ntrue\n```\n");
    shows(&test(&workspace, &["setup.md"]).exits(1), &["not run", "--host db1.invalid="]);
    test(&workspace, &["setup.md", "--host", "db1.invalid=local"]).exits(0);
}

#[test]
fn one_report_holds_every_guide() {
    let workspace = mixed_docs();
    for name in ["r.json", "r.xml", "r.md", "r.md"] {
        test(&workspace, &[".", "--report", name]).exits(1);
    }
    let report: Value = serde_json::from_str(&workspace.read("r.json")).unwrap();
    let results: Vec<&Value> =
        report["guides"].as_array().unwrap().iter().map(|guide| &guide["result"]).collect();
    assert_eq!(json!(results), json!(["failed", "passed", "noSteps", "notRun", "noSteps"]));
    let text = workspace.read("r.xml");
    let xml = roxmltree::Document::parse(&text).unwrap();
    let suites = xml.descendants().filter(|node| node.has_tag_name("testsuite"));
    let counts: Vec<_> = suites
        .map(|suite| ["tests", "failures", "errors"].map(|name| suite.attribute(name).unwrap()))
        .collect();
    assert_eq!(counts, [["3", "1", "0"], ["2", "0", "0"], ["1", "0", "1"]]);
    assert!(workspace.read("r.md").contains("| docs/b-good.md | passed | 2 passed |"));
}

#[test]
fn in_github_actions_a_failure_is_an_annotation_and_output_is_none() {
    let output = test(&mixed_docs().env("GITHUB_ACTIONS", "true"), &["docs/a-broken.md"]).exits(1);
    let commands: Vec<&str> =
        output.stdout.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(
        matches!(commands[..], [line] if line.starts_with("::error file=docs/a-broken.md,line=12,")),
        "{output:#?}"
    );
}

#[test]
fn a_step_that_reads_meets_the_end_of_input() {
    let workspace = Workspace::with_guide(&guide(&["if read -p 'Name? ' name; then false; fi"]));
    test(&workspace, &["setup.md", "--timeout", "60"]).exits(0);
}

#[test]
fn jobs_run_side_by_side() {
    let workspace = Workspace::default();
    let meeting = workspace.home.display();
    for (own, other) in [("a", "b"), ("b", "a")] {
        workspace.write(
            format!("{own}.md"),
            guide(&[&format!("touch {meeting}/{own}\nuntil [ -e {meeting}/{other} ]; do sleep 0.02; done")]),
        );
    }
    test(&workspace, &[".", "--jobs", "2", "--timeout", "60"]).exits(0);
}
