//! `--report`.

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use crate::run;
use crate::support::{Workspace, guide};

fn awkward_guide() -> Workspace {
    let script = r"printf '%s\n' '```' '<b>&</b> ]]>' '# Title'; printf '\033[31mred\033[0m\001\n'";
    Workspace::with_guide(&format!(
        "# a < b & *c*\n\n````sh\n{script}\n````\n\n```sh\n(exit 3)\n```\n\n```sh\necho never\n```\n"
    ))
}

fn json_report(workspace: &Workspace) -> Value {
    serde_json::from_str(&workspace.read("r.json")).unwrap()
}

fn outcomes(report: &Value) -> Vec<&Value> {
    report["steps"].as_array().unwrap().iter().map(|step| &step["outcome"]).collect()
}

#[test]
fn json_tells_a_step_s_own_status_from_a_refusal() {
    let workspace = awkward_guide();
    run(&workspace, &["--report", "r.json"]).exits(3);
    let report = json_report(&workspace);
    assert_eq!(outcomes(&report), ["passed", "failed", "skipped"]);
    assert_eq!((&report["version"], &report["steps"][1]["status"]), (&json!(1), &json!(3)));

    let workspace = Workspace::with_guide(&guide(&["touch early", "mkfs.ext4 /dev/sdzz9"]));
    run(&workspace, &["--report", "r.json"]).exits(3);
    assert_eq!(outcomes(&json_report(&workspace)), ["skipped", "refused"]);
    assert_eq!(json_report(&workspace)["steps"][0]["risk"], "medium");
}

#[test]
fn junit_is_well_formed_whatever_was_printed() {
    let workspace = awkward_guide();
    run(&workspace, &["--report", "out/r.xml"]).exits(3);
    let text = workspace.read("out/r.xml");
    let xml = roxmltree::Document::parse(&text).unwrap();
    let find = |name| xml.descendants().find(|node| node.has_tag_name(name)).unwrap();
    assert_eq!(
        ["tests", "failures", "skipped"].map(|name| find("testsuite").attribute(name).unwrap()),
        ["3", "1", "1"]
    );
    assert!(find("system-out").text().unwrap().starts_with("```\n<b>&</b> ]]>\n# Title\nred"));
}

#[test]
fn a_run_that_could_not_start_is_an_error_in_junit() {
    let workspace = Workspace::with_guide(&guide(&["echo <name>"]));
    run(&workspace, &["--report", "r.xml"]).exits(2);
    assert!(workspace.read("r.xml").contains(r#"errors="1""#));
}

#[test]
fn output_stays_text_in_a_transcript() {
    let workspace = awkward_guide();
    run(&workspace, &["--report", "r.md"]).exits(3);
    let text = workspace.read("r.md");
    let events: Vec<Event<'_>> = Parser::new(&text).collect();
    assert!(
        text.contains("<b>&</b>")
            && !events.iter().any(|event| matches!(event, Event::Html(_) | Event::InlineHtml(_)))
    );
    assert_eq!(events.iter().filter(|event| matches!(event, Event::Start(Tag::Heading { .. }))).count(), 4);
}

#[test]
fn a_bad_report_name_is_found_before_anything_runs() {
    let workspace = Workspace::with_guide(&guide(&["touch early"]));
    run(&workspace, &["--report", "r.pdf"]).exits(2).says(".xml, .json or .md");
    run(&workspace, &["--report", "./setup.md"]).exits(2).says("no report of mdstep's");
    assert!(!workspace.has("early"));
}
