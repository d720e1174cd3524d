//! The run loop that both fronts share.
//!
//! A [`Session`] takes a [`RunRequest`]. `agenda` turns it into tasks and `preflight` checks them all; `flow` then takes
//! each through `inputs`, `approval`, `execution` and, if it fails, `recovery`.

mod agenda;
mod approval;
mod background;
mod execution;
mod flow;
pub mod front;
mod inputs;
mod placement;
mod platform;
mod preflight;
mod recorder;
mod records;
mod recovery;
mod rehearsal;
mod repair;
pub mod report;
mod request;
mod resume;
mod selectors;
mod send;
mod session;
mod shells;
mod summary;
mod task;
mod unset;

pub use front::{
    Answer, Approval, Choice, Decision, Detail, Event, Front, Question, QuestionKind, SharedFront, narration,
};
pub use rehearsal::Rehearsal;
pub use repair::{Failure, Repair, Repairer};
pub use request::{RunOptions, RunRequest, Selection, Selectors};
pub use resume::can_resume;
pub use session::Session;
pub use summary::{RunSummary, StepRef, StepResult};

pub use crate::store::logs::{Outcome, Subject};
