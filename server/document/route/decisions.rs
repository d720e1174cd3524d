//! Settles a choice: by the user's word, by an earlier choice, by the system, or by the guide's default.

use super::{System, Wishes};
use crate::document::cues::systems::Facet;
use crate::document::{Choice, ChoiceKind, Document};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    /// An index into the document's choices.
    pub choice: usize,
    /// The index of a label, and why. None if a person has to say.
    pub picked: Option<(usize, Ground)>,
    /// The labels that the system does not rule out.
    pub candidates: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    User,
    /// An earlier choice took the same method.
    Earlier,
    System,
    Default,
}

pub(super) struct Decider<'a> {
    document: &'a Document,
    system: &'a System,
    wishes: &'a Wishes,
    decided: Vec<Option<Decision>>,
    /// Whether a choice that is met now is one that the route depends on.
    pub is_recording: bool,
    met: Vec<usize>,
    is_met: Vec<bool>,
    /// The methods that the user has picked.
    methods: Vec<&'static str>,
    /// The alternatives that the part asked for lies in.
    entered: Vec<&'a (usize, String)>,
}

impl<'a> Decider<'a> {
    pub fn new(document: &'a Document, system: &'a System, wishes: &'a Wishes) -> Self {
        let mut entered = Vec::new();
        if let Some(within) = &wishes.within {
            let inside = || document.steps.iter().filter(|step| within.contains(&step.span.start));
            entered.extend(inside().take(1).flat_map(|first| &first.context.alternatives).filter(|way| {
                document.choices[way.0].span.start < within.start
                    || inside().all(|step| step.context.alternatives.contains(way))
            }));
        }
        let count = document.choices.len();
        let (decided, is_met) = (vec![None; count], vec![false; count]);
        Self {
            document,
            system,
            wishes,
            decided,
            is_recording: false,
            met: Vec::new(),
            is_met,
            methods: Vec::new(),
            entered,
        }
    }

    /// The label that the route takes.
    pub fn decide(&mut self, index: usize) -> Option<&'a String> {
        let choice = &self.document.choices[index];
        if self.decided[index].is_none() {
            let decision = self.settle(index, choice);
            let method = decision
                .picked
                .filter(|(_, ground)| *ground == Ground::User)
                .and_then(|(at, _)| choice.ways[at].method);
            self.methods.extend(method.filter(|method| !self.methods.contains(method)));
            self.decided[index] = Some(decision);
        }
        if self.is_recording && !std::mem::replace(&mut self.is_met[index], true) {
            self.met.push(index);
        }
        self.decided[index].as_ref()?.picked.map(|(at, _)| &choice.labels[at])
    }

    pub fn rules_out(&self, index: usize, label: &str) -> bool {
        let labels = &self.document.choices[index].labels;
        self.decided[index]
            .as_ref()
            .is_some_and(|decision| decision.candidates.iter().all(|at| labels[*at] != label))
    }

    pub fn made(&self) -> Vec<Decision> {
        self.met
            .iter()
            .filter_map(|index| self.decided[*index].clone())
            .filter(|made| made.picked.is_some() || !made.candidates.is_empty())
            .collect()
    }

    fn settle(&self, index: usize, choice: &Choice) -> Decision {
        let candidates = self.candidates(choice);
        let entered = self.entered.iter().find(|(own, _)| *own == index).map(|(_, label)| label.as_str());
        let said = self.wishes.picks.iter().find_map(|pick| choice.find(pick)).or(entered);
        let by_user = said.and_then(|said| choice.labels.iter().position(|label| label == said));
        let fitting = || candidates.iter().copied().filter(|_| choice.kind == ChoiceKind::Ways);
        let as_before = only(
            fitting()
                .filter(|at| choice.ways[*at].method.is_some_and(|method| self.methods.contains(&method))),
        );
        let is_usable = |at: &usize| self.system.distance(&choice.ways[*at].systems).is_some();
        let by_default = fitting()
            .filter(is_usable)
            .find(|at| choice.ways[*at].is_default && !self.system.lacks(&choice.ways[*at]));
        let picked = [
            (by_user, Ground::User),
            (as_before, Ground::Earlier),
            (only(fitting()), Ground::System),
            (by_default, Ground::Default),
        ];
        Decision {
            choice: index,
            picked: picked.into_iter().find_map(|(at, ground)| Some((at?, ground))),
            candidates,
        }
    }

    /// The ways that are nearest to the system. All, if none fits.
    fn candidates(&self, choice: &Choice) -> Vec<usize> {
        let distances: Vec<Option<usize>> =
            choice.ways.iter().map(|way| self.system.distance_to(way)).collect();
        let all = 0..distances.len();
        match distances.iter().flatten().min() {
            Some(_) if choice.kind == ChoiceKind::Procedures => {
                all.filter(|at| distances[*at].is_some()).collect()
            }
            Some(nearest) => all.filter(|at| distances[*at] == Some(*nearest)).collect(),
            // Steps run in bash, so there is nothing to ask about other shells.
            None if choice
                .ways
                .iter()
                .all(|way| way.systems.iter().all(|system| system.facet == Facet::Shell)) =>
            {
                Vec::new()
            }
            None => all.collect(),
        }
    }
}

fn only(mut items: impl Iterator<Item = usize>) -> Option<usize> {
    items.next().filter(|_| items.next().is_none())
}
