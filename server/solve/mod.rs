//! One-liners that are run and checked before they are offered.
#![allow(unused)]

use std::path::Path;
use std::sync::Arc;

use crate::config::Settings;
use crate::error::Result;
use crate::run::SharedFront;

#[derive(Debug, Clone, Default)]
pub struct Problem {
    pub text: String,
    pub input: Option<Vec<u8>>,
    pub expected: Option<Vec<u8>>,
}

/// The editors' action: solves with the default options, and returns a Markdown step with its expectation.
pub async fn solve_as_step(
    problem: Problem,
    folder: &Path,
    settings: Arc<Settings>,
    front: SharedFront,
) -> Result<String> {
    todo!()
}

/// The problem that a selection states, with nearby fences as sample input and expected output.
pub fn problem_at(document: &crate::document::Document, selection: crate::text::Span) -> Problem {
    todo!()
}
