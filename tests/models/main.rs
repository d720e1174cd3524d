//! Real models. `.ci/suites/models` sets them up.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod embeddings;
mod ollama;
