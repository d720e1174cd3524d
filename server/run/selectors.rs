//! Finds the steps, sections and alternatives that a user names.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Selectors;
use crate::document::{Document, Step};
use crate::error::{Error, Result};
use crate::text::{Span, nearest_or_overlapping};

/// The part of the text, and the step indices. Steps of a session on several hosts share a span, so both are needed.
pub(super) fn selected_range(document: &Document, selectors: &Selectors) -> Result<(Span, Range<usize>)> {
    let mut between = 0..document.steps.len();
    let mut range = match (selectors.section_index, &selectors.section) {
        (Some(index), _) => document.sections.get(index).ok_or_else(document_changed)?.span.clone(),
        (None, Some(heading)) => find_section(document, heading)?,
        (None, None) => 0..document.text.len(),
    };
    if let Some(from) = &selectors.from {
        between.start = find_step(document, from)?;
        range.start = range.start.max(document.steps[between.start].span.start);
    }
    if let Some(to) = &selectors.to {
        between.end = find_step(document, to)? + 1;
        range.end = range.end.min(document.steps[between.end - 1].span.end);
    }
    if range.start >= range.end && !document.text.is_empty() {
        return Err(Error::bad_input(
            "--from, --to and --section leave no step between them. Check their order.",
        ));
    }
    Ok((range, between))
}

fn find_section(document: &Document, heading: &str) -> Result<Span> {
    let wanted = heading.trim_start_matches('#').trim().to_lowercase();
    let found: Vec<_> =
        document.sections.iter().filter(|section| section.title.to_lowercase() == wanted).collect();
    match found[..] {
        [section] => Ok(section.span.clone()),
        [] => {
            let hint = suggestion(heading, document.sections.iter().map(|section| section.title.as_str()));
            Err(Error::bad_input(format!(
                "No section is headed \"{heading}\". {}",
                hint.unwrap_or("Check its spelling.".into())
            )))
        }
        _ => Err(Error::bad_input(format!(
            "{} sections are headed \"{heading}\". Use --from and --to.",
            found.len()
        ))),
    }
}

pub(super) fn find_all(document: &Document, selectors: &[String]) -> Result<BTreeSet<usize>> {
    selectors.iter().map(|selector| find_step(document, selector)).collect()
}

pub(super) fn find_id(document: &Document, id: &str) -> Result<usize> {
    document.steps.iter().position(|step| step.id == id).ok_or_else(document_changed)
}

/// By its `name` attribute, its number, its id or its heading, in that order.
pub(super) fn find_step(document: &Document, selector: &str) -> Result<usize> {
    let (number, folded) = (selector.parse().ok(), selector.to_lowercase());
    let tests: [&dyn Fn(&Step) -> bool; 4] = [
        &|step| step.attributes.name.as_deref() == Some(selector),
        &|step| Some(step.number) == number,
        &|step| step.id == selector,
        &|step| step.name.to_lowercase() == folded,
    ];
    for test in tests {
        let found: Vec<_> = document.steps.iter().enumerate().filter(|(_, step)| test(step)).collect();
        match found[..] {
            [] => {}
            [(index, _)] => return Ok(index),
            _ => {
                let numbers =
                    found.iter().map(|(_, step)| step.number.to_string()).collect::<Vec<_>>().join(", ");
                return Err(Error::bad_input(format!(
                    "Steps {numbers} are all named \"{selector}\". Give a number."
                )));
            }
        }
    }
    let hint = suggestion(selector, document.steps.iter().map(|step| step.name.as_str()))
        .filter(|_| number.is_none());
    let hint = hint.unwrap_or_else(|| format!("`mdstep list` shows all {}.", document.steps.len()));
    Err(Error::bad_input(format!("There is no step \"{selector}\". {hint}")))
}

fn document_changed() -> Error {
    Error::bad_input("The document changed since that was offered. Ask for it again.")
}

fn suggestion<'n>(wanted: &str, names: impl Iterator<Item = &'n str> + Clone) -> Option<String> {
    nearest_or_overlapping(wanted, names).map(|name| format!("Did you mean \"{name}\"?"))
}
