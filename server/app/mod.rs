//! Everything that a command does, written once. The fronts only translate to and from it.

mod amendments;
pub mod drafting;
mod guide;
pub mod handover;
mod pages;
pub mod panics;
pub mod refining;
pub mod report;
mod rounds;
mod runner;
mod setup;
pub mod test;

pub use amendments::Revision;
pub use guide::{Following, Guide, Provenance, last_run, read_guide};
pub use pages::{guides_under, is_markdown};
pub use runner::{Done, Order, Runner, Work};
pub use setup::{PickedTarget, Setup};

use crate::error::{Error, Result};
use crate::front::Front;

/// The text that came with a command, or else the user's answer to `question`.
pub async fn given_or_asked(front: &dyn Front, given: Option<String>, question: &str) -> Result<String> {
    let text = match given {
        Some(text) => Some(text),
        None => front.line(question, None, false).await,
    };
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or_else(Error::interrupted)
}
