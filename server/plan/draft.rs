//! A runbook as a model writes it, and the Markdown that it becomes.

use std::sync::atomic::{AtomicBool, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{or_empty, prose, reason_in};
use crate::document::Document;
use crate::syntax::{self, GapKind, noninteractive};
use crate::text::{self, clip, fenced};

const MAX_STEPS: usize = 200;
const MAX_SCRIPT_BYTES: usize = 64 << 10;
const MAX_TITLE_BYTES: usize = 200;
const MAX_EXPLANATION_BYTES: usize = 2000;

#[derive(Deserialize, JsonSchema)]
pub struct Runbook {
    #[serde(default, deserialize_with = "or_empty")]
    title: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub steps: Vec<Step>,
    /// Why there is no runbook; otherwise null.
    pub refusal: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Step {
    // First, because a small model that starts with a title describes a preparation and never gets to the work.
    /// Bash commands, without a Markdown fence or a prompt sign.
    #[serde(alias = "command", deserialize_with = "or_empty")]
    script: String,
    #[serde(default, deserialize_with = "or_empty")]
    title: String,
    #[serde(default, deserialize_with = "or_empty")]
    explanation: String,
}

/// Checks the scripts of one request's replies.
#[derive(Default)]
pub struct ScriptCheck {
    has_doubted_syntax: AtomicBool,
}

impl Runbook {
    pub fn validate(&self, check: &ScriptCheck) -> Result<(), String> {
        if reason_in(&self.refusal).is_some() {
            return Ok(());
        }
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            return Err(format!("it has {} steps, and must have from 1 to {MAX_STEPS}", self.steps.len()));
        }
        self.steps.iter().zip(1..).try_for_each(|(step, number)| {
            check.validate(&step.script).map_err(|problem| format!("in step {number}, {problem}"))
        })
    }

    /// The title and the numbered steps.
    pub fn to_markdown(&self, fallback_title: &str) -> String {
        let title = or_else(&self.title, fallback_title, MAX_TITLE_BYTES);
        format!("# {title}\n\n{}", self.sections(|number| format!("## {number}.")))
    }

    /// The steps alone, to stand below a heading of `level`.
    pub fn steps_below(&self, level: u8) -> String {
        self.sections(|_| "#".repeat(usize::from(level).clamp(1, 5) + 1))
    }

    fn sections(&self, marker: impl Fn(usize) -> String) -> String {
        let write = |is_pinned: &dyn Fn(usize) -> bool| {
            let section =
                |(index, step): (usize, &Step)| step.to_markdown(&marker(index + 1), is_pinned(index));
            self.steps.iter().enumerate().map(section).collect::<Vec<_>>().join("\n")
        };
        // Titles such as "Option A" or "Troubleshooting" would take steps off the route that were planned in a row.
        let read = Document::parse(write(&|_| false));
        write(&|index| read.steps.get(index).is_some_and(|step| step.context.is_worded_apart()))
    }
}

impl Step {
    pub fn script(&self) -> String {
        finish_script(&self.script)
    }

    fn to_markdown(&self, marker: &str, is_pinned: bool) -> String {
        let title = or_else(&self.title, "Step", MAX_TITLE_BYTES);
        let explanation = or_else(&self.explanation, "", MAX_EXPLANATION_BYTES);
        let paragraph = if explanation.is_empty() { explanation } else { explanation + "\n\n" };
        let script = self.script();
        let with_fence = |is_verbatim: bool| {
            let info = match (is_verbatim, is_pinned) {
                (false, false) => "bash",
                (false, true) => "bash { route=run }",
                (true, false) => "bash { verbatim=true }",
                (true, true) => "bash { verbatim=true route=run }",
            };
            format!("{marker} {title}\n\n{paragraph}{}", fenced(info, &script))
        };
        // The reader of guides takes hints from prose, such as "Output:", which must not leave out a planned step.
        let plain = with_fence(false);
        match Document::parse(&plain).steps.as_slice() {
            [step] if step.script == script && step.role.is_code() && step.is_meant_to_run() => plain,
            _ => with_fence(true),
        }
    }
}

impl ScriptCheck {
    /// The error is a clause for the model.
    pub fn validate(&self, script: &str) -> Result<(), String> {
        if script.len() > MAX_SCRIPT_BYTES {
            return Err(format!("the script is longer than {} KiB", MAX_SCRIPT_BYTES >> 10));
        }
        if script.contains('\0') {
            return Err("the script holds a NUL character".to_owned());
        }
        let script = as_a_step(script).ok_or("the script holds no bash command")?;
        let is_doubtful = syntax::parse(&script).gaps.iter().any(|gap| gap.kind == GapKind::Syntax);
        // Only once, because bash has the last word on syntax.
        if is_doubtful && !self.has_doubted_syntax.swap(true, Ordering::Relaxed) {
            return Err("the script has a bash syntax error".to_owned());
        }
        Ok(())
    }
}

/// A valid script as it is shown, audited and run: with nothing that would wait for a person.
pub fn finish_script(script: &str) -> String {
    let script = as_a_step(script).unwrap_or_default();
    text::apply(&script, &noninteractive::edits(&script))
}

/// As [`finish_script`], for another language than bash.
pub fn finish_program(program: &str) -> String {
    format!("{}\n", unfenced(&program.replace("\r\n", "\n")).trim_start_matches('\n').trim_end())
}

/// The commands, without prompt signs and with a final newline; `None` if there are none.
fn as_a_step(script: &str) -> Option<String> {
    let script = script.replace("\r\n", "\n").replace('\r', "\n");
    let script = unfenced(&script).trim_start_matches('\n').trim_end();
    if script.starts_with("$ ") {
        return Document::parse(fenced("bash", script)).steps.into_iter().next().map(|step| step.script);
    }
    let is_command = |line: &str| !line.is_empty() && !line.starts_with('#');
    script.lines().map(str::trim).any(is_command).then(|| format!("{script}\n"))
}

/// Models wrap a script in a fence even inside JSON.
fn unfenced(script: &str) -> &str {
    let inside = script.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let body = inside.and_then(|inside| inside.split_once('\n')).map(|(_, body)| body);
    body.filter(|body| !body.contains("```")).unwrap_or(script)
}

fn or_else(text: &str, fallback: &str, bytes: usize) -> String {
    prose::escape(&clip(if text.trim().is_empty() { fallback } else { text }, bytes))
}
