//! Adds up what the witnesses say about a block. Their order does not matter.

use super::Evidence;
use crate::text::Span;

/// What commands need to enter the route. A shell tag alone gives it.
const ENOUGH: i32 = 3;
/// Commands that another claim beats by less than this can still be run on request.
const CLEAR_LEAD: i32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Command,
    File,
    Statement,
    Output,
    /// Code or a form of command that is only shown.
    Shown,
    /// For another shell, or another program's prompt.
    Foreign,
}

#[derive(Default)]
pub struct Testimony {
    said: Vec<(Claim, i32, Evidence)>,
    /// Why its commands, if it is commands, cannot be run as they stand.
    pub doubt: Option<&'static str>,
}

pub enum Finding {
    Is(Claim),
    /// It may be commands, but for this reason.
    Doubtful(&'static str),
    Nothing,
}

impl Testimony {
    pub fn add(&mut self, claim: Claim, weight: i32, says: &'static str) {
        self.quote(claim, weight, says, Some(0..0));
    }

    /// Adds nothing unless there are words to quote.
    pub fn quote(&mut self, claim: Claim, weight: i32, says: &'static str, span: Option<Span>) {
        self.said.extend(span.map(|span| (claim, weight, Evidence { says, span })));
    }

    pub fn weight(&self, claim: Claim) -> i32 {
        self.said.iter().filter(|(own, ..)| *own == claim).map(|(_, weight, _)| weight).sum()
    }

    /// The strongest thing said for the claim.
    pub fn chief(&self, claim: Claim) -> Option<&'static str> {
        let said = self.said.iter().filter(|(own, ..)| *own == claim);
        said.max_by_key(|(_, weight, _)| *weight).map(|(.., evidence)| evidence.says)
    }

    /// `can_run` is whether the block holds anything that bash could be given.
    pub fn finding(&self, can_run: bool) -> Finding {
        let others = [Claim::Shown, Claim::Output, Claim::File, Claim::Foreign, Claim::Statement];
        let (rival, against) = others
            .map(|claim| (claim, self.weight(claim)))
            .into_iter()
            .max_by_key(|(_, weight)| *weight)
            .unwrap_or((Claim::Shown, 0));
        let weight = if can_run { self.weight(Claim::Command) } else { 0 };
        if weight >= ENOUGH && weight > against {
            return self.doubt.map_or(Finding::Is(Claim::Command), Finding::Doubtful);
        }
        let is_work = matches!(rival, Claim::File | Claim::Statement) && against > weight;
        if weight > 1 && against - weight < CLEAR_LEAD && !is_work && (weight >= ENOUGH || against <= weight)
        {
            let reason = self.chief(rival).filter(|_| against >= weight).or(self.doubt);
            return Finding::Doubtful(reason.unwrap_or("it has no shell tag, and nothing says to run it"));
        }
        if against > 0 { Finding::Is(rival) } else { Finding::Nothing }
    }

    pub fn evidence(self, claim: Claim) -> Vec<Evidence> {
        self.said
            .into_iter()
            .filter(|(own, weight, _)| *own == claim && *weight > 0)
            .map(|(.., evidence)| evidence)
            .collect()
    }
}
