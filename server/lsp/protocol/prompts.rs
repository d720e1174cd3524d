//! Approvals and questions as a shim gets them. Control characters in their texts are already spelled out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::audit::Risk;
use crate::front::Choice;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Approve {
    pub id: i64,
    pub uri: String,
    /// The name of its file.
    pub runbook: String,
    /// Such as "2. Install".
    pub title: String,
    /// Plain text, with a line for each paragraph and code in backticks.
    pub prose: String,
    pub script: String,
    pub hash: String,
    /// Of the script, such as "bash" or "python".
    pub language: String,
    pub risk: Risk,
    pub findings: Vec<Reason>,
    /// Why it cannot run as it is.
    pub forbidden: Option<String>,
    /// The folder, the target, and the like.
    pub details: Vec<Row>,
    /// The script that a repair would replace.
    pub replaces: Option<String>,
    /// From that script to this one, unified.
    pub diff: Option<String>,
    pub choices: Vec<Button>,
    /// Whether the run has further steps.
    pub more: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub rule: String,
    pub risk: Risk,
    pub message: String,
    /// In the script.
    pub line: usize,
    /// It tells little, so it belongs behind "More".
    pub routine: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub label: String,
    pub value: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Button {
    /// Such as "run", "edit", "skip" or "quit". mdstep/ask follows one that needs more.
    #[schemars(with = "String")]
    pub choice: Choice,
    pub title: String,
    pub key: String,
    /// No single key may choose it: the user clicks it, or types "yes".
    pub guarded: bool,
    /// Present on the choices that belong behind "More".
    pub meaning: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Approved {
    #[schemars(with = "String")]
    pub choice: Choice,
    pub hash: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ask {
    pub id: i64,
    pub uri: Option<String>,
    pub title: String,
    /// Plain text, perhaps several lines.
    pub detail: Option<String>,
    pub diff: Option<Diff>,
    /// It asks what to do about a step that failed, so the runbook should stay in view.
    pub after_failure: bool,
    /// No single key may choose the first option: the user clicks it, or types "yes".
    pub guarded: bool,
    #[serde(flatten)]
    pub form: Form,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Form {
    /// Answered by `choice`, an index.
    Choose { options: Vec<String> },
    /// Answered by `text`.
    Line { default: Option<String>, secret: bool },
    /// Answered by `text`, from a real buffer.
    Edit { text: String, language: String },
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    pub before: String,
    pub after: String,
    pub unified: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Answered {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Dismiss {
    pub id: i64,
}
