//! The run loop that every front shares.
//!
//! An [`Engine`] holds one runbook's shells, its queue and its [`Board`]. It takes a [`RunRequest`], and `flow` leads
//! the run. Each other file is a part of a run that keeps its own state: which steps (`agenda`), where (`places`), with
//! what values (`inputs`), by whose leave (`consents`), in which shell (`shells`), and what came of it (`record`).

mod agenda;
mod aside;
mod background;
mod board;
mod consents;
mod engine;
mod filling;
mod flow;
mod halt;
mod inputs;
mod listener;
mod opened;
mod pins;
mod places;
mod platform;
mod queue;
mod readiness;
mod record;
mod rehearsal;
pub mod report;
mod request;
mod send;
mod shells;
mod task;

pub use background::Background;
pub use board::{Board, Phase, StepState};
pub use engine::Engine;
pub use places::settle_on;
pub use queue::Turn;
pub use rehearsal::Rehearsal;
pub use request::{LiveText, RunOptions, RunRequest, Selection, Selectors};
