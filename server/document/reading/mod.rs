//! Reads the text of a block: which lines are commands, prompts, statements or output. It knows no prose.

mod heredocs;
mod languages;
mod lines;
mod output;
mod pieces;
mod prompts;
mod reader;
mod session;
mod shells;
mod statements;
mod turns;
mod typography;

pub use heredocs::unended_heredoc;
pub use languages::Language;
pub use lines::{Line, judge};
pub use pieces::{Piece, divide};
pub use session::{Commands, MIXED, Opening, Session, starts_with_prompt};
pub use shells::ssh_destination;
pub use statements::{Statements, statements};
pub use turns::{Turn, turns};
pub use typography::typographic_problems;

use super::excerpt::Excerpt;

pub fn holds_shell(language: &str, text: &str) -> bool {
    match Language::of(language) {
        Language::Shell | Language::Console => true,
        Language::Untagged | Language::Misspelt => {
            let mut body = Excerpt::default();
            body.push(text, 0);
            matches!(Session::read(&body, false).opening, Opening::Prompt | Opening::Command)
        }
        _ => false,
    }
}
