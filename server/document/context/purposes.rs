//! Which parts of a guide lie beside its procedure, given what the guide as a whole is about.

use super::label::Label;
use super::parts::{Install, Kind, Part};
use crate::document::Evidence;
use crate::document::cues::{Cue, Prose};

/// With less text than this for each step, a page is terse enough to be a procedure whatever its headings say.
const MIN_BYTES_OF_A_TOPIC: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Optional,
    CleanUp,
    Uninstall,
    Rollback,
    Upgrade,
    Troubleshooting,
    Conditional,
    /// It undoes the task before it.
    Undo,
    Development,
    Example,
}

impl Purpose {
    /// Such a part is on the route, but a person is asked about it. The others are off it until chosen.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::Optional | Self::CleanUp)
    }

    pub fn clause(self) -> &'static str {
        match self {
            Self::Optional => "it is optional",
            Self::CleanUp => "it cleans up",
            Self::Uninstall => "it uninstalls",
            Self::Rollback => "it rolls back",
            Self::Upgrade => "it is for a later upgrade",
            Self::Troubleshooting => "it is for troubleshooting",
            Self::Conditional => "it applies only under a condition",
            Self::Undo => "it undoes what came before",
            Self::Development => "it is for the project's developers",
            Self::Example => "it is an example of use",
        }
    }
}

pub fn settle(root: &mut Part, title: &Prose, has_about: bool) {
    let subject = Label::of_title(title);
    let body = body_of(root, title);
    weigh(body, title, &mut 0);
    let is_manual = set_usage_aside(body, has_about);
    let is_sequence = subject.has(Cue::Sequence)
        || subject.has(Cue::Install)
        || body.children.iter().any(|child| child.label.has(Cue::Sequence));
    let is_reference =
        subject.has(Cue::Collection) || subject.has(Cue::Troubleshooting) || subject.has(Cue::Usage);
    let (steps, examples) = on_route(body);
    let is_illustrated = examples >= 2 && examples * 5 >= steps * 2 && examples > 2 * body.onward;
    // Its headings name topics and not things to do, and it is mostly prose.
    let is_descriptive = !is_action(&subject)
        && steps > 1
        && under_actions(body) * 3 < steps
        && body.onward * 4 < steps
        && body.children.iter().map(|child| child.span.len()).sum::<usize>() > steps * MIN_BYTES_OF_A_TOPIC;
    let lists_tasks =
        body.children.iter().filter(|child| child.steps > 0 && child.label.has(Cue::HowTo)).count() > 1;
    if !is_manual
        && !is_sequence
        && ((is_reference && body.onward * 3 < steps)
            || subject.has(Cue::Troubleshooting)
            || is_descriptive
            || is_illustrated
            || lists_tasks)
    {
        mark_collection(body);
    }
}

/// The part that holds the whole guide. What its headings say is the guide's subject, not an aside.
fn body_of<'a, 'b>(mut part: &'b mut Part<'a>, title: &Prose) -> &'b mut Part<'a> {
    if let Some(first) =
        part.children.iter_mut().find(|child| child.is_section() && child.span.contains(&title.start))
    {
        first.label = Label { said: first.label.said, is_title: true, ..Label::default() };
    }
    while let [only] = &part.children[..]
        && only.is_section()
    {
        part = &mut part.children[0];
        let purpose = part.label.purpose.take();
        if purpose.is_some_and(|(purpose, _)| matches!(purpose, Purpose::Example | Purpose::Troubleshooting))
        {
            mark_collection(part);
        }
    }
    part
}

/// Drops the purposes that the title or the part's position explain, and finds the tasks that undo others.
fn weigh(part: &mut Part, title: &Prose, steps_before: &mut usize) {
    const SUBJECTS: [(Cue, Purpose); 7] = [
        (Cue::Uninstall, Purpose::Uninstall),
        (Cue::Rollback, Purpose::Rollback),
        (Cue::Upgrade, Purpose::Upgrade),
        (Cue::Troubleshooting, Purpose::Troubleshooting),
        (Cue::Development, Purpose::Development),
        (Cue::CleanUp, Purpose::CleanUp),
        (Cue::CleanUp, Purpose::Undo),
    ];
    let cleans_up = part.label.purpose.as_ref().is_some_and(|(purpose, _)| *purpose == Purpose::CleanUp);
    let mut added: Option<Label> = None;
    for child in &mut part.children {
        let label = &mut child.label;
        if let Some(span) =
            label.said.and_then(|said| said.find(Cue::Removes)).filter(|_| label.purpose.is_none())
            && added.as_ref().is_some_and(|added| share_a_word(added, label))
        {
            label.purpose = Some((Purpose::Undo, Evidence { says: Purpose::Undo.clause(), span }));
        }
        if child.steps > 0 {
            added = label.has(Cue::Adds).then(|| label.clone());
        }
        let is_told_in_order = child.onward > 1 + child.examples;
        let (is_step, installs) = (label.has(Cue::Sequence), label.has(Cue::Install) && label.is_title);
        label.purpose.take_if(|(purpose, _)| {
            SUBJECTS.iter().any(|(cue, subject)| subject == purpose && title.all().has(*cue))
                || match purpose {
                    Purpose::Undo => cleans_up || is_step || *steps_before == 0,
                    Purpose::Upgrade => is_step || installs || *steps_before == 0,
                    Purpose::Example => is_step || installs || is_told_in_order,
                    Purpose::Development => is_step || installs,
                    _ => false,
                }
        });
        if child.children.is_empty() {
            *steps_before += child.steps;
        }
        weigh(child, title, steps_before);
        if child.is_section() && child.label.has(Cue::Remedies) {
            mark_collection(child);
        }
    }
}

/// "Add a node" and "Remove a node".
fn share_a_word(adds: &Label, removes: &Label) -> bool {
    let nouns = |label: &Label| -> Vec<String> {
        let words = label.said.into_iter().flat_map(|said| said.other_words(&[Cue::Adds, Cue::Removes]));
        words
            .filter(|word| word.len() > 2 && *word != "the" && *word != "の")
            .map(|word| word.to_lowercase().trim_end_matches('s').to_owned())
            .collect()
    };
    let (added, removed) = (nouns(adds), nouns(removes));
    removed.is_empty() || removed.iter().any(|noun| added.contains(noun))
}

/// In a tool's own page, the route is its installation. What else the page shows is how to use the tool.
fn set_usage_aside(part: &mut Part, has_about: bool) -> bool {
    let is_installation = |child: &Part| {
        let said = child.label.said.filter(|said| child.is_section() && said.has(Cue::Install));
        said.is_some_and(|said| {
            said.other_words(&[Cue::Install, Cue::Upgrade]).filter(|word| word.len() > 3).count() <= 1
                || child.children.iter().filter(|inner| inner.label.is_way()).count() > 2
        })
    };
    let describes = |child: &Part| child.label.has(Cue::Usage) || child.label.has(Cue::Development);
    let Some(first) = part.children.iter().position(is_installation) else { return false };
    if !has_about && !part.children.iter().any(describes) {
        return false;
    }
    // What is cloned, and not installed as a package, has yet to be built.
    let is_packaged = part.children[first].installs.iter().any(Install::names_package);
    for (index, child) in
        part.children.iter_mut().enumerate().filter(|(_, child)| child.label.purpose.is_none())
    {
        let label = &child.label;
        let is_told_in_order = child.onward > 1 + child.examples;
        let belongs = label.has(Cue::Install)
            || label.has(Cue::Prerequisite)
            || (label.has(Cue::Sequence)
                && (index > first || !child.installs.is_empty() || child.examples == 0))
            || (label.is_way() && child.is_section())
            || (index > first
                && (label.has(Cue::Setup)
                    || is_told_in_order
                    || (label.has(Cue::Build) && !is_packaged && child.examples == 0)));
        if !belongs && (child.is_section() || child.installs.is_empty()) {
            let span = child.span.start..child.span.start;
            child.label.purpose =
                Some((Purpose::Example, Evidence { says: "it is no part of the installation", span }));
        }
    }
    true
}

fn is_action(label: &Label) -> bool {
    const CUES: [Cue; 8] = [
        Cue::Stage,
        Cue::Install,
        Cue::Adds,
        Cue::Prerequisite,
        Cue::Sequence,
        Cue::Setup,
        Cue::Upgrade,
        Cue::Action,
    ];
    CUES.iter().any(|cue| label.has(*cue))
        || label.said.is_some_and(|said| said.text().starts_with(|c: char| c.is_ascii_digit()))
}

/// How many steps stand under a heading that says what to do.
fn under_actions(part: &Part) -> usize {
    let count = |child: &Part| {
        if child.is_section() && is_action(&child.label) { on_route(child).0 } else { under_actions(child) }
    };
    part.children.iter().map(count).sum()
}

/// How many steps no purpose sets aside, and how many of those read as examples.
fn on_route(part: &Part) -> (usize, usize) {
    if part.label.purpose.as_ref().is_some_and(|(purpose, _)| !purpose.is_optional()) {
        (0, 0)
    } else if part.children.is_empty() {
        (part.steps, part.examples)
    } else {
        part.children.iter().map(on_route).fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1))
    }
}

/// At the outermost level where there is more than one thing to pick, unless those are stages of one procedure.
fn mark_collection(part: &mut Part) {
    let is_stage = |child: &Part| {
        child.is_section() && [Cue::Prerequisite, Cue::Sequence].iter().any(|cue| child.label.has(*cue))
    };
    if part.children.iter().any(|child| child.steps > 0 && is_stage(child)) {
        return;
    }
    let is_titled =
        |child: &Part| child.is_section() || child.before.last().is_some_and(|said| said.is_title);
    let shows_usage = part.label.has(Cue::Usage) && part.onward == 0;
    let mut holders = part.children.iter_mut().filter(|child| on_route(child).0 > 0);
    match (holders.next(), holders.next()) {
        (Some(only), None) => mark_collection(only),
        (Some(first), Some(second)) => {
            part.is_collection = is_titled(second)
                || first.examples + second.examples > 1
                || (shows_usage && matches!(second.kind, Kind::Block(_)) && !second.before.is_empty())
        }
        (None, _) => {}
    }
}
