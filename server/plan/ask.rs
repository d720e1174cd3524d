//! Short answers: one command for a request, and what a script does.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Assistant, or_empty, prose, reason_in, unless_refused};
use crate::error::{Error, Result};
use crate::model::Prompt;
use crate::syntax::noninteractive;
use crate::text::{self, clip};

const MAX_COMMAND_BYTES: usize = 8 << 10;
const MAX_SENTENCE_BYTES: usize = 2000;
const MAX_DETAILS: usize = 8;

#[derive(Debug, Clone, serde::Serialize, Deserialize)]
pub struct Suggestion {
    pub command: String,
    pub explanation: String,
    /// What was looked up, for the log.
    pub knowledge: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Command {
    /// One line of shell; empty beside a refusal.
    #[serde(default, deserialize_with = "or_empty")]
    command: String,
    #[serde(default, deserialize_with = "or_empty")]
    explanation: String,
    /// Why there is no command; otherwise null.
    refusal: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Explanation {
    summary: String,
    #[serde(default, deserialize_with = "or_empty")]
    details: Vec<String>,
}

impl Assistant {
    /// One single-line command; a refusal is an error with its reason.
    pub async fn ask(&self, request: &str, shell: &str) -> Result<Suggestion> {
        let request = request.trim();
        if request.is_empty() {
            return Err(Error::bad_input("The request is empty. Say what the command should do."));
        }
        let consultation = self.consult().await?;
        let system = consultation.instructions("ask.md", &[("shell", shell)]);
        let room = consultation.room_beside(&[&system, request])?;
        let lookup = self.references(&consultation, request, room).await;
        let user = format!("{}Request: {request}", lookup.as_ref().map_or("", |found| &found.reference));
        let prompt = Prompt { system, user, temperature: None };
        let reply = consultation.answer("Finding a command", prompt, Command::validate).await?;
        unless_refused(&reply.refusal)?;
        let command = reply.command.trim();
        self.warn_of_masks(request, command);
        Ok(Suggestion {
            command: text::apply(command, &noninteractive::edits(command)),
            explanation: clip(&prose::one_line(&reply.explanation), MAX_SENTENCE_BYTES),
            knowledge: lookup.map(|found| found.note),
        })
    }

    /// Markdown.
    pub async fn explain(&self, script: &str) -> Result<String> {
        let consultation = self.consult().await?.with_lists_of_at_most(MAX_DETAILS);
        self.masker.learn_script(script);
        let (system, user) = (consultation.instructions("explain.md", &[]), text::fenced("", script));
        consultation.room_beside(&[&system, &user])?;
        let prompt = Prompt { system, user, temperature: None };
        let reply = consultation.answer("Explaining", prompt, Explanation::validate).await?;
        let sentence = |text: &String| prose::escape(&clip(text, MAX_SENTENCE_BYTES));
        let details = reply.details.iter().map(sentence).filter(|detail| !detail.is_empty());
        let list = details.map(|detail| format!("- {detail}")).collect::<Vec<_>>().join("\n");
        Ok(format!("{}\n\n{list}", sentence(&reply.summary)).trim_end().to_owned() + "\n")
    }
}

impl Command {
    fn validate(&self) -> Result<(), String> {
        let problem = match self.command.trim() {
            _ if reason_in(&self.refusal).is_some() => return Ok(()),
            "" => "it has neither a command nor a refusal",
            _ if self.command.contains(['\n', '\r']) => {
                "the command holds a newline, and must be a single line"
            }
            command if command.contains('\0') => "the command holds a NUL character",
            command if command.len() > MAX_COMMAND_BYTES => "the command is too long for one line",
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }
}

impl Explanation {
    fn validate(&self) -> Result<(), String> {
        if self.summary.trim().is_empty() { Err("the summary is empty".to_owned()) } else { Ok(()) }
    }
}
