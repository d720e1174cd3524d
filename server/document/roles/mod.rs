//! What a block is: a command, a file, a service, a statement, work by hand, or nothing.
//!
//! `witnesses` each say what they see, `testimony` adds that up, and `casting` goes through the guide, since
//! an editor, a client or a server in one block changes what its neighbours are.

mod casting;
mod files;
mod habits;
mod testimony;
mod witnesses;

use serde::Deserialize;

pub use casting::{Casting, Reading, cast};

use super::cues::commands::List;
use crate::text::Span;

/// What Run all does with a step.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Command,
    /// The step's script is the file's contents.
    File(FileWrite),
    Service(Service),
    /// The step's script is statements for a client.
    Statement(Statement),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileWrite {
    /// As the guide writes it, so perhaps with `~`.
    pub path: String,
    pub append: bool,
    pub sudo: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Service {
    /// The `ready` attribute.
    pub ready: Option<String>,
    /// The first line that the guide shows it printing.
    pub sample: Option<String>,
    /// It only shows what happens, so no later step needs it.
    pub follows_log: bool,
    /// Where in the document the prose says to stop it.
    pub stops_at: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub client: Client,
    /// The command that opens the client: a line of the guide, or the `interpreter` attribute.
    pub command: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    Postgres,
    Mysql,
    Sqlite,
    Redis,
    Mongo,
}

/// Something in the guide that speaks for a block's role or context.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Evidence {
    /// A clause about the block, such as "it is tagged as shell".
    pub says: &'static str,
    /// The words of the guide that say so. Empty if it is the block itself.
    pub span: Span,
}

impl Role {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::File(_) => "file",
            Self::Service(_) => "service",
            Self::Statement(_) => "statement",
        }
    }

    /// Whether its script is text in which `<name>` is no tag or type.
    pub(super) fn is_plain_text(&self) -> bool {
        match self {
            Self::File(file) => {
                !file.path.rsplit_once('.').is_some_and(|(_, extension)| List::Angled.has(extension))
            }
            role => !role.is_code(),
        }
    }

    /// Whether the step's script is code, for bash or for its interpreter.
    pub fn is_code(&self) -> bool {
        matches!(self, Self::Command | Self::Service(_))
    }
}

impl Client {
    pub fn speaks_sql(self) -> bool {
        matches!(self, Self::Postgres | Self::Mysql | Self::Sqlite)
    }
}
