//! Shell text as commands with byte spans, behind our own types.

mod credentials;
mod depth;
mod dialects;
mod effects;
mod extent;
mod heredoc;
mod loading;
mod lower;
pub mod noninteractive;
mod parse;
pub mod scan;
mod state;
mod statuses;
mod tree;
mod variable_map;
mod variables;
mod word;
pub mod wrappers;

pub use dialects::{needs_zsh, restarts_shell};
pub use effects::Effects;
pub use loading::{Loading, is_defined_at_start_up};
pub use parse::{MAX_NESTING, MAX_SCRIPT_BYTES, parse, parse_at, silence_parser_panics};
pub use state::{ShellState, Variable};
pub use statuses::{answers, broken_pipe_status, reads_status};
pub use tree::{
    Assignment, Command, Gap, GapKind, Kind, Modifier, Part, Redirect, RedirectKind, Script, Statement,
    SubstitutionKind, Test, Word,
};
pub use variable_map::Variables;
pub use word::unescape;
