//! What came of a step and of a run.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::audit::Risk;
use crate::document::{Document, Role, Step};
use crate::error::{Error, Exit};
use crate::gate::{Approver, Origin, Placement};
use crate::text;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepRef {
    pub id: String,
    /// 0 for a script that is no step of the document.
    pub number: usize,
    pub name: String,
    /// The file that it writes, or the start of its first command if its neighbour has the same name.
    pub hint: Option<String>,
    /// Of its opening fence, starting at 1; 0 as above.
    pub line: usize,
}

/// Masked throughout.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StepResult {
    pub step: StepRef,
    pub script: String,
    /// When an edit or a repair replaced the step's own text: that text with the step's placeholders, if they could
    /// be put back, and its [fingerprint](Step::fingerprint).
    pub as_written: Option<String>,
    /// The step's own text, in that case.
    pub replaces: Option<String>,
    /// In RFC 3339 form. It is for the log, and a summary does not keep it.
    pub started_at: Option<String>,
    pub variant: Option<String>,
    pub origin: Origin,
    pub risk: Risk,
    pub approved_by: Option<Approver>,
    pub placement: Placement,
    pub outcome: Outcome,
    pub status: Option<i32>,
    pub duration: Duration,
    /// Rendered and bounded. It also masks secrets that were learnt only when the step ended, so it supersedes the stream.
    pub output: String,
    /// Why it was skipped, refused or failed, and warnings. One may hold a diff of several lines.
    pub notes: Vec<String>,
    /// A background step that was stopped on purpose, and so has no status of its own.
    pub stopped: bool,
    pub is_interrupted: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunSummary {
    /// The id of its log.
    pub id: Option<String>,
    pub end: RunEnd,
    pub exit_code: u8,
    /// Why it stopped early.
    pub stopped: Option<String>,
    /// The last try of each step, and the steps that were never reached.
    pub results: Vec<StepResult>,
    /// Lines and reasons of the blocks that it left out.
    pub left_out: Vec<(usize, String)>,
    /// The edits and repairs that passed.
    pub amendments: Vec<Amendment>,
    /// Sentences on the variables that steps used although they were not set.
    pub unset: Vec<String>,
}

/// How a run ended. Whether it can be resumed, and what a report says of it, follow from this.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunEnd {
    /// It is still going, or it was killed.
    #[default]
    Unfinished,
    /// It came to its last step.
    Completed,
    /// The user chose to leave out the rest.
    Finished,
    Failed,
    /// By Quit, an interrupt or a signal, or because its output could not be shown.
    Stopped,
}

/// Other text that passed in place of a step's own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Amendment {
    pub step: StepRef,
    /// With the step's placeholders; `None` if this run's values could not be taken out of it.
    pub script: Option<String>,
    pub is_repair: bool,
}

impl RunEnd {
    /// Whether nothing is left to resume.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Finished)
    }
}

impl StepRef {
    pub fn of(step: &Step, document: &Document) -> Self {
        Self {
            hint: hint(step, document),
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

    /// Such as `2. Install`, or `5. Restart: kubectl drain`.
    pub fn title(&self) -> String {
        let hint = self.hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default();
        if self.number == 0 {
            self.name.clone()
        } else {
            format!("{}. {}{hint}", self.number, self.heading())
        }
    }

    /// Its name without a number of the guide's own, such as `4.`, `2.1` or `3)`.
    fn heading(&self) -> &str {
        let (first, rest) = self.name.split_once(' ').unwrap_or_default();
        let is_number = first.starts_with(|c: char| c.is_ascii_digit())
            && first.contains(['.', ')', ':'])
            && first.chars().all(|c| c.is_ascii_digit() || ".):".contains(c));
        if is_number && !rest.is_empty() { rest.trim_start() } else { &self.name }
    }
}

fn hint(step: &Step, document: &Document) -> Option<String> {
    // Without its path, a file's contents would read as commands.
    if matches!(step.role, Role::File(_)) {
        return Some(step.summary());
    }
    let neighbours = [step.number.wrapping_sub(2), step.number].map(|index| document.steps.get(index));
    neighbours.into_iter().flatten().find(|other| other.name == step.name)?;
    let command =
        step.script.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))?;
    // Only the first words, since a later one may be a secret.
    let is_plain = |word: &&str| {
        word.chars().all(|c| c.is_ascii_lowercase() || "-_./".contains(c)) && !word.starts_with('-')
    };
    let words: Vec<&str> = command.split_whitespace().take(3).take_while(is_plain).collect();
    (!words.is_empty()).then(|| words.join(" "))
}

impl fmt::Display for StepRef {
    /// As it reads in the middle of a sentence.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            0 => write!(f, "\"{}\"", self.name),
            number => write!(f, "step {number} ({})", self.heading()),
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
            (Outcome::Failed, _) if self.is_interrupted => format!("interrupted after {took}"),
            (Outcome::Failed, _) => format!("failed in {took}"),
            (Outcome::Skipped, _) => "skipped".to_owned(),
            (Outcome::Refused, _) => "refused".to_owned(),
            (Outcome::Unknown, _) if self.stopped => format!("stopped after {took}"),
            (Outcome::Unknown, _) => format!("outcome unknown after {took}"),
        }
    }
}

impl RunSummary {
    /// Of a run that could not start.
    pub fn of_error(error: Error) -> Self {
        let end = if error.exit == Exit::Interrupted { RunEnd::Stopped } else { RunEnd::Failed };
        Self { end, exit_code: error.exit.code(), stopped: Some(error.message), ..Self::default() }
    }

    /// What stands for a run until it has ended.
    pub fn unfinished() -> Self {
        let reason = "The run is still going, or it was killed. `mdstep logs show` has the steps that ran.";
        Self { end: RunEnd::Unfinished, ..Self::of_error(Error::unavailable(reason)) }
    }

    pub fn needed_repair(&self) -> bool {
        self.amendments.iter().any(|amendment| amendment.is_repair)
    }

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
        let nothing = if self.end == RunEnd::Unfinished { "Not finished" } else { "No step ran" };
        text::tally(&counts).unwrap_or_else(|| nothing.to_owned())
    }
}
