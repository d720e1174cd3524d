//! Finds the steps, sections and alternatives that a user names.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::document::Document;
use crate::error::{Error, Result};
use crate::run::Selectors;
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
        between.start = document.find_step(from)?;
        range.start = range.start.max(document.steps[between.start].span.start);
    }
    if let Some(to) = &selectors.to {
        between.end = document.find_step(to)? + 1;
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
    selectors.iter().map(|selector| document.find_step(selector)).collect()
}

pub(super) fn find_id(document: &Document, id: &str) -> Result<usize> {
    document.steps.iter().position(|step| step.id == id).ok_or_else(document_changed)
}

fn document_changed() -> Error {
    Error::bad_input("The document changed since that was offered. Ask for it again.")
}

fn suggestion<'n>(wanted: &str, names: impl Iterator<Item = &'n str> + Clone) -> Option<String> {
    nearest_or_overlapping(wanted, names).map(|name| format!("Did you mean \"{name}\"?"))
}
