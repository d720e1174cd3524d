//! Secrets stay out of everything that mdstep shows, stores or sends, and masking damages nothing else.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod recognition;
mod streams;
