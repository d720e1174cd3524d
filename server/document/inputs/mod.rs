//! The values that a guide leaves to its reader: placeholders, what its prose says to replace,
//! prompting exports and declared inputs.

mod assignments;
mod cues;
mod escape;
mod fill;
mod hints;
mod index;
mod literal_text;
mod literals;
mod placeholders;
mod requests;
mod sentences;

use std::collections::{HashMap, HashSet};

pub use fill::Filled;
pub(super) use index::Index;
pub use placeholders::{Placeholder, mask};
pub(super) use requests::Requests;

use super::{Problem, Step};
use crate::secrets::is_secret_name;
use crate::syntax::scan::Scan;
use crate::text::is_name_char;

/// Filling one takes a pass over the step.
const MAX_PLACEHOLDERS: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct Input {
    /// What `--var` calls it.
    pub name: String,
    pub description: Option<String>,
    pub default: Option<String>,
    pub choices: Vec<String>,
    pub secret: bool,
    /// What else `--var` may call it: `TOKEN`, for `TOKEN=<your-token>`.
    pub aliases: Vec<String>,
    pub(super) origin: Origin,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Origin {
    Placeholder,
    Export,
    #[default]
    Declared,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputValue {
    pub text: String,
    pub secret: bool,
}

impl Input {
    /// Whether `--var name=...` means this input. Case, and spaces against `-` and `_`, do not count.
    pub fn answers_to(&self, name: &str) -> bool {
        match self.origin {
            Origin::Placeholder => {
                plain_name(&self.name) == plain_name(name) || self.aliases.iter().any(|alias| alias == name)
            }
            Origin::Export | Origin::Declared => self.name == name,
        }
    }

    /// A variable of the shell, which no placeholder stands for.
    pub fn variable(name: &str) -> Self {
        Self { name: name.to_owned(), secret: is_secret_name(name), ..Self::default() }
    }
}

fn plain_name(name: &str) -> String {
    name.trim_matches(['<', '>', '[', ']', '{', '}']).to_lowercase().replace([' ', '_'], "-")
}

/// Gathers a document's inputs, step by step.
pub(super) struct Inputs {
    all: Vec<Input>,
    by_name: HashMap<String, usize>,
    declared: usize,
    requests: Requests,
}

impl Inputs {
    pub fn new(declared: &[Input], requests: Requests) -> Self {
        let by_name = declared.iter().enumerate().map(|(index, input)| (input.name.clone(), index)).collect();
        Self { all: declared.to_vec(), by_name, declared: declared.len(), requests }
    }

    /// Notes the step's inputs, and leaves in `scan` that of its parseable script.
    pub fn collect(&mut self, step: &mut Step, scan: &mut Scan, problems: &mut Vec<Problem>) {
        if !step.attributes.verbatim {
            let requested =
                self.requests.find(&step.script, step.is_shell().then_some(scan), step.span.start);
            step.placeholders = if step.is_shell() {
                placeholders::in_shell(&step.script, scan, requested)
            } else if step.role.is_plain_text() {
                placeholders::in_text(&step.script, requested)
            } else {
                placeholders::in_program(&step.script, requested)
            };
        }
        if step.placeholders.len() > MAX_PLACEHOLDERS {
            let message = format!(
                "This step has more than {MAX_PLACEHOLDERS} placeholders. Split it, or mark it `verbatim`."
            );
            problems.push(Problem::error("too-large", step.locate(0..1), message));
            step.placeholders.truncate(MAX_PLACEHOLDERS);
        }
        if !step.placeholders.is_empty() {
            *scan = Scan::of(&step.parseable_script());
        }
        let mut used = Vec::new();
        for placeholder in &mut step.placeholders {
            used.push(self.add_placeholder(&step.script, step.span.start, placeholder));
        }
        if step.is_shell() && !step.attributes.verbatim && step.script.contains("export") {
            let exports = assignments::find(step, scan).into_iter().filter_map(|found| found.as_input());
            used.extend(exports.map(|input| self.add(input)));
        }
        if self.declared > 0 {
            let words = step.script.split(|c| !is_name_char(c));
            used.extend(
                words.filter_map(|word| self.by_name.get(word)).filter(|index| **index < self.declared),
            );
        }
        let mut seen = HashSet::new();
        step.inputs = used
            .into_iter()
            .filter(|index| seen.insert(*index))
            .map(|index| self.all[index].name.clone())
            .collect();
    }

    /// A declared input that no step mentions is for the programs that they start, so all of them get it.
    pub fn finish(self, steps: &mut [Step]) -> Vec<Input> {
        let mentioned: HashSet<&String> = steps.iter().flat_map(|step| &step.inputs).collect();
        let unmentioned = self.all[..self.declared]
            .iter()
            .map(|input| &input.name)
            .filter(|name| !mentioned.contains(name));
        let unmentioned: Vec<String> = unmentioned.take(MAX_PLACEHOLDERS / 10).cloned().collect();
        steps.iter_mut().for_each(|step| step.inputs.extend_from_slice(&unmentioned));
        self.all
    }

    /// `offset` is that of the step.
    fn add_placeholder(&mut self, script: &str, offset: usize, placeholder: &mut Placeholder) -> usize {
        let (text, hint) = (&script[placeholder.span.clone()], placeholder.name.clone());
        let variable = placeholder.assigned_to(script);
        let mut aliases: Vec<String> = variable.iter().map(|name| (*name).to_owned()).collect();
        let mut description = variable.map(|variable| format!("The value of {variable}"));
        if let Some(variable) = variable
            && !self.claim(placeholder, variable)
        {
            aliases.clear();
            description = Some(hint.clone());
            placeholder.name = variable.to_owned();
        }
        let request = self.requests.about(text, offset).or_else(|| self.requests.about(&hint, offset));
        let secret = is_secret_name(&hint)
            || variable.is_some_and(is_secret_name)
            || request.is_some_and(|request| request.is_secret);
        // An example of a secret is public, so it is never offered.
        placeholder.is_example &= !secret;
        self.add(Input {
            name: placeholder.name.clone(),
            description: request.map(|request| request.sentence.clone()).or(description),
            default: placeholder.is_example.then(|| text.to_owned()),
            secret,
            aliases,
            origin: Origin::Placeholder,
            ..Input::default()
        })
    }

    /// Whether `variable` may take the input of the placeholder's name. `A=<id>` and `B=<id>` want two values.
    fn claim(&mut self, placeholder: &Placeholder, variable: &str) -> bool {
        let Some(&index) = self.by_name.get(&placeholder.name) else { return true };
        let known = &mut self.all[index];
        match known.aliases.first() {
            // As `http_proxy` and `HTTP_PROXY` are.
            Some(owner) => owner.eq_ignore_ascii_case(variable),
            None if placeholder.is_generic() => false,
            None if known.origin == Origin::Placeholder => {
                known.aliases.push(variable.to_owned());
                true
            }
            None => true,
        }
    }

    fn add(&mut self, input: Input) -> usize {
        let index = *self.by_name.entry(input.name.clone()).or_insert(self.all.len());
        match self.all.get_mut(index) {
            Some(known) if index >= self.declared => {
                known.secret |= input.secret;
                known.description = known.description.take().or(input.description);
            }
            Some(_) => {}
            None => self.all.push(input),
        }
        index
    }
}
