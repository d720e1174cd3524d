//! Changes of course: going on, going back, a detour, and another round of a section.

use super::{Agenda, Item, Visit, visits_in};
use crate::store::journal::Leg;

impl Agenda {
    /// The step that was taken up before the one that is first again.
    pub fn previous(&self, current: usize) -> Option<usize> {
        self.behind.iter().rev().filter_map(Item::index).find(|&index| index != current)
    }

    pub fn knows(&self, step: usize) -> bool {
        self.behind.iter().chain(&self.items).any(|item| item.index() == Some(step))
    }

    /// Makes a step that it [knows](Self::knows) the next. Returns the steps that this passes over.
    pub fn go_to(&mut self, step: usize) -> Vec<Visit> {
        let is_it = |item: &Item| item.index() == Some(step);
        if let Some(at) = self.items.iter().position(is_it) {
            let passed: Vec<Item> = self.items.drain(..at).collect();
            self.behind.extend(passed.iter().map(Item::afresh));
            return visits_in(passed);
        }
        let at = self.behind.iter().rposition(is_it).unwrap_or(self.behind.len());
        self.behind.split_off(at).into_iter().rev().for_each(|item| self.items.push_front(item));
        Vec::new()
    }

    /// Takes `other` first, and then asks whether to come back.
    pub fn detour(&mut self, other: Agenda) {
        self.items.push_front(Item::Junction);
        other.items.into_iter().rev().for_each(|item| self.items.push_front(item));
    }

    /// Adds a round of the steps that fit for each value, after the last of them that is still ahead.
    pub fn repeat(&mut self, fits: impl Fn(usize) -> bool, name: &str, values: &[String]) {
        let is_part = |item: &Item| item.step().is_some_and(&fits);
        let mut round: Vec<Item> = Vec::new();
        for item in self.behind.iter().chain(&self.items).filter(|item| is_part(item)) {
            if !round.iter().any(|known| known.step() == item.step()) {
                round.push(item.afresh());
            }
        }
        let rest = self.items.split_off(self.items.iter().rposition(is_part).map_or(0, |last| last + 1));
        for value in values {
            self.items.push_back(Item::Assign { name: name.to_owned(), value: value.clone() });
            self.items.extend(round.iter().cloned());
        }
        self.items.extend(rest);
    }

    /// What is ahead, as far as it is decided.
    pub fn path(&self) -> Vec<Leg> {
        let leg = |item: &Item| match item {
            Item::Assign { name, value } => Some(Leg::Assign { name: name.clone(), value: value.clone() }),
            item => item.index().map(Leg::Step),
        };
        self.items.iter().take_while(|item| !matches!(item, Item::Junction)).filter_map(leg).collect()
    }

    /// A resumed run goes the way that the last one had turned.
    pub fn take_path(&mut self, path: &[Leg]) {
        let item = |leg: &Leg| match leg.clone() {
            Leg::Step(index) => Item::Step(Visit::of(index)),
            Leg::Assign { name, value } => Item::Assign { name, value },
        };
        (self.items, self.is_open_ended) = (path.iter().map(item).collect(), false);
    }
}

impl Item {
    /// Without what belongs to one turn of it.
    pub(super) fn afresh(&self) -> Self {
        self.index().map_or_else(|| self.clone(), |index| Self::Step(Visit::of(index)))
    }
}
