//! Tabs and "Option A / Option B" headings: parts of a guide of which a reader follows one.

use std::collections::HashMap;

use super::markdown::{Grouping, Tab};
use super::{Block, MAX_LABEL_BYTES, Section, Step};
use crate::text::{Span, clip};

/// A group with more members than this is a list, not a choice.
const MAX_ALTERNATIVES: usize = 256;

#[derive(Debug, Clone)]
pub struct Choice {
    pub labels: Vec<String>,
    /// Of its first group. Groups of tabs with the same labels are one choice.
    pub span: Span,
}

impl Choice {
    /// The label that `wanted` names, in any case: in full, or by words that no other label has.
    pub fn find(&self, wanted: &str) -> Option<&str> {
        let labels = || self.labels.iter().map(String::as_str);
        let wanted_words = words(wanted);
        let mut partial = labels().filter(|label| words(label).contains(&wanted_words));
        labels()
            .find(|label| *label == wanted)
            .or_else(|| labels().find(|label| words(label) == wanted_words))
            .or_else(|| partial.next().filter(|_| partial.next().is_none()))
    }
}

struct Group {
    members: Vec<(String, Span)>,
    is_tabs: bool,
}

/// Finds the choices that hold a step, and notes in each block and step which it lies in.
pub fn resolve(
    text: &str,
    mut tabs: Vec<Tab>,
    (sections, rules): (&[Section], &[usize]),
    (blocks, steps): (&mut [Block], &mut [Step]),
) -> Vec<Choice> {
    tabs.iter_mut().for_each(|tab| tab.label = clip(&tab.label, MAX_LABEL_BYTES));
    tabs.extend(heading_tabs(sections, rules));
    tabs.sort_by_key(|tab| tab.span.start);
    let mut groups = tab_groups(text, tabs);
    groups.extend(option_groups(sections));
    groups.sort_by_key(|group| group.members[0].1.start);

    let mut choices: Vec<Choice> = Vec::new();
    let mut by_labels = HashMap::new();
    let holds_step = |span: &Span| {
        steps
            .get(steps.partition_point(|step| step.span.start < span.start))
            .is_some_and(|step| step.span.start < span.end)
    };
    for Group { members, is_tabs } in groups {
        let labels = distinct_labels(&members);
        if !(2..=MAX_ALTERNATIVES).contains(&labels.len())
            || !members.iter().any(|(_, span)| holds_step(span))
        {
            continue;
        }
        let mut key = labels.clone();
        key.sort();
        let index = if is_tabs { *by_labels.entry(key).or_insert(choices.len()) } else { choices.len() };
        if index == choices.len() {
            choices.push(Choice { labels, span: members[0].1.start..members[members.len() - 1].1.end });
        }
        for (label, span) in members {
            let first = blocks.partition_point(|block| block.span.start < span.start);
            for block in blocks[first..].iter_mut().take_while(|block| block.span.start < span.end) {
                block.alternatives.push((index, label.clone()));
            }
        }
    }
    for step in steps {
        step.alternatives.clone_from(&blocks[step.block].alternatives);
    }
    choices
}

fn distinct_labels(members: &[(String, Span)]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    members.iter().map(|(label, _)| label).filter(|label| seen.insert(*label)).cloned().collect()
}

/// An Azure tab runs to the next one or to a thematic break, and failing those to its section's end.
fn heading_tabs<'a>(sections: &'a [Section], rules: &'a [usize]) -> impl Iterator<Item = Tab> + 'a {
    sections.iter().filter(|section| section.is_tab).map(|section| {
        let rule = rules.get(rules.partition_point(|rule| *rule < section.span.start));
        let end = rule.map_or(section.span.end, |rule| section.span.end.min(*rule));
        Tab { label: section.title.clone(), span: section.span.start..end, grouping: Grouping::Adjacent }
    })
}

fn tab_groups(text: &str, tabs: Vec<Tab>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut page_wide = None;
    // Each group, by where a tab that joins it would start.
    let mut continued_at: HashMap<usize, usize> = HashMap::new();
    for Tab { label, span, grouping } in tabs {
        let index = match grouping {
            Grouping::Page => *page_wide.get_or_insert(groups.len()),
            Grouping::StartsGroup => groups.len(),
            Grouping::Adjacent => continued_at.remove(&span.start).unwrap_or(groups.len()),
        };
        if index == groups.len() {
            groups.push(Group { members: Vec::new(), is_tabs: true });
        }
        if grouping != Grouping::Page {
            // An outer tab comes first, and keeps the place from an inner one that ends with it.
            continued_at.entry(next_content(text, span.end)).or_insert(index);
        }
        groups[index].members.push((without_icons(&label), span));
    }
    groups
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

/// Sibling headings that follow one another, until the numbering starts again.
fn option_groups(sections: &[Section]) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut continued_at: HashMap<(usize, u8), usize> = HashMap::new();
    for section in sections.iter().filter(|section| !section.is_tab) {
        let Some(ordinal) = option_ordinal(&section.title) else { continue };
        let continued = continued_at.remove(&(section.span.start, section.level));
        let index = continued.filter(|_| !"aA1１①".contains(ordinal)).unwrap_or(groups.len());
        if index == groups.len() {
            groups.push(Group { members: Vec::new(), is_tabs: false });
        }
        continued_at.insert((section.span.end, section.level), index);
        groups[index].members.push((section.title.clone(), section.span.clone()));
    }
    groups
}

/// The `B` of "Option B: Apache" or of "2.1 Method B".
fn option_ordinal(title: &str) -> Option<char> {
    const WORDS: [&str; 12] = [
        "option",
        "method",
        "alternative",
        "approach",
        "variant",
        "choice",
        "way",
        "方法",
        "選択肢",
        "オプション",
        "パターン",
        "案",
    ];
    let title = title.trim_start_matches(|c: char| !c.is_alphabetic());
    let word = WORDS
        .iter()
        .find(|word| title.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))?;
    let rest = &title[word.len()..];
    let mut chars = rest.trim_start_matches([' ', '#', '(', '\u{3000}']).chars();
    let ordinal = chars.next()?;
    let is_apart = ordinal.is_numeric() || !word.is_ascii() || rest.starts_with(' ');
    let stands_alone = !chars.next().is_some_and(|next| next.is_ascii_alphabetic());
    ((ordinal.is_numeric() || ordinal.is_ascii_alphabetic()) && is_apart && stands_alone).then_some(ordinal)
}

/// Lower-case words with a space on both sides of each.
fn words(label: &str) -> String {
    let lower = label.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" "))
}
