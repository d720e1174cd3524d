//! Lets a person leave the guide's order: go to a step or a section, go back, skip, repeat, or follow a link.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Reading, Run};
use crate::document::{self, Destination, Document, Purpose, Section, Step};
use crate::error::Error;
use crate::files::{self, Limit};
use crate::front::{Detail, Outcome, StepRef};
use crate::run::agenda::Visit;
use crate::run::halt::{Flow, Halt};
use crate::run::task::Task;
use crate::run::{RunRequest, Selection, Selectors};
use crate::secrets::is_secret_name;
use crate::syntax;
use crate::text::Span;

const LINKED_GUIDE: Limit = Limit { bytes: document::MAX_DOCUMENT_BYTES, remedy: "Split it." };

#[derive(Clone)]
pub(super) enum Turning {
    Step(usize),
    Section(usize),
    SkipSection(Span),
    Repeat { section: Span, name: String, values: Vec<String> },
    Guide(PathBuf),
}

#[derive(Clone)]
enum Entry {
    Turn(Turning),
    Repeat(Span),
    Anywhere,
    Stay,
}

impl Run<'_> {
    pub(super) fn can_branch(&self, task: &Task) -> bool {
        task.index.is_some() && !self.request.selection.is_single() && self.is_attended()
    }

    /// `None` if the user stays.
    pub(super) async fn ask_where(&self, task: &Task) -> Option<Turning> {
        let entries = self.ways_from(task.source(&self.guide.document)?);
        match self.pick("Where to?", &entries).await? {
            Entry::Turn(turning) => Some(turning),
            Entry::Repeat(section) => self.ask_for_rounds(section).await,
            Entry::Anywhere => self.pick("Go to", &self.every_place()).await?,
            Entry::Stay => None,
        }
    }

    pub(super) async fn take_note(&mut self) {
        let note = self.front.line("A note for the transcript", None, false).await;
        note.filter(|note| !note.trim().is_empty()).inspect(|note| self.record.note(note.trim()));
    }

    /// The step at which the user turned is first on the agenda again.
    pub(super) async fn turn(&mut self, turning: Turning) -> Flow {
        let document = Arc::clone(&self.guide.document);
        let within = |span: &Span, index: usize| span.contains(&document.steps[index].span.start);
        let passed = match turning {
            Turning::Step(index) if self.agenda.knows(index) => self.agenda.go_to(index),
            Turning::Step(index) => {
                self.detour(Selectors { steps: vec![(index + 1).to_string()], ..Selectors::default() }).await;
                Vec::new()
            }
            Turning::Section(section) => {
                let mut steps = (0..document.steps.len())
                    .filter(|&index| within(&document.sections[section].span, index));
                match steps.find(|&index| self.agenda.knows(index)) {
                    Some(first) => self.agenda.go_to(first),
                    None => {
                        self.detour(Selectors { section_index: Some(section), ..Selectors::default() }).await;
                        Vec::new()
                    }
                }
            }
            Turning::SkipSection(section) => self.agenda.pass_over(|index| within(&section, index)),
            Turning::Repeat { section, name, values } => {
                self.agenda.repeat(|index| within(&section, index), &name, &values);
                self.front.info(&format!("The section will run again for {name} = {}.", values.join(", ")));
                Vec::new()
            }
            Turning::Guide(file) => return self.run_linked_guide(file).await,
        };
        self.leave_behind(passed, "You went another way.");
        self.journal_path();
        Ok(())
    }

    /// At the end of a detour.
    pub(super) async fn junction(&mut self) -> Flow {
        let Some(back) = self.agenda.steps().next() else { return Ok(()) };
        let back = format!("Return to {}", self.task_of(&Visit::of(back)).step);
        match self
            .front
            .choose("That part is done. What now?", Detail::None, &["End the run here", &back])
            .await
        {
            Some(0) => {
                let rest = self.agenda.extract(|_| true);
                self.leave_behind(rest, "You went another way.");
                Err(Halt::finished())
            }
            Some(_) => {
                self.journal_path();
                Ok(())
            }
            None => Err(Halt::quit()),
        }
    }

    /// A failure that is left behind still decides the exit code.
    pub(super) fn leave_behind(&mut self, visits: Vec<Visit>, reason: &str) {
        for visit in visits {
            let task = self.task_of(&visit);
            match visit.failure {
                Some(failure) => {
                    self.record.overlook(failure.code);
                    self.settle(&task, Outcome::Failed);
                }
                None => self.skip(&task, reason),
            }
        }
    }

    fn journal_path(&mut self) {
        if self.guide.name.is_none() {
            self.record.turned(self.agenda.path());
        }
    }

    async fn detour(&mut self, selectors: Selectors) {
        let (document, selection) = (Arc::clone(&self.guide.document), Selection::Steps(selectors));
        let mut request = RunRequest { document, selection, ..self.request.clone() };
        request.options.tabs.extend_from_slice(self.agenda.tabs());
        match self.draw_up(&request, None).await {
            Ok(other) => self.agenda.detour(other),
            Err(error) => self.front.warn(&error.message),
        }
    }

    /// In this run's shells, and then back to where the user left. Boxed, since it may link to another.
    fn run_linked_guide(&mut self, file: PathBuf) -> BoxFuture<'_, Flow> {
        Box::pin(async move {
            let opened = async {
                let text = document::decode(&files::read(&file, LINKED_GUIDE)?)?.text;
                let document = Arc::new(Document::parse(text));
                if document.front_matter.sandbox.is_some()
                    && document.front_matter.sandbox != self.guide.document.front_matter.sandbox
                {
                    return Err(Error::bad_input(format!(
                        "{} asks for a sandbox of its own. Run it by itself.",
                        file.display()
                    )));
                }
                let mut request =
                    RunRequest { document, selection: Selection::all(), ..self.request.clone() };
                (request.subject.file, request.options.tabs) = (Some(file.clone()), Vec::new());
                Ok((self.draw_up(&request, None).await?, request))
            };
            let (agenda, request) = match opened.await {
                Ok(opened) => opened,
                Err(error) => {
                    self.front.warn(&error.message);
                    return Ok(());
                }
            };
            self.learn_secrets(&request.document);
            let linked = Reading { name: Some(request.subject.name()), ..Reading::of(request.document) };
            let guide = std::mem::replace(&mut self.guide, linked);
            let (agenda, rest) =
                (std::mem::replace(&mut self.agenda, agenda), self.consents.withdraw_the_rest());
            let ending = self.work_through_agenda().await;
            self.sum_up_the_unreached();
            (self.guide, self.agenda) = (guide, agenda);
            self.consents.withdraw_the_rest();
            rest.into_iter().for_each(|rest| self.consents.approve_the_rest(rest));
            ending.or_else(|halt| if halt.code == 0 { Ok(()) } else { Err(halt) })
        })
    }

    fn ways_from(&self, step: &Step) -> Vec<(String, Entry)> {
        let document = &self.guide.document;
        let has_steps =
            |section: &Section| document.steps.iter().any(|step| section.span.contains(&step.span.start));
        let (mut entries, mut offered) = (Vec::new(), Vec::new());
        for link in document.links_beside(step) {
            match link.to {
                Destination::Section(index) if has_steps(&document.sections[index]) => offered.push(index),
                Destination::Guide(file) if self.request.subject.file.is_some() => {
                    let turning = Turning::Guide(self.engine.folder().join(&file));
                    entries.push((format!("Run {file} ({}), then return", link.text), Entry::Turn(turning)));
                }
                _ => {}
            }
        }
        let asides = document.steps.iter().flat_map(|step| &step.context.purposes);
        for aside in asides.filter(|aside| aside.purpose == Purpose::Rollback) {
            offered.extend(innermost(document, aside.span.start).filter(|index| !offered.contains(index)));
        }
        let sections = offered.into_iter().map(|index| {
            (format!("Go to \"{}\"", document.sections[index].title), Entry::Turn(Turning::Section(index)))
        });
        entries.splice(0..0, sections);

        let previous = self.agenda.previous(step.number - 1).map(|index| &document.steps[index]);
        entries.extend(previous.map(|step| {
            (format!("Back to {}", StepRef::of(step, document)), Entry::Turn(Turning::Step(step.number - 1)))
        }));
        let section_of =
            |step: &Step| innermost(document, step.span.start).map(|index| &document.sections[index]);
        if let Some(Section { title, span, .. }) = section_of(step) {
            entries.push((
                format!("Skip the rest of \"{title}\""),
                Entry::Turn(Turning::SkipSection(span.clone())),
            ));
        }
        let mut repeatable: Vec<&Section> =
            [Some(step), previous].into_iter().flatten().filter_map(section_of).collect();
        repeatable.dedup_by_key(|section| section.span.clone());
        for Section { title, span, .. } in
            repeatable.into_iter().filter(|section| !names_in(document, &section.span).is_empty())
        {
            entries.push((format!("Repeat \"{title}\" with…"), Entry::Repeat(span.clone())));
        }
        entries.extend([
            ("Another step or section…".to_owned(), Entry::Anywhere),
            ("Stay here".to_owned(), Entry::Stay),
        ]);
        entries
    }

    /// Each section that has steps, with its steps below it.
    fn every_place(&self) -> Vec<(String, Option<Turning>)> {
        let document = &self.guide.document;
        let (mut places, mut last) = (Vec::new(), None);
        for (index, step) in document.steps.iter().enumerate() {
            let section = innermost(document, step.span.start);
            if let Some(section) = section.filter(|_| section != last) {
                places.push((
                    format!("Section \"{}\"", document.sections[section].title),
                    Some(Turning::Section(section)),
                ));
            }
            last = section;
            places
                .push((format!("Step {}", StepRef::of(step, document).title()), Some(Turning::Step(index))));
        }
        places.push(("Stay here".to_owned(), None));
        places
    }

    async fn ask_for_rounds(&self, section: Span) -> Option<Turning> {
        let names: Vec<_> =
            names_in(&self.guide.document, &section).into_iter().map(|name| (name.clone(), name)).collect();
        let name = if let [(only, _)] = &names[..] {
            only.clone()
        } else {
            self.pick("What changes in each round?", &names).await?
        };
        let typed = self
            .front
            .line(&format!("Further values for {name}, with commas between them"), None, false)
            .await?;
        let values: Vec<String> =
            typed.split(',').map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned).collect();
        (!values.is_empty()).then_some(Turning::Repeat { section, name, values })
    }

    async fn pick<T: Clone>(&self, title: &str, entries: &[(String, T)]) -> Option<T> {
        let entries: Vec<(&str, T)> =
            entries.iter().map(|(label, value)| (label.as_str(), value.clone())).collect();
        self.front.pick(title, Detail::None, &entries).await
    }
}

fn innermost(document: &Document, offset: usize) -> Option<usize> {
    document.sections.iter().rposition(|section| section.span.contains(&offset))
}

/// The inputs and variables that a section's steps use, other than secrets.
fn names_in(document: &Document, section: &Span) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for step in document.steps.iter().filter(|step| section.contains(&step.span.start)) {
        for name in step.inputs.iter().cloned().chain(syntax::parse(&step.parseable_script()).variables()) {
            let is_secret = is_secret_name(&name) || document.input(&name).is_some_and(|input| input.secret);
            if !is_secret && !names.contains(&name) {
                names.push(name);
            }
        }
    }
    names
}
