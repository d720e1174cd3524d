//! mdstep's internals. This library is not a public API: it exists for the binary and its tests.
//!
//! Each group imports only from the groups above it; see `docs/architecture.md`.
#![deny(clippy::disallowed_methods)]

// Base
pub mod cores;
pub mod error;
pub mod files;
pub mod http;
pub mod rank;
pub mod secrets;
pub mod text;

// Analysis
pub mod audit;
pub mod document;
pub mod syntax;

// Gate
pub mod gate;

// Services
pub mod config;
pub mod knowledge;
pub mod model;
pub mod search;
#[allow(clippy::disallowed_methods)]
pub mod shell;
pub mod store;
#[allow(clippy::disallowed_methods)]
pub mod target;

// Dialogue
pub mod front;

// Flows
pub mod plan;
pub mod run;
pub mod solve;

// Use cases
pub mod app;
pub mod session;

// Fronts
pub mod cli;
pub mod lsp;
