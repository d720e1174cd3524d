//! The sample output that a session shows between its commands.

use std::collections::BTreeSet;

use super::excerpt::lines;
use super::{Block, Document, Expectation, Step};

impl Document {
    /// What the step's own block shows it printing. `None` if the block has no prompts.
    pub fn sample(&self, step: &Step) -> Option<Expectation> {
        step.prompt.as_ref()?;
        let text: String = self.sample_lines(step).into_iter().flat_map(|(_, line)| [line, "\n"]).collect();
        Some(Expectation {
            text,
            span: self.blocks.get(step.block)?.span.clone(),
            is_sample: true,
            ..Expectation::default()
        })
    }

    /// Makes the sample of each session that is marked `expect` its expectation.
    pub(super) fn expect_samples(&mut self) {
        for index in 0..self.steps.len() {
            let step = &self.steps[index];
            if step.attributes.expect && step.expectation.is_none() {
                self.steps[index].expectation = self.sample(step);
            }
        }
    }

    /// Each with its line in the document, from 0. Blank lines are left out, as they may be only layout.
    pub(super) fn sample_lines(&self, step: &Step) -> Vec<(usize, &str)> {
        let own = self.command_lines(step);
        let next = self.steps.get(step.number).filter(|next| next.block == step.block);
        let end = next.and_then(|next| self.command_lines(next).first().copied()).unwrap_or(usize::MAX);
        let (start, prompt) =
            (own.first().copied().unwrap_or(end), step.prompt.as_deref().unwrap_or_default().trim());
        let is_sample = |(line, text): &(usize, &str)| {
            let is_prompted = text.trim() == prompt || text.trim_start().starts_with(&format!("{prompt} #"));
            (start..end).contains(line) && !own.contains(line) && !text.is_empty() && !is_prompted
        };
        self.blocks
            .get(step.block)
            .into_iter()
            .flat_map(|block| self.body_lines(block))
            .filter(is_sample)
            .collect()
    }

    pub(super) fn command_lines(&self, step: &Step) -> BTreeSet<usize> {
        lines(&step.script).map(|(at, _)| self.lines.line_of(step.map.source(at))).collect()
    }

    pub(super) fn body_lines<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = (usize, &'a str)> {
        lines(&block.text).map(|(at, text)| (self.lines.line_of(block.map.source(at)), text.trim_end()))
    }
}
