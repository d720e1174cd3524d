//! Draws up the agenda for a selection.

use std::collections::{BTreeSet, VecDeque};

use super::selectors::{find_all, find_id, selected_range};
use super::{Agenda, Item, Visit, alternatives, needs};
use crate::document::{Document, Severity};
use crate::error::{Error, Result};
use crate::front::Front;
use crate::run::task::Task;
use crate::run::{Board, RunRequest, Selection, Selectors};
use crate::store::journal::Past;
use crate::text::Span;

pub struct Drawing<'a> {
    pub request: &'a RunRequest,
    /// The run that is being resumed.
    pub past: Option<&'a Past>,
    pub board: &'a Board,
    pub front: &'a dyn Front,
    /// Whether a person decides, who can still choose to run a block that a pause shows them.
    pub is_attended: bool,
}

impl Drawing<'_> {
    pub async fn draw_up(&self) -> Result<Agenda> {
        let document = &*self.request.document;
        let (visits, skipped) = match &self.request.selection {
            Selection::Steps(selectors) if selectors.steps.is_empty() => {
                return self.follow_guide(selectors).await;
            }
            Selection::Steps(selectors) => {
                let skipped = find_all(document, &selectors.skip)?;
                (
                    find_all(document, &selectors.steps)?
                        .difference(&skipped)
                        .copied()
                        .map(Visit::of)
                        .collect(),
                    skipped,
                )
            }
            Selection::Step(id) => {
                (vec![Visit { is_requested: true, ..Visit::of(find_id(document, id)?) }], BTreeSet::new())
            }
            Selection::Repair(id) => (vec![Visit::of(find_id(document, id)?)], BTreeSet::new()),
            Selection::Script { name, script, interpreter } => {
                let mut task = Task::of_script(name, script, self.request.origin);
                task.attributes.interpreter.clone_from(interpreter);
                return Ok(Agenda::of_script(task));
            }
            Selection::Restore => return Ok(Agenda::default()),
        };
        let items = visits.into_iter().map(Item::Step).collect();
        let is_repair = matches!(self.request.selection, Selection::Repair(_));
        let items = if is_repair { VecDeque::from(items) } else { self.with_needs(items, &skipped)? };
        Ok(Agenda { items, ..Agenda::default() })
    }

    async fn follow_guide(&self, selectors: &Selectors) -> Result<Agenda> {
        let document = &*self.request.document;
        if let Some(problem) = document.problems.iter().find(|problem| problem.severity == Severity::Error) {
            return Err(Error::bad_input(format!(
                "Line {}: {}",
                document.line(problem.span.start),
                problem.message
            )));
        }
        let (range, between) = selected_range(document, selectors)?;
        let skipped = find_all(document, &selectors.skip)?;
        let was_taken = |index: usize| self.past.and_then(|past| past.takes(index));
        let chosen = alternatives::choose(self, &range, |index| was_taken(index) != Some(false)).await?;
        let is_taken = |span: &Span, alternatives: &[(usize, String)]| {
            range.contains(&span.start)
                && alternatives
                    .iter()
                    .all(|(choice, label)| chosen.get(choice).is_none_or(|chosen| chosen == label))
        };

        // Each item with the offset at which it stands.
        let (mut items, mut left_out) = (Vec::new(), Vec::new());
        for (index, step) in document.steps.iter().enumerate() {
            let is_tagged =
                selectors.tags.is_empty() || step.tags.iter().any(|tag| selectors.tags.contains(tag));
            if !is_taken(&step.span, &step.alternatives)
                || skipped.contains(&index)
                || !is_tagged
                || !between.contains(&index)
            {
                continue;
            }
            match step.skip_reason.clone().filter(|_| was_taken(index) != Some(true)) {
                None if was_taken(index) == Some(false) => {}
                None => items.push((step.span.start, Item::Step(Visit::of(index)))),
                Some(reason) => {
                    let line = document.line(step.span.start);
                    left_out.push((line, reason.clone()));
                    let pause = Item::Pause { line, reason, text: step.script.clone(), step: Some(index) };
                    items.extend(step.pauses().then_some((step.span.start, pause)));
                }
            }
        }
        if self.past.is_none() && !items.iter().any(|(_, item)| self.is_attended || item.index().is_some()) {
            return Err(nothing_to_run(document, &left_out));
        }
        let optional = optional_sections(document, &range, &items);
        for block in document.blocks.iter().filter(|block| is_taken(&block.span, &block.alternatives)) {
            let Some(reason) = block.left_out.clone() else { continue };
            let line = document.line(block.span.start);
            left_out.push((line, reason.clone()));
            items
                .push((block.span.start, Item::Pause { line, reason, text: block.text.clone(), step: None }));
        }
        left_out.sort();
        items.extend(optional);
        items.sort_by_key(|(offset, _)| *offset);
        Ok(Agenda {
            items: self.with_needs(items.into_iter().map(|(_, item)| item).collect(), &skipped)?,
            tabs: chosen.into_values().collect(),
            left_out,
            is_open_ended: range.end == document.text.len() && selectors.tags.is_empty(),
            ..Agenda::default()
        })
    }

    fn with_needs(&self, items: Vec<Item>, skipped: &BTreeSet<usize>) -> Result<VecDeque<Item>> {
        needs::put_before(items, skipped, &self.request.document, |index| self.board.has_passed(index))
    }
}

/// The optional sections that hold some of `items`, except one that was itself asked for.
fn optional_sections(document: &Document, range: &Span, items: &[(usize, Item)]) -> Vec<(usize, Item)> {
    let (mut found, mut covered_until) = (Vec::new(), 0);
    for section in document.sections.iter().filter(|section| section.optional) {
        let Span { start, end } = section.span;
        let [first, last] = [start, end].map(|offset| items.partition_point(|(at, _)| *at < offset));
        if start < covered_until || first == last {
            continue;
        }
        covered_until = end;
        let is_asked_for = start <= range.start && *range != (0..document.text.len());
        let steps = items[first..last].iter().filter_map(|(_, item)| item.step()).collect();
        found
            .extend((!is_asked_for).then(|| (start, Item::Optional { title: section.title.clone(), steps })));
    }
    found
}

fn nothing_to_run(document: &Document, left_out: &[(usize, String)]) -> Error {
    let not_a_step = document
        .blocks
        .iter()
        .find_map(|block| Some((document.line(block.span.start), block.left_out.clone()?)));
    let stop = |reason: &str| reason.trim_end_matches('.').to_owned();
    Error::bad_input(match (left_out.first(), not_a_step) {
        (Some((line, reason)), _) => {
            format!(
                "No steps to run: line {line} is left out ({}). Ask for a step with --step.",
                stop(reason)
            )
        }
        _ if !document.steps.is_empty() => "No steps are selected. `mdstep list` shows them all.".to_owned(),
        (None, Some((line, reason))) => {
            format!("No steps to run: line {line} is left out ({}).", stop(&reason))
        }
        (None, None) => "No steps to run. Put commands in a fence tagged sh or bash.".to_owned(),
    })
}
