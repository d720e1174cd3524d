//! Solving from a document: the problem that a selection states, and the step that answers it.

use std::path::Path;
use std::sync::Arc;

use super::{Attempt, Options, Problem, solve};
use crate::config::Settings;
use crate::document::{Block, Document};
use crate::error::{Error, Exit, Result};
use crate::run::{Event, SharedFront};
use crate::syntax::{self, Kind, Statement};
use crate::text::{self, Span};

/// A fence that lies further than this from the problem, or from the last sample, is about something else.
const NEARBY_BYTES: usize = 200;
const INPUT_WORDS: [&str; 5] = ["input", "stdin", "given", "入力", "データ"];
const OUTPUT_WORDS: [&str; 8] = ["output", "expect", "result", "should", "出力", "期待", "結果", "答え"];
/// Programs that print the same text to a terminal as to a pipe. Others may lay it out in columns, or page it.
const FILTERS: &str = "awk base64 basename bc cat comm cut date echo expr factor fmt fold gawk grep head join jq nl \
    paste perl printf python3 rev sed seq sort tac tail tr uniq wc";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Output,
}

/// The editors' action: solves as the settings say, and returns a Markdown step with its expectation.
pub async fn solve_as_step(
    problem: Problem,
    folder: &Path,
    settings: Arc<Settings>,
    front: SharedFront,
) -> Result<String> {
    let report = solve(&problem, &Options::of(&settings), folder, &settings, &front).await?;
    let Some(answer) = report.answer() else { return Err(Error::new(Exit::Mismatch, report.evidence())) };
    front.report(Event::Details { title: "Solved", body: &report.evidence() });
    let output = report.masker.mask(&String::from_utf8_lossy(&answer.stdout));
    Ok(step(&script(answer, problem.input.as_deref()), &output))
}

/// The problem that a selection states, with nearby fences as sample input and expected output.
pub fn problem_at(document: &Document, selection: Span) -> Problem {
    let samples = samples_near(document, &selection);
    let mut roles: Vec<Option<Role>> =
        samples.iter().map(|block| labelled_role(document, block, &selection)).collect();
    // "The output of our export" may be the input, so two labels that agree say nothing.
    if roles.len() == 2 && roles[0] == roles[1] {
        roles.fill(None);
    }
    let labelled = |role| roles.iter().position(|&found| found == Some(role));
    let mut unlabelled = (0..samples.len()).filter(|&index| roles[index].is_none());
    let input = labelled(Role::Input).or_else(|| unlabelled.next());
    let expected = labelled(Role::Output).or_else(|| unlabelled.next());
    let bytes = |index: usize| samples[index].text.replace("\r\n", "\n").into_bytes();
    Problem {
        text: prose_in(document, &selection, &samples),
        input: input.map(bytes),
        expected: expected.map(bytes),
        expected_file: None,
    }
}

/// The selection with the samples that follow it. The answer belongs after this.
pub fn problem_span(document: &Document, selection: Span) -> Span {
    let end = samples_near(document, &selection).last().map_or(0, |block| block.span.end);
    selection.start..selection.end.max(end)
}

fn step(script: &str, output: &str) -> String {
    let document = Document::parse(text::fenced("bash", script));
    let expectation = document.steps.first().map(|step| document.record_expectation(step, output));
    text::apply(&document.text, expectation.as_slice())
}

/// The answer was judged on pipes and with the sample, and a step runs on a terminal and stops at a failure.
fn script(answer: &Attempt, input: Option<&[u8]>) -> String {
    let command = &answer.command;
    let has_several_commands = command.split('\'').step_by(2).any(|unquoted| unquoted.contains([';', '\n']));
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
    if !syntax::parse(command).statements.iter().all(ends_in_a_filter) {
        tail += " | cat";
    }
    match (has_several_commands, tail.is_empty()) {
        (true, _) => format!("(\n  set +e\n  {command}\n){tail}{sample}"),
        (false, false) => format!("{{\n  {command}\n}}{tail}{sample}"),
        (false, true) => command.clone(),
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

/// Data fences in the selection and following on from it, or else just before it, with no heading or step between.
fn samples_near<'a>(document: &'a Document, selection: &Span) -> Vec<&'a Block> {
    let is_near = |gap: Span| {
        let has_heading = document.sections.iter().any(|section| gap.contains(&section.heading.start));
        gap.len() <= NEARBY_BYTES && !has_heading
    };
    let is_data = |block: &Block| {
        let mut expectations = document.steps.iter().filter_map(|step| step.expectation.as_ref());
        !block.is_tagged_as_shell()
            && !expectations
                .any(|known| known.span.start < block.span.end && block.span.start < known.span.end)
    };
    let (before, after) =
        document.blocks.split_at(document.blocks.partition_point(|b| b.span.end <= selection.start));
    let mut samples = Vec::new();
    let mut reached = selection.end;
    for block in after {
        if samples.len() == 2 || !is_near(reached..block.span.start) || !is_data(block) {
            break;
        }
        reached = reached.max(block.span.end);
        samples.push(block);
    }
    let mut reached = selection.start;
    for block in before.iter().rev() {
        let is_wanted = match samples.as_slice() {
            [] => true,
            [only] if only.span.start < selection.start => true,
            // A fence before the problem can complete a pair, unless it belongs to the problem before.
            [only] => match [block, only].map(|block| labelled_role(document, block, selection)) {
                [_, Some(Role::Input)] | [Some(Role::Output), _] => false,
                [None, None] => stands_for_what_follows(document, block),
                _ => true,
            },
            _ => false,
        };
        if !is_wanted || !is_near(block.span.end..reached) || !is_data(block) {
            break;
        }
        reached = block.span.start;
        samples.insert(0, block);
    }
    samples
}

/// Whether nothing comes before a fence in its section, or a line that introduces it with a colon.
fn stands_for_what_follows(document: &Document, block: &Block) -> bool {
    let (line, _) = line_before(document, block);
    line.is_empty() || line.starts_with('#') || line.ends_with([':', '：'])
}

/// By its language, or by the last telling word of the line that introduces it.
fn labelled_role(document: &Document, block: &Block, selection: &Span) -> Option<Role> {
    let (line, span) = line_before(document, block);
    // "Output the total" states a problem, and "Output:" labels a fence.
    let is_problem = span.start < selection.end && selection.start < span.end;
    let is_label =
        !is_problem || line.trim_end_matches(['*', '_']).ends_with([':', '：']) && line.len() <= 24;
    role_in(&block.language).or_else(|| role_in(line).filter(|_| is_label))
}

/// The last one with any text.
fn line_before<'a>(document: &'a Document, block: &Block) -> (&'a str, Span) {
    let before = document.text.get(..block.span.start).unwrap_or_default().trim_end();
    let line = before.lines().next_back().unwrap_or_default();
    (line, before.len() - line.len()..before.len())
}

fn role_in(label: &str) -> Option<Role> {
    let label = label.to_lowercase();
    let last = |words: &[&str]| words.iter().filter_map(|word| label.rfind(word)).max();
    let (input, output) = (last(&INPUT_WORDS), last(&OUTPUT_WORDS));
    input.or(output).map(|_| if input > output { Role::Input } else { Role::Output })
}

fn prose_in(document: &Document, selection: &Span, samples: &[&Block]) -> String {
    let mut prose = String::new();
    let mut from = selection.start;
    for block in samples {
        prose += document.text.get(from..block.span.start.min(selection.end)).unwrap_or_default();
        from = from.max(block.span.end);
    }
    prose += document.text.get(from..selection.end).unwrap_or_default();
    prose.replace("\r\n", "\n").trim().to_owned()
}
