//! Orders steps by their `needs` attributes.

use std::collections::{BTreeSet, VecDeque};

use super::{Item, Visit};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::front::StepRef;

/// Puts each step's dependencies before it, unless they are skipped or have passed in this shell.
pub fn put_before(
    items: Vec<Item>,
    skipped: &BTreeSet<usize>,
    document: &Document,
    has_passed: impl Fn(usize) -> bool,
) -> Result<VecDeque<Item>> {
    let mut placed = skipped.clone();
    let mut ordered = VecDeque::new();
    for item in items {
        let Some(root) = item.index() else {
            ordered.push_back(item);
            continue;
        };
        // Each entry is a step and how many of its needs have been looked at.
        let mut path = if placed.contains(&root) { Vec::new() } else { vec![(root, 0)] };
        let mut item = Some(item);
        while let Some((index, done)) = path.pop() {
            let Some(name) = document.steps[index].attributes.needs.get(done) else {
                placed.insert(index);
                ordered.push_back(
                    item.take_if(|_| index == root).unwrap_or_else(|| Item::Step(Visit::of(index))),
                );
                continue;
            };
            path.push((index, done + 1));
            let needed = document.find_step(name)?;
            if path.iter().any(|&(on_path, _)| on_path == needed) {
                let step = StepRef::of(&document.steps[needed], document);
                return Err(Error::bad_input(format!(
                    "The needs of {step} form a cycle. Remove one of them."
                )));
            }
            if !placed.contains(&needed) && !has_passed(needed) {
                path.push((needed, 0));
            }
        }
    }
    Ok(ordered)
}
