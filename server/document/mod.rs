//! Finds the steps of a Markdown guide. Text in; steps and problems out, with byte spans.
#![allow(unused)]

use std::collections::BTreeMap;
use std::time::Duration;

use crate::error::Result;
use crate::text::{Edit, Fix, LineIndex, Span};

#[derive(Debug, Clone)]
pub struct Document {
    pub text: String,
    pub lines: LineIndex,
    pub title: Option<String>,
    pub front_matter: FrontMatter,
    pub sections: Vec<Section>,
    /// Everything that can be run, at least on request, in order.
    pub steps: Vec<Step>,
    /// Every code block, step or not, in order.
    pub blocks: Vec<Block>,
    /// Tabs and "Option A / Option B" headings.
    pub choices: Vec<Choice>,
    pub inputs: Vec<Input>,
    /// Spans of the contents of inline code.
    pub inline_code: Vec<Span>,
    pub problems: Vec<Problem>,
}

/// `cwd`, `shell`, `interpreter` and `ssh` from the front matter are folded into each step's attributes.
#[derive(Debug, Clone, Default)]
pub struct FrontMatter {
    pub sandbox: Option<String>,
    pub image: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Section {
    pub title: String,
    pub level: u8,
    pub heading: Span,
    /// From the heading to the next one of the same or a higher level.
    pub span: Span,
    /// Optional or clean-up: an attended run asks once before it.
    pub optional: bool,
}

#[derive(Debug, Clone)]
pub struct Step {
    /// From its content and occurrence, so it survives edits elsewhere.
    pub id: String,
    /// Starts at 1.
    pub number: usize,
    pub name: String,
    pub language: String,
    /// Commands only, without prompts or sample output. Ends with a newline.
    pub script: String,
    /// The whole block, from its opening fence.
    pub span: Span,
    /// The prose since the last step.
    pub prose: Span,
    pub attributes: Attributes,
    /// Why Run all leaves it out. It can still be run on request.
    pub skip_reason: Option<String>,
    /// The names of the [`Input`]s it needs.
    pub inputs: Vec<String>,
    /// The label of the other host that it belongs to, which the user must map.
    pub host: Option<String>,
    /// The alternatives it lies in, outermost first: an index into [`Document::choices`] and a label of that choice.
    pub alternatives: Vec<(usize, String)>,
    pub expectation: Option<Expectation>,
}

#[derive(Debug, Clone, Default)]
pub struct Attributes {
    pub name: Option<String>,
    pub cwd: Option<String>,
    /// The command that runs the script when bash does not, such as `python3` for a Python fence.
    pub interpreter: Option<String>,
    pub ssh: Option<String>,
    pub needs: Vec<String>,
    pub timeout: Option<Duration>,
    pub retry: u32,
    pub allow_failure: bool,
    pub always: bool,
    pub background: bool,
    pub manual: bool,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub span: Span,
    pub language: String,
    pub text: String,
    /// Why a block that looks like work to do is not a step. A run names it, and an attended run pauses there.
    pub left_out: Option<String>,
    /// As [`Step::alternatives`].
    pub alternatives: Vec<(usize, String)>,
}

#[derive(Debug, Clone)]
pub struct Choice {
    pub labels: Vec<String>,
    pub span: Span,
}

#[derive(Debug, Clone, Default)]
pub struct Input {
    /// What `--var` calls it.
    pub name: String,
    pub description: Option<String>,
    pub default: Option<String>,
    pub choices: Vec<String>,
    pub secret: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputValue {
    pub text: String,
    pub secret: bool,
}

/// A script with its inputs in place.
#[derive(Debug, Clone, Default)]
pub struct Filled {
    pub script: String,
    /// Shell variables (name, value) that the script refers to in place of its secrets. The shell exports them.
    pub secrets: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Expectation {
    pub text: String,
    pub span: Span,
    pub similarity: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Problem {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    pub fix: Option<Fix>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// Run all cannot start: an unclosed fence, a cycle, an unknown dependency.
    Error,
    Warning,
    Hint,
}

/// A variable or a step's name, with everywhere that it occurs.
#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub definitions: Vec<Span>,
    pub references: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Variable,
    Step,
}

/// A variable that a step uses unguarded and does not assign first.
#[derive(Debug, Clone)]
pub struct FreeVariable {
    pub name: String,
    /// The index of the nearest earlier step that assigns it.
    pub set_by: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Completion {
    pub label: String,
    pub detail: String,
    pub edit: Edit,
}

/// A file's text, and how to write it back the way it was saved.
#[derive(Debug, Clone)]
pub struct Decoded {
    pub text: String,
}

/// The error does not name the file; the caller does.
pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    todo!()
}

impl Decoded {
    pub fn encode(&self, text: &str) -> Result<Vec<u8>> {
        todo!()
    }
}

impl Document {
    pub fn parse(text: impl Into<String>) -> Self {
        todo!()
    }
    /// The line of an offset, starting at 1.
    pub fn line(&self, offset: usize) -> usize {
        self.lines.line_of(offset) + 1
    }
    pub fn symbols(&self) -> Vec<Symbol> {
        todo!()
    }
    pub fn completions(&self, offset: usize) -> Vec<Completion> {
        todo!()
    }
    /// For each step, in order.
    pub fn free_variables(&self) -> Vec<Vec<FreeVariable>> {
        todo!()
    }
    /// `values` holds every name in `step.inputs`, and perhaps more.
    pub fn fill(&self, step: &Step, values: &BTreeMap<String, InputValue>) -> Result<Filled> {
        todo!()
    }
    /// The commands within a selection, without container prefixes, prompts or sample output.
    pub fn script_in(&self, selection: Span) -> Option<String> {
        todo!()
    }
    /// Replaces one step's script, keeping its container's prefix and the file's line ends.
    pub fn replace_script(&self, step: &Step, script: &str) -> Edit {
        todo!()
    }
    /// Adds or replaces the step's expectation.
    pub fn record_expectation(&self, step: &Step, output: &str) -> Edit {
        todo!()
    }
    /// Sets one attribute in the step's opening fence.
    pub fn set_attribute(&self, step: &Step, key: &str, value: &str) -> Edit {
        todo!()
    }
}

impl Step {
    /// Maps a span of [`Step::script`] to the document.
    pub fn locate(&self, span: Span) -> Span {
        todo!()
    }
    /// The script with placeholders replaced by plain words of the same length, so that it parses as meant.
    pub fn parseable_script(&self) -> std::borrow::Cow<'_, str> {
        todo!()
    }
}

impl Expectation {
    /// `output` is rendered text. The error is a diff.
    pub fn check(&self, output: &str) -> Result<(), String> {
        todo!()
    }
}
