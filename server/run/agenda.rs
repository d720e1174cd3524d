//! Which steps a run takes, and in what order: selectors, alternatives and `needs`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::flow::Run;
use super::selectors::{find_all, find_id, find_step, selected_range};
use super::task::Task;
use super::{Detail, Selection, Selectors, StepRef};
use crate::document::{Document, Severity};
use crate::error::{Error, Result};
use crate::store::journal::Past;
use crate::text::Span;

#[derive(Default)]
pub(super) struct Agenda {
    pub items: VecDeque<Item>,
    /// The labels that were chosen among alternatives.
    pub tabs: Vec<String>,
}

pub(super) enum Item {
    Task(Box<Task>),
    /// The start of an optional section, by its index.
    Optional(usize),
    /// A block that is left out, with its task if it can be run all the same.
    Pause {
        line: usize,
        reason: String,
        text: String,
        task: Option<Box<Task>>,
    },
}

impl Agenda {
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.items.iter().filter_map(|item| match item {
            Item::Task(task) => Some(&**task),
            _ => None,
        })
    }

    /// Drops the items whose place in the document fits, and returns the tasks among them.
    pub fn remove_where(&mut self, document: &Document, fits: impl Fn(usize) -> bool) -> Vec<Task> {
        let mut removed = Vec::new();
        for item in std::mem::take(&mut self.items) {
            match item {
                item if !fits(item.offset(document)) => self.items.push_back(item),
                Item::Task(task) => removed.push(*task),
                _ => {}
            }
        }
        removed
    }
}

impl Item {
    pub fn offset(&self, document: &Document) -> usize {
        match self {
            Item::Task(task) => task.source(document).map_or(0, |step| step.span.start),
            Item::Optional(section) => document.sections[*section].span.start,
            Item::Pause { line, .. } => document.lines.line_span(&document.text, line - 1).start,
        }
    }
}

impl Run<'_> {
    pub(super) async fn draw_up_agenda(&mut self, past: Option<&Past>) -> Result<Agenda> {
        let origin = self.request.origin;
        let items = match &self.request.selection {
            Selection::Steps(selectors) if selectors.steps.is_empty() => {
                return self.run_all(selectors, past).await;
            }
            Selection::Steps(selectors) => {
                let skipped = find_all(self.document, &selectors.skip)?;
                let wanted = find_all(self.document, &selectors.steps)?;
                self.with_needs(
                    wanted.difference(&skipped).map(|&index| self.task_item(index)).collect(),
                    &skipped,
                )?
            }
            Selection::Step(id) => {
                let task = Task {
                    requested: true,
                    ..Task::of_step(self.document, find_id(self.document, id)?, origin)
                };
                self.with_needs(vec![Item::Task(Box::new(task))], &BTreeSet::new())?
            }
            Selection::Repair(id) => VecDeque::from([self.task_item(find_id(self.document, id)?)]),
            Selection::Script { name, script, interpreter } => {
                let mut task = Task::of_script(name, script, origin);
                task.attributes.interpreter.clone_from(interpreter);
                VecDeque::from([Item::Task(Box::new(task))])
            }
        };
        Ok(Agenda { items, tabs: Vec::new() })
    }

    async fn run_all(&mut self, selectors: &Selectors, past: Option<&Past>) -> Result<Agenda> {
        let document = self.document;
        if let Some(problem) = document.problems.iter().find(|problem| problem.severity == Severity::Error) {
            return Err(Error::bad_input(format!(
                "Line {}: {}",
                document.line(problem.span.start),
                problem.message
            )));
        }
        let (range, between) = selected_range(document, selectors)?;
        let skipped = find_all(document, &selectors.skip)?;
        let chosen = self.choose_alternatives(&range, past).await?;
        let taken = |span: &Span, alternatives: &[(usize, String)]| {
            range.contains(&span.start)
                && alternatives
                    .iter()
                    .all(|(choice, label)| chosen.get(choice).is_none_or(|chosen| chosen == label))
        };

        let mut items = Vec::new();
        for (index, step) in document.steps.iter().enumerate() {
            let is_tagged =
                selectors.tags.is_empty() || step.tags.iter().any(|tag| selectors.tags.contains(tag));
            if !taken(&step.span, &step.alternatives)
                || skipped.contains(&index)
                || !is_tagged
                || !between.contains(&index)
            {
                continue;
            }
            let Some(reason) = step.skip_reason.clone() else {
                items.push(self.task_item(index));
                continue;
            };
            let line = document.line(step.span.start);
            self.summary.left_out.push((line, reason.clone()));
            if step.pauses() {
                let task = Some(Box::new(Task::of_step(document, index, self.request.origin)));
                items.push(Item::Pause { line, reason, text: step.script.clone(), task });
            }
        }
        // A person can still choose to run a block that a pause shows them.
        if !items.iter().any(|item| self.is_attended() || matches!(item, Item::Task(_))) {
            return Err(nothing_to_run(document, &self.summary.left_out));
        }
        let starts: Vec<usize> = items.iter().map(|item| item.offset(document)).collect();
        for block in document.blocks.iter().filter(|block| taken(&block.span, &block.alternatives)) {
            let Some(reason) = block.left_out.clone() else { continue };
            let line = document.line(block.span.start);
            self.summary.left_out.push((line, reason.clone()));
            items.push(Item::Pause { line, reason, text: block.text.clone(), task: None });
        }
        self.summary.left_out.sort();
        items.extend(optional_sections(document, &range, &starts).map(Item::Optional));
        items.sort_by_key(|item| item.offset(document));
        Ok(Agenda { items: self.with_needs(items, &skipped)?, tabs: chosen.into_values().collect() })
    }

    /// One label for each choice that the range meets. An answer holds wherever its label occurs again.
    async fn choose_alternatives(
        &self,
        range: &Span,
        past: Option<&Past>,
    ) -> Result<BTreeMap<usize, String>> {
        let (document, given) = (self.document, &self.request.options.tabs);
        let is_known = |tab: &&String| document.choices.iter().any(|choice| choice.find(tab).is_some());
        if let Some(tab) = given.iter().find(|tab| !is_known(tab)) {
            let labels: Vec<_> = document.choices.iter().flat_map(|choice| choice.labels.clone()).collect();
            let known = if labels.is_empty() {
                "it has none".to_owned()
            } else {
                format!("it has {}", labels.join(", "))
            };
            return Err(Error::bad_input(format!(
                "--tab {tab} matches none of the guide's alternatives: {known}."
            )));
        }
        let mut preferred: Vec<String> =
            given.iter().chain(past.iter().flat_map(|past| &past.scope.tabs)).cloned().collect();
        let mut chosen = BTreeMap::new();
        for step in document
            .steps
            .iter()
            .filter(|step| range.contains(&step.span.start) && step.skip_reason.is_none())
        {
            for (index, label) in &step.alternatives {
                let choice = &document.choices[*index];
                // Starting inside an alternative is choosing it.
                let starts_inside = choice.span.start < range.start;
                if !chosen.contains_key(index) {
                    let answer = match preferred.iter().find_map(|tab| choice.find(tab)) {
                        Some(label) => label.to_owned(),
                        None if starts_inside => label.clone(),
                        None if self.request.options.dry_run => continue,
                        None => {
                            self.ask_for_alternative(&choice.labels, document.line(choice.span.start)).await?
                        }
                    };
                    preferred.push(answer.clone());
                    chosen.insert(*index, answer);
                }
                if chosen.get(index) != Some(label) {
                    break;
                }
            }
        }
        Ok(chosen)
    }

    async fn ask_for_alternative(&self, labels: &[String], line: usize) -> Result<String> {
        if !self.front.attended() {
            let labels = labels.join(", ");
            return Err(Error::bad_input(format!(
                "Line {line} starts alternatives. Choose one with --tab: {labels}."
            )));
        }
        let options: Vec<&str> = labels.iter().map(String::as_str).collect();
        let title = format!("Line {line} starts alternatives. Which one applies?");
        let answer =
            self.front.choose(&title, Detail::None, &options).await.ok_or_else(Error::interrupted)?;
        Ok(labels[answer].clone())
    }

    /// Puts each step's dependencies before it, unless they are skipped or have passed in this shell.
    fn with_needs(&self, items: Vec<Item>, skipped: &BTreeSet<usize>) -> Result<VecDeque<Item>> {
        let document = self.document;
        let passed = self.session.memory.lock().passed.clone();
        let mut placed = skipped.clone();
        let mut ordered = VecDeque::new();
        for item in items {
            let Some(root) = (if let Item::Task(task) = &item { task.index } else { None }) else {
                ordered.push_back(item);
                continue;
            };
            // Each entry is a step and how many of its needs have been looked at.
            let mut path = if placed.contains(&root) { Vec::new() } else { vec![(root, 0)] };
            let mut item = Some(item);
            while let Some((index, done)) = path.pop() {
                let Some(name) = document.steps[index].attributes.needs.get(done) else {
                    placed.insert(index);
                    ordered
                        .push_back(item.take_if(|_| index == root).unwrap_or_else(|| self.task_item(index)));
                    continue;
                };
                path.push((index, done + 1));
                let needed = find_step(document, name)?;
                if path.iter().any(|&(on_path, _)| on_path == needed) {
                    let step = StepRef::of(&document.steps[needed], document);
                    return Err(Error::bad_input(format!(
                        "The needs of {step} form a cycle. Remove one of them."
                    )));
                }
                if !placed.contains(&needed) && !passed.contains(&document.steps[needed].id) {
                    path.push((needed, 0));
                }
            }
        }
        Ok(ordered)
    }

    fn task_item(&self, index: usize) -> Item {
        Item::Task(Box::new(Task::of_step(self.document, index, self.request.origin)))
    }
}

/// The optional sections that hold some of `steps`, except one that was itself asked for.
fn optional_sections<'a>(
    document: &'a Document,
    range: &'a Span,
    steps: &'a [usize],
) -> impl Iterator<Item = usize> + 'a {
    let mut covered_until = 0;
    document.sections.iter().enumerate().filter_map(move |(index, section)| {
        let Span { start, end } = section.span;
        let first = steps.get(steps.partition_point(|&step| step < start));
        let asked_for = start <= range.start && *range != (0..document.text.len());
        if !section.optional || start < covered_until || first.is_none_or(|&step| step >= end) {
            return None;
        }
        covered_until = end;
        (!asked_for).then_some(index)
    })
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
