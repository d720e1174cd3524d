//! Gives a step the values it needs: inputs, `--var` and earlier output.

use std::collections::{BTreeMap, HashSet};

use super::RunRequest;
use super::filling::Filling;
use super::task::Task;
use crate::config::Settings;
use crate::document::{Document, Input, InputValue};
use crate::error::{Error, Result};
use crate::front::{Detail, Front, StepRef};
use crate::secrets::{MASK, Masker, Taint, is_secret};
use crate::target::Target;
use crate::text::{Edit, has_word, is_variable_name, shell_quote};

/// The most of a step's output that later steps can use. Linux starts no program with a variable of 128 KiB.
const MAX_OUTPUT_VARIABLE: usize = 120 << 10;

/// The values that outlast a run.
#[derive(Clone, Default)]
pub(super) struct Answers {
    /// What was typed for each input, which the next run offers again.
    typed: BTreeMap<String, String>,
    /// Runme's `$__` and the outputs of steps with upper-case names; `None` for one that is too large.
    outputs: BTreeMap<String, Option<String>>,
}

pub(super) struct Inputs<'a> {
    values: BTreeMap<String, InputValue>,
    /// (site, name) of the values that have been exported, or whose absence was dealt with.
    settled: HashSet<(String, String)>,
    /// Secrets that a resumed run was given again, for the shell's variables of those names.
    recovered: BTreeMap<String, String>,
    answers: &'a mut Answers,
    masker: &'a Masker,
    settings: &'a Settings,
}

impl<'a> Inputs<'a> {
    pub fn new(request: &'a RunRequest, answers: &'a mut Answers, masker: &'a Masker) -> Self {
        let RunRequest { document, options, settings, .. } = request;
        let (values, settled, recovered) = Default::default();
        let mut inputs = Self { values, settled, recovered, answers, masker, settings };
        for (name, text) in options.variables.iter().chain(&options.secrets) {
            let input = document.input_answering_to(name);
            let secret = options.secrets.contains_key(name)
                || input.is_some_and(|input| input.secret)
                || is_secret(name, text);
            inputs.set(input.map_or(name, |input| &input.name), text.clone(), secret);
        }
        inputs
    }

    pub fn set(&mut self, name: &str, text: String, secret: bool) {
        if secret {
            self.masker.add(&text);
            self.masker.mark(name, Taint::Secret);
        }
        self.masker.add_variable(name, &text);
        let secret = secret || self.masker.withholds(name, &text);
        self.values.insert(name.to_owned(), InputValue { text, secret });
    }

    /// For another round of a section. Each shell is given the new value again.
    pub fn assign(&mut self, name: &str, text: String) {
        self.settled.retain(|(_, settled)| settled != name);
        self.set(name, text, false);
    }

    /// Gives a variable the value that `--env-file` has for it, if any.
    pub fn take_from_env_file(&mut self, name: &str) -> bool {
        let value = self.settings.env_file_value(name).map(str::to_owned);
        value.map(|text| self.set(name, text, false)).is_some()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|value| value.text.as_str())
    }

    pub fn recover(&mut self, name: &str, secret: String) {
        self.masker.add(&secret);
        self.recovered.insert(name.to_owned(), secret);
    }

    pub fn recovered(&self, name: &str) -> Option<&str> {
        self.recovered.get(name).map(String::as_str).or_else(|| self.get(name))
    }

    pub fn provides(&self, name: &str) -> bool {
        self.values.contains_key(name) || self.answers.outputs.contains_key(name)
    }

    pub fn answers(&self) -> &Answers {
        self.answers
    }

    /// The values that may be stored.
    pub fn storable(&self) -> BTreeMap<String, String> {
        let plain = self
            .values
            .iter()
            .filter(|(name, value)| !value.secret && !self.masker.withholds(name, &value.text));
        plain.map(|(name, value)| (name.clone(), value.text.clone())).collect()
    }

    /// Looks for mistakes in `--var`.
    pub fn check(
        &self,
        given: &BTreeMap<String, String>,
        document: &Document,
        front: &dyn Front,
    ) -> Result<()> {
        for input in document.inputs.iter().filter(|input| !input.choices.is_empty()) {
            if self.values.get(&input.name).is_some_and(|value| !input.choices.contains(&value.text)) {
                let choices = input.choices.join(", ");
                return Err(Error::bad_input(format!("--var {} must be one of: {choices}.", input.name)));
            }
        }
        for name in given.keys() {
            if document.input_answering_to(name).is_none() && !document.text.contains(name) {
                front.warn(&format!(
                    "--var {name} names nothing in the guide. `mdstep list` shows its inputs."
                ));
            }
        }
        Ok(())
    }

    pub fn missing<'d>(&self, task: &Task, document: &'d Document) -> Vec<&'d Input> {
        let names = task.source(document).map_or(&[][..], |step| &step.inputs);
        names
            .iter()
            .filter(|name| !self.values.contains_key(*name))
            .filter_map(|name| document.input(name))
            .collect()
    }

    /// Settles every input of the task. Unless `is_attended`, a default is taken with no question.
    pub async fn obtain(
        &mut self,
        task: &Task,
        document: &Document,
        front: &dyn Front,
        is_attended: bool,
    ) -> Result<()> {
        for input in self.missing(task, document) {
            if let Some((text, source)) = self.outside_value(input, &task.target) {
                if !input.choices.is_empty() && !input.choices.contains(&text) {
                    return Err(Error::bad_input(format!(
                        "{source} must be one of: {}.",
                        input.choices.join(", ")
                    )));
                }
                front.info(&format!("Using {source}."));
                self.set(&input.name, text, input.secret);
                continue;
            }
            let default = self.answers.typed.get(&input.name).or(input.default.as_ref()).cloned();
            let text = match default {
                Some(default) if !is_attended => default,
                _ if !front.attended() => return Err(missing(input, &task.step)),
                _ => ask_for_input(input, default, front).await.ok_or_else(Error::interrupted)?,
            };
            self.answers.typed.insert(input.name.clone(), text.clone());
            self.set(&input.name, text, input.secret);
        }
        Ok(())
    }

    /// Puts the values in. That comes before the audit, so what is approved is what runs.
    pub fn fill(&self, task: &mut Task, document: &Document) -> Result<()> {
        let mut edits = vec![Edit { span: 0..0, text: self.export_variables(task, document) }];
        if let Some(step) = task.source(document) {
            if let Some(input) = self.missing(task, document).first() {
                return Err(missing(input, &task.step));
            }
            let filled = document.fill(step, &self.values)?;
            filled.secrets.iter().for_each(|(name, _)| self.masker.mark(name, Taint::Derived));
            task.variables.extend(filled.secrets.into_iter().chain(filled.variables));
            edits.extend(filled.edits);
        }
        task.filling = Filling::new(&task.script, edits);
        task.script = task.filling.filled().to_owned();
        for (name, output) in self.answers.outputs.iter().filter(|(name, _)| has_word(&task.script, name)) {
            let too_large = || {
                Error::bad_input(format!(
                    "Line {}: {} uses ${name}, but that output is larger than {} KiB. Pass it on in a file.",
                    task.step.line,
                    task.step,
                    MAX_OUTPUT_VARIABLE >> 10
                ))
            };
            task.variables.push((name.clone(), output.clone().ok_or_else(too_large)?));
        }
        Ok(())
    }

    /// An amended task's script as the guide should hold it; `None` if a value of this run cannot be taken out.
    pub fn unfill(&self, task: &Task) -> Option<String> {
        task.filling.without_values(&task.script, self.values.values().map(|value| value.text.as_str()))
    }

    /// The task is about to run, so its shell will hold what was exported for it.
    pub fn note_exports(&mut self, task: &Task, document: &Document) {
        let site = task.shell_id();
        let names: Vec<_> =
            self.plain_variables(&site, document).map(|(name, _)| (site.clone(), name.clone())).collect();
        self.settled.extend(names);
    }

    /// True the first time for a variable that the task's shell lacks.
    pub fn note_absence(&mut self, task: &Task, name: &str) -> bool {
        self.settled.insert((task.shell_id(), format!("${name}")))
    }

    /// Runme keeps the last output in `$__`, and that of a step with an upper-case name under that name.
    /// `is_whole` unless the middle of `output` was left out.
    pub fn keep_output(&mut self, task: &Task, output: &str, is_whole: bool) {
        let value = (is_whole && output.len() <= MAX_OUTPUT_VARIABLE)
            .then(|| output.trim_end_matches('\n').replace('\0', ""));
        let named = task.attributes.name.as_deref();
        let named = named.filter(|name| is_variable_name(name) && *name == name.to_ascii_uppercase());
        for name in named.into_iter().chain(["__"]) {
            self.masker.add_variable(name, value.as_deref().unwrap_or_default());
            self.answers.outputs.insert(name.to_owned(), value.clone());
        }
    }

    /// The value and where it is from. A guide cannot draw the environment into a sandbox or to another host.
    fn outside_value(&self, input: &Input, target: &Target) -> Option<(String, String)> {
        let is_here = matches!(target, Target::Local | Target::Overlay(_));
        let in_file = |name: &String| {
            Some((self.settings.env_file_value(name)?.to_owned(), format!("{name} from --env-file")))
        };
        let inherited = |name: &String| {
            Some((self.settings.environment_value(name)?, format!("{name} from the environment")))
        };
        let names = variables_for(input);
        names.iter().find_map(in_file).or_else(|| names.iter().filter(|_| is_here).find_map(inherited))
    }

    /// Values that are no input of any step, and so become variables of each shell.
    fn plain_variables<'s>(
        &'s self,
        site: &'s str,
        document: &'s Document,
    ) -> impl Iterator<Item = (&'s String, &'s InputValue)> {
        self.values.iter().filter(move |(name, _)| {
            is_variable_name(name)
                && !self.settled.contains(&(site.to_owned(), (*name).clone()))
                && document.input(name).is_none()
        })
    }

    /// Returns the lines that export them, and gives the task those that its text must not hold.
    fn export_variables(&self, task: &mut Task, document: &Document) -> String {
        let (site, mut exports) = (task.shell_id(), String::new());
        for (name, value) in self.plain_variables(&site, document) {
            // A step that names one gets it when it is filled.
            if task.index.is_some() && !task.is_data && has_word(&task.script, name) {
                continue;
            }
            if value.secret || !task.is_bash() {
                task.variables.push((name.clone(), value.text.clone()));
                task.details
                    .push((format!("${name}"), if value.secret { MASK } else { &value.text }.to_owned()));
            } else {
                exports += &format!("export {name}={}\n", shell_quote(&value.text));
            }
        }
        exports
    }
}

async fn ask_for_input(input: &Input, default: Option<String>, front: &dyn Front) -> Option<String> {
    let mut title = format!("Value for {}", input.name);
    if let Some(description) = &input.description {
        title += &format!(" ({description})");
    }
    if !input.choices.is_empty() {
        let options: Vec<&str> = input.choices.iter().map(String::as_str).collect();
        return Some(input.choices[front.choose(&title, Detail::None, &options).await?].clone());
    }
    if input.secret && default.is_some() {
        title += "; leave it empty to keep the current one";
    }
    loop {
        let answer = front.value(&title, default.as_deref().filter(|_| !input.secret), input.secret).await?;
        match &default {
            _ if !answer.is_empty() => return Some(answer),
            Some(default) => return Some(default.clone()),
            // An empty value turns a path such as /srv/<app> into its parent.
            None if front.confirm(&format!("Leave {} empty?", input.name), Detail::None).await => {
                return Some(answer);
            }
            None => {}
        }
    }
}

/// The variables that can stand for an input. `API_TOKEN` answers `<api-token>`, but `PORT` is too common for `<port>`.
fn variables_for(input: &Input) -> Vec<String> {
    let spelt = input.secret.then(|| input.name.to_uppercase().replace(['-', ' '], "_"));
    let names = input.aliases.iter().cloned().chain([input.name.clone()]).chain(spelt);
    names.filter(|name| is_variable_name(name)).collect()
}

fn missing(input: &Input, step: &StepRef) -> Error {
    let flag = shell_quote(&input.name);
    let about = input.description.as_ref().map(|about| format!(" ({about})")).unwrap_or_default();
    let remedy = match (
        input.secret,
        variables_for(input).into_iter().find(|name| !name.contains(char::is_lowercase)),
    ) {
        (false, _) => format!("--var {flag}=VALUE"),
        (true, None) => format!("--var-from {flag}=COMMAND or --var-file {flag}=FILE"),
        (true, Some(name)) => {
            format!("--var-from {flag}=COMMAND, --var-file {flag}=FILE, or {name} in --env-file")
        }
    };
    Error::bad_input(format!(
        "Line {}: {step} needs the input \"{}\"{about}. Give it with {remedy}.",
        step.line, input.name
    ))
}
