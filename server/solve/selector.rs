//! Picks the answer among judged attempts. The order in which they finished never matters.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Attempt;
use super::judge::{Verdict, comparable};

pub struct Selection<'a> {
    pub attempt: &'a Attempt,
    /// How many workers passed with the same output, its own included.
    pub agreeing: usize,
    /// How many workers passed at all.
    pub passing: usize,
    /// Whether a different command gave the same output.
    pub is_confirmed: bool,
}

/// Of the passing attempts: one beyond doubt, then the most agreed on, then the simplest.
pub fn select(attempts: &[Attempt]) -> Option<Selection<'_>> {
    let with = |doubted: bool| -> Vec<&Attempt> {
        let fits = |attempt: &&Attempt| matches!(&attempt.verdict, Verdict::Passed { doubt } if doubt.is_some() == doubted);
        attempts.iter().filter(fits).collect()
    };
    let passed = Some(with(false)).filter(|sound| !sound.is_empty()).unwrap_or_else(|| with(true));
    let workers_where = |holds: &dyn Fn(&Attempt) -> bool| {
        passed.iter().filter(|other| holds(other)).map(|other| other.worker).collect::<HashSet<_>>().len()
    };
    let agree = |a: &Attempt, b: &Attempt| comparable(&a.stdout) == comparable(&b.stdout);
    let selections = passed.iter().map(|&attempt| Selection {
        attempt,
        agreeing: workers_where(&|other| agree(other, attempt)),
        passing: workers_where(&|_| true),
        is_confirmed: passed.iter().any(|other| agree(other, attempt) && other.command != attempt.command),
    });
    selections.min_by_key(|selection| (Reverse(selection.agreeing), complexity(selection.attempt)))
}

/// When nothing passed. Anything that ran is nearer than anything that did not.
pub fn nearest_miss(attempts: &[Attempt]) -> Option<&Attempt> {
    let nearness = |attempt: &Attempt| match attempt.verdict {
        Verdict::Passed { .. } => f32::INFINITY,
        Verdict::Failed { nearness, .. } => nearness,
        Verdict::Unfinished => -1.0,
        Verdict::Refused(_) | Verdict::Missing(_) => -2.0,
    };
    attempts.iter().min_by(|a, b| nearness(b).total_cmp(&nearness(a)).then(complexity(a).cmp(&complexity(b))))
}

/// Length, with each further stage of a pipeline counting as a few more characters.
fn complexity(attempt: &Attempt) -> (usize, usize, usize) {
    const STAGE_COST: usize = 4;
    let stages = attempt.command.matches(['|', '\n']).count();
    (attempt.command.chars().count() + STAGE_COST * stages, attempt.worker, attempt.number)
}
