//! The values that a guide leaves to its reader: placeholders, prompting exports and declared inputs.

mod assignments;
mod escape;
mod fill;
mod literals;
mod placeholders;

use std::collections::{HashMap, HashSet};

pub use fill::Filled;
pub use placeholders::{Placeholder, mask};

use super::scan::Scan;
use super::{Problem, Step};
use crate::secrets::is_secret_name;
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
        let plain = |text: &str| text.trim_matches(['<', '>']).to_lowercase().replace([' ', '_'], "-");
        match self.origin {
            Origin::Placeholder => {
                plain(&self.name) == plain(name) || self.aliases.iter().any(|alias| alias == name)
            }
            Origin::Export | Origin::Declared => self.name == name,
        }
    }

    /// A variable of the shell, which no placeholder stands for.
    pub fn variable(name: &str) -> Self {
        Self { name: name.to_owned(), secret: is_secret_name(name), ..Self::default() }
    }
}

/// Gathers a document's inputs, step by step.
pub(super) struct Inputs {
    all: Vec<Input>,
    by_name: HashMap<String, usize>,
    declared: usize,
}

impl Inputs {
    pub fn new(declared: &[Input]) -> Self {
        let by_name = declared.iter().enumerate().map(|(index, input)| (input.name.clone(), index)).collect();
        Self { all: declared.to_vec(), by_name, declared: declared.len() }
    }

    /// Notes the step's inputs, and leaves in `scan` that of its parseable script.
    pub fn collect(&mut self, step: &mut Step, scan: &mut Scan, problems: &mut Vec<Problem>) {
        if !step.attributes.verbatim {
            step.placeholders = if step.is_shell() {
                placeholders::in_shell(&step.script, scan)
            } else {
                placeholders::in_program(&step.script)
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
            used.push(self.add_placeholder(&step.script, placeholder));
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

    fn add_placeholder(&mut self, script: &str, placeholder: &mut Placeholder) -> usize {
        let variable = placeholder.assigned_to(script);
        let mut aliases: Vec<String> = variable.iter().map(|name| (*name).to_owned()).collect();
        let known = self.by_name.get(&placeholder.name).map(|index| &self.all[*index]);
        // `USER=CHANGEME` and `PASSWORD=CHANGEME` want different values.
        if let (Some(variable), Some(known)) = (variable, known)
            && placeholder.is_generic()
            && known.aliases != aliases
        {
            aliases = vec![std::mem::replace(&mut placeholder.name, variable.to_owned())];
        }
        let name = placeholder.name.clone();
        let secret = is_secret_name(&name.to_uppercase().replace(['-', ' '], "_"))
            || variable.is_some_and(is_secret_name);
        let description = variable.map(|variable| format!("The value of {variable}"));
        self.add(Input {
            name,
            description,
            secret,
            aliases,
            origin: Origin::Placeholder,
            ..Input::default()
        })
    }

    fn add(&mut self, input: Input) -> usize {
        let index = *self.by_name.entry(input.name.clone()).or_insert(self.all.len());
        match self.all.get_mut(index) {
            Some(known) => known.secret |= input.secret && index >= self.declared,
            None => self.all.push(input),
        }
        index
    }
}
