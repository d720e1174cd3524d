//! Solving from a document: the problem that a selection states, and the step that answers it.

use std::path::Path;
use std::sync::Arc;

use super::{Options, Problem, solve};
use crate::config::Settings;
use crate::document::{Block, Document};
use crate::error::{Error, Exit, Result};
use crate::run::{Event, SharedFront};
use crate::text::{self, Span};

/// A fence that lies further than this from the problem, or from the last sample, is about something else.
const NEARBY_BYTES: usize = 200;
const INPUT_WORDS: [&str; 5] = ["input", "stdin", "given", "入力", "データ"];
const OUTPUT_WORDS: [&str; 8] = ["output", "expect", "result", "should", "出力", "期待", "結果", "答え"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Output,
}

/// The editors' action: solves with the default options, and returns a Markdown step with its expectation.
pub async fn solve_as_step(
    problem: Problem,
    folder: &Path,
    settings: Arc<Settings>,
    front: SharedFront,
) -> Result<String> {
    let report = solve(&problem, &Options::default(), folder, &settings, &front).await?;
    let Some(answer) = report.answer() else { return Err(Error::new(Exit::Mismatch, report.evidence())) };
    front.report(Event::Details { title: "Solved", body: &report.evidence() });
    let output = report.masker.mask(&String::from_utf8_lossy(&answer.stdout));
    Ok(step(&answer.command, problem.input.as_deref(), &output))
}

/// The problem that a selection states, with nearby fences as sample input and expected output.
pub fn problem_at(document: &Document, selection: Span) -> Problem {
    let samples = samples_near(document, &selection);
    let roles: Vec<Option<Role>> =
        samples.iter().map(|block| labelled_role(document, block, &selection)).collect();
    let labelled = |role| roles.iter().position(|&found| found == Some(role));
    let mut unlabelled = (0..samples.len()).filter(|&index| roles[index].is_none());
    let input = labelled(Role::Input).or_else(|| unlabelled.next());
    let expected = labelled(Role::Output).or_else(|| unlabelled.next());
    let bytes = |index: usize| samples[index].text.replace("\r\n", "\n").into_bytes();
    Problem {
        text: prose_in(document, &selection, &samples),
        input: input.map(bytes),
        expected: expected.map(bytes),
    }
}

/// The selection with the samples that follow it. The answer belongs after this.
pub fn problem_span(document: &Document, selection: Span) -> Span {
    let end = samples_near(document, &selection).last().map_or(0, |block| block.span.end);
    selection.start..selection.end.max(end)
}

/// The step feeds itself the sample, so that its expectation holds when it is run.
fn step(command: &str, input: Option<&[u8]>, output: &str) -> String {
    let script = input.map(String::from_utf8_lossy).map_or_else(
        || command.to_owned(),
        |input| {
            let mut end = "INPUT".to_owned();
            while input.contains(&end) {
                end += &text::sha256(&end)[..4];
            }
            let lines: String = input.lines().flat_map(|line| [line, "\n"]).collect();
            format!("{{\n  {command}\n}} <<'{end}'\n{lines}{end}")
        },
    );
    let document = Document::parse(text::fenced("bash", &script));
    let expectation = document.steps.first().map(|step| document.record_expectation(step, output));
    text::apply(&document.text, expectation.as_slice())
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
            // A fence before the problem can only complete a pair.
            [only] => {
                only.span.start < selection.start
                    || labelled_role(document, only, selection) != Some(Role::Input)
            }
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

/// By its language, or by the last telling word of the line that introduces it.
fn labelled_role(document: &Document, block: &Block, selection: &Span) -> Option<Role> {
    let before = document.text.get(..block.span.start).unwrap_or_default().trim_end();
    let line = before.lines().next_back().unwrap_or_default();
    // "Output the total" states a problem, and "Output:" labels a fence.
    let is_problem = before.len() - line.len() < selection.end && selection.start < before.len();
    let is_label =
        !is_problem || line.trim_end_matches(['*', '_']).ends_with([':', '：']) && line.len() <= 24;
    role_in(&block.language).or_else(|| role_in(line).filter(|_| is_label))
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
