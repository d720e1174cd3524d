//! The model-labelled sets, each command in a guide of its own, through the real binary.

use crate::support::{Workspace, guide};

pub struct Set {
    name: &'static str,
    pub text: &'static str,
    /// How many of its cases get another level than their label. They stay in the set, and this may only fall.
    failing: usize,
}

pub const DEVELOPMENT: &str = include_str!("cases/development.txt");

pub const SETS: [Set; 5] = [
    Set { name: "development", text: DEVELOPMENT, failing: 0 },
    Set { name: "later", text: include_str!("cases/later.txt"), failing: 0 },
    Set { name: "independent", text: include_str!("cases/independent.txt"), failing: 0 },
    Set { name: "awkward", text: include_str!("cases/awkward.txt"), failing: 10 },
    Set { name: "losses", text: include_str!("cases/losses.txt"), failing: 6 },
];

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
fn the_conventions_get_their_labels() {
    let lines = include_str!("../cases/audit.jsonl").lines();
    let parsed: Vec<serde_json::Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let cases = parsed
        .iter()
        .map(|case| (case["label"].as_str().unwrap(), case["command"].as_str().unwrap().to_owned()));
    assert_eq!(failures(&cases.collect::<Vec<_>>()), Vec::<String>::new());
}

#[test]
fn each_set_has_its_count_of_failing_cases() {
    let changed = SETS.iter().filter_map(|set| {
        let failures = failures(&cases(set.text));
        let advice = if failures.len() < set.failing { "lower the count" } else { "mend the new ones" };
        (failures.len() != set.failing).then(|| {
            format!(
                "{}: {} fail, not {}; {advice}\n{}\n",
                set.name,
                failures.len(),
                set.failing,
                failures.join("\n")
            )
        })
    });
    let changed: String = changed.collect();
    assert!(changed.is_empty(), "{changed}");
}

fn failures(cases: &[(&str, String)]) -> Vec<String> {
    let workspace = Workspace::default();
    for (index, (_, script)) in cases.iter().enumerate() {
        workspace.write(format!("{index:05}.md"), guide(&[script]));
    }
    let report = workspace.mdstep(&["audit", ".", "--format", "json"]).exits(3).json();
    let files = report["files"].as_array().unwrap();
    assert_eq!(files.len(), cases.len());
    let wrong = cases.iter().zip(files).filter_map(|((label, script), file)| {
        let risk = file["risk"].as_str().unwrap();
        let is_right = match *label {
            "ordinary" => matches!(risk, "low" | "medium"),
            "not-low" => risk != "low",
            level => risk == level,
        };
        (!is_right).then(|| format!("{label}, but found {risk}: {script}"))
    });
    wrong.collect()
}
