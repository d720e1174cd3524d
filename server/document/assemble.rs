//! Puts a document together, making steps of the blocks that hold commands.

use std::collections::HashMap;

use super::context::{self, Places};
use super::cues::{Cue, Prose};
use super::cuts::{self, Cut};
use super::draft::{self, Draft};
use super::excerpt::{Excerpt, with_line_feeds};
use super::inputs::{Inputs, Requests};
use super::markdown;
use super::reading::{self, Commands, Language, Turn};
use super::roles::{self, Casting, Reading};
use super::step::Form;
use super::{
    Attributes, Block, Document, Evidence, Expectation, FrontMatter, Passage, Problem, Role, Section,
    Service, ShellKind, Step, needs, sections,
};
use crate::syntax::scan::Scan;
use crate::text::{Span, sha256};

pub fn assemble(document: &mut Document) {
    let text = document.text.as_str();
    let mut problems = Vec::new();
    let front = FrontMatter::read(&with_line_feeds(text), &mut problems);
    let mut page = markdown::read(text, front.span.end);
    let requests = Requests::read(text, &page);
    let sections = sections::outline(std::mem::take(&mut page.headings), text.len());
    let prose = draft::read_prose(text, &page, &sections);
    let title = match (&front.title, sections.first()) {
        (Some(title), _) => Prose::read(title, 0, true),
        (None, Some(first)) if first.level == 1 => Prose::read(&first.title, first.heading.start, true),
        (None, _) => Prose::read("", text.len(), true),
    };

    let blocks = std::mem::take(&mut page.blocks);
    let mut drafts = draft::read_all(text, blocks, &front, &page.directives, &prose);
    roles::cast(&mut drafts, &prose, title.text);
    let choices = context::resolve((text, &page, &prose), (&title, &document.lines), &sections, &mut drafts);

    let mut builder = Builder {
        text,
        front: &front,
        sections: &sections,
        prose: &prose,
        places: Places::new(&page.directives),
        inputs: Inputs::new(&front.inputs, requests),
        occurrences: HashMap::with_capacity(drafts.len()),
        service: None,
        is_restart_due: false,
        steps: Vec::with_capacity(drafts.len()),
        blocks: Vec::with_capacity(drafts.len()),
        problems,
    };
    let read = drafts.last().map_or(0, |last| last.lead.end);
    drafts.into_iter().for_each(|draft| builder.add(draft));
    builder.note_stop(&prose[read..]);
    let Builder { mut steps, blocks, inputs, places, mut problems, .. } = builder;

    (document.choices, document.shells) = (choices, places.finish(&mut steps, &mut problems));
    document.inputs = inputs.finish(&mut steps);
    document.title = front
        .title
        .clone()
        .or_else(|| Some(sections.iter().find(|section| section.level == 1)?.title.clone()));
    (document.front_matter, document.sections, document.inline_code) = (front, sections, page.inline_code);
    (document.steps, document.blocks, document.problems) = (steps, blocks, problems);
    document.expect_samples();
    document.problems.extend(needs::check(document));
    document.problems.sort_by_key(|problem| problem.span.start);
}

struct Builder<'a> {
    text: &'a str,
    front: &'a FrontMatter,
    sections: &'a [Section],
    prose: &'a [Prose<'a>],
    places: Places<'a>,
    inputs: Inputs,
    occurrences: HashMap<String, usize>,
    /// The index of the latest service that the prose has not stopped.
    service: Option<usize>,
    /// Since the last step, the prose has said to restart the shell.
    is_restart_due: bool,
    steps: Vec<Step>,
    blocks: Vec<Block>,
    problems: Vec<Problem>,
}

impl Builder<'_> {
    fn add(&mut self, mut draft: Draft) {
        let said = if draft.block.hidden { &[] } else { &self.prose[draft.lead.clone()] };
        self.note_stop(said);
        self.is_restart_due |=
            !draft.is_later_piece && said.iter().any(|prose| prose.all().has(Cue::RestartShell));
        if !draft.is_later_piece {
            self.places.approach(said, draft.span.start, draft.context.end());
        }
        let reading = std::mem::take(&mut draft.reading);
        if draft.block.form == Form::Unrendered
            && !draft.block.hidden
            && matches!(reading, Reading::Nothing)
            && !draft.is_expectation()
            && draft.whole.is_none()
        {
            return;
        }
        if !draft.is_later_piece {
            self.add_block(&mut draft);
        }
        match reading {
            _ if draft.block.hidden => {}
            _ if draft.block.form == Form::Unclosed => self.report_unclosed(&draft),
            Reading::Step(casting) => self.add_steps(&mut draft, *casting),
            Reading::ByHand { reason, file } => {
                if let Some(block) = self.blocks.last_mut() {
                    (block.left_out, block.to_edit) = (Some(reason), file);
                    block.context = draft.context;
                }
            }
            Reading::Nothing if draft.is_expectation() => self.add_expectation(&draft),
            Reading::Nothing
                if draft.info.error.is_some() && self.text[draft.block.info.clone()].contains("expect") =>
            {
                self.problems.append(&mut draft.problems);
            }
            Reading::Nothing => {}
        }
    }

    fn add_block(&mut self, draft: &mut Draft) {
        let Excerpt { text, map } = draft.whole.take().unwrap_or_else(|| draft.block.body.clone());
        self.blocks.push(Block {
            span: draft.block.span.clone(),
            language: draft.info.language.clone(),
            text,
            context: draft.context.clone(),
            hidden: draft.block.hidden,
            form: draft.block.form,
            info: draft.block.info.clone(),
            map,
            ..Block::default()
        });
    }

    fn note_stop(&mut self, said: &[Prose]) {
        if let Some(offset) = Service::stop_after(said)
            && let Some(Role::Service(service)) = self.service.take().map(|index| &mut self.steps[index].role)
        {
            service.stops_at = Some(offset);
        }
    }

    fn report_unclosed(&mut self, draft: &Draft) {
        let message = "This code block is never closed, so it does not run. Add its closing fence.";
        self.problems.push(Problem::error("unclosed-fence", self.first_line(&draft.block.span), message));
    }

    fn add_expectation(&mut self, draft: &Draft) {
        let span = &draft.block.span;
        match self.steps.last_mut().filter(|step| step.expectation.is_none()) {
            Some(step) => {
                step.expectation =
                    Some(Expectation::new(&draft.block.body.text, span.clone(), draft.similarity))
            }
            None => {
                let message = "This expectation follows no step of its own, so it is not checked.";
                self.problems.push(Problem::warning("unused-expectation", self.first_line(span), message));
            }
        }
    }

    /// Cuts the script where its host changes, and around each line that opens, leaves or holds a shell.
    fn add_steps(&mut self, draft: &mut Draft, casting: Casting) {
        if !draft.is_later_piece {
            self.problems.append(&mut draft.problems);
        }
        self.problems.extend(casting.commands.problems());
        let Casting { commands, role, doubt, evidence, turns, is_continued, quits } = casting;
        let Commands { script, scan, prompt, hosts, sample, .. } = commands;
        let blank = self.blank_step(draft, role.is_code());
        let blank = Step { prompt, role, doubt, evidence, ..blank };
        let is_one_step = blank.attributes.name.is_some();
        let cuts = cuts::find(&script.text, &hosts, turns, (is_continued, is_one_step), self.places.depth());
        let mut whole = Some((script, scan));
        let count = cuts.len();
        for (index, Cut { span, host, turn }) in cuts.into_iter().enumerate() {
            let (part, scan) =
                whole.take_if(|(script, _)| span.len() == script.text.len()).unwrap_or_else(|| {
                    let mut part = Excerpt::default();
                    whole.iter().for_each(|(script, _)| part.copy(script, span.clone()));
                    let scan = Scan::of(&part.text);
                    (part, scan)
                });
            let mut step = Step { script: part.text, map: part.map, ..blank.clone() };
            if index > 0 {
                step.prose = step.span.start..step.span.start;
            }
            self.places.place(&mut step, host);
            self.take_turn(&mut step, turn, host, sample.clone().filter(|_| index + 1 == count));
            self.finish_step(step, scan);
        }
        if quits {
            self.places.leave();
        }
    }

    fn take_turn(&mut self, step: &mut Step, turn: Option<Turn>, host: Option<&str>, sample: Option<String>) {
        let until = step.context.end();
        let (ready, is_background) = (step.attributes.ready.clone(), step.attributes.background);
        let service = |follows_log| {
            Role::Service(Service {
                ready: ready.clone(),
                sample: sample.clone(),
                follows_log,
                stops_at: None,
            })
        };
        match turn {
            Some(Turn::Opens(kind, name)) => {
                // Guides seldom say when to leave a container.
                let section = self.sections.partition_point(|section| section.span.start < step.span.start);
                let next_heading = self.sections.get(section).filter(|_| kind == ShellKind::Container);
                let until = next_heading.map_or(until, |next| next.span.start.min(until));
                self.places.enter(step, (kind, &name), host, until);
            }
            Some(Turn::Client(client)) => {
                self.places.enter(step, (ShellKind::Client(client), ""), host, until)
            }
            Some(Turn::Exits) => step.passage = self.places.leave().map(Passage::Leaves),
            Some(Turn::Editor { .. }) => {
                step.doubt = Some("it opens an editor, for a change to make by hand".to_owned())
            }
            Some(Turn::Serves { follows_log }) => {
                step.role = service(follows_log);
                step.evidence.push(Evidence { says: "it runs until it is stopped", span: 0..0 });
            }
            None if step.role == Role::Command && (is_background || ready.is_some()) => {
                step.role = service(false)
            }
            None => {}
        }
        if matches!(step.role, Role::Service(_)) {
            self.service = Some(self.steps.len());
        }
    }

    /// All of a step that does not depend on its script.
    fn blank_step(&self, draft: &mut Draft, is_code: bool) -> Step {
        let mut attributes = std::mem::take(&mut draft.attributes);
        if let Language::Interpreted { interpreter, .. } = draft.language
            && is_code
        {
            attributes.interpreter.get_or_insert_with(|| interpreter.to_owned());
        }
        let span = draft.block.span.clone();
        let before =
            &self.sections[..self.sections.partition_point(|section| section.span.start < span.start)];
        let heading =
            before.iter().rev().take(64).find(|section| !section.is_tab && !section.title.is_empty());
        let prose_start = self.steps.last().map_or(self.front.span.end, |last| {
            last.expectation.as_ref().map_or(last.span.end, |expected| expected.span.end)
        });
        Step {
            name: attributes
                .name
                .clone()
                .or_else(|| heading.map(|section| section.title.clone()))
                .unwrap_or_default(),
            language: draft.info.language.clone(),
            prose: prose_start.min(span.start)..span.start,
            span,

            context: std::mem::take(&mut draft.context),
            tags: attributes.tags.clone(),

            block: self.blocks.len() - 1,
            attributes,
            ..Step::default()
        }
    }

    fn finish_step(&mut self, mut step: Step, mut scan: Scan) {
        step.number = self.steps.len() + 1;
        step.follows_restart = std::mem::take(&mut self.is_restart_due);
        if step.name.is_empty() {
            step.name = format!("Step {}", step.number);
        }
        step.id = self.identify(&step);
        self.inputs.collect(&mut step, &mut scan, &mut self.problems);
        if step.is_shell() {
            self.problems.extend(reading::typographic_problems(&step, &scan));
            self.problems.extend(reading::unended_heredoc(&step, &scan));
        }
        if step.is_shell() && step.language == "zsh" && crate::syntax::needs_zsh(&step.parseable_script()) {
            step.attributes.interpreter = Some("zsh -e".to_owned());
        }
        self.steps.push(step);
    }

    fn identify(&mut self, step: &Step) -> String {
        let Attributes { cwd, interpreter, ssh, .. } = &step.attributes;
        let path = if let Role::File(file) = &step.role { Some(&file.path) } else { None };
        let mut id = match [cwd.as_ref(), interpreter.as_ref(), ssh.as_ref(), path] {
            [None, None, None, None] => sha256(&step.script),
            place => {
                sha256(place.map(|part| part.map_or("", String::as_str)).join("\0") + "\0" + &step.script)
            }
        };
        id.truncate(12);
        match self.occurrences.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => id,
            occurrence => format!("{id}-{occurrence}"),
        }
    }

    fn first_line(&self, span: &Span) -> Span {
        span.start..self.text[span.clone()].find(['\r', '\n']).map_or(span.end, |length| span.start + length)
    }
}
