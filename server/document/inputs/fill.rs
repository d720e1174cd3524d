//! Puts the values of inputs into a step's script.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::assignments::Assignment;
use super::escape::Place;
use super::literals::{self, Interpreter};
use super::{InputValue, Origin, Placeholder, assignments};
use crate::document::flow::variables;
use crate::document::{Document, Step};
use crate::error::{Error, Result};
use crate::syntax::scan::{Heredoc, Scan};
use crate::text::{Edit, Span, apply, backslashed, is_variable_name, shell_quote};

type Values = BTreeMap<String, InputValue>;

/// A script with its inputs in place.
#[derive(Debug, Clone, Default)]
pub struct Filled {
    pub script: String,
    /// What made it from the step's own script.
    pub edits: Vec<Edit>,
    /// Shell variables (name, value) that the script refers to in place of its secrets. The shell exports them.
    pub secrets: Vec<(String, String)>,
    /// Variables that are no secret, for a script that an interpreter runs. The shell exports them too.
    pub variables: Vec<(String, String)>,
}

impl Document {
    /// `values` holds every name in `step.inputs`, and perhaps more.
    pub fn fill(&self, step: &Step, values: &Values) -> Result<Filled> {
        if let Some(name) = step.inputs.iter().find(|name| !values.contains_key(*name)) {
            return Err(Error::bad_input(format!(
                "Step {} needs a value for {name}. Give it with --var.",
                step.number
            )));
        }
        let mut filler =
            Filler { document: self, step, values, edits: Vec::new(), filled: Filled::default() };
        match &step.attributes.interpreter {
            _ if values.is_empty() => {}
            _ if !step.role.is_code() => filler.fill_text()?,
            Some(interpreter) => filler.fill_program(Interpreter::of(interpreter))?,
            None => filler.fill_shell()?,
        }
        let Filler { mut edits, filled, .. } = filler;
        if step.is_shell() && !step.attributes.shell_options.is_empty() {
            edits.insert(0, Edit { span: 0..0, text: step.attributes.shell_options.clone() });
        }
        Ok(Filled { script: apply(&step.script, &edits), edits, ..filled })
    }

    /// Whether a given value takes the place of this one. The answer to an `export` is only where a variable starts.
    fn overrides(&self, found: &Assignment) -> bool {
        !found.is_computed() || self.input(found.name).is_none_or(|input| input.origin != Origin::Export)
    }

    /// Whether an earlier step derives a new value, as `NAME="$NAME-old"` does, which must not be undone.
    fn is_computed_before(&self, name: &str, step: &Step) -> bool {
        let first = self.first_computed.get_or_init(|| {
            let backwards = self.steps.iter().rev().filter(|step| step.is_shell());
            backwards
                .flat_map(|step| computed_in(self, step).into_iter().map(|name| (name, step.number)))
                .collect()
        });
        first.get(name).is_some_and(|&number| number < step.number)
    }
}

struct Filler<'a> {
    document: &'a Document,
    step: &'a Step,
    values: &'a Values,
    edits: Vec<Edit>,
    filled: Filled,
}

impl<'a> Filler<'a> {
    fn fill_text(&mut self) -> Result<()> {
        for (Placeholder { name, span, .. }, value) in self.placeholders() {
            let text =
                super::literal_text::write(&value.text, &self.step.script[..span.start], &self.step.role);
            self.edits.push(Edit { span: span.clone(), text: text.ok_or_else(|| self.unfit(name))? });
        }
        Ok(())
    }

    fn fill_program(&mut self, interpreter: Interpreter) -> Result<()> {
        for (Placeholder { name, span, .. }, value) in self.placeholders() {
            refuse_nul(name, value)?;
            let literal = literals::open_string(&self.step.script[..span.start]);
            let text = literal.and_then(|literal| match value.secret {
                true => literal.splice(&self.keep_secret(name, &value.text), interpreter),
                false => literal.escape(&value.text, interpreter),
            });
            self.edits.push(Edit { span: span.clone(), text: text.ok_or_else(|| self.unfit(name))? });
        }
        let (document, values) = (self.document, self.values);
        for (name, value) in values.iter().filter(|(name, _)| is_variable(document, name)) {
            refuse_nul(name, value)?;
            let list = if value.secret { &mut self.filled.secrets } else { &mut self.filled.variables };
            list.push((name.clone(), value.text.clone()));
        }
        Ok(())
    }

    fn fill_shell(&mut self) -> Result<()> {
        let script = self.step.parseable_script();
        let scan = Scan::of(&script);
        let holds_secret = |body: &Span| {
            self.placeholders().any(|(found, value)| value.secret && body.contains(&found.span.start))
        };
        let opened: Vec<&Heredoc> =
            scan.heredocs.iter().filter(|heredoc| heredoc.quoted && holds_secret(&heredoc.body)).collect();
        for (Placeholder { name, span, .. }, value) in self.placeholders() {
            let mut place = Place::after(&script[..span.start]);
            if opened.iter().any(|heredoc| heredoc.body.contains(&span.start)) {
                place.unquote_heredoc();
            }
            let mut text = self.text_for(&place, name, value)?;
            // Digits just before `>` would name a file descriptor.
            if script[span.end..].starts_with(['<', '>'])
                && text.bytes().all(|byte| byte.is_ascii_digit())
                && place.is_bare()
            {
                text = format!("'{text}'");
            }
            self.edits.push(Edit { span: span.clone(), text });
        }
        for heredoc in &scan.heredocs {
            self.protect(heredoc, opened.iter().any(|opened| opened.word == heredoc.word));
        }
        self.assign(&script, &scan)
    }

    /// Replaces assignments, and starts the script with those that it lacks.
    fn assign(&mut self, script: &str, scan: &Scan) -> Result<()> {
        let bare = Place::after("");
        let mut replaced = HashSet::new();
        let mut assignments = assignments::find(self.step, scan);
        assignments.sort_by_key(|found| found.value.start);
        let mut replaced_until = 0;
        for found in assignments.into_iter().filter(|found| self.document.overrides(found)) {
            // One inside a `$(...)` that was replaced has gone with it.
            let given = self.variable(found.name).filter(|_| found.value.start >= replaced_until);
            let Some((name, value)) = given else { continue };
            replaced_until = found.value.end;
            // One export's suggestion, merely accepted, must not overwrite what another sets.
            let is_suggestion = self.document.input(name).is_some_and(|input| {
                input.origin == Origin::Export && input.default.as_ref() == Some(&value.text)
            });
            if !is_suggestion || found.is_question() {
                let text = self.text_for(&bare, name, value)?;
                self.edits.push(Edit { span: found.value.clone(), text });
            }
            replaced.insert(found.name_start());
        }
        let mentions = variables::mentions(script, scan);
        let first_mentions: HashMap<&str, usize> = mentions
            .iter()
            .rev()
            .map(|mention| (&script[mention.span.clone()], mention.span.start))
            .collect();
        let names: BTreeSet<&str> =
            first_mentions.keys().copied().chain(self.step.inputs.iter().map(String::as_str)).collect();
        let mut exports = String::new();
        for name in names {
            let is_needed = first_mentions.get(name).is_none_or(|first| !replaced.contains(first));
            if let Some((name, value)) = self.variable(name).filter(|_| is_needed) {
                let export = format!("export {name}={}\n", self.text_for(&bare, name, value)?);
                exports += &if self.document.is_computed_before(name, self.step) {
                    format!("[ -n \"${{{name}+set}}\" ] || {export}")
                } else {
                    export
                };
            }
        }
        self.edits.insert(0, Edit { span: 0..0, text: exports });
        Ok(())
    }

    /// Renames a delimiter that a value would match, and lets a quoted heredoc expand its secrets and no more.
    fn protect(&mut self, heredoc: &Heredoc, is_opened: bool) {
        let (script, body) = (&self.step.script, &heredoc.body);
        let inside = |edit: &&Edit| body.contains(&edit.span.start);
        let relative = |edit: &Edit| Edit {
            span: edit.span.start - body.start..edit.span.end.min(body.end) - body.start,
            text: edit.text.clone(),
        };
        let values: Vec<Edit> = self.edits.iter().filter(inside).map(relative).collect();
        let filled = apply(&script[body.clone()], &values);
        let mut delimiter = if is_opened && !is_variable_name(&heredoc.delimiter) {
            "END".to_owned()
        } else {
            heredoc.delimiter.clone()
        };
        while filled.lines().any(|line| line.trim_start_matches('\t') == delimiter) {
            delimiter.push('_');
        }
        if is_opened {
            let special = script[body.clone()]
                .match_indices(['\\', '$', '`'])
                .filter(|(at, _)| !values.iter().any(|value| value.span.contains(at)));
            let escape = |(at, c): (usize, &str)| Edit {
                span: body.start + at..body.start + at + 1,
                text: backslashed(c, c),
            };
            self.edits.extend(special.map(escape));
        } else if delimiter == heredoc.delimiter {
            return;
        }
        let stays_quoted = heredoc.quoted && !is_opened;
        let word = if stays_quoted { format!("\"\"{}", shell_quote(&delimiter)) } else { delimiter.clone() };
        self.edits.push(Edit { span: heredoc.word.clone(), text: word });
        if let Some(length) = script[body.end..].find('\n') {
            self.edits.push(Edit { span: body.end..body.end + length, text: delimiter });
        }
    }

    fn text_for(&mut self, place: &Place, name: &str, value: &InputValue) -> Result<String> {
        refuse_nul(name, value)?;
        let text = match value.secret {
            true => {
                place.for_inner_code(&value.text).and_then(|text| place.refer(&self.keep_secret(name, &text)))
            }
            false => place.write(&value.text),
        };
        text.ok_or_else(|| self.unfit(name))
    }

    /// The variable that carries `value`. One secret may need several, quoted for different inner shells.
    fn keep_secret(&mut self, name: &str, value: &str) -> String {
        let plain =
            name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
        let mut variable = format!("MDSTEP_SECRET_{}", plain.collect::<String>());
        loop {
            match self.filled.secrets.iter().find(|(known, _)| *known == variable) {
                Some((_, known)) if known == value => return variable,
                Some(_) => variable.push('_'),
                None => self.filled.secrets.push((variable.clone(), value.to_owned())),
            }
        }
    }

    /// An example that is kept stays as written, so that a `~` or `*` in it still expands.
    fn placeholders(&self) -> impl Iterator<Item = (&'a Placeholder, &'a InputValue)> + use<'a> {
        let (step, values) = (self.step, self.values);
        let given = step.placeholders.iter().filter_map(move |found| Some((found, values.get(&found.name)?)));
        given.filter(move |(found, value)| {
            !(found.is_example && step.script[found.span.clone()] == value.text)
        })
    }

    fn variable(&self, name: &str) -> Option<(&'a String, &'a InputValue)> {
        self.values.get_key_value(name).filter(|_| is_variable(self.document, name))
    }

    fn unfit(&self, name: &str) -> Error {
        Error::bad_input(format!(
            "The value of {name} cannot be kept as plain text where step {} uses it. Give a simpler value, or edit the step.",
            self.step.number
        ))
    }
}

/// Whether a value of this name stands for a variable of the shell, and not only for placeholders.
fn is_variable(document: &Document, name: &str) -> bool {
    is_variable_name(name) && document.input(name).is_none_or(|input| input.origin != Origin::Placeholder)
}

fn refuse_nul(name: &str, value: &InputValue) -> Result<()> {
    if value.text.contains('\0') {
        return Err(Error::bad_input(format!(
            "The value of {name} holds a NUL character, which bash cannot. Remove it."
        )));
    }
    Ok(())
}

/// The variables to which a step assigns something that a given value does not replace.
fn computed_in(document: &Document, step: &Step) -> Vec<String> {
    let script = step.parseable_script();
    let scan = Scan::of(&script);
    let found = assignments::find(step, &scan);
    let replaced: HashSet<usize> =
        found.iter().filter(|found| document.overrides(found)).map(Assignment::name_start).collect();
    let assigned = variables::mentions(&script, &scan).into_iter().filter(|mention| mention.assigns());
    let computed = assigned.filter(|mention| !replaced.contains(&mention.span.start));
    computed.map(|mention| script[mention.span].to_owned()).collect()
}
