//! What came of a step and of a run.

use std::fmt;
use std::time::Duration;

use super::{Detail, Front, Outcome};
use crate::audit::Risk;
use crate::document::{Document, Step};
use crate::gate::{Approver, Origin};
use crate::text::{self, Edit};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StepRef {
    pub id: String,
    /// 0 for a script that is no step of the document.
    pub number: usize,
    pub name: String,
    /// Of its opening fence, starting at 1; 0 as above.
    pub line: usize,
}

/// Masked throughout.
#[derive(Debug, Clone, Default)]
pub struct StepResult {
    pub step: StepRef,
    pub script: String,
    pub origin: Origin,
    pub risk: Risk,
    pub approved_by: Option<Approver>,
    pub target: String,
    pub outcome: Outcome,
    pub status: Option<i32>,
    pub duration: Duration,
    /// Rendered and bounded. It also masks secrets that were learnt only when the step ended, so it supersedes the stream.
    pub output: String,
    /// Why it was skipped, refused or failed, and warnings. One may hold a diff of several lines.
    pub notes: Vec<String>,
    /// A background step that was stopped on purpose, and so has no status of its own.
    pub stopped: bool,
}

#[derive(Debug, Clone, Default)]
pub struct RunSummary {
    /// The id of its log.
    pub id: Option<String>,
    pub exit_code: u8,
    /// Why it stopped early.
    pub stopped: Option<String>,
    /// The last try of each step, and the steps that were never reached.
    pub results: Vec<StepResult>,
    /// Lines and reasons of the blocks that it left out.
    pub left_out: Vec<(usize, String)>,
    /// Step ids with the scripts that repaired them.
    pub repairs: Vec<(String, String)>,
}

impl StepRef {
    pub fn of(step: &Step, document: &Document) -> Self {
        Self {
            id: step.id.clone(),
            number: step.number,
            name: step.name.clone(),
            line: document.line(step.span.start),
        }
    }

    /// Such as `step 2 (Install) at line 14`.
    pub fn with_line(&self) -> String {
        if self.line == 0 { self.to_string() } else { format!("{self} at line {}", self.line) }
    }

    /// Such as `2. Install`. A heading that carries the same number is not numbered twice.
    pub fn title(&self) -> String {
        let prefix = if self.number == 0 { String::new() } else { format!("{}. ", self.number) };
        format!("{prefix}{}", self.name.strip_prefix(&prefix).unwrap_or(&self.name))
    }
}

impl fmt::Display for StepRef {
    /// As it reads in the middle of a sentence.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            0 => write!(f, "\"{}\"", self.name),
            number => write!(f, "step {number} ({})", self.name),
        }
    }
}

impl StepResult {
    /// Such as `passed in 12 ms` or `failed with status 2 in 1.4 s`.
    pub fn verdict(&self) -> String {
        let took = match self.duration.as_millis() {
            millis @ ..1000 => format!("{millis} ms"),
            ..60_000 => format!("{:.1} s", self.duration.as_secs_f64()),
            _ => format!("{} min {} s", self.duration.as_secs() / 60, self.duration.as_secs() % 60),
        };
        match (self.outcome, self.status) {
            (Outcome::Passed, _) => format!("passed in {took}"),
            (Outcome::Failed, Some(status @ 1..)) => format!("failed with status {status} in {took}"),
            (Outcome::Failed, _) => format!("failed in {took}"),
            (Outcome::Skipped, _) => "skipped".to_owned(),
            (Outcome::Refused, _) => "refused".to_owned(),
            (Outcome::Unknown, _) if self.stopped => format!("stopped after {took}"),
            (Outcome::Unknown, _) => format!("outcome unknown after {took}"),
        }
    }
}

impl RunSummary {
    /// Such as `3 passed, 1 failed`.
    pub fn tally(&self) -> String {
        let count = |outcome| {
            self.results.iter().filter(|result| result.outcome == outcome && !result.stopped).count()
        };
        let counts = [
            (count(Outcome::Passed), "passed"),
            (count(Outcome::Failed), "failed"),
            (count(Outcome::Refused), "refused"),
            (count(Outcome::Unknown), "unknown"),
            (self.results.iter().filter(|result| result.stopped).count(), "stopped"),
            (count(Outcome::Skipped), "skipped"),
        ];
        text::tally(&counts).unwrap_or_else(|| "No step ran".to_owned())
    }

    /// Offers to keep the repairs, and returns the edits to `document` that the user accepted.
    pub async fn accepted_repairs(&self, document: &Document, front: &dyn Front) -> Vec<Edit> {
        let mut accepted = Vec::new();
        for step in &document.steps {
            let Some((_, script)) = self.repairs.iter().rfind(|(id, _)| *id == step.id) else { continue };
            let title = format!("Save the repair of {} to the file?", StepRef::of(step, document));
            if front
                .confirm(&title, Detail::Diff { before: step.script.clone(), after: script.to_owned() })
                .await
            {
                accepted.push(document.replace_script(step, script));
            }
        }
        accepted
    }
}
