//! Puts a document together, making steps of the blocks that hold commands.

use std::collections::HashMap;

use super::draft::{Draft, read_all};
use super::excerpt::{Excerpt, with_line_feeds};
use super::hosts::Hosts;
use super::inputs::{Inputs, Requests};
use super::markdown::{self, CodeBlock};
use super::reading::{self, Commands, Language, Reading};
use super::scan::Scan;
use super::step::Form;
use super::{
    Attributes, Block, Document, Expectation, FrontMatter, Problem, Section, Step, alternatives, needs,
    sections,
};
use crate::text::{Span, sha256};

pub fn assemble(document: &mut Document) {
    let text = document.text.as_str();
    let mut problems = Vec::new();
    let front = FrontMatter::read(&with_line_feeds(text), &mut problems);
    let page = markdown::read(text, front.span.end);
    let requests = Requests::read(text, &page);
    let sections = sections::outline(page.headings, text.len());

    let title = front.title.as_ref().or(sections.first().map(|section| &section.title));
    let drafts = read_all(text, page.blocks, &front, &page.directives, title);
    let prompted = drafts.iter().flat_map(Draft::prompted_hosts);
    let mut builder = Builder {
        text,
        front: &front,
        sections: &sections,
        hosts: Hosts::new(&page.directives, prompted),
        inputs: Inputs::new(&front.inputs, requests),
        occurrences: HashMap::with_capacity(drafts.len()),
        steps: Vec::with_capacity(drafts.len()),
        blocks: Vec::with_capacity(drafts.len()),
        problems,
    };
    drafts.into_iter().for_each(|draft| builder.add(draft));
    let Builder { mut steps, mut blocks, inputs, problems, .. } = builder;

    document.choices =
        alternatives::resolve(text, page.tabs, (&sections, &page.rules), (&mut blocks, &mut steps));
    document.inputs = inputs.finish(&mut steps);
    document.title = front
        .title
        .clone()
        .or_else(|| Some(sections.iter().find(|section| section.level == 1)?.title.clone()));
    (document.front_matter, document.sections, document.inline_code) = (front, sections, page.inline_code);
    (document.steps, document.blocks, document.problems) = (steps, blocks, problems);
    document.problems.extend(needs::check(document));
    document.problems.sort_by_key(|problem| problem.span.start);
}

struct Builder<'a> {
    text: &'a str,
    front: &'a FrontMatter,
    sections: &'a [Section],
    hosts: Hosts<'a>,
    inputs: Inputs,
    occurrences: HashMap<String, usize>,
    steps: Vec<Step>,
    blocks: Vec<Block>,
    problems: Vec<Problem>,
}

impl Builder<'_> {
    fn add(&mut self, mut draft: Draft) {
        let mut left_out = None;
        match std::mem::replace(&mut draft.reading, Reading::Nothing) {
            _ if draft.block.hidden => {}
            _ if draft.block.form == Form::Unclosed => self.report_unclosed(&draft),
            Reading::Step(commands, reason) => self.add_steps(&mut draft, *commands, reason),
            Reading::LeftOut(reason) => left_out = Some(reason),
            Reading::Nothing if draft.is_expectation() => self.add_expectation(&draft),
            Reading::Nothing
                if draft.info.error.is_some() && self.text[draft.block.info.clone()].contains("expect") =>
            {
                self.problems.append(&mut draft.problems);
            }
            Reading::Nothing => {}
        }
        if draft.block.form == Form::Unrendered && !draft.block.hidden && left_out.is_none() {
            return;
        }
        let CodeBlock { span, form, info, body: Excerpt { text, map }, hidden, .. } = draft.block;
        let language = draft.info.language;
        self.blocks.push(Block {
            span,
            language,
            text,
            left_out,
            alternatives: Vec::new(),
            hidden,
            form,
            info,
            map,
        });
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

    fn add_steps(&mut self, draft: &mut Draft, commands: Commands, reason: Option<String>) {
        self.problems.append(&mut draft.problems);
        self.problems.extend(commands.problems());
        let Commands { script, scan, prompt, mut hosts, .. } = commands;
        let step = Step { prompt, ..self.blank_step(draft, reason) };
        if hosts.len() < 2 || !self.hosts.are_several {
            self.finish_step(step, script, scan, hosts.pop().and_then(|(_, host)| host));
        } else {
            hosts[0].0 = 0;
            let ends: Vec<usize> =
                hosts.iter().skip(1).map(|(start, _)| *start).chain([script.text.len()]).collect();
            for ((start, host), end) in hosts.into_iter().zip(ends) {
                let mut part = Excerpt::default();
                part.copy(&script, start..end);
                let scan = Scan::of(&part.text);
                self.finish_step(step.clone(), part, scan, host);
            }
        }
        self.warn_of_login(draft);
    }

    /// All of a step that does not depend on its script.
    fn blank_step(&self, draft: &mut Draft, reason: Option<String>) -> Step {
        let mut attributes = std::mem::take(&mut draft.attributes);
        if let Language::Interpreted { interpreter, .. } = draft.language {
            attributes.interpreter.get_or_insert_with(|| interpreter.to_owned());
        }
        let skip_reason = match () {
            () if attributes.excluded => Some("it is marked excludeFromRunAll".to_owned()),
            () if attributes.manual => Some("it is marked manual".to_owned()),
            () => reason,
        };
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
            skip_reason,
            tags: attributes.tags.clone(),
            passed_over: attributes.excluded,
            block: self.blocks.len(),
            attributes,
            ..Step::default()
        }
    }

    fn finish_step(
        &mut self,
        mut step: Step,
        script: Excerpt,
        mut scan: Scan,
        prompted_host: Option<String>,
    ) {
        (step.script, step.map, step.number) = (script.text, script.map, self.steps.len() + 1);
        if step.name.is_empty() {
            step.name = format!("Step {}", step.number);
        }
        step.id = self.identify(&step);
        self.inputs.collect(&mut step, &mut scan, &mut self.problems);
        if step.is_shell() {
            self.problems.extend(reading::typographic_problems(&step, &scan));
            self.problems.extend(reading::unended_heredoc(&step, &scan));
        } else {
            scan = Scan::default();
        }
        self.hosts.place(&mut step, prompted_host.as_deref(), &scan, &mut self.problems);
        self.steps.push(step);
    }

    fn identify(&mut self, step: &Step) -> String {
        let Attributes { cwd, interpreter, ssh, .. } = &step.attributes;
        let mut id = match (cwd, interpreter, ssh) {
            (None, None, None) => sha256(&step.script),
            place => sha256(format!("{place:?}\0{}", step.script)),
        };
        id.truncate(12);
        match self.occurrences.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => id,
            occurrence => format!("{id}-{occurrence}"),
        }
    }

    fn warn_of_login(&mut self, draft: &Draft) {
        let Some(step) = self.steps.last() else { return };
        let lead_in = &draft.block.lead_in;
        if step.host.is_none()
            && step.attributes.ssh.is_none()
            && !step.script.contains("ssh")
            && let Some(span) = reading::login_in(&self.text[lead_in.clone()])
        {
            let message = "The guide says to log in to another machine, but the step below runs here. Use --ssh, or give it an `ssh` attribute.";
            self.problems.push(Problem::warning(
                "other-host",
                super::excerpt::shift(span, lead_in.start),
                message,
            ));
        }
    }

    fn first_line(&self, span: &Span) -> Span {
        span.start..self.text[span.clone()].find(['\r', '\n']).map_or(span.end, |length| span.start + length)
    }
}
