//! The outline of a guide.

use super::MAX_LABEL_BYTES;
use super::markdown::Heading;
use crate::text::{Span, clip};

#[derive(Debug, Clone)]
pub struct Section {
    pub title: String,
    pub level: u8,
    pub heading: Span,
    /// From the heading to the next one of the same or a higher level.
    pub span: Span,
    /// An Azure tab, which a reader does not see as a heading.
    pub(super) is_tab: bool,
}

pub fn outline(headings: Vec<Heading>, end: usize) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::with_capacity(headings.len());
    let mut open: Vec<usize> = Vec::new();
    for Heading { mut title, mut level, span, is_tab } in headings {
        if is_tab {
            // Tabs are often written at level 1 wherever they stand.
            let parent = open.iter().rev().map(|&index| &sections[index]).find(|section| !section.is_tab);
            level = level.max(parent.map_or(1, |parent| parent.level + 1).min(6));
        }
        while let Some(index) = open.pop_if(|index| sections[*index].level >= level) {
            sections[index].span.end = span.start;
        }
        title.truncate(without_anchor(&title).len());
        if title.len() > MAX_LABEL_BYTES {
            title = clip(&title, MAX_LABEL_BYTES);
        }
        open.push(sections.len());
        sections.push(Section { title, level, span: span.start..end, heading: span, is_tab });
    }
    sections
}

fn without_anchor(title: &str) -> &str {
    let anchor = title
        .rfind('{')
        .filter(|at| title.ends_with('}') && title[at + 1..].trim_start().starts_with(['#', ':']));
    title[..anchor.unwrap_or(title.len())].trim_end()
}
