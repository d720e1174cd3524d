//! The route: what Run all does with each step. A pure function of the guide, a system and the user's wishes.

mod decisions;
mod system;
mod wording;

use std::collections::BTreeMap;

pub use decisions::{Decision, Ground};
pub use system::System;

use super::context::{Aside, Context, Place, Purpose, Requirement, Source};
use super::{Document, Step};
use crate::text::Span;
use decisions::Decider;

/// What the user has said about the route.
#[derive(Debug, Clone, Default)]
pub struct Wishes {
    /// Labels of alternatives, or words of them. The first that fits a choice settles it.
    pub picks: Vec<String>,
    /// Steps taken on or off the route, by id.
    pub corrections: BTreeMap<String, bool>,
    /// By a system's id, whether to run what the guide has only for that other system.
    pub foreign: BTreeMap<&'static str, bool>,
    /// The part of the guide that was asked for. To ask for a part is to choose it.
    pub within: Option<Span>,
}

#[derive(Debug, Clone)]
pub struct Route {
    /// One for each step.
    pub verdicts: Vec<Verdict>,
    /// The choices that the route meets, in order.
    pub decisions: Vec<Decision>,
    /// For each block, whether a reader who follows the route comes to it.
    pub passes: Vec<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Run,
    Ask(Question),
    Leave(Off),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Question {
    /// An index into the document's choices.
    Choice(usize),
    /// Where the host with this label is.
    Host(String),
    /// Whether to run what the guide wrote only for these systems, with the id of the first.
    System { names: String, id: &'static str },
}

/// Why a step is off the route.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Off {
    pub kind: OffKind,
    /// A clause about the step, such as "it uninstalls".
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OffKind {
    /// By an attribute.
    Excluded,
    /// By the user.
    Corrected,
    /// It is manual, or may not be meant to run. A person is shown it, and decides.
    ByHand,
    System,
    NotChosen,
    Purpose(Purpose),
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Ask(_) => "ask",
            Self::Leave(_) => "leave",
        }
    }

    pub fn off(&self) -> Option<&Off> {
        if let Self::Leave(off) = self { Some(off) } else { None }
    }
}

impl Document {
    pub fn route(&self, system: &System, wishes: &Wishes) -> Route {
        let fits =
            |requirement: &Requirement| requirement.source != Source::Title && system.meets(requirement);
        let names_own = self.steps.iter().flat_map(|step| &step.context.systems).any(fits)
            || self
                .choices
                .iter()
                .flat_map(|choice| &choice.ways)
                .any(|way| system.distance(&way.systems).is_some_and(|far| far < System::ANY));
        let mut router =
            Router { document: self, system, wishes, decider: Decider::new(self, system, wishes), names_own };
        let verdicts = self.steps.iter().map(|step| router.verdict(step)).collect();
        let decisions = router.decider.made();
        let passes = self
            .blocks
            .iter()
            .map(|block| !matches!(router.by_context(&block.context), Verdict::Leave(_)))
            .collect();
        Route { verdicts, decisions, passes }
    }

    /// Whether the route can differ from one system to another.
    pub fn names_systems(&self) -> bool {
        let mut ways = self.choices.iter().flat_map(|choice| &choice.ways);
        ways.any(|way| !way.systems.is_empty() || !way.offers.is_empty() || way.prefers.is_some())
            || self
                .blocks
                .iter()
                .map(|block| &block.context)
                .chain(self.steps.iter().map(|step| &step.context))
                .any(|context| !context.systems.is_empty())
    }

    /// The label of the host that has to be mapped before the step can run.
    pub fn host_to_map<'a>(&'a self, step: &'a Step) -> Option<&'a str> {
        match step.context.place {
            Place::Host => step.host.as_deref(),
            Place::Shell(shell) => self.shells[shell].host.as_deref(),
            Place::Here | Place::Presumed(_) => None,
        }
    }
}

struct Router<'a> {
    document: &'a Document,
    system: &'a System,
    wishes: &'a Wishes,
    decider: Decider<'a>,
    /// Some part of the guide is for this system, so those for others are not all there is.
    names_own: bool,
}

impl Router<'_> {
    /// An attribute beats every inference, and the user's correction beats both.
    fn verdict(&mut self, step: &Step) -> Verdict {
        let leave = |kind, reason: &str| Verdict::Leave(Off { kind, reason: reason.to_owned() });
        let attributes = &step.attributes;
        let verdict = match (self.wishes.corrections.get(&step.id), attributes.on_route) {
            (Some(false), _) => leave(OffKind::Corrected, "you took it off the route"),
            (Some(true), _) => Verdict::Run,
            (None, Some(false)) => leave(OffKind::Excluded, "it is marked route=leave"),
            (None, None) if attributes.excluded => leave(OffKind::Excluded, "it is marked excludeFromRunAll"),
            (None, Some(true)) if !attributes.manual => Verdict::Run,
            (None, _) => {
                let by_hand =
                    if attributes.manual { Some("it is marked manual") } else { step.doubt.as_deref() };
                match (by_hand, self.by_context_of(step, by_hand.is_none())) {
                    (Some(reason), Verdict::Run | Verdict::Ask(_)) => leave(OffKind::ByHand, reason),
                    (_, verdict) => verdict,
                }
            }
        };
        match self.document.host_to_map(step) {
            Some(label) if verdict == Verdict::Run => Verdict::Ask(Question::Host(label.to_owned())),
            _ => verdict,
        }
    }

    fn by_context_of(&mut self, step: &Step, is_sure: bool) -> Verdict {
        let is_in_range = self.wishes.within.as_ref().is_none_or(|within| within.contains(&step.span.start));
        self.decider.is_recording = is_sure && is_in_range;
        let verdict = self.by_context(&step.context);
        self.decider.is_recording = false;
        verdict
    }

    fn by_context(&mut self, context: &Context) -> Verdict {
        let is_asked_for =
            |span: &Span| self.wishes.within.as_ref().is_some_and(|within| span.contains(&within.start));
        let aside =
            context.purposes.iter().find(|aside| !aside.purpose.is_optional() && !is_asked_for(&aside.span));
        if let Some(Aside { purpose, evidence, .. }) = aside {
            let reason = self.document.quoting(evidence.says, &evidence.span);
            return Verdict::Leave(Off { kind: OffKind::Purpose(*purpose), reason });
        }
        let answer = |requirement: &Requirement| match requirement.source {
            Source::Label => Some(is_asked_for(&requirement.span)),
            Source::Installer(_) if self.names_own => Some(false),
            Source::Title | Source::Installer(_) => {
                self.wishes.foreign.get(requirement.platforms[0].id.as_str()).copied()
            }
        };
        let mut unmet = context
            .systems
            .iter()
            .filter(|requirement| !self.system.meets(requirement) && answer(requirement) != Some(true));
        if let Some(requirement) = unmet.clone().find(|requirement| answer(requirement).is_some()) {
            return Verdict::Leave(Off { kind: OffKind::System, reason: requirement.clause() });
        }
        let question =
            unmet.next().map(|first| Question::System { names: first.names(), id: &first.platforms[0].id });
        for (choice, label) in &context.alternatives {
            match self.decider.decide(*choice) {
                Some(picked) if picked == label => {}
                Some(picked) => {
                    let reason = format!("it is for \"{label}\", and the route takes \"{picked}\"");
                    return Verdict::Leave(Off { kind: OffKind::NotChosen, reason });
                }
                None if self.decider.rules_out(*choice, label) => {
                    return Verdict::Leave(Off {
                        kind: OffKind::System,
                        reason: format!("it is for \"{label}\""),
                    });
                }
                None => return Verdict::Ask(Question::Choice(*choice)),
            }
        }
        question.map_or(Verdict::Run, Verdict::Ask)
    }
}
