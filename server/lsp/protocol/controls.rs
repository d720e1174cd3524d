//! What an editor sends: its handshake and settings, a command's argument, and places.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lsp;
use crate::lsp::types::Range;

/// A shim sends this as `capabilities.experimental.mdstep`, and the server always answers with its own.
/// When the versions differ, the server says so and treats the client as having no shim.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Handshake {
    pub version: u64,
}

/// `capabilities.experimental`, in both directions.
#[derive(Default, Serialize, Deserialize)]
pub struct Experimental {
    pub mdstep: Option<Handshake>,
}

/// `initializationOptions`, and `settings.mdstep` of workspace/didChangeConfiguration, which replaces them whole.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    /// The user's own settings and API keys, by variable name. They are as strong as flags.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, serde_json::Value>,
    /// From files in the repository. They can only tighten.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub workspace_settings: BTreeMap<String, serde_json::Value>,
    /// Restricted Mode: nothing runs, and no model is called.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub audit_only: bool,
}

/// The one argument of every command.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Argument {
    /// The runbook, or its output document.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uri: String,
    /// A step's id. Without it, the step at `range`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The cursor or the selection.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<lsp::Range>")]
    pub range: Option<Range>,
    /// Of the text that was on offer. If that has changed, nothing runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// A command, task, URL or answer. It is asked for when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// For `mdstep.answer`: the prompt's id and the option's index.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub answer: Option<(i64, usize)>,
}

/// The result of every command. It comes at once, and the work goes on in the background.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Accepted {
    /// The URI of the runbook's output document.
    pub output: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Cursor {
    /// Without it, only what needs no runbook is listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<lsp::Range>")]
    pub range: Option<Range>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Document {
    pub uri: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OutputLine {
    pub uri: String,
    pub line: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TerminalSize {
    pub uri: String,
    #[serde(default)]
    pub rows: u16,
    #[serde(default)]
    pub columns: u16,
}
