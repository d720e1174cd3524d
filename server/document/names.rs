//! Finds the step that a name means, for `needs` and for `--step` alike.

use std::collections::HashMap;

use super::{Document, Step};
use crate::error::{Error, Result};
use crate::text::nearest_or_overlapping;

/// The indices of a document's steps, by everything that they can be called.
pub struct Names(HashMap<(Way, String), Vec<usize>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    Attribute,
    Number,
    Id,
    Heading,
}

impl Names {
    pub fn of(steps: &[Step]) -> Self {
        let mut all: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, step) in steps.iter().enumerate() {
            let own = step.attributes.name.clone().map(|name| (Way::Attribute, name));
            let others = [
                (Way::Number, step.number.to_string()),
                (Way::Id, step.id.clone()),
                (Way::Heading, step.name.to_lowercase()),
            ];
            own.into_iter().chain(others).for_each(|key| all.entry(key).or_default().push(index));
        }
        Self(all)
    }

    /// More than one, if the name is ambiguous.
    pub fn find(&self, name: &str) -> &[usize] {
        let number = name.parse::<usize>().map(|number| number.to_string()).unwrap_or_default();
        let keys = [
            (Way::Attribute, name.to_owned()),
            (Way::Number, number),
            (Way::Id, name.to_owned()),
            (Way::Heading, name.to_lowercase()),
        ];
        keys.iter().find_map(|key| self.0.get(key)).map_or(&[], Vec::as_slice)
    }
}

impl Document {
    /// A step's index, by its `name` attribute, its number, its id or its heading, in that order.
    pub fn find_step(&self, name: &str) -> Result<usize> {
        let message = match Names::of(&self.steps).find(name) {
            [index] => return Ok(*index),
            [] => {
                let names = self.steps.iter().map(|step| step.name.as_str());
                match nearest_or_overlapping(name, names).filter(|_| name.parse::<usize>().is_err()) {
                    Some(meant) => format!("There is no step \"{name}\". Did you mean \"{meant}\"?"),
                    None => {
                        format!("There is no step \"{name}\". `mdstep list` shows all {}.", self.steps.len())
                    }
                }
            }
            several => {
                let numbers: Vec<_> =
                    several.iter().map(|index| self.steps[*index].number.to_string()).collect();
                format!("Steps {} are all named \"{name}\". Give a number.", numbers.join(", "))
            }
        };
        Err(Error::bad_input(message))
    }
}
