//! The problem that a selection in a document states, and its samples.

use super::Problem;
use crate::document::{Block, Document};
use crate::text::Span;

/// A fence that lies further than this from the problem, or from the last sample, is about something else.
const NEARBY_BYTES: usize = 200;
const INPUT_WORDS: [&str; 5] = ["input", "stdin", "given", "入力", "データ"];
const OUTPUT_WORDS: [&str; 8] = ["output", "expect", "result", "should", "出力", "期待", "結果", "答え"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Output,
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
