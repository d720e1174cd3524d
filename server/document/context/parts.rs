//! Arranges a guide as a tree of labelled parts: sections, tabs, list items, what a lead-in introduces, and blocks.

use std::cmp::Reverse;
use std::iter::Peekable;
use std::vec::IntoIter;

use super::label::Label;
use super::tabs::Member;
use crate::document::Section;
use crate::document::cues::commands::unwrapped;
use crate::document::cues::systems::Tool;
use crate::document::cues::{Cue, Prose};
use crate::document::draft::Draft;
use crate::document::markdown::Page;
use crate::document::roles::Reading;
use crate::text::Span;

/// Containers nested deeper than this have no label of their own.
const MAX_DEPTH: usize = 40;
/// How many of a part's installations are compared with its siblings'.
const MAX_INSTALLS: usize = 4;
/// How many steps without a label of their own can lie between two alternatives.
const MAX_BETWEEN: usize = 4;

#[derive(Default)]
pub struct Part<'a> {
    pub kind: Kind,
    pub label: Label<'a>,
    pub span: Span,
    pub children: Vec<Part<'a>>,
    /// The paragraphs between its elder sibling and it.
    pub before: &'a [Prose<'a>],
    /// How many steps it holds that are not in doubt.
    pub steps: usize,
    /// How many of them the prose offers as examples.
    pub examples: usize,
    /// How many of them the prose ties to the step before.
    pub onward: usize,
    pub installs: Vec<Install>,
    /// A block's first three words.
    pub opening: Vec<String>,
    /// Its children are separate procedures or examples.
    pub is_collection: bool,
    /// The choice that it is an alternative of, and its label there.
    pub way: Option<(usize, String)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Guide,
    Section(usize),
    /// With the indices of its group and of itself there.
    Tab(usize, usize),
    /// A list item or a `<details>`, which its first paragraph labels.
    Item,
    /// The blocks that a lead-in introduces.
    Passage,
    /// A block that comments divide.
    Divided,
    /// With the index of its draft.
    Block(usize),
}

/// A command that installs something.
#[derive(Clone)]
pub struct Install {
    pub tool: Option<&'static Tool>,
    pub program: String,
    /// Its last operand, without a path or a version.
    pub package: String,
}

struct Arranger<'a, 'b> {
    /// Everything that has a place in the tree, outer before inner.
    starts: Peekable<IntoIter<(Span, Kind)>>,
    prose: &'a [Prose<'a>],
    /// How much of the prose has been given to a part.
    read: usize,
    drafts: &'b [Draft<'b>],
    captions: &'a [Option<Prose<'a>>],
}

/// `captions` has the comment that heads each draft, if one does.
pub fn arrange<'a>(
    page: &Page,
    (prose, captions): (&'a [Prose<'a>], &'a [Option<Prose<'a>>]),
    sections: &[Section],
    tabs: &[Vec<Member>],
    drafts: &[Draft],
) -> Part<'a> {
    let sections = sections.iter().enumerate().filter(|(_, section)| !section.is_tab);
    let mut starts: Vec<(Span, Kind)> =
        sections.map(|(index, section)| (section.span.clone(), Kind::Section(index))).collect();
    for (group, members) in tabs.iter().enumerate() {
        starts.extend(
            members.iter().enumerate().map(|(index, tab)| (tab.span.clone(), Kind::Tab(group, index))),
        );
    }
    let holds_block = |span: &&Span| {
        drafts
            .get(drafts.partition_point(|draft| draft.block.span.start < span.start))
            .is_some_and(|draft| draft.block.span.start < span.end)
    };
    starts.extend(
        page.items.iter().chain(&page.disclosures).filter(holds_block).map(|span| (span.clone(), Kind::Item)),
    );
    for (index, draft) in drafts.iter().enumerate() {
        let is_divided =
            drafts.get(index + 1).is_some_and(|next| next.is_later_piece) && !draft.is_later_piece;
        starts.extend(is_divided.then(|| (draft.block.span.clone(), Kind::Divided)));
        starts.push((draft.span.clone(), Kind::Block(index)));
    }
    starts.sort_by_key(|(span, kind)| (span.start, Reverse(span.end), matches!(kind, Kind::Block(_))));
    Arranger { starts: starts.into_iter().peekable(), prose, read: 0, drafts, captions }.part(
        0..usize::MAX,
        Kind::Guide,
        0,
    )
}

impl<'a> Arranger<'a, '_> {
    fn part(&mut self, span: Span, kind: Kind, depth: usize) -> Part<'a> {
        if let Kind::Block(index) = kind {
            return self.block(index, span);
        }
        let mut label = Label::default();
        let next_start = self.starts.peek().map_or(span.end, |(next, _)| next.start.min(span.end));
        let first = self.prose.get(self.read).filter(|first| first.start < next_start);
        match (kind, first) {
            (Kind::Section(_), Some(heading)) => {
                (label, self.read) = (Label::of_title(heading), self.read + 1)
            }
            (Kind::Item, Some(first)) => (label, self.read) = (Label::of_lead_in(first), self.read + 1),
            _ => {}
        }
        let mut children = Vec::new();
        while let Some((inner, kind)) = self.starts.next_if(|(inner, _)| inner.start < span.end) {
            if depth < MAX_DEPTH || matches!(kind, Kind::Block(_)) {
                let before = self.prose_until(inner.start);
                children.push(Part { before, ..self.part(inner, kind, depth + 1) });
            }
        }
        self.prose_until(span.end);
        if let (Kind::Section(_), Some(intro)) =
            (kind, children.first().and_then(|first| first.before.first()))
        {
            take_intro(&mut label, intro);
        }
        Part::holding(kind, label, span, passages(children))
    }

    fn prose_until(&mut self, offset: usize) -> &'a [Prose<'a>] {
        let rest = &self.prose[self.read..];
        let count = rest.iter().take_while(|prose| prose.start < offset).count();
        self.read += count;
        &rest[..count]
    }

    fn block(&self, index: usize, span: Span) -> Part<'a> {
        let draft = &self.drafts[index];
        let label = self.captions[index].as_ref().map(Label::of_comment).unwrap_or_default();
        let mut part = Part { kind: Kind::Block(index), label, span, ..Part::default() };
        if let Reading::Step(casting) = &draft.reading
            && casting.doubt.is_none()
        {
            let lead = self.prose[draft.lead.clone()].last();
            let is_onward = lead.is_some_and(|lead| lead.all().has(Cue::Onward));
            let is_example = lead.is_some_and(|lead| lead.last().has(Cue::Example));
            (part.steps, part.examples, part.onward) =
                (1, usize::from(is_example && !is_onward), usize::from(is_onward));
            part.opening =
                casting.commands.words().next().into_iter().flatten().take(3).map(str::to_owned).collect();
            part.installs =
                casting.commands.words().filter_map(|words| Install::of(&words)).take(MAX_INSTALLS).collect();
        }
        part
    }
}

/// "Only if the deploy failed." under a heading speaks for the whole section.
fn take_intro<'a>(label: &mut Label<'a>, intro: &'a Prose<'a>) {
    let first = intro.first();
    let says = Label::of_lead_in(intro);
    let is_general = first.has(Cue::OnlyIf) || first.has(Cue::Optional);
    if label.purpose.is_none() && is_general {
        label.purpose = says.purpose;
    }
    label.is_alternative |= first.has(Cue::Alternative) && says.method.is_some();
}

impl<'a> Part<'a> {
    fn holding(kind: Kind, label: Label<'a>, span: Span, children: Vec<Self>) -> Self {
        let installs =
            children.iter().flat_map(|child| &child.installs).take(MAX_INSTALLS).cloned().collect();
        let sum = |count: fn(&Self) -> usize| children.iter().map(count).sum();
        let (steps, examples, onward) =
            (sum(|part| part.steps), sum(|part| part.examples), sum(|part| part.onward));
        Self { kind, label, span, steps, examples, onward, installs, children, ..Self::default() }
    }

    pub fn is_section(&self) -> bool {
        matches!(self.kind, Kind::Section(_))
    }

    /// The label of the paragraphs before it: the last, or the title or the statement that the last goes on from.
    fn introduction(&self) -> Label<'a> {
        let Some((last, earlier)) = self.before.split_last().filter(|_| !self.is_section()) else {
            return Label::default();
        };
        let own = Label::of_lead_in(last);
        let is_slight = last.all().length() <= 5;
        let heads = |(back, prose): &(usize, &Prose)| {
            prose.is_title || prose.all().length() <= 3 || (*back == 0 && is_slight)
        };
        let mut above =
            earlier.iter().rev().enumerate().take(4).filter(heads).map(|(_, prose)| Label::of_lead_in(prose));
        match above.find(Label::is_telling) {
            Some(above) if above.is_title || !own.is_telling() => {
                Label { purpose: above.purpose.clone().or(own.purpose), ..above }
            }
            _ => own,
        }
    }
}

/// Gathers under each telling lead-in the siblings that it goes on to speak for.
fn passages(children: Vec<Part>) -> Vec<Part> {
    let labels: Vec<Label> = children.iter().map(Part::introduction).collect();
    let mut lengths = vec![0; children.len()];
    // The ways named since the last unlabelled step, and the most steps that one of them has.
    let (mut ways, mut longest): (Vec<&Label>, usize) = (Vec::new(), 0);
    let mut at = 0;
    while at < children.len() {
        let label = &labels[at];
        if !label.is_telling() {
            if children[at].steps > 0 {
                (ways, longest) = (Vec::new(), 0);
            }
            at += 1;
            continue;
        }
        let free = (at + 1..children.len()).take_while(|next| {
            !labels[*next].is_telling() && !labels[*next].is_title && !children[*next].is_section()
        });
        let end = at + 1 + free.count();
        let steps = |end: usize| children[at..end].iter().map(|child| child.steps).sum::<usize>();
        let is_rival =
            |next: &Label| next.is_way() && !ways.iter().chain([&label]).any(|way| way.names_same_way(next));
        let reaches_rival = label.is_way()
            && labels.get(end).is_some_and(|next| {
                is_rival(next)
                    && ((label.is_title && next.is_title)
                        || (!next.systems.is_empty()
                            && !label.systems.is_empty()
                            && steps(end) <= MAX_BETWEEN))
            });
        let mut taken = children[at].steps;
        let goes_on = |next: &usize| {
            let (child, said) = (&children[*next], &labels[*next]);
            let is_due = (label.is_way() && taken < longest)
                || said.has(Cue::Then) && ways.is_empty() && label.purpose.is_some();
            taken += child.steps;
            reaches_rival
                || child.steps == 0
                || (child.before.is_empty() && !is_set_apart(child, label))
                || (is_due && !said.has(Cue::Rejoin))
        };
        lengths[at] = 1 + (at + 1..end).take_while(goes_on).count();
        if label.is_way() {
            longest = longest.max(steps(at + lengths[at]));
            ways.truncate(MAX_DEPTH);
            ways.push(label);
        }
        at += lengths[at];
    }
    let mut gathered = Vec::with_capacity(children.len());
    let mut rest = children.into_iter().zip(labels).zip(lengths);
    while let Some(((mut first, label), length)) = rest.next() {
        if length == 0 {
            first.label.said = first.label.said.or(label.said);
            gathered.push(first);
            continue;
        }
        let before = std::mem::take(&mut first.before);
        let members: Vec<Part> =
            std::iter::once(first).chain(rest.by_ref().take(length - 1).map(|((part, _), _)| part)).collect();
        let span = before.last().map_or(members[0].span.start, |lead| lead.start)
            ..members[members.len() - 1].span.end;
        gathered.push(Part { before, ..Part::holding(Kind::Passage, label, span, members) });
    }
    gathered
}

/// A block with a way of its own in its first comment does not go on from a lead-in that names another.
fn is_set_apart(child: &Part, label: &Label) -> bool {
    matches!(child.kind, Kind::Block(_)) && !child.label.systems.is_empty() && !label.systems.is_empty()
}

impl Install {
    fn of(words: &[&str]) -> Option<Self> {
        let (program, arguments) = unwrapped(words).split_first()?;
        let tool = Tool::used_by(words);
        let last = arguments.iter().skip(1).rfind(|word| !word.starts_with('-')).copied().unwrap_or_default();
        let name = last
            .trim_matches(['"', '\''])
            .split(['@', '=', '['])
            .find(|name| !name.is_empty())
            .unwrap_or_default();
        let package = name.rsplit(['/', '.', '#']).next().unwrap_or(name).to_lowercase();
        let is_script = matches!(*program, "curl" | "wget")
            && arguments.iter().any(|word| word.contains("install") || word.contains("//get."));
        (tool.is_some() || is_script || arguments.first() == Some(&"install")).then(|| Self {
            tool,
            program: (*program).to_owned(),
            package,
        })
    }

    /// As against a project's own dependencies, or a script.
    pub fn names_package(&self) -> bool {
        self.tool.is_some() && !matches!(self.package.as_str(), "" | "txt")
    }

    /// Whether a reader would do one or the other, but not both.
    pub fn excludes(&self, other: &Self) -> bool {
        let homes = self.tool.and_then(Tool::home).zip(other.tool.and_then(Tool::home));
        let is_other_tool = self.program != other.program && (self.tool.is_none() || self.tool != other.tool);
        homes.is_some_and(|(one, other)| one != other)
            || (is_other_tool && !matches!(self.package.as_str(), "" | "sh") && self.package == other.package)
    }
}
