//! What a shim shows of a runbook: its state, its output and its terminal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::audit::Risk;
use crate::front::FileChange;
use crate::run::Phase;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct State {
    pub uri: String,
    pub output: String,
    /// Of the runbook.
    pub version: Option<i32>,
    /// Such as "Running 2/5: Install". Empty when the document has no steps.
    pub status: String,
    pub target: String,
    pub busy: bool,
    /// An approval or a question is open.
    pub asking: bool,
    /// The id of the step that is running or waits for approval.
    pub current: Option<String>,
    /// A program waits for input: offer the terminal.
    pub waiting: Option<Waiting>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Waiting {
    Input,
    Secret,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub id: String,
    pub number: usize,
    pub name: String,
    /// Such as "2. Install".
    pub title: String,
    pub section: Option<String>,
    /// The first line of its script that is no comment.
    pub command: String,
    /// Null for the runbook's own target.
    pub host: Option<String>,
    pub line: usize,
    pub end_line: usize,
    pub risk: Risk,
    pub state: Phase,
    /// Since it ran.
    pub edited: bool,
    /// Such as "failed with status 2 in 0.4 s". Empty when idle.
    pub label: String,
}

/// Keep the lines, which start empty, and apply the changes in order.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    pub uri: String,
    pub output: String,
    pub changes: Vec<Splice>,
}

/// `lines.splice(start, remove, ...lines)`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Splice {
    pub start: usize,
    pub remove: usize,
    pub lines: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ShowOutput {
    pub uri: String,
    pub output: String,
    pub line: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Rehearsed {
    pub uri: String,
    pub files: Vec<FileChange>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TerminalText {
    pub uri: String,
    pub text: String,
}
