//! Checks the names of steps and the `needs` between them.

use std::collections::HashMap;

use super::excerpt::{shift, span_in};
use super::info::Info;
use super::names::Names;
use super::{Document, Problem, Step};
use crate::text::{Span, nearest};

/// Each suggestion looks at every name.
const MAX_SUGGESTIONS: usize = 20;

pub fn check(document: &Document) -> Vec<Problem> {
    let steps = &document.steps;
    let mut problems = Vec::new();
    let mut named: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, step) in steps.iter().enumerate() {
        let Some(name) = &step.attributes.name else { continue };
        let same = named.entry(name).or_default();
        if let Some(first) =
            same.first().map(|first| &steps[*first]).filter(|first| first.block != step.block)
        {
            let line = document.line(first.span.start);
            let message = format!("The step on line {line} is also named `{name}`. Rename one of them.");
            problems.push(Problem::warning("duplicate-name", mention(document, step, "name", name), message));
        }
        same.push(index);
    }
    if steps.iter().all(|step| step.attributes.needs.is_empty()) {
        return problems;
    }
    let names = Names::of(steps);
    let mut edges = vec![Vec::new(); steps.len()];
    for (step, edges) in steps.iter().zip(&mut edges) {
        for need in &step.attributes.needs {
            match names.find(need) {
                [only] => edges.push(*only),
                found => problems.push(unresolved(document, step, need, !found.is_empty(), problems.len())),
            }
        }
    }
    problems.extend(find_cycle(&edges).map(|cycle| cycle_problem(document, &cycle)));
    problems
}

/// Where each name in the value of `key` is written in the step's opening fence.
pub fn mentions<'a>(document: &'a Document, step: &Step, key: &str) -> Vec<(&'a str, Span)> {
    let at = &document.blocks[step.block].info;
    let source = &document.text[at.clone()];
    let Some(value) = Info::parse(source).get(key).map(|pair| &source[pair.value_span.clone()]) else {
        return Vec::new();
    };
    let names =
        value.split(|c| c == ',' && key == "needs").map(|name| name.trim_matches([' ', '"', '\'', '[', ']']));
    names.filter(|name| !name.is_empty()).map(|name| (name, shift(span_in(source, name), at.start))).collect()
}

fn mention(document: &Document, step: &Step, key: &str, name: &str) -> Span {
    let info = &document.blocks[step.block].info;
    // Looking for each of thousands of names in one line would take quadratic time.
    let found = (info.len() < 4096)
        .then(|| mentions(document, step, key).into_iter().find(|(found, _)| *found == name));
    found.flatten().map_or_else(|| info.clone(), |(_, span)| span)
}

fn unresolved(document: &Document, step: &Step, need: &str, is_ambiguous: bool, so_far: usize) -> Problem {
    let span = mention(document, step, "needs", need);
    let problem = |message: String| Problem::error("unknown-dependency", span.clone(), message);
    if is_ambiguous {
        return problem(format!(
            "Several steps are named `{need}`. Give the one that is needed a name of its own."
        ));
    }
    let names = document.steps.iter().filter_map(|step| step.attributes.name.as_deref());
    match (so_far < MAX_SUGGESTIONS && span.len() == need.len()).then(|| nearest(need, names)).flatten() {
        Some(meant) => problem(format!("No step is named `{need}`. Did you mean `{meant}`?")).fixed_by(
            format!("Change to `{meant}`"),
            span.clone(),
            meant,
        ),
        None => {
            problem(format!("No step is named `{need}`. Give a step that name, or take it out of `needs`."))
        }
    }
}

fn cycle_problem(document: &Document, cycle: &[usize]) -> Problem {
    let names: Vec<&str> =
        cycle.iter().chain(&cycle[..1]).map(|index| document.steps[*index].name.as_str()).collect();
    let message =
        format!("These steps need each other in a cycle: {}. Remove one `needs`.", names.join(" -> "));
    Problem::error(
        "dependency-cycle",
        mention(document, &document.steps[cycle[0]], "needs", names[1]),
        message,
    )
}

fn find_cycle(edges: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut followed = vec![0; edges.len()];
    let mut on_path = vec![false; edges.len()];
    for start in 0..edges.len() {
        let mut path = vec![start];
        while let Some(&step) = path.last() {
            let next = edges[step].get(followed[step]);
            on_path[step] = next.is_some();
            followed[step] += 1;
            match next {
                Some(next) if on_path[*next] => {
                    return Some(path.into_iter().skip_while(|step| step != next).collect());
                }
                Some(next) => path.push(*next),
                None => path.truncate(path.len() - 1),
            }
        }
    }
    None
}
