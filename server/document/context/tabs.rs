//! Groups a page's tabs, in whichever dialect they are written.

use std::collections::HashMap;

use crate::document::cues::Prose;
use crate::document::markdown::{Grouping, Page};
use crate::document::{MAX_LABEL_BYTES, Section};
use crate::text::{Span, clip};

pub struct Member {
    pub label: String,
    pub span: Span,
}

impl Member {
    pub fn prose(&self) -> Prose<'_> {
        Prose::read(&self.label, self.span.start, true)
    }
}

pub fn groups(text: &str, page: &Page, sections: &[Section]) -> Vec<Vec<Member>> {
    let tabs = page.tabs.iter().map(|tab| (tab.label.as_str(), tab.span.clone(), tab.grouping));
    let mut tabs: Vec<_> = tabs.chain(heading_tabs(sections, &page.rules)).collect();
    tabs.sort_by_key(|(_, span, _)| span.start);
    let mut groups: Vec<Vec<Member>> = Vec::new();
    let mut page_wide = None;
    // Each group, by where a tab that joins it would start.
    let mut continued_at: HashMap<usize, usize> = HashMap::new();
    for (label, span, grouping) in tabs {
        let index = match grouping {
            Grouping::Page => *page_wide.get_or_insert(groups.len()),
            Grouping::StartsGroup => groups.len(),
            Grouping::Adjacent => continued_at.remove(&span.start).unwrap_or(groups.len()),
        };
        if index == groups.len() {
            groups.push(Vec::new());
        }
        if grouping != Grouping::Page {
            // An outer tab comes first, and keeps the place from an inner one that ends with it.
            continued_at.entry(next_content(text, span.end)).or_insert(index);
        }
        groups[index].push(Member { label: without_icons(&clip(label, MAX_LABEL_BYTES)), span });
    }
    groups
}

/// An Azure tab runs to the next one or to a thematic break, and failing those to its section's end.
fn heading_tabs<'a>(
    sections: &'a [Section],
    rules: &'a [usize],
) -> impl Iterator<Item = (&'a str, Span, Grouping)> {
    sections.iter().filter(|section| section.is_tab).map(|section| {
        let rule = rules.get(rules.partition_point(|rule| *rule < section.span.start));
        let end = rule.map_or(section.span.end, |rule| section.span.end.min(*rule));
        (section.title.as_str(), section.span.start..end, Grouping::Adjacent)
    })
}

/// Past white space and one-line comments.
fn next_content(text: &str, offset: usize) -> usize {
    let mut rest = text[offset..].trim_start();
    while (rest.starts_with("<!--") || rest.starts_with("{/*"))
        && let Some((line, after)) = rest.split_once('\n')
        && (line.contains("-->") || line.contains("*/}"))
    {
        rest = after.trim_start();
    }
    text.len() - rest.len()
}

/// MkDocs labels often start with `:material-linux:`.
fn without_icons(label: &str) -> String {
    let is_icon = |word: &&str| word.len() > 2 && word.starts_with(':') && word.ends_with(':');
    let words: Vec<&str> = label.split_whitespace().filter(|word| !is_icon(word)).collect();
    if words.is_empty() { label.to_owned() } else { words.join(" ").replace(['`', '*'], "") }
}
