//! Finds the siblings of which a reader follows only one.

use std::collections::{HashMap, HashSet};

use super::Purpose;
use super::label::Label;
use super::parts::{Install, Kind, Part};
use super::tabs::Member;
use crate::document::cues::Cue;
use crate::document::cues::systems::{Platform, Tool};
use crate::text::Span;

/// A group with more members than this is a list, not a choice.
const MAX_ALTERNATIVES: usize = 256;

#[derive(Debug, Clone)]
pub struct Choice {
    pub labels: Vec<String>,
    /// What is known of each label.
    pub ways: Vec<Way>,
    pub kind: ChoiceKind,
    /// Of its first group. Groups with the same labels are one choice.
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChoiceKind {
    /// Ways to the same end.
    Ways,
    /// Separate procedures, or examples.
    Procedures,
}

#[derive(Debug, Clone, Default)]
pub struct Way {
    /// The systems that it is for. None means any.
    pub systems: Vec<&'static Platform>,
    /// The systems that alternatives inside it are for.
    pub offers: Vec<&'static Platform>,
    /// The system that its installer is at home on, if that can be had on others too.
    pub prefers: Option<&'static Platform>,
    pub method: Option<&'static str>,
    /// It names a method, and of systems only that it is for Linux or Unix.
    pub is_general: bool,
    /// The guide recommends it, or offers the others in its place.
    pub is_default: bool,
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

/// Lower-case words with a space on both sides of each.
fn words(label: &str) -> String {
    let lower = label.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" "))
}

/// Notes in each part the alternative that it is.
pub fn find(root: &mut Part, tabs: &[Vec<Member>], line_of: &dyn Fn(usize) -> usize) -> Vec<Choice> {
    let mut finder =
        Finder { tabs, line_of, tab_choices: HashMap::new(), by_labels: HashMap::new(), choices: Vec::new() };
    finder.visit(root, false);
    finder.choices
}

struct Finder<'a> {
    tabs: &'a [Vec<Member>],
    line_of: &'a dyn Fn(usize) -> usize,
    tab_choices: HashMap<usize, Option<usize>>,
    by_labels: HashMap<Vec<String>, usize>,
    choices: Vec<Choice>,
}

impl Finder<'_> {
    fn visit(&mut self, part: &mut Part, installs: bool) {
        let installs = (installs || part.label.has(Cue::Install)) && !part.label.has(Cue::Prerequisite);
        for child in &mut part.children {
            if let Kind::Tab(group, index) = child.kind {
                child.way = self.of_tabs(group).map(|choice| (choice, self.tabs[group][index].label.clone()));
            }
        }
        let (groups, kind) = if part.is_collection {
            (vec![Vec::from_iter(candidates(part).map(|index| vec![index]))], ChoiceKind::Procedures)
        } else {
            (super::rivals::groups(part, installs), ChoiceKind::Ways)
        };
        for group in groups.into_iter().filter(|group| (2..=MAX_ALTERNATIVES).contains(&group.len())) {
            self.of_group(&mut part.children, &group, kind);
        }
        part.children.iter_mut().for_each(|child| self.visit(child, installs));
    }

    fn of_tabs(&mut self, group: usize) -> Option<usize> {
        if let Some(known) = self.tab_choices.get(&group) {
            return *known;
        }
        let members = &self.tabs[group];
        let mut seen = HashSet::new();
        let distinct = members.iter().filter(|member| seen.insert(&member.label));
        let (labels, ways): (Vec<_>, Vec<_>) = distinct
            .map(|member| (member.label.clone(), Way::of(&Label::of_title(&member.prose()), &[])))
            .unzip();
        let span = members[0].span.start..members[members.len() - 1].span.end;
        let choice = (2..=MAX_ALTERNATIVES)
            .contains(&labels.len())
            .then(|| self.add(Choice { labels, ways, kind: ChoiceKind::Ways, span }));
        self.tab_choices.insert(group, choice);
        choice
    }

    /// Each member of `group` is the indices of the children that make up one alternative.
    fn of_group(&mut self, children: &mut [Part], group: &[Vec<usize>], kind: ChoiceKind) {
        let (mut labels, mut ways) = (Vec::<String>::new(), Vec::new());
        for member in group {
            let part = &children[member[0]];
            let installer = part.installs.first().map(|install| install.program.clone());
            let label = Some(part.label.text()).filter(|text| {
                !text.is_empty() && (part.label.is_way() || part.label.is_title || installer.is_none())
            });
            let line = (self.line_of)(part.span.start);
            let label = label.or(installer).unwrap_or_else(|| format!("line {line}"));
            labels.push(if labels.contains(&label) { format!("{label} (line {line})") } else { label });
            let offers = part
                .children
                .iter()
                .flat_map(|child| child.label.systems.iter().copied())
                .take(MAX_ALTERNATIVES)
                .collect();
            ways.push(Way { offers, ..Way::of(&part.label, &part.installs) });
        }
        let label = |at: usize| &children[group[at][0]].label;
        let yields = !label(0).is_alternative
            && !label(0).has(Cue::Option)
            && (label(1).is_alternative
                || super::rivals::is_variation(&children[group[0][0]], &children[group[1][0]])
                || !label(0).is_way() && label(0).has(Cue::Install) && label(0).is_title
                || group[0].len() > 1
                || (!children[group[0][0]].is_section() && children[group[1][0]].is_section()));
        if yields && !ways.iter().any(|way| way.is_default) {
            ways[0].is_default = true;
        }
        let span = children[group[0][0]].span.start..children[group[group.len() - 1][0]].span.end;
        let choice = self.add(Choice { labels: labels.clone(), ways, kind, span });
        for (member, label) in group.iter().zip(labels) {
            for index in member {
                let child = &mut children[*index];
                child.way = Some((choice, label.clone()));
                // Its condition is now the choice's.
                child.label.purpose.take_if(|(purpose, _)| *purpose == Purpose::Conditional);
            }
        }
    }

    fn add(&mut self, choice: Choice) -> usize {
        let mut key = choice.labels.clone();
        key.sort();
        let index = *self.by_labels.entry(key).or_insert(self.choices.len());
        if index == self.choices.len() {
            self.choices.push(choice);
        }
        index
    }
}

/// The children that hold steps and that no purpose sets aside.
pub fn candidates<'a>(part: &'a Part) -> impl Iterator<Item = usize> + 'a {
    let is_aside = |child: &Part| match child.label.purpose {
        Some((Purpose::Conditional, _)) => !child.label.is_way() && child.installs.is_empty(),
        Some((purpose, _)) => !purpose.is_optional(),
        None => false,
    };
    (0..part.children.len()).filter(move |index| {
        let child = &part.children[*index];
        child.steps > 0 && child.way.is_none() && !is_aside(child)
    })
}

impl Way {
    fn of(label: &Label, installs: &[Install]) -> Self {
        let used = || installs.iter().filter_map(|install| install.tool);
        // A build from source may use any package manager for what it needs.
        let uses_one =
            label.method.is_none() && used().all(|tool| tool.home() == used().next().and_then(Tool::home));
        let home = label.home.or_else(|| {
            used().next().filter(|_| uses_one).and_then(|tool| Some((tool.home()?, tool.portable)))
        });
        let mut systems = label.systems.clone();
        systems.extend(
            home.filter(|(_, portable)| {
                !portable && !label.systems.iter().any(|named| named.is_os() && !named.is_generic())
            })
            .map(|(home, _)| home),
        );
        if systems.len() > label.systems.len() {
            systems.retain(|system| !system.is_generic());
        }
        let is_general = (label.method.is_some()
            || systems.iter().filter(|system| system.is_os()).count() > 2)
            && systems.iter().any(|system| system.is_generic());
        Self {
            is_general,
            systems,
            offers: Vec::new(),
            prefers: home.filter(|(_, portable)| *portable).map(|(home, _)| home),
            method: label.method.or_else(|| used().next().map(|tool| tool.id.as_str())),
            is_default: label.has(Cue::Recommended),
        }
    }
}
