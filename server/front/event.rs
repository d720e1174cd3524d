//! What the flows tell a front.

use serde::{Deserialize, Serialize};

use super::{RunSummary, StepRef, StepResult};
use crate::document::Outline;
use crate::gate::Site;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Event {
    /// The version of the guide in which the steps of later events are numbered.
    Reading(Outline),
    /// It waits for the runs that were asked for before it.
    Queued {
        is_behind_a_prompt: bool,
    },
    RunStarted {
        steps: Vec<StepRef>,
        target: String,
    },
    StepStarted {
        step: StepRef,
        script: String,
        target: String,
        background: bool,
    },
    /// Masked terminal bytes. `step` is a step's id, and empty for login prompts.
    Output {
        step: String,
        #[serde(with = "base64_bytes")]
        bytes: Vec<u8>,
    },
    WaitingForInput {
        step: String,
        hidden: bool,
    },
    /// Also sent, with no `StepStarted`, for a step that was skipped or refused.
    StepFinished(Box<StepResult>),
    RunFinished(Box<RunSummary>),
    /// What the steps that ran there left in their shell is gone.
    ShellEnded(Site),
    /// A new shell there holds again what the ended one held.
    ShellRestored(Site),
    /// Slow work such as a model call or a download. It lasts until the next `Progress` or `ProgressDone`.
    Progress(String),
    ProgressDone,
    Info(String),
    Warning(String),
    /// A warning about the settings, which need not be shown twice.
    Notice(String),
    /// Several lines of plain text, such as a rehearsal's changes.
    Details {
        title: String,
        body: String,
    },
    /// The text files that a rehearsal would create or modify. Its report follows.
    Rehearsed(Vec<FileChange>),
}

/// Secrets are masked. `before` is empty for a new file.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct FileChange {
    pub path: String,
    pub before: String,
    pub after: String,
}

mod base64_bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
