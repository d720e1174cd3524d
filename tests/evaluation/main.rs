//! Measures how often the configured model gets real work right. Opt-in: see docs/models.md.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

#[path = "../support/mod.rs"]
pub mod support;

mod plan;
mod solve;
