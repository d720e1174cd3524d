//! Steps, and the code blocks that they come from.

use std::borrow::Cow;

use super::excerpt::SourceMap;
use super::inputs::{Placeholder, mask};
use super::reading::Language;
use super::{Attributes, Context, Evidence, Expectation, Passage, Role, Service};
use crate::text::{Span, clip, count, one_line};

const MAX_SUMMARY_BYTES: usize = 70;

#[derive(Debug, Clone, Default)]
pub struct Step {
    /// From its content and occurrence, so it survives edits elsewhere.
    pub id: String,
    /// Starts at 1.
    pub number: usize,
    pub name: String,
    pub language: String,
    /// Commands only, without prompts or sample output; or what its role says. Ends with a newline.
    pub script: String,
    /// The whole block, from its opening fence. A block that is divided gives steps that share one.
    pub span: Span,
    /// The prose since the last step.
    pub prose: Span,
    pub attributes: Attributes,
    pub role: Role,
    pub context: Context,
    /// For its role and its place.
    pub evidence: Vec<Evidence>,
    /// Set if it is the line that opens or leaves a shell.
    pub passage: Option<Passage>,
    /// The prose before it says to restart the shell.
    pub follows_restart: bool,
    /// Why it may not be meant to run as it stands. It can still be run on request.
    pub doubt: Option<String>,
    /// The names of the [`Input`](super::Input)s it needs.
    pub inputs: Vec<String>,
    /// The label of its place, unless that is the reader's own shell: `web1`, `app@localhost`.
    pub host: Option<String>,
    pub expectation: Option<Expectation>,
    /// Runme's `tag`s: its own, or else the front matter's.
    pub tags: Vec<String>,
    /// An index into the document's blocks.
    pub(super) block: usize,
    pub(super) map: SourceMap,
    pub(super) placeholders: Vec<Placeholder>,
    /// Its first prompt, if it has prompts.
    pub(super) prompt: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Block {
    pub span: Span,
    pub language: String,
    pub text: String,
    /// Why a block that looks like work to do is not a step. A run names it, and an attended run pauses there.
    pub left_out: Option<String>,
    /// The file that it is an edit to, if that is why and the guide names one.
    pub to_edit: Option<String>,
    pub context: Context,
    /// Inside a comment, so that a reader of the rendered page does not see it. Never a step.
    pub hidden: bool,
    pub(super) form: Form,
    /// What follows the opening fence on its line.
    pub(super) info: Span,
    pub(super) map: SourceMap,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Fenced,
    Unclosed,
    Indented,
    /// Between a pair of a site generator's tags.
    Shortcode,
    /// `<pre>`.
    Html,
    /// A fence that a renderer shows as text, being inside raw HTML or indented too far.
    Unrendered,
    /// `[//]: # (command:...)`.
    Comment,
}

impl Step {
    /// Maps a span of [`Step::script`] to the document.
    pub fn locate(&self, span: Span) -> Span {
        self.map.locate(span, &self.span)
    }

    /// The script with placeholders replaced by plain words of the same length, so that it parses as meant.
    pub fn parseable_script(&self) -> Cow<'_, str> {
        mask(&self.script, &self.placeholders)
    }

    /// How to see it through, if it lasts while later steps run.
    pub fn service(&self) -> Option<Service> {
        match &self.role {
            Role::Service(service) => Some(service.clone()),
            _ => self
                .attributes
                .background
                .then(|| Service { ready: self.attributes.ready.clone(), ..Service::default() }),
        }
    }

    /// Whether nothing in the step itself keeps it from the route.
    pub fn is_meant_to_run(&self) -> bool {
        let Attributes { manual, excluded, on_route, .. } = self.attributes;
        self.doubt.is_none() && !manual && !excluded && on_route != Some(false)
    }

    /// What it does, in one line.
    pub fn summary(&self) -> String {
        if let Role::File(file) = &self.role {
            return one_line(&format!("{} {}", if file.append { "add to" } else { "write" }, file.path));
        }
        let mut lines =
            self.script.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let first = one_line(&clip(lines.next().unwrap_or_else(|| self.script.trim()), MAX_SUMMARY_BYTES));
        match lines.count() {
            0 => first,
            more => format!("{first}  (+{})", count(more, "line")),
        }
    }

    pub(super) fn is_shell(&self) -> bool {
        self.attributes.interpreter.is_none() && self.role.is_code()
    }
}

impl Block {
    /// Maps a span of [`Block::text`] to the document.
    pub fn locate(&self, span: Span) -> Span {
        self.map.locate(span, &self.span)
    }

    pub fn is_tagged_as_shell(&self) -> bool {
        Language::of(&self.language).is_shell()
    }

    pub fn is_tagged_as_text(&self) -> bool {
        Language::of(&self.language) == Language::Text
    }

    /// Whether it is tagged as shell, or has no tag and reads as commands.
    pub fn holds_shell(&self) -> bool {
        super::reading::holds_shell(&self.language, &self.text)
    }
}
