//! Follows a rehearsal step by step, to know what each one changed and what it was refused.

use std::collections::{HashMap, HashSet};

use super::gaps::Limits;
use super::{ELSEWHERE, Rehearsal};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::front::{Outcome, RunSummary, StepResult};
use crate::secrets::Masker;
use crate::target::replica::Replica;

/// For each step. More would tell a reader nothing new.
const MAX_REFUSALS: usize = 8;

pub(in crate::run) struct Witness {
    replica: Replica,
    limits: Limits,
    /// By step number.
    refusals: HashMap<usize, Vec<String>>,
    last_step: usize,
    fault: Option<Error>,
}

impl Witness {
    pub(super) fn new(replica: Replica, limits: Limits) -> Self {
        Self { replica, limits, refusals: HashMap::new(), last_step: 0, fault: None }
    }

    /// Whether a failure of this step is the rehearsal's own doing, so that a real run would go on.
    pub async fn step_ended(&mut self, result: &StepResult) -> bool {
        let seen = self.look(result.step.number).await;
        let is_excused =
            result.outcome == Outcome::Failed && (seen || self.limits.is_beyond(result, &self.replica));
        // With the network, later steps would act for real on the strength of one that failed.
        is_excused && !self.limits.network
    }

    pub(super) fn lacks_root(&self) -> bool {
        self.replica.lacks_root()
    }

    /// `skipped` are the steps that the user left out.
    pub(super) async fn conclude(
        mut self,
        summary: RunSummary,
        document: &Document,
        skipped: &[usize],
        masker: &Masker,
    ) -> Result<Rehearsal> {
        // A job may have gone on after the last step.
        self.look(self.last_step).await;
        let lacks_root = self.lacks_root();
        let changes = self.replica.changes().await;
        let changes = self.fault.take().map_or(changes, Err)?;
        let mut gaps = [summary.unset.clone(), self.limits.hidden_folders(&changes, &self.replica)].concat();
        gaps.extend(lacks_root.then(|| {
            "A script called sudo although no step does, so it could not write to system folders.".to_owned()
        }));
        for result in &summary.results {
            let seen = self.refusals.remove(&result.step.number).unwrap_or_default();
            let reasons = ending(result).into_iter().chain(seen);
            let has_run = !matches!(result.outcome, Outcome::Skipped | Outcome::Refused);
            let unseen = if has_run { self.limits.unseen(result, &self.replica) } else { Vec::new() };
            gaps.extend(
                reasons
                    .chain(unseen)
                    .map(|reason| format!("Line {}, {}: {reason}.", result.step.line, result.step)),
            );
        }
        gaps.extend(skipped.iter().filter_map(|&index| document.steps.get(index)).map(|step| {
            format!(
                "Line {}, step {} ({}): it was skipped.",
                document.line(step.span.start),
                step.number,
                step.name
            )
        }));
        // What is off the route, such as another system's steps, is no part of a real run either.
        let steps = document.steps.iter().filter(|step| step.is_meant_to_run());
        let off_route: HashSet<usize> = steps.map(|step| document.line(step.span.start)).collect();
        let left_out = summary.left_out.iter().filter(|(line, _)| !off_route.contains(line));
        gaps.extend(left_out.map(|(line, reason)| format!("Line {line} was left out: {reason}")));
        // With no step to blame, the run itself says why it stopped.
        if !summary.results.iter().any(|result| matches!(result.outcome, Outcome::Failed | Outcome::Refused))
        {
            gaps.extend(summary.stopped.clone());
        }
        Ok(Rehearsal {
            summary,
            not_rehearsed: gaps.iter().map(|gap| masker.mask(gap)).collect(),
            image: self.replica.image(),
            network: self.limits.network,
            ..Rehearsal::of(&changes, masker)
        })
    }

    /// Whether `step` was refused anything.
    async fn look(&mut self, step: usize) -> bool {
        self.last_step = step;
        let seen = self.replica.step_ended(step).await.unwrap_or_else(|error| {
            self.fault.get_or_insert(error);
            Vec::new()
        });
        let known = self.refusals.entry(step).or_default();
        for reason in seen {
            known.extend((known.len() < MAX_REFUSALS && !known.contains(&reason)).then_some(reason));
        }
        !known.is_empty()
    }
}

fn ending(result: &StepResult) -> Option<String> {
    Some(match result.outcome {
        Outcome::Skipped if result.notes.iter().any(|note| note == ELSEWHERE) => ELSEWHERE.to_owned(),
        Outcome::Skipped => "it was not reached".to_owned(),
        Outcome::Refused => format!("it was refused: {}", result.notes.join(" ").trim_end_matches('.')),
        // Only its expectation failed, so it ran to its end.
        Outcome::Failed if result.status == Some(0) => return None,
        Outcome::Unknown if result.stopped => return None,
        Outcome::Failed | Outcome::Unknown => format!("it did not reach its end ({})", result.verdict()),
        Outcome::Passed => return None,
    })
}
