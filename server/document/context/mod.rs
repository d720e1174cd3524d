//! When a block applies: on which system, by which method, in which place and for what purpose.
//!
//! `parts` arranges the guide as a tree of labelled parts, `choices` finds the siblings that exclude each other,
//! and `purposes` the parts that lie beside the procedure. `places` follows the reader from shell to shell.

mod choices;
mod label;
mod parts;
mod places;
mod purposes;
mod rivals;
mod tabs;

pub use choices::{Choice, ChoiceKind, Way};
pub(super) use label::marks_a_way;
pub(super) use places::Places;
pub use places::{Passage, Place, Shell, ShellKind};
pub use purposes::Purpose;

use super::cues::systems::Platform;
use super::cues::{Cue, Prose};
use super::draft::Draft;
use super::markdown::Page;
use super::{Evidence, Section};
use crate::text::{LineIndex, Span};
use parts::{Kind, Part};

#[derive(Debug, Clone, Default)]
pub struct Context {
    /// The alternatives it lies in, outermost first: an index into the document's choices and a label of it.
    pub alternatives: Vec<(usize, String)>,
    /// The systems that it is for, where no choice is about them.
    pub systems: Vec<Requirement>,
    /// The parts around it that lie beside the procedure, outermost first.
    pub purposes: Vec<Aside>,
    pub place: Place,
    /// The parts around it that a reader may pass over, outermost first.
    pub(super) parts: Vec<Span>,
}

impl Context {
    /// Whether the guide's words make it an alternative, an aside, or a step for some systems only.
    pub fn is_worded_apart(&self) -> bool {
        let names_a_system = self.systems.iter().any(|system| system.source == Source::Label);
        names_a_system || !self.alternatives.is_empty() || !self.purposes.is_empty()
    }

    /// The outermost part around it that a person is asked about.
    pub fn optional(&self) -> Option<&Aside> {
        self.purposes.iter().find(|aside| aside.purpose.is_optional())
    }

    /// A shell that is opened in a part that may be passed over ends with that part.
    pub(super) fn end(&self) -> usize {
        self.parts.last().map_or(usize::MAX, |part| part.end)
    }
}

#[derive(Debug, Clone)]
pub struct Requirement {
    pub platforms: Vec<&'static Platform>,
    /// Of the part that it holds for.
    pub span: Span,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The title: the whole guide is for that system.
    Title,
    Label,
    /// The step uses the package manager with this id.
    Installer(&'static str),
}

#[derive(Debug, Clone)]
pub struct Aside {
    pub purpose: Purpose,
    /// Of the part.
    pub span: Span,
    pub evidence: Evidence,
}

/// Gives each draft its context, apart from its place. Returns the choices.
pub(super) fn resolve<'a>(
    (text, page, prose): (&'a str, &Page, &[Prose<'a>]),
    (title, lines): (&Prose, &LineIndex),
    sections: &[Section],
    drafts: &mut [Draft],
) -> Vec<Choice> {
    let read = |span: &Span| Some(Prose::read(text.get(span.clone())?, span.start, false));
    let captions: Vec<_> = drafts.iter().map(|draft| draft.caption.as_ref().and_then(read)).collect();
    let groups = tabs::groups(text, page, sections);
    let mut root = parts::arrange(page, (prose, &captions), sections, &groups, drafts);
    let has_about = prose.iter().any(|said| said.is_heading && said.all().has(Cue::About));
    purposes::settle(&mut root, title, has_about);
    let choices = choices::find(&mut root, &groups, &|offset| lines.line_of(offset) + 1);
    let mut context = Context::default();
    let platforms = label::named_systems(title.all()).into_iter().filter(|platform| platform.is_os());
    let platforms: Vec<_> = platforms.collect();
    if !platforms.is_empty() {
        context.systems.push(Requirement { platforms, span: 0..text.len(), source: Source::Title });
    }
    hand_down(&root, &context, &choices, drafts);
    choices
}

fn hand_down(part: &Part, outer: &Context, choices: &[Choice], drafts: &mut [Draft]) {
    let mut context = outer.clone();
    let Part { label, span, .. } = part;
    // To choose "Fedora" is to meet every "On Fedora" inside it.
    let is_chosen = |(choice, chosen): &(usize, String)| {
        let mut ways = choices[*choice].labels.iter().zip(&choices[*choice].ways);
        ways.any(|(own, way)| {
            own == chosen
                && way.systems.iter().any(|system| label.systems.contains(system) && !system.is_generic())
        })
    };
    if let Some(way) = &part.way {
        context.alternatives.push(way.clone());
        context.systems.retain(|requirement| requirement.source != Source::Title || label.systems.is_empty());
    } else if !label.systems.is_empty() && !outer.alternatives.iter().any(is_chosen) {
        context.systems.push(Requirement {
            platforms: label.systems.clone(),
            span: span.clone(),
            source: Source::Label,
        });
    }
    if let Some((purpose, evidence)) = label.purpose.clone() {
        context.purposes.push(Aside { purpose, span: span.clone(), evidence });
    }
    if part.way.is_some() || !label.systems.is_empty() || label.purpose.is_some() {
        context.parts.push(span.clone());
    }
    if let Kind::Block(index) = part.kind {
        let is_told = !context.alternatives.is_empty()
            || context.systems.iter().any(|each| each.source == Source::Label);
        let home = part.installs.iter().find_map(|install| Some((install.tool?, install.tool?.home()?)));
        if let Some((tool, home)) = home.filter(|_| !is_told) {
            context.systems.push(Requirement {
                platforms: vec![home],
                span: span.clone(),
                source: Source::Installer(&tool.id),
            });
        }
        drafts[index].context = context;
        return;
    }
    part.children.iter().for_each(|child| hand_down(child, &context, choices, drafts));
}
