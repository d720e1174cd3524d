//! Which steps a run takes, and in what order.

mod drawing;
mod itinerary;
mod needs;
mod overview;
mod routing;
mod selectors;
mod turns;

use std::collections::VecDeque;

pub(super) use drawing::Drawing;

use super::halt::Halt;
use super::task::Task;
use crate::document::{Document, Outline, Question, Verdict};
use crate::gate::Origin;
use routing::Routing;

#[derive(Default)]
pub(super) struct Agenda {
    items: VecDeque<Item>,
    /// What was taken up or passed over, for going back.
    behind: Vec<Item>,
    /// The labels that were chosen among alternatives.
    tabs: Vec<String>,
    /// What the route was drawn from, if it follows one.
    routing: Option<Routing>,
    /// Lines and reasons of the blocks that it leaves out.
    left_out: Vec<(usize, String)>,
    /// The step that was taken up last.
    last: Option<usize>,
    /// It runs to the end of the guide, wherever that is by then.
    is_open_ended: bool,
}

#[derive(Clone)]
pub(super) enum Item {
    Step(Visit),
    /// The start of another round of a section.
    Assign {
        name: String,
        value: String,
    },
    /// The end of a detour.
    Junction,
    /// A script that is no step of the guide.
    Script(Box<Task>),
    /// The prose after the last step.
    Closing(String),
    /// The start of an optional part, with its steps.
    Optional {
        title: String,
        prose: String,
        steps: Vec<usize>,
    },
    /// A block that is left out, with its step if it can be run all the same.
    Pause {
        line: usize,
        reason: String,
        /// The prose before it, and then the block.
        text: String,
        step: Option<usize>,
    },
}

/// A step's place on the agenda. Its text is taken from the guide only when its turn comes.
#[derive(Clone, Default)]
pub(super) struct Visit {
    pub index: usize,
    pub is_requested: bool,
    pub has_changed: bool,
    /// What a dry run leaves unasked about it.
    pub question: Option<String>,
    /// All the prose since the last thing that was shown.
    pub prose: Option<String>,
    /// Why a resumed run takes it although it may have had its effect already.
    pub remark: Option<String>,
    /// How its earlier text failed in this run.
    pub failure: Option<Halt>,
}

impl Visit {
    pub fn of(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    pub fn task(&self, document: &Document, origin: Origin) -> Task {
        let mut task = Task::of_step(document, self.index, origin);
        (task.is_requested, task.has_changed) = (self.is_requested, self.has_changed);
        task.prose = self.prose.clone().filter(|_| !self.has_changed);
        task.details.extend(self.remark.iter().map(|remark| ("Resumed".to_owned(), format!("It {remark}."))));
        task.question.clone_from(&self.question);
        if self.has_changed {
            task.details.push(("Changed".to_owned(), "It was edited after the run began.".to_owned()));
        }
        task
    }
}

impl Item {
    pub fn task(&self, document: &Document, origin: Origin) -> Option<Task> {
        match self {
            Self::Step(visit) => Some(visit.task(document, origin)),
            Self::Script(task) => Some(Task::clone(task)),
            _ => None,
        }
    }

    /// Also that of a pause.
    fn step(&self) -> Option<usize> {
        if let Self::Pause { step, .. } = self { *step } else { self.index() }
    }

    fn index(&self) -> Option<usize> {
        if let Self::Step(visit) = self { Some(visit.index) } else { None }
    }
}

impl Agenda {
    pub fn of_script(task: Task) -> Self {
        Self { items: VecDeque::from([Item::Script(Box::new(task))]), ..Self::default() }
    }

    pub fn next(&mut self) -> Option<Item> {
        let item = self.items.pop_front()?;
        self.last = item.index().or(self.last);
        if matches!(item, Item::Step(_) | Item::Pause { .. }) {
            self.behind.push(item.afresh());
        }
        Some(item)
    }

    pub fn put_first(&mut self, visit: Visit) {
        self.items.push_front(Item::Step(visit));
    }

    /// The step that was taken up last is to come again.
    pub fn put_back(&mut self, visit: Visit) {
        self.behind.pop_if(|last| last.index() == Some(visit.index));
        self.put_first(visit);
    }

    pub fn last(&self) -> Option<usize> {
        self.last
    }

    pub fn has_steps(&self) -> bool {
        self.steps().next().is_some()
    }

    /// The indices of the steps ahead.
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        self.items.iter().filter_map(Item::index)
    }

    pub fn visits_mut(&mut self) -> impl Iterator<Item = &mut Visit> {
        self.items.iter_mut().filter_map(|item| if let Item::Step(visit) = item { Some(visit) } else { None })
    }

    pub fn tasks<'s>(&'s self, document: &'s Document, origin: Origin) -> impl Iterator<Item = Task> + 's {
        self.items.iter().filter_map(move |item| item.task(document, origin))
    }

    pub fn tabs(&self) -> &[String] {
        &self.tabs
    }

    pub fn take_left_out(&mut self) -> Vec<(usize, String)> {
        std::mem::take(&mut self.left_out)
    }

    /// The user chose to run the step of a pause.
    pub fn take_in(&mut self, line: usize, step: usize) {
        self.left_out.retain(|(left, _)| *left != line);
        self.put_first(Visit::of(step));
    }

    /// Takes out the steps that fit, and returns them.
    pub fn extract(&mut self, fits: impl Fn(usize) -> bool) -> Vec<Visit> {
        let (fitting, rest) =
            std::mem::take(&mut self.items).into_iter().partition(|item| item.index().is_some_and(&fits));
        self.items = rest;
        visits_in(fitting)
    }

    /// Takes out everything up to the last step that fits, except the other steps. Returns those that fit.
    pub fn pass_over(&mut self, fits: impl Fn(usize) -> bool) -> Vec<Visit> {
        let end =
            self.items.iter().rposition(|item| item.step().is_some_and(&fits)).map_or(0, |last| last + 1);
        let passed: Vec<Item> = self.items.drain(..end).collect();
        let (fitting, others): (Vec<_>, Vec<_>) =
            visits_in(passed).into_iter().partition(|visit| fits(visit.index));
        others.into_iter().rev().for_each(|visit| self.put_first(visit));
        fitting
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// Moves on to a later version of the guide. Returns the steps that are no longer in it, as `earlier` has them.
    pub fn follow(&mut self, earlier: &Outline, later: &Outline, document: &Document) -> Vec<Visit> {
        let lineage = later.lineage(earlier);
        let mut heirs = vec![None; earlier.steps.len()];
        lineage.iter().enumerate().for_each(|(new, old)| old.iter().for_each(|&old| heirs[old] = Some(new)));
        let gone = self.extract(|index| heirs[index].is_none());
        self.behind.retain(|item| item.index().is_none_or(|index| heirs[index].is_some()));
        for item in self.items.iter_mut().chain(&mut self.behind) {
            match item {
                Item::Step(visit) => {
                    let index = heirs[visit.index].unwrap_or_default();
                    visit.has_changed |= earlier.steps[visit.index].text != later.steps[index].text;
                    visit.index = index;
                }
                Item::Optional { steps, .. } => {
                    *steps = steps.iter().filter_map(|&step| heirs[step]).collect()
                }
                Item::Pause { step, .. } => *step = step.and_then(|step| heirs[step]),
                Item::Script(_) | Item::Assign { .. } | Item::Junction | Item::Closing(_) => {}
            }
        }
        self.last = self.last.and_then(|last| heirs[..=last].iter().rev().find_map(|&heir| heir));
        let verdicts =
            self.routing.as_ref().map(|routing| routing.route(document).verdicts).unwrap_or_default();
        let is_on_route = |index: usize| {
            matches!(verdicts.get(index), Some(Verdict::Run | Verdict::Ask(Question::Host(_))))
        };
        for index in (0..lineage.len()).filter(|&index| lineage[index].is_none() && is_on_route(index)) {
            self.adopt(index, &lineage);
        }
        gone
    }

    /// A new step joins the run if it stands among the steps that are still to come.
    fn adopt(&mut self, index: usize, lineage: &[Option<usize>]) {
        let position = |wanted: usize| self.items.iter().position(|item| item.index() == Some(wanted));
        let next_known = (index..lineage.len()).find(|&later| lineage[later].is_some());
        let is_behind = self.last.is_some_and(|last| index < last);
        let is_within = self.is_open_ended || next_known.and_then(position).is_some();
        let previous = self.items.iter().rposition(|item| item.index().is_some_and(|other| other < index));
        if is_within && !is_behind && (previous.is_some() || self.last.is_some()) {
            let visit = Visit { has_changed: true, ..Visit::of(index) };
            self.items.insert(previous.map_or(0, |at| at + 1), Item::Step(visit));
        }
    }
}

fn visits_in(items: impl IntoIterator<Item = Item>) -> Vec<Visit> {
    items
        .into_iter()
        .filter_map(|item| if let Item::Step(visit) = item { Some(visit) } else { None })
        .collect()
}
