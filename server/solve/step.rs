//! An answer as a step of a runbook.

use std::path::Path;
use std::sync::Arc;

use super::{Attempt, Options, Problem, solve};
use crate::config::Settings;
use crate::document::Document;
use crate::error::{Error, Exit, Result};
use crate::front::SharedFront;
use crate::syntax::{self, Kind, Statement};
use crate::text;

const MAX_RECORDED_BYTES: usize = 64 << 10;
/// Programs that print the same text to a terminal as to a pipe. Others may lay it out in columns, or page it.
const FILTERS: &str = "awk base64 basename bc cat comm cut date echo expr factor fmt fold gawk grep head join jq nl \
    paste printf rev sed seq sort tac tail tr uniq wc";

/// The editors' action: solves as the settings say, and returns a Markdown step with its expectation.
pub async fn solve_as_step(
    problem: Problem,
    folder: &Path,
    settings: Arc<Settings>,
    front: SharedFront,
) -> Result<String> {
    let report = solve(&problem, &Options::of(&settings), folder, &settings, &front).await?;
    let Some(answer) = report.answer() else { return Err(Error::new(Exit::Mismatch, report.evidence())) };
    front.details("Solved", &report.evidence());
    let markdown = text::fenced("bash", &script(answer, problem.input.as_deref()));
    let Some(output) = recordable(&answer.stdout) else {
        front.warn("The answer's output is too long or is not plain text, so its step has no expectation.");
        return Ok(markdown);
    };
    let (document, output) = (Document::parse(markdown), report.masker.mask(output));
    let expectation = document.steps.first().map(|step| document.record_expectation(step, &output));
    Ok(text::apply(&document.text, expectation.as_slice()))
}

/// A control character would spoil the guide, or read differently after a terminal has shown it.
fn recordable(output: &[u8]) -> Option<&str> {
    let is_plain = |line: &str| !line.contains(|c: char| c.is_control() && c != '\t');
    str::from_utf8(output).ok().filter(|text| text.len() <= MAX_RECORDED_BYTES && text.lines().all(is_plain))
}

/// The answer was judged on pipes and with the sample, and a step runs on a terminal and stops at a failure.
fn script(answer: &Attempt, input: Option<&[u8]>) -> String {
    let command = &answer.command;
    let statements = syntax::parse(command).statements;
    let may_fail_midway = !matches!(statements.as_slice(), [only] if is_one_pipeline(only))
        || ["$(", "<(", "`"].iter().any(|opener| command.contains(opener));
    let (mut tail, mut sample) = (String::new(), String::new());
    if let Some(input) = input.map(String::from_utf8_lossy) {
        let mut end = "INPUT".to_owned();
        while input.contains(&end) {
            end += &text::sha256(&end)[..4];
        }
        tail += &format!(" <<'{end}'");
        sample = input.lines().chain([end.as_str()]).flat_map(|line| ["\n", line]).collect();
    }
    if !answer.stderr.is_empty() {
        tail += " 2>/dev/null";
    }
    if !statements.iter().all(ends_in_a_filter) {
        tail += " | cat";
    }
    match (may_fail_midway, tail.is_empty()) {
        (true, _) => format!("(\n  set +e\n  {command}\n){tail}{sample}"),
        (false, false) => format!("{{\n  {command}\n}}{tail}{sample}"),
        (false, true) => command.clone(),
    }
}

fn is_one_pipeline(statement: &Statement) -> bool {
    match &statement.kind {
        Kind::Pipeline(stages) => stages.iter().all(is_one_pipeline),
        kind => matches!(kind, Kind::Command(_)),
    }
}

fn ends_in_a_filter(statement: &Statement) -> bool {
    match &statement.kind {
        Kind::Pipeline(stages) => stages.last().is_some_and(ends_in_a_filter),
        Kind::Command(command) => command.words.first().is_none_or(|program| {
            program.literal().is_some_and(|name| FILTERS.split(' ').any(|filter| filter == name))
        }),
        _ => false,
    }
}
