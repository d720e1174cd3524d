//! The functions that steps defined. A failure inside one stops the step; others run as they do in a terminal.

use std::collections::BTreeSet;

/// Starts the reported definition of a function that no step defined.
const LOADED: &str = "# Loaded from elsewhere\n";
const NUMBER_START: &str = "${__mdstep[";

#[derive(Debug, Clone, Default)]
pub struct Functions {
    own: BTreeSet<String>,
    /// The text of each definition that was given guards. One of those holds its index.
    written: Vec<String>,
}

impl Functions {
    pub fn is_own(&self, name: &str) -> bool {
        self.own.contains(name)
    }

    /// Returns whether the name is new.
    pub fn claim(&mut self, name: &str) -> bool {
        self.own.insert(name.to_owned())
    }

    /// A definition that bash reported, as it was before any guards.
    pub fn as_written(&self, name: &str, reported: String) -> String {
        let numbers = reported.rsplit(NUMBER_START).filter_map(|rest| rest.split_once(']')?.0.parse().ok());
        match numbers.filter_map(|number: usize| self.written.get(number)).next() {
            Some(written) => format!("{written}\n"),
            None if self.is_own(name) => reported,
            None => format!("{LOADED}{reported}"),
        }
    }

    pub(super) fn remember(&mut self, definition: &str) -> usize {
        self.written.push(definition.to_owned());
        self.written.len() - 1
    }
}

/// `before` is the text that precedes a definition.
pub(super) fn is_marked_as_loaded(before: &str) -> bool {
    before.ends_with(LOADED)
}
