//! Finds the steps of a Markdown guide. Text in; steps and problems out, with byte spans.
//!
//! `markdown` finds the code blocks and the prose, `reading` tells a block's commands from its prompts and output,
//! and `cues` what the prose says. From those, `roles` decides what each block is and `context` when it applies,
//! and `assemble` makes the steps. `route`, `flow`, `edits` and `inputs::fill` work on the result, when asked.

use std::collections::HashMap;
use std::sync::OnceLock;

mod assemble;
mod attributes;
mod context;
mod credentials;
mod cues;
mod cuts;
mod draft;
mod edits;
mod encoding;
mod excerpt;
mod expectation;
mod flow;
mod front_matter;
mod info;
mod inputs;
mod interpreter;
mod lineage;
mod links;
mod markdown;
mod names;
mod needs;
mod place_keys;
mod problem;
mod reading;
mod roles;
mod route;
mod samples;
mod sections;
mod step;
mod update;

pub use attributes::Attributes;
pub use context::{Aside, Choice, ChoiceKind, Context, Passage, Place, Purpose, Shell, ShellKind};
pub use cues::Cue;
pub use encoding::{Decoded, Encoding, decode};
pub use expectation::Expectation;
pub use flow::{Completion, FreeVariable, Symbol, SymbolKind};
pub use front_matter::FrontMatter;
pub use inputs::{Filled, Input, InputValue};
pub use lineage::{Outline, Sketch};
pub use links::{Destination, Link};
pub use problem::{Problem, Severity};
pub use roles::{Client, Evidence, FileWrite, Role, Service, Statement};
pub use route::{Decision, Ground, Off, OffKind, Question, Route, System, Verdict, Wishes};
pub use sections::Section;
pub use step::{Block, Step};

use crate::text::{LineIndex, Span};

/// Past this, a text is not a guide, and has no steps.
pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;
/// Headings and labels are cut here, since each step under one gets a copy.
const MAX_LABEL_BYTES: usize = 500;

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
    /// Parts of which a reader follows one.
    pub choices: Vec<Choice>,
    /// The shells and clients that steps open.
    pub shells: Vec<Shell>,
    pub inputs: Vec<Input>,
    /// Spans of the contents of inline code.
    pub inline_code: Vec<Span>,
    /// In order of position.
    pub problems: Vec<Problem>,
    /// For each variable, the number of the first step that computes it; worked out when a step is filled.
    first_computed: OnceLock<HashMap<String, usize>>,
    input_index: OnceLock<inputs::Index>,
}

impl Document {
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let mut document = Self {
            lines: LineIndex::new(&text),
            text,
            title: None,
            front_matter: FrontMatter::default(),
            sections: Vec::new(),
            steps: Vec::new(),
            blocks: Vec::new(),
            choices: Vec::new(),
            shells: Vec::new(),
            inputs: Vec::new(),
            inline_code: Vec::new(),
            problems: Vec::new(),
            first_computed: OnceLock::new(),
            input_index: OnceLock::new(),
        };
        if document.text.len() > MAX_DOCUMENT_BYTES {
            let message =
                format!("This is larger than the limit of {} MiB. Split it.", MAX_DOCUMENT_BYTES >> 20);
            document.problems.push(Problem::error("too-large", 0..0, message));
        } else {
            assemble::assemble(&mut document);
        }
        document
    }

    /// The line of an offset, starting at 1.
    pub fn line(&self, offset: usize) -> usize {
        self.lines.line_of(offset) + 1
    }
}
