//! Shell text as commands with byte spans, behind our own types.

mod credentials;
mod depth;
mod heredoc;
mod lower;
pub mod noninteractive;
mod parse;
pub mod scan;
mod state;
mod tree;
mod variables;
mod word;
pub mod wrappers;

pub use parse::{MAX_NESTING, MAX_SCRIPT_BYTES, parse, parse_at, silence_parser_panics};
pub use state::{ShellState, Variable};
pub use tree::{
    Assignment, Command, Gap, GapKind, Kind, Modifier, Part, Redirect, RedirectKind, Script, Statement,
    SubstitutionKind, Word,
};
pub use word::unescape;
