//! Rewrites an expectation to fit new output, changing only the lines that no longer fit.

use std::collections::BTreeMap;

use super::expectation::{WILDCARD, matches};
use super::{Document, Step};
use crate::text::{Edit, apply};

/// Aligning takes time and memory in proportion to both lengths.
const MAX_PAIRS: usize = 4_000_000;
/// A replacement is cheaper than a removal, so that a wildcard does not swallow a line that merely changed.
const REPLACING: u32 = 100;
const REMOVING: u32 = 150;
const ADDING: u32 = 60;
/// Each of this many bytes that two pieces start with alike takes a tenth off their replacement.
const TELLING_BYTES: usize = 8;

/// What becomes of an expected piece, by the positions of that and of the actual pieces.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    Keep,
    Replace,
    Remove,
    Add,
    /// A wildcard takes one more actual piece, or ends.
    Absorb,
    Close,
}

impl Document {
    /// The edit after which `step` expects `output`. Wildcards that still match are kept.
    /// `None` if there is no such edit: the expectation is a pattern, or the output would be read as commands.
    pub fn update_expectation(&self, step: &Step, output: &str) -> Option<Edit> {
        let expectation = step.expectation.as_ref().filter(|expected| expected.pattern.is_none())?;
        let block = self.blocks.iter().find(|block| block.span == expectation.span)?;
        let (lines, old): (Vec<usize>, Vec<&str>) = if expectation.is_sample {
            self.sample_lines(step).into_iter().unzip()
        } else {
            self.body_lines(block).unzip()
        };
        let opening = self.lines.line_of(block.span.start);
        let last_command = self.command_lines(step).last().copied().filter(|_| expectation.is_sample);
        let output = expectation.tidy(output);
        let new: Vec<&str> = output.lines().collect();
        // For each line of the source, whether it stays, and what follows it.
        let mut fates = BTreeMap::<usize, (bool, String)>::new();
        let line = |at: usize| lines.get(at).copied();
        for (action, old_at, new_at) in align(&old, &new)? {
            let (source, stays, text) = match action {
                Move::Keep | Move::Absorb | Move::Close => continue,
                // Blank lines at the end are never compared.
                Move::Remove if old[old_at..].iter().all(|line| line.is_empty()) => continue,
                Move::Remove => (line(old_at)?, false, String::new()),
                Move::Replace => (line(old_at)?, false, reworded(old[old_at], new[new_at]) + "\n"),
                Move::Add => {
                    let previous =
                        old_at.checked_sub(1).and_then(line).or(line(0).map(|first| first.saturating_sub(1)));
                    (previous.or(last_command).unwrap_or(opening), true, format!("{}\n", new[new_at]))
                }
            };
            let fate = fates.entry(source).or_insert((true, String::new()));
            *fate = (fate.0 && stays, std::mem::take(&mut fate.1) + &text);
        }
        let start_of = |line: usize| self.lines.line_span(&self.text, line).start;
        let (first, last) = (start_of(*fates.keys().next()?), start_of(fates.keys().next_back()? + 1));
        let edits = fates.iter().map(|(&line, (stays, text))| Edit {
            span: start_of(line + usize::from(*stays)) - first..start_of(line + 1) - first,
            text: self.lay_out(block, text),
        });
        let text = apply(&self.text[first..last], &edits.collect::<Vec<_>>());
        // An addition to an empty block is made after its opening fence, which is no part of the edit.
        let start = first.max(start_of(opening + 1));
        let edit = Edit { span: start..last, text: text.get(start - first..)?.to_owned() };
        let edit = self.with_long_enough_fence(block, edit, &output);
        self.is_faithful(&edit, step, &output).then_some(edit)
    }

    fn is_faithful(&self, edit: &Edit, step: &Step, output: &str) -> bool {
        let edited = Document::parse(apply(&self.text, std::slice::from_ref(edit)));
        let expectation = edited.steps.get(step.number - 1).and_then(|step| step.expectation.as_ref());
        edited.steps.iter().map(|step| &step.script).eq(self.steps.iter().map(|step| &step.script))
            && expectation.is_some_and(|expected| expected.check(output).is_ok())
    }
}

/// `new`, with each wildcard of `old` that still has a matching word beside it.
fn reworded(old: &str, new: &str) -> String {
    let (old, words): (Vec<&str>, Vec<&str>) = (old.split(' ').collect(), new.split(' ').collect());
    let moves = align(&old, &words).unwrap_or_default();
    let is_kept = |at: usize| moves.iter().any(|&(action, old_at, _)| action == Move::Keep && old_at == at);
    let is_anchored = |at: usize| is_kept(at + 1) || at.checked_sub(1).is_some_and(is_kept);
    let pieces = moves.iter().filter_map(|&(action, old_at, new_at)| match action {
        Move::Keep => Some(old[old_at]),
        Move::Close => is_anchored(old_at).then_some(WILDCARD),
        Move::Absorb => (!is_anchored(old_at)).then(|| words[new_at]),
        Move::Replace | Move::Add => Some(words[new_at]),
        Move::Remove => None,
    });
    Some(pieces.collect::<Vec<_>>().join(" "))
        .filter(|line| matches(line, new))
        .unwrap_or_else(|| new.to_owned())
}

/// The cheapest moves that turn `old` into something that matches `new`.
fn align(old: &[&str], new: &[&str]) -> Option<Vec<(Move, usize, usize)>> {
    let width = new.len() + 1;
    let mut best = vec![(0, Move::Keep); Some((old.len() + 1) * width).filter(|pairs| *pairs <= MAX_PAIRS)?];
    let next = |action, i: usize, j: usize| match action {
        Move::Keep | Move::Replace => (i + 1, j + 1),
        Move::Remove | Move::Close => (i + 1, j),
        Move::Add | Move::Absorb => (i, j + 1),
    };
    for (i, j) in (0..=old.len()).rev().flat_map(|i| (0..=new.len()).rev().map(move |j| (i, j))) {
        let options = match (old.get(i), new.get(j)) {
            (Some(&WILDCARD), actual) => [Some((0, Move::Close)), actual.map(|_| (0, Move::Absorb)), None],
            (expected, actual) => [
                expected.zip(actual).map(|(expected, actual)| pair(expected, actual)),
                expected.map(|_| (REMOVING, Move::Remove)),
                actual.map(|_| (ADDING, Move::Add)),
            ],
        };
        let total = |(cost, action): (u32, Move)| {
            let (i, j) = next(action, i, j);
            (cost + best[i * width + j].0, action)
        };
        let cheapest = options.into_iter().flatten().map(total).min_by_key(|(cost, _)| *cost);
        best[i * width + j] = cheapest.unwrap_or((0, Move::Keep));
    }
    let (mut moves, mut i, mut j) = (Vec::new(), 0, 0);
    while i < old.len() || j < new.len() {
        let action = best[i * width + j].1;
        moves.push((action, i, j));
        (i, j) = next(action, i, j);
    }
    Some(moves)
}

/// Among lines that could replace one, that which starts most like it is the cheapest.
fn pair(expected: &str, actual: &str) -> (u32, Move) {
    if matches(expected, actual) {
        return (0, Move::Keep);
    }
    let alike = expected.bytes().zip(actual.bytes()).take(TELLING_BYTES).take_while(|(a, b)| a == b).count();
    (REPLACING - REPLACING / 10 * alike as u32, Move::Replace)
}
