//! Draws up the agenda for a selection.

use std::collections::{BTreeSet, VecDeque};

use super::routing::Router;
use super::selectors::{find_all, find_id, selected_range};
use super::{Agenda, Item, Visit, itinerary, needs};
use crate::document::{Decision, Document, Severity};
use crate::error::{Error, Result};
use crate::front::Front;
use crate::run::task::Task;
use crate::run::{Board, RunRequest, Selection, Selectors};
use crate::secrets::Masker;
use crate::store::journal::Past;
use crate::target::Target;

#[derive(Clone, Copy)]
pub struct Drawing<'a> {
    pub request: &'a RunRequest,
    /// The run that is being resumed.
    pub past: Option<&'a Past>,
    pub board: &'a Board,
    pub front: &'a dyn Front,
    /// Where steps run unless they belong to another host.
    pub target: &'a Target,
    pub masker: &'a Masker,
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
        let is_selected = |index: usize| {
            let step = &document.steps[index];
            range.contains(&step.span.start)
                && between.contains(&index)
                && !skipped.contains(&index)
                && was_taken(index) != Some(false)
                && (selectors.tags.is_empty() || step.tags.iter().any(|tag| selectors.tags.contains(tag)))
        };
        let is_part =
            selectors.from.is_some() || selectors.section.is_some() || selectors.section_index.is_some();
        let within = is_part.then(|| range.clone());
        let taken_before = (0..document.steps.len()).filter(|index| was_taken(*index) == Some(true));
        let taken_before = taken_before.map(|index| document.steps[index].id.clone()).collect();
        let (routing, route) =
            Router::new(self, within.clone(), taken_before, &is_selected).await?.settle().await?;

        let (items, left_out) =
            itinerary::of(document, &route, (&range, within.is_some()), &is_selected, self.is_attended);
        let has_work = |item: &Item| item.index().is_some() || (self.is_attended && item.step().is_some());
        if self.past.is_none() && !items.iter().any(has_work) {
            return Err(nothing_to_run(document, &left_out));
        }
        let label =
            |decision: &Decision| Some(document.choices[decision.choice].labels[decision.picked?.0].clone());
        Ok(Agenda {
            items: self.with_needs(items, &skipped)?,
            tabs: route.decisions.iter().filter_map(label).collect(),
            routing: Some(routing),
            left_out,
            is_open_ended: range.end == document.text.len() && selectors.tags.is_empty(),
            ..Agenda::default()
        })
    }

    fn with_needs(&self, items: Vec<Item>, skipped: &BTreeSet<usize>) -> Result<VecDeque<Item>> {
        let (document, usual) = (&self.request.document, self.target.site());
        needs::put_before(items, skipped, document, |index| {
            self.board.has_passed_for(&document.steps[index], &usual)
        })
    }
}

fn nothing_to_run(document: &Document, left_out: &[(usize, String)]) -> Error {
    let not_a_step = document
        .blocks
        .iter()
        .find_map(|block| Some((document.line(block.span.start), block.left_out.clone()?)));
    let stop = |reason: &str| reason.trim_end_matches('.').to_owned();
    Error::bad_input(match (left_out.first().filter(|_| !document.steps.is_empty()), not_a_step) {
        (Some((line, reason)), _) => {
            format!(
                "No steps to run: line {line} is left out ({}). Ask for it with --section or --step.",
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
