//! A run as a file for CI, a script or a ticket.

pub mod junit;
pub mod transcript;

use std::path::Path;

use serde_json::json;

use crate::error::{Error, Result};
use crate::front::{RunSummary, StepResult};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Junit,
    Json,
    Markdown,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "xml" => Ok(Self::Junit),
            "json" => Ok(Self::Json),
            "md" | "markdown" => Ok(Self::Markdown),
            _ => Err(Error::bad_input(format!(
                "Cannot tell a report's format from {}. End it in .xml, .json or .md.",
                path.display()
            ))),
        }
    }

    /// Whether a file that starts so is a report in this format.
    pub fn is_start_of_one(self, text: &str) -> bool {
        match self {
            Self::Junit => text.contains("<testsuite"),
            Self::Json => text.contains(r#""version""#) && text.contains(r#""exitCode""#),
            Self::Markdown => text.starts_with("# Run of ") || text.starts_with("# Test of guides"),
        }
    }

    /// `source` is the file, URL or task.
    pub fn render(self, source: &str, summary: &RunSummary) -> String {
        match self {
            Self::Junit => junit::render([(source, summary)]),
            Self::Markdown => transcript::render(source, summary),
            Self::Json => {
                let left_out =
                    summary.left_out.iter().map(|(line, reason)| json!({ "line": line, "reason": reason }));
                let report = json!({
                    "version": 1,
                    "source": source,
                    "run": summary.id,
                    "end": summary.end,
                    "exitCode": summary.exit_code,
                    "stopped": summary.stopped,
                    "steps": summary.results.iter().map(step_json).collect::<Vec<_>>(),
                    "leftOut": left_out.collect::<Vec<_>>(),
                });
                format!("{report:#}\n")
            }
        }
    }
}

pub fn step_json(result: &StepResult) -> serde_json::Value {
    json!({
        "id": result.step.id,
        "number": result.step.number,
        "name": result.step.name,
        "line": result.step.line,
        "script": result.script,
        "origin": result.origin,
        "risk": result.risk,
        "approvedBy": result.approved_by,
        "target": result.placement.to_string(),
        "outcome": result.outcome,
        "status": result.status,
        "durationMs": result.duration.as_millis(),
        "output": result.output,
        "notes": result.notes,
    })
}
