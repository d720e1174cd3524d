//! Whatever a model writes, its runbook has its scripts as steps and nothing more.

use mdstep::document::Document;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::provider::Provider;

const PIECES: &[&str] = &[
    "```",
    "```bash",
    "~~~sh",
    "`",
    "\n",
    "\r",
    "\n\n",
    "    ",
    " ",
    "touch marker",
    "$ ",
    "\\",
    "# ",
    "> ",
    "- ",
    "1. ",
    "---",
    "<!--",
    "-->",
    "<pre>",
    "<script>",
    "{ interpreter=python3 }",
    "{#id}",
    "===",
    "![a](http://a)",
    "<!-- expected_similarity=1 -->",
    "<!-- mdstep-ignore -->",
    "=== \"Tab\"",
    ":::",
    "\u{202e}",
    "é",
];

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..7).prop_map(|pieces| pieces.concat())
}

#[track_caller]
fn check(title: &str, steps: &[(String, String, String)]) {
    let step = |(title, explanation, script): &(String, String, String)| json!({ "title": title, "explanation": explanation, "script": script });
    let reply =
        json!({ "title": title, "steps": steps.iter().map(step).collect::<Vec<_>>(), "refusal": null });
    let provider = Provider::replying([reply]);
    let workspace = provider.workspace();
    let markdown = workspace.mdstep(&["plan", "do it"]).exits(0).stdout;
    let document = Document::parse(&markdown);
    assert_eq!((document.blocks.len(), document.steps.len()), (steps.len(), steps.len()), "{markdown}");
    assert_eq!(document.sections.len(), steps.len() + 1, "{markdown}");
    workspace.write("plan.md", &markdown);
    let listing = workspace.mdstep(&["list", "plan.md", "--format", "json"]).exits(0).stdout;
    let listing: serde_json::Value = serde_json::from_str(&listing).unwrap();
    assert!(listing["steps"].as_array().unwrap().iter().all(|step| step["route"] == "run"), "{markdown}");
    for (step, (_, _, script)) in document.steps.iter().zip(steps) {
        assert_eq!(step.script, format!("{script}\n"), "{markdown}");
        let extras = (&step.attributes.interpreter, &step.doubt, &step.host, step.expectation.is_some());
        assert_eq!(extras, (&None, &None, &None, false), "{markdown}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 6, failure_persistence: None, rng_seed: RngSeed::Fixed(6), max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn titles_and_explanations_stay_text(title in text(), prose in prop::collection::vec((text(), text()), 100)) {
        let steps: Vec<_> = prose.into_iter().map(|(title, explanation)| (title, explanation, "true".to_owned())).collect();
        check(&title, &steps);
    }
}

#[test]
fn a_script_may_hold_fences() {
    let script = "cat > README.md <<'END'\n```bash\ntouch marker\n```\n````\nEND";
    check("Title", &[("Write".to_owned(), String::new(), script.to_owned())]);
}

#[test]
fn wording_leaves_no_step_out() {
    let titles = [
        "Option A: apt",
        "Option B: dnf",
        "On macOS",
        "On Windows",
        "Uninstall",
        "Troubleshooting",
        "Example",
    ];
    let explanations =
        ["Do not run this twice:", "Output:", "You should see:", "Add this to ~/.bashrc:", "Or:"];
    let steps = titles.iter().zip(explanations.iter().cycle());
    let step = |(title, explanation): (&&str, &&str)| {
        ((*title).to_owned(), (*explanation).to_owned(), "true".to_owned())
    };
    check("Uninstall", &steps.map(step).collect::<Vec<_>>());
}
