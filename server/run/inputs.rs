//! Gives a step the values it needs: inputs, `--var` and earlier output.

use std::collections::{BTreeMap, HashSet};

use super::flow::{Flow, Run};
use super::task::Task;
use super::{Detail, RunRequest, StepRef};
use crate::document::{FreeVariable, Input, InputValue};
use crate::error::{Error, Result};
use crate::secrets::{Masker, is_secret_name};
use crate::syntax::noninteractive;
use crate::text::{self, has_word, is_variable_name, shell_quote};

#[derive(Default)]
pub(super) struct Inputs {
    pub values: BTreeMap<String, InputValue>,
    /// Variables that a resumed run was given again, since the journal holds no secrets.
    pub secrets_to_restore: Vec<(String, String)>,
    /// (target, name) of the values that have been exported, or whose absence was dealt with.
    pub settled: HashSet<(String, String)>,
    pub free_variables: std::sync::OnceLock<Vec<Vec<FreeVariable>>>,
}

impl Inputs {
    pub fn given(request: &RunRequest, masker: &Masker) -> Self {
        let mut inputs = Self::default();
        for (name, text) in &request.options.variables {
            let known = &request.document.inputs;
            let input = known
                .iter()
                .find(|input| input.name == *name)
                .or_else(|| known.iter().find(|input| input.answers_to(name)));
            let secret = input.is_some_and(|input| input.secret) || is_secret_name(name);
            inputs.set(input.map_or(name, |input| &input.name), text.clone(), secret, masker);
        }
        inputs
    }

    pub fn set(&mut self, name: &str, text: String, secret: bool, masker: &Masker) {
        if secret {
            masker.add(&text);
        }
        let secret = secret || masker.holds_secret(&text);
        self.values.insert(name.to_owned(), InputValue { text, secret });
    }
}

impl Run<'_> {
    /// Completes the task's script, or returns an earlier step that the user wants to run first.
    pub(super) async fn prepare(&mut self, task: &mut Task) -> Flow<Option<Task>> {
        self.start_early(&task.target).await?;
        if let Some(earlier) = self.check_free_variables(task).await? {
            return Ok(Some(earlier));
        }
        for input in self.missing_inputs(task) {
            self.obtain(&input, &task.step).await?;
        }
        self.fill(task)?;
        Ok(None)
    }

    /// Settles every input now, because nobody is watching later.
    pub(super) async fn gather_inputs(&mut self) -> Result<()> {
        let here = |task: &&Task| !self.is_beyond_rehearsal(task);
        let needs = |task: &Task| {
            self.missing_inputs(task).into_iter().map(|input| (input, task.step.clone())).collect::<Vec<_>>()
        };
        for (input, step) in self.agenda.tasks().filter(here).flat_map(needs).collect::<Vec<_>>() {
            if !self.inputs.values.contains_key(&input.name) {
                self.obtain(&input, &step).await?;
            }
        }
        Ok(())
    }

    pub(super) fn missing_inputs(&self, task: &Task) -> Vec<Input> {
        let names = task.source(self.document).map_or(&[][..], |step| &step.inputs);
        let describe = |name: &String| self.document.inputs.iter().find(|input| input.name == *name).cloned();
        names.iter().filter(|name| !self.inputs.values.contains_key(*name)).filter_map(describe).collect()
    }

    /// Applies inputs and rewrites. They come before the audit, so what is approved is what runs.
    pub(super) fn fill(&self, task: &mut Task) -> Result<()> {
        if let Some(step) = task.source(self.document) {
            if let Some(input) = self.missing_inputs(task).first() {
                return Err(missing(input, &task.step));
            }
            let filled = self.document.fill(step, &self.inputs.values)?;
            (task.script, task.variables) = (filled.script, [filled.secrets, filled.variables].concat());
        }
        if self.request.options.noninteractive && task.attributes.interpreter.is_none() {
            task.script = text::apply(&task.script, &noninteractive::edits(&task.script));
        }
        self.export_variables(task);
        let memory = self.session.memory.lock();
        let used = memory.outputs.iter().filter(|(name, _)| has_word(&task.script, name));
        task.variables.extend(used.map(|(name, output)| (name.clone(), output.clone())).collect::<Vec<_>>());
        Ok(())
    }

    /// The task is about to run, so its shell will hold what was exported for it.
    pub(super) fn note_exports(&mut self, task: &Task) {
        let names: Vec<_> =
            self.plain_variables(task).map(|(name, _)| (task.target.label(), name.clone())).collect();
        self.inputs.settled.extend(names);
    }

    /// Looks for mistakes in `--var`.
    pub(super) fn check_given_values(&self) -> Result<()> {
        for input in self.document.inputs.iter().filter(|input| !input.choices.is_empty()) {
            if self.inputs.values.get(&input.name).is_some_and(|value| !input.choices.contains(&value.text)) {
                return Err(Error::bad_input(format!(
                    "--var {} must be one of: {}.",
                    input.name,
                    input.choices.join(", ")
                )));
            }
        }
        for name in self.request.options.variables.keys() {
            if !self.document.inputs.iter().any(|input| input.answers_to(name))
                && !self.document.text.contains(name)
            {
                self.front.warn(&format!(
                    "--var {name} names nothing in the guide. `mdstep list` shows its inputs."
                ));
            }
        }
        Ok(())
    }

    /// Values that are no input of any step, and so become variables of each shell.
    fn plain_variables<'s>(&'s self, task: &'s Task) -> impl Iterator<Item = (&'s String, &'s InputValue)> {
        self.inputs.values.iter().filter(move |(name, _)| {
            is_variable_name(name)
                && !self.document.inputs.iter().any(|input| input.name == **name)
                && !self.inputs.settled.contains(&(task.target.label(), (*name).clone()))
        })
    }

    fn export_variables(&self, task: &mut Task) {
        let (mut exports, mut hidden, mut rows) = (String::new(), Vec::new(), Vec::new());
        // A step that names one got it when it was filled.
        let is_unnamed = |name: &str| task.index.is_none() || !has_word(&task.script, name);
        for (name, value) in self.plain_variables(task).filter(|(name, _)| is_unnamed(name)) {
            if value.secret || task.attributes.interpreter.is_some() {
                hidden.push((name.clone(), value.text.clone()));
                rows.push((format!("${name}"), self.session.masker.mask(&value.text)));
            } else {
                exports += &format!("export {name}={}\n", shell_quote(&value.text));
            }
        }
        task.script.insert_str(0, &exports);
        task.variables.extend(hidden);
        task.details.extend(rows);
    }

    async fn obtain(&mut self, input: &Input, step: &StepRef) -> Result<()> {
        let remembered = self.session.memory.lock().inputs.get(&input.name).map(|value| value.text.clone());
        let default = remembered.or_else(|| input.default.clone());
        let text = match default {
            Some(default) if !self.is_attended() => default,
            _ if !self.front.attended() => return Err(missing(input, step)),
            _ => self.ask_for_input(input, default).await.ok_or_else(Error::interrupted)?,
        };
        self.inputs.set(&input.name, text, input.secret, &self.session.masker);
        self.session
            .memory
            .lock()
            .inputs
            .extend(self.inputs.values.get_key_value(&input.name).map(|(k, v)| (k.clone(), v.clone())));
        Ok(())
    }

    async fn ask_for_input(&self, input: &Input, default: Option<String>) -> Option<String> {
        let mut title = format!("Value for {}", input.name);
        if let Some(description) = &input.description {
            title += &format!(" ({description})");
        }
        if !input.choices.is_empty() {
            let options: Vec<&str> = input.choices.iter().map(String::as_str).collect();
            return Some(input.choices[self.front.choose(&title, Detail::None, &options).await?].clone());
        }
        if input.secret && default.is_some() {
            title += "; leave it empty to keep the current one";
        }
        loop {
            let answer =
                self.front.line(&title, default.as_deref().filter(|_| !input.secret), input.secret).await?;
            match &default {
                _ if !answer.is_empty() => return Some(answer),
                Some(default) => return Some(default.clone()),
                // An empty value turns a path such as /srv/<app> into its parent.
                None if self.front.confirm(&format!("Leave {} empty?", input.name), Detail::None).await => {
                    return Some(answer);
                }
                None => {}
            }
        }
    }
}

fn missing(input: &Input, step: &StepRef) -> Error {
    let flag = shell_quote(&input.name);
    Error::bad_input(format!(
        "Line {}: {step} needs the input \"{}\". Give it with --var {flag}=VALUE.",
        step.line, input.name
    ))
}
