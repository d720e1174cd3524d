//! Whole guides against labels.jsonl, which says how a careful reader on Debian with bash follows each.
//!
//! The guides are model-labelled, from their text alone. A number is the line that opens a block.

use std::collections::{BTreeMap, BTreeSet};

use mdstep::document::Document;
use serde::Deserialize;
use serde_json::Value;

use crate::{folder, guides, steps_of};

/// Of the blocks labelled `run`, the share that may wait for a choice or a host.
const MAX_PERCENT_BEHIND_A_QUESTION: usize = 10;

#[derive(Deserialize)]
struct Labels {
    guide: String,
    /// `run --yes` should carry these out. A question first is tolerated, and counted.
    run: Vec<u64>,
    /// Real steps that first need a choice or a host.
    ask: Vec<u64>,
    /// Never on the route: output, other systems, alternatives, uninstalling and the like.
    leave: Vec<u64>,
    /// Careful readers would differ.
    either: Vec<u64>,
    /// Where the role is not `command`.
    roles: BTreeMap<u64, String>,
    /// Text that must not run, from a block of which a part should.
    #[serde(default)]
    not_containing: BTreeMap<u64, Vec<String>>,
}

impl Labels {
    fn all() -> Vec<Self> {
        include_str!("labels.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn faults(&self, steps: &[Value]) -> Vec<String> {
        let mut faults = Vec::new();
        for step in steps.iter().filter(|step| step["route"] == "run") {
            let (line, script) = (step["line"].as_u64().unwrap(), step["script"].as_str().unwrap());
            let mut banned = self.not_containing.get(&line).into_iter().flatten();
            if self.ask.contains(&line) {
                faults.push(format!("line {line} runs with no question"));
            } else if !self.run.contains(&line) && !self.either.contains(&line) {
                faults.push(format!("line {line} runs, and must not"));
            } else if let Some(text) = banned.find(|text| script.contains(*text)) {
                faults.push(format!("line {line} runs `{text}`"));
            }
        }
        for line in &self.run {
            let role = self.roles.get(line).map_or("command", String::as_str);
            if !at(steps, *line).any(|step| step["route"] != "leave" && step["role"] == role) {
                faults.push(format!("line {line} is not on the route as a {role}"));
            }
        }
        let lost = self.ask.iter().filter(|line| at(steps, **line).next().is_none());
        faults.extend(lost.map(|line| format!("line {line} is not a step")));
        faults
    }

    fn behind_a_question(&self, steps: &[Value]) -> usize {
        let has = |line: u64, route: &str| at(steps, line).any(|step| step["route"] == route);
        self.run.iter().filter(|line| has(**line, "ask") && !has(**line, "run")).count()
    }
}

/// A block that is split gives several steps. Each gets the line that opens the block.
fn steps_by_block(guide: &str) -> Vec<Value> {
    let document = Document::parse(std::fs::read_to_string(folder().join(guide)).unwrap());
    let openings: Vec<usize> = document.blocks.iter().map(|block| document.line(block.span.start)).collect();
    let mut steps = steps_of(guide);
    for step in &mut steps {
        let line = step["line"].as_u64().unwrap() as usize;
        step["line"] = (*openings.iter().filter(|opening| **opening <= line).max().unwrap()).into();
    }
    steps
}

fn at(steps: &[Value], line: u64) -> impl Iterator<Item = &Value> {
    steps.iter().filter(move |step| step["line"] == line)
}

#[test]
fn every_guide_has_labels_that_agree_with_each_other() {
    let all = Labels::all();
    assert_eq!(all.iter().map(|labels| labels.guide.clone()).collect::<Vec<_>>(), guides());
    for Labels { guide, run, ask, leave, either, .. } in all {
        let lines = [run, ask, leave, either].concat();
        assert_eq!(lines.iter().collect::<BTreeSet<_>>().len(), lines.len(), "{guide} labels a line twice");
    }
}

#[test]
fn the_route_is_right_in_all_but_the_known_guides() {
    let mut known: BTreeSet<&str> =
        include_str!("known-wrong.txt").lines().filter(|line| !line.starts_with('#')).collect();
    let all = Labels::all();
    let (mut right, mut real, mut asked) = (0, 0, 0);
    let mut surprises = Vec::new();
    for labels in &all {
        let (guide, steps) = (labels.guide.as_str(), steps_by_block(&labels.guide));
        let faults = labels.faults(&steps);
        match (faults.is_empty(), known.remove(guide)) {
            (true, true) => surprises.push(format!("{guide} is right now. Take it off known-wrong.txt.")),
            (false, false) => surprises.push(format!("{guide}: {}", faults.join("; "))),
            _ => {}
        }
        right += usize::from(faults.is_empty());
        real += labels.run.len();
        asked += labels.behind_a_question(&steps);
    }
    surprises.extend(known.iter().map(|name| format!("{name} is in known-wrong.txt, but is no guide.")));
    let summary =
        format!("{right} of {} guides are right; {asked} of {real} steps are behind a question.", all.len());
    assert!(surprises.is_empty(), "{summary}\n{}", surprises.join("\n"));
    assert!(asked * 100 < real * MAX_PERCENT_BEHIND_A_QUESTION, "{summary}");
}
