//! Assignments, which `--var` overrides, and Runme's exports that prompt.

use super::{Input, Origin};
use crate::document::Step;
use crate::document::flow::variables;
use crate::syntax::scan::{Scan, assigned_name, unquote};
use crate::text::{Span, is_variable_name};

pub struct Assignment<'a> {
    pub name: &'a str,
    /// In the script.
    pub value: Span,
    text: &'a str,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Literal,
    /// `NAME=$(date)`, but not `NAME="$NAME-old"`, which builds on the value that was given.
    Computed,
    /// `export NAME=some words`: the words are a question.
    Question,
    /// Under `promptEnv: always`: the value is a suggestion.
    Suggestion,
}

impl Assignment<'_> {
    pub fn as_input(&self) -> Option<Input> {
        let input = Input { origin: Origin::Export, ..Input::variable(self.name) };
        match self.kind {
            Kind::Literal | Kind::Computed => None,
            Kind::Question => Some(Input { description: Some(self.text.to_owned()), ..input }),
            Kind::Suggestion => {
                Some(Input { default: Some(unquote(self.text)).filter(|text| !text.is_empty()), ..input })
            }
        }
    }

    pub fn name_start(&self) -> usize {
        self.value.start - self.name.len() - "=".len()
    }

    pub fn is_computed(&self) -> bool {
        self.kind == Kind::Computed
    }

    pub fn is_question(&self) -> bool {
        self.kind == Kind::Question
    }
}

/// `scan` is that of the step's parseable script.
pub fn find<'a>(step: &'a Step, scan: &Scan) -> Vec<Assignment<'a>> {
    let script = step.script.as_str();
    let prompts = step.attributes.prompt_env;
    let mut found = Vec::new();
    for command in &scan.commands {
        let first = &script[command[0].clone()];
        let words = if matches!(first, "export" | "declare" | "readonly" | "typeset") {
            &command[1..]
        } else {
            command.as_slice()
        };
        if let Some(question) =
            question(script, words).filter(|_| first == "export" && prompts != Some(false))
        {
            found.push(question);
        } else if words.len() < command.len()
            || words.iter().all(|word| assigned_name(&script[word.clone()]).is_some())
        {
            let kind =
                if first == "export" && prompts == Some(true) { Kind::Suggestion } else { Kind::Literal };
            let assignments = words.iter().filter_map(|word| assignment(script, word.clone(), kind));
            found.extend(assignments.filter_map(|found| match is_literal(found.text) {
                true => Some(found),
                false if found.text.starts_with('(') || builds_on_itself(&found) => None,
                false => Some(Assignment { kind: Kind::Computed, ..found }),
            }));
        }
    }
    let overlaps = |value: &Span| {
        step.placeholders
            .iter()
            .any(|placeholder| placeholder.span.start < value.end && value.start < placeholder.span.end)
    };
    found.retain(|found| !overlaps(&found.value));
    found
}

fn assignment(script: &str, span: Span, kind: Kind) -> Option<Assignment<'_>> {
    let (name, text) = script[span.clone()].split_once('=').filter(|(name, _)| is_variable_name(name))?;
    Some(Assignment { name, value: span.end - text.len()..span.end, text, kind })
}

/// `export A=1 B` exports two names, so the further words must read as prose.
fn question<'a>(script: &'a str, words: &[Span]) -> Option<Assignment<'a>> {
    let (first, last) = (words.first()?, words.last()?);
    let line_end = first.start + script[first.start..].bytes().take(1024).position(|byte| byte == b'\n')?;
    let found = assignment(script, first.start..last.end.min(line_end), Kind::Question)?;
    let mut further = words[1..].iter().map(|word| &script[word.clone()]);
    let is_prose = further
        .any(|word| word.contains(|c: char| c.is_lowercase() || !c.is_ascii()) && !word.contains('_'))
        || (words.len() > 1 && found.text.starts_with("Enter "));
    (is_prose
        && !found.text.starts_with(['"', '\'', ' ', '“', '‘'])
        && !found.text.contains(['=', '$', '`', '\\']))
    .then_some(found)
}

fn builds_on_itself(found: &Assignment) -> bool {
    let text = found.text;
    let is_own = |mention: &variables::Mention| text[mention.span.clone()] == *found.name;
    text.contains(found.name) && variables::mentions(text, &Scan::of(text)).iter().any(is_own)
}

fn is_literal(value: &str) -> bool {
    let is_single_quoted =
        value.starts_with('\'') && value.ends_with('\'') && value.matches('\'').count() == 2;
    is_single_quoted || !(value.contains(['$', '`']) || value.starts_with('('))
}
