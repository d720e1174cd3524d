//! Turns a route into the things that a run meets in order: steps, pauses, optional parts, and the prose between them.

use super::{Item, Visit};
use crate::document::{Aside, Document, OffKind, Route, Verdict};
use crate::text::{Span, one_line};

/// The items within `range`, and the lines and reasons of what is left out. Prose is gathered only if it `is_read`.
/// With `is_asked_for`, the optional parts that the range starts in need no question.
pub fn of(
    document: &Document,
    route: &Route,
    (range, is_asked_for): (&Span, bool),
    is_selected: &dyn Fn(usize) -> bool,
    is_read: bool,
) -> (Vec<Item>, Vec<(usize, String)>) {
    // Each item with the block that it stands for.
    let (mut placed, mut left_out): (Vec<(Span, Item)>, Vec<_>) = (Vec::new(), Vec::new());
    for (index, (step, verdict)) in
        document.steps.iter().zip(&route.verdicts).enumerate().filter(|(index, _)| is_selected(*index))
    {
        let line = document.line(step.span.start);
        let by_hand = match verdict {
            Verdict::Leave(off) if off.kind == OffKind::ByHand => off.reason.as_str(),
            Verdict::Leave(off) => {
                left_out.push((line, off.reason.clone()));
                continue;
            }
            _ => {
                let remark = document.reason(verdict).filter(|_| step.host.is_none());
                placed.push((step.span.clone(), Item::Step(Visit { question: remark, ..Visit::of(index) })));
                continue;
            }
        };
        left_out.push((line, by_hand.to_owned()));
        placed.push((
            step.span.clone(),
            Item::Pause { line, reason: by_hand.to_owned(), text: step.script.clone(), step: Some(index) },
        ));
    }
    let passed = document
        .blocks
        .iter()
        .zip(&route.passes)
        .filter(|(block, passes)| **passes && range.contains(&block.span.start));
    for (block, reason) in passed.filter_map(|(block, _)| Some((block, block.left_out.clone()?))) {
        let line = document.line(block.span.start);
        left_out.push((line, reason.clone()));
        placed.push((block.span.clone(), Item::Pause { line, reason, text: block.text.clone(), step: None }));
    }
    left_out.sort();
    left_out.dedup();
    placed.sort_by_key(|(span, _)| span.start);
    if !is_read {
        return (placed.into_iter().map(|(_, item)| item).collect(), left_out);
    }
    (with_prose(document, route, placed, (range, is_asked_for)), left_out)
}

fn with_prose(
    document: &Document,
    route: &Route,
    placed: Vec<(Span, Item)>,
    (range, is_asked_for): (&Span, bool),
) -> Vec<Item> {
    let unread = document.unread(route);
    let optional = |item: &Item| {
        let purposes = &document.steps[item.step()?].context.purposes;
        purposes
            .iter()
            .find(|aside| aside.purpose.is_optional() && !(is_asked_for && aside.span.contains(&range.start)))
    };
    let first = document.steps.iter().find(|step| step.span.start >= range.start);
    let starts_at_step = first.filter(|step| step.span.start == range.start);
    let mut read =
        starts_at_step.map_or(range.start, |step| step.prose.start).max(document.front_matter.span.end);
    let mut items: Vec<Item> = Vec::with_capacity(placed.len() + 1);
    // The optional part that the last step lay in, and the index of its question.
    let mut open: Option<(&Aside, usize)> = None;
    for (span, mut item) in placed {
        if let Some(aside) =
            optional(&item).filter(|aside| open.is_none_or(|(known, _)| known.span != aside.span))
        {
            // What comes before the part is shown even if the part is declined.
            let prose = document.prose_in(read..span.start, &unread);
            read = read.max(aside.span.start);
            open = Some((aside, items.len()));
            items.push(Item::Optional { title: title(document, aside), prose, steps: Vec::new() });
        }
        if let Some((_, at)) = open.filter(|(aside, _)| aside.span.contains(&span.start))
            && let Item::Optional { steps, .. } = &mut items[at]
        {
            steps.extend(item.step());
        }
        let prose = document.prose_in(read.min(span.start)..span.start, &unread);
        match &mut item {
            Item::Step(visit) => visit.prose = Some(prose),
            Item::Pause { text, .. } if !prose.is_empty() => *text = format!("{prose}\n\n{text}"),
            _ => {}
        }
        read = span.end;
        items.push(item);
    }
    let closing = document.prose_in(read.min(range.end)..range.end, &unread);
    items.extend((!closing.is_empty()).then_some(Item::Closing(closing)));
    items
}

fn title(document: &Document, aside: &Aside) -> String {
    let section = document.sections.iter().find(|section| section.span == aside.span);
    let first_line = || {
        one_line(
            document.text.get(aside.span.start..).and_then(|rest| rest.lines().next()).unwrap_or_default(),
        )
    };
    section.map_or_else(first_line, |section| section.title.clone())
}
