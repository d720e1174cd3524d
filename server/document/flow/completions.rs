//! Completes variables in a script, and attributes in an opening fence.

use std::collections::BTreeMap;

use super::{exported_name, mentions_in};
use crate::document::Document;
use crate::document::attributes::KEYS;
use crate::document::info::Info;
use crate::document::inputs::Origin;
use crate::text::{Edit, Span, is_name_char, is_variable_name};

#[derive(Debug, Clone)]
pub struct Completion {
    pub label: String,
    pub detail: String,
    pub edit: Edit,
}

impl Document {
    pub fn completions(&self, offset: usize) -> Vec<Completion> {
        let offset = self.text.floor_char_boundary(offset);
        let before = &self.blocks[..self.blocks.partition_point(|block| block.span.start <= offset)];
        let Some(block) = before.last() else { return Vec::new() };
        let line = self.lines.line_span(&self.text, self.lines.line_of(block.span.start));
        if offset <= line.end && !block.info.is_empty() {
            self.complete_attribute(block.info.start..line.end, offset).unwrap_or_default()
        } else if offset <= block.span.end {
            self.complete_variable(offset).unwrap_or_default()
        } else {
            Vec::new()
        }
    }

    fn complete_variable(&self, offset: usize) -> Option<Vec<Completion>> {
        let word = self.word_at(offset, is_name_char);
        let before = &self.text[..word.start];
        before.strip_suffix('{').unwrap_or(before).strip_suffix('$')?;
        let variables = self
            .inputs
            .iter()
            .filter(|input| input.origin == Origin::Declared && is_variable_name(&input.name));
        let mut details: BTreeMap<&str, String> = variables
            .map(|input| {
                (input.name.as_str(), input.description.clone().unwrap_or_else(|| "An input".to_owned()))
            })
            .collect();
        for step in self.steps.iter().take_while(|step| step.span.start < offset) {
            let assigned = mentions_in(step)
                .0
                .into_iter()
                .filter(|mention| mention.assigns() && step.locate(mention.span.clone()).end < offset);
            let names = assigned
                .map(|mention| &step.script[mention.span])
                .chain(exported_name(step).filter(|_| step.span.end < offset));
            details.extend(names.map(|name| (name, format!("Set in step {}, {}", step.number, step.name))));
        }
        Some(
            details
                .into_iter()
                .map(|(name, detail)| completion(name, detail, &word, name.to_owned()))
                .collect(),
        )
    }

    fn complete_attribute(&self, info: Span, offset: usize) -> Option<Vec<Completion>> {
        let (_, inside) =
            self.text.get(info.start..offset)?.split_once('{').filter(|(_, inside)| !inside.contains('}'))?;
        let word = self.word_at(offset, |c| c.is_alphanumeric() || "_-.".contains(c));
        let typed = inside.get(..inside.len().checked_sub(offset - word.start)?)?;
        let is_json = typed.trim_start().starts_with('"') || typed.is_empty();
        let in_quotes = typed.matches('"').count() % 2 == 1;
        let quoted = |text: &str| if is_json && !in_quotes { format!("\"{text}\"") } else { text.to_owned() };
        let Some(key) = key_awaiting_value(typed, is_json) else {
            let present = Info::parse(&self.text[info]);
            let after = if is_json { if in_quotes { "" } else { ":" } } else { "=" };
            let keys = KEYS
                .iter()
                .filter(|key| present.get(key.name).is_none() || self.text[word.clone()] == *key.name);
            return Some(
                keys.map(|key| completion(key.name, key.detail.to_owned(), &word, quoted(key.name) + after))
                    .collect(),
            );
        };
        if key == "needs" {
            let others = self.steps.iter().filter(|step| !step.span.contains(&offset));
            let named = others.filter_map(|step| Some((step.attributes.name.as_deref()?, step.number)));
            return Some(
                named
                    .map(|(name, number)| completion(name, format!("Step {number}"), &word, quoted(name)))
                    .collect(),
            );
        }
        let key = KEYS.iter().find(|known| known.name == key)?;
        Some(
            key.values
                .iter()
                .map(|value| completion(value, key.detail.to_owned(), &word, quoted(value)))
                .collect(),
        )
    }

    fn word_at(&self, offset: usize, belongs: impl Fn(char) -> bool) -> Span {
        let (before, after) = self.text.split_at(offset);
        before.trim_end_matches(&belongs).len()..self.text.len() - after.trim_start_matches(&belongs).len()
    }
}

/// The key whose value is being typed at the end of `typed`.
fn key_awaiting_value(typed: &str, is_json: bool) -> Option<&str> {
    if !is_json {
        return Some(typed.rsplit(' ').next()?.split_once('=')?.0);
    }
    let (before, value) = typed.rsplit_once(':')?;
    let value = value.trim_start();
    let is_open = match value.chars().next() {
        None => true,
        Some('[') => !value.contains(']'),
        Some(_) => value.starts_with('"') && value.matches('"').count() == 1,
    };
    before.trim_end().trim_end_matches('"').rsplit('"').next().filter(|_| is_open)
}

fn completion(label: &str, detail: String, span: &Span, text: String) -> Completion {
    Completion { label: label.to_owned(), detail, edit: Edit { span: span.clone(), text } }
}
