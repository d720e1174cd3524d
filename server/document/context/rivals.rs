//! Decides which neighbouring parts are rivals: ways to the same end.

use super::choices::candidates;
use super::label::Label;
use super::parts::{Kind, Part};
use crate::document::cues::Cue;

/// A step that installs beside more than this does other work too.
const MAX_STEPS_OF_AN_INSTALL: usize = 2;
/// How many of a group's members a newcomer is compared with.
const MAX_COMPARED: usize = 8;

/// Each group is its alternatives, and each of those the indices of the children that make it up.
/// `installs` is whether the parent is about installing something.
pub fn groups(parent: &Part, installs: bool) -> Vec<Vec<Vec<usize>>> {
    let children = &parent.children;
    let titled_ways = candidates(parent)
        .filter(|index| children[*index].label.is_title && children[*index].label.is_way())
        .count();
    let offers_choice = parent.label.has(Cue::OneOf)
        || children.iter().take(1).flat_map(|first| first.before).any(|said| said.all().has(Cue::OneOf));
    let family = Family {
        installs,
        body_installs: children.iter().any(|child| !child.is_section() && !child.installs.is_empty()),
        is_list_of_ways: (installs && titled_ways >= 2 && parent.kind != Kind::Guide)
            || (offers_choice && titled_ways >= 1),
    };
    let mut groups: Vec<Vec<Vec<usize>>> = Vec::new();
    for index in candidates(parent) {
        let child = &children[index];
        let joins = groups.last().is_some_and(|group| {
            let members: Vec<&Part> =
                group.iter().rev().take(MAX_COMPARED).map(|member| &children[member[0]]).collect();
            let starts_again = group.len() > 1 && starts_again(&children[group[0][0]], members[0], child);
            !starts_again && family.are_rivals(&members, child)
        });
        if !joins {
            groups.push(Vec::new());
        }
        groups.last_mut().into_iter().for_each(|group| group.push(vec![index]));
    }
    gather_body(children, groups)
}

/// When a section replaces the steps above the first section, it replaces all of them.
fn gather_body(children: &[Part], mut groups: Vec<Vec<Vec<usize>>>) -> Vec<Vec<Vec<usize>>> {
    let is_section = |member: &Vec<usize>| children[member[0]].is_section();
    let mixed =
        groups.iter().position(|group| group.len() > 1 && !is_section(&group[0]) && is_section(&group[1]));
    if let Some(at) = mixed.filter(|at| groups[..*at].iter().all(|group| group.len() == 1)) {
        let earlier: Vec<usize> = groups.drain(..at).flatten().flatten().collect();
        groups[0][0].splice(0..0, earlier);
    }
    groups
}

/// The same ways named again, or the numbering from its start, begin another choice.
fn starts_again(first: &Part, previous: &Part, next: &Part) -> bool {
    let (first, previous, next) = (&first.label, &previous.label, &next.label);
    let ordinal = next.said.and_then(|said| said.quote(Cue::Option));
    let is_first_option = ordinal.is_some_and(|ordinal| ["a", "A", "1", "１", "①", "一"].contains(&ordinal));
    let is_named = !next.systems.is_empty() || next.method.is_some();
    (is_first_option && previous.has(Cue::Option))
        || (is_named && first.names_same_way(next) && !previous.names_same_way(next) && !next.is_alternative)
}

struct Family {
    installs: bool,
    /// A step above its first section installs something.
    body_installs: bool,
    /// Its titled parts are ways even where their titles are unknown.
    is_list_of_ways: bool,
}

impl Family {
    /// `members` is the group so far, the latest first.
    fn are_rivals(&self, members: &[&Part], next: &Part) -> bool {
        let previous = members[0];
        let (before, label) = (&previous.label, &next.label);
        let is_offered =
            next.before.last().is_some_and(|said| next.is_section() && said.last().has(Cue::Alternative));
        let is_said = (label.is_alternative || is_offered) && (previous.is_section() <= next.is_section());
        let is_numbered = before.has(Cue::Option) && label.has(Cue::Option);
        let is_needed_first = before.has(Cue::Prerequisite) != label.has(Cue::Prerequisite)
            && before.is_title
            && label.is_title;
        is_said
            || is_variation(previous, next)
            || is_numbered
            || (!is_needed_first
                && (differ_by_system(previous, next)
                    || self.differ_by_method(previous, next)
                    || self.are_listed(previous, next)
                    || differ_by_means(previous, next)
                    || members.iter().any(|member| install_the_same(member, next))))
    }

    fn differ_by_method(&self, previous: &Part, next: &Part) -> bool {
        let (before, label) = (&previous.label, &next.label);
        let is_named = |part: &Part| {
            part.label.is_way()
                && (part.label.is_title
                    || !part.label.systems.is_empty()
                    || part.label.said.is_some_and(|said| said.length() <= 5))
        };
        let is_a_way_of = |part: &Part| {
            self.installs
                || part.label.has(Cue::FromSource)
                || part.label.has(Cue::Install)
                || part.label.has(Cue::Via)
                || !part.is_section()
                || !part.installs.is_empty()
        };
        let is_plain_install = !before.is_way()
            && next.is_section()
            && if previous.is_section() {
                before.has(Cue::Install)
                    && label.method.is_some_and(|method| ["source", "binary"].contains(&method))
            } else {
                self.installs && label.method.is_some() && self.body_installs
            };
        let differ = before.method != label.method
            || (self.installs && previous.is_section() && next.is_section() && !label.has(Cue::Stage));
        is_plain_install
            || (is_named(previous)
                && is_named(next)
                && differ
                && (is_a_way_of(previous) || is_a_way_of(next))
                && previous.is_section() == next.is_section())
    }

    fn are_listed(&self, previous: &Part, next: &Part) -> bool {
        let is_listed = |part: &Part| {
            let label = &part.label;
            label.is_title
                && label.purpose.is_none()
                && !label.has(Cue::Prerequisite)
                && (label.is_way() || !(label.has(Cue::Stage) || names_another_thing(label)))
        };
        self.is_list_of_ways
            && is_listed(previous)
            && is_listed(next)
            && previous.is_section() == next.is_section()
    }
}

/// The same command again, offered as an example.
pub fn is_variation(previous: &Part, next: &Part) -> bool {
    let is_bare = next.before.last().is_some_and(|said| said.all().length() <= 2);
    let shared = previous.opening.iter().zip(&next.opening).take_while(|(one, other)| one == other).count();
    next.examples > 0 && shared >= if is_bare { 1 } else { 3 }
}

/// "Installing Ruby versions" comes after the ways to install the tool.
fn names_another_thing(label: &Label) -> bool {
    label.said.is_some_and(|said| {
        said.has(Cue::Install)
            && said
                .other_words(&[Cue::Install])
                .all(|word| !["as", "from", "with", "via", "using"].contains(&word))
    })
}

fn differ_by_system(previous: &Part, next: &Part) -> bool {
    let (before, label) = (&previous.label, &next.label);
    let is_otherwise = label.has(Cue::OtherSystem) && !before.systems.is_empty();
    let is_comparable =
        before.systems.iter().any(|one| label.systems.iter().any(|other| one.facet == other.facet));
    (is_otherwise || (is_comparable && before.systems != label.systems))
        && previous.is_section() == next.is_section()
}

/// "Configure it via nft" and "Configure it via iptables": the titles are the same up to their means.
fn differ_by_means(previous: &Part, next: &Part) -> bool {
    let stem = |part: &Part| {
        let said = part.label.said.filter(|_| part.is_section())?;
        let means = said.quote(Cue::Means)?;
        Some(said.text().split_once(means)?.0.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase())
    };
    stem(previous).is_some_and(|own| Some(own) == stem(next))
}

/// By the commands alone: two package managers that no system has together, or one package through two tools.
fn install_the_same(one: &Part, other: &Part) -> bool {
    let is_plain = |part: &Part| part.steps <= MAX_STEPS_OF_AN_INSTALL || part.label.is_way();
    let is_mixed = |part: &Part| {
        part.installs.iter().any(|install| part.installs[0].excludes(install)) && !part.label.is_way()
    };
    is_plain(one)
        && is_plain(other)
        && !is_mixed(one)
        && !is_mixed(other)
        && one.is_section() <= other.is_section()
        && one.installs.iter().any(|install| other.installs.iter().any(|rival| install.excludes(rival)))
}
