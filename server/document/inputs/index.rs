//! Finds an input by name at once, so that a run's cost does not grow with steps times inputs.

use std::collections::HashMap;

use super::{Input, Origin, plain_name};
use crate::document::Document;

#[derive(Debug, Clone, Default)]
pub struct Index {
    by_name: HashMap<String, usize>,
    by_plain_name: HashMap<String, usize>,
    by_alias: HashMap<String, usize>,
}

impl Index {
    fn of(inputs: &[Input]) -> Self {
        let mut index = Self::default();
        // Backwards, so that the first of several stays.
        for (at, input) in inputs.iter().enumerate().rev() {
            index.by_name.insert(input.name.clone(), at);
            if input.origin == Origin::Placeholder {
                index.by_plain_name.insert(plain_name(&input.name), at);
                index.by_alias.extend(input.aliases.iter().map(|alias| (alias.clone(), at)));
            }
        }
        index
    }
}

impl Document {
    /// The input that a step's `inputs` calls `name`.
    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.get(*self.index().by_name.get(name)?)
    }

    /// The input that `--var name=...` means.
    pub fn input_answering_to(&self, name: &str) -> Option<&Input> {
        let Index { by_name, by_plain_name, by_alias } = self.index();
        let at =
            by_name.get(name).or_else(|| by_alias.get(name)).or_else(|| by_plain_name.get(&plain_name(name)));
        self.inputs.get(*at?)
    }

    fn index(&self) -> &Index {
        self.input_index.get_or_init(|| Index::of(&self.inputs))
    }
}
