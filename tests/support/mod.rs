//! What the suites share. Each includes it with `#[path = "../support/mod.rs"] pub mod support;`.
#![allow(clippy::unwrap_used)]

pub mod cases;
pub mod histories;
pub mod lsp;
pub mod provider;
pub mod terminal;
mod workspace;

pub use workspace::{Output, Workspace, guide, is_alive, wait_until};
