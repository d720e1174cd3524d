//! Which step touched which path, from looks at a replica between the steps.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use super::{Change, Form, Kind};

/// For each path that may have changed, a number that changes when it does.
pub type Stamps = HashMap<PathBuf, u64>;

pub fn stamp(facts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    facts.hash(&mut hasher);
    hasher.finish()
}

#[derive(Default)]
pub struct History {
    last: Stamps,
    steps: HashMap<PathBuf, Vec<usize>>,
}

impl History {
    pub fn starting_from(last: Stamps) -> Self {
        Self { last, steps: HashMap::new() }
    }

    pub fn record(&mut self, step: usize, now: Stamps) {
        let touched =
            now.iter().filter(|(path, stamp)| self.last.get(*path) != Some(stamp)).map(|(path, _)| path);
        for path in touched.chain(self.last.keys().filter(|path| !now.contains_key(*path))) {
            let steps = self.steps.entry(path.clone()).or_default();
            steps.extend((steps.last() != Some(&step)).then_some(step));
        }
        self.last = now;
    }

    pub fn steps_of(&self, change: &Change) -> Vec<usize> {
        if change.kind != Kind::Deleted && change.form != Form::Folder {
            return self.steps.get(&change.path).cloned().unwrap_or_default();
        }
        // What went with its folder left no trace of its own, and a folder is touched long before it changes.
        let nearest = change.path.ancestors().find_map(|path| self.steps.get(path));
        nearest.and_then(|steps| steps.last().copied()).into_iter().collect()
    }
}
