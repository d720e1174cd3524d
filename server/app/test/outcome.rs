//! What came of testing one guide, and all of them as a summary or a report.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use crate::front::RunSummary;
use crate::run::report::{self, Format};
use crate::text;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Passed,
    /// It passed once its expectations were rewritten.
    Updated,
    #[default]
    Failed,
    /// It needs something that was not given, and so fails the test.
    NotRun,
    NoSteps,
    Excluded,
}

/// Masked throughout.
#[derive(Debug, Clone, Default)]
pub struct Tested {
    pub path: PathBuf,
    pub image: Option<String>,
    pub verdict: Verdict,
    pub summary: RunSummary,
    pub duration: Duration,
    /// The line to blame, and the reason, which may have several lines.
    pub fault: Option<(usize, String)>,
    /// Lines and remarks that fail nothing.
    pub notes: Vec<(usize, String)>,
    /// What `--update` changed.
    pub diff: Option<String>,
}

impl Verdict {
    pub fn fails(self) -> bool {
        matches!(self, Self::Failed | Self::NotRun)
    }

    /// Whether the page counts as a guide of this test.
    pub fn counts(self) -> bool {
        !matches!(self, Self::NoSteps | Self::Excluded)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Updated => "updated",
            Self::Failed => "failed",
            Self::NotRun => "not run",
            Self::NoSteps => "with no steps",
            Self::Excluded => "excluded",
        }
    }
}

impl Tested {
    /// Such as `README.md on debian:12`.
    pub fn name(&self) -> String {
        let image = self.image.as_ref().map(|image| format!(" on {image}")).unwrap_or_default();
        format!("{}{image}", self.path.display())
    }

    pub(super) fn fail(&mut self, verdict: Verdict, line: usize, reason: String) {
        self.verdict = verdict;
        self.summary.exit_code = self.summary.exit_code.max(1);
        self.summary.stopped.get_or_insert_with(|| reason.clone());
        self.fault = Some((line.max(1), reason));
    }
}

/// Such as `12 passed, 1 failed`.
pub fn tally(all: &[Tested]) -> String {
    use Verdict::{Excluded, Failed, NoSteps, NotRun, Passed, Updated};
    let count =
        |verdict: Verdict| (all.iter().filter(|tested| tested.verdict == verdict).count(), verdict.words());
    text::tally(&[Passed, Updated, Failed, NotRun, NoSteps, Excluded].map(count))
        .unwrap_or_else(|| "No pages".to_owned())
}

/// 0 only if there was a guide, and none failed.
pub fn exit_code(all: &[Tested]) -> u8 {
    u8::from(
        all.iter().any(|tested| tested.verdict.fails()) || !all.iter().any(|tested| tested.verdict.counts()),
    )
}

pub fn render(format: Format, all: &[Tested]) -> String {
    let guides: Vec<(String, &Tested)> =
        all.iter().filter(|tested| tested.verdict.counts()).map(|tested| (tested.name(), tested)).collect();
    match format {
        Format::Junit => {
            report::junit::render(guides.iter().map(|(name, tested)| (name.as_str(), &tested.summary)))
        }
        Format::Markdown => {
            let row = |(name, tested): &(String, &Tested)| {
                format!(
                    "| {} | {} | {} |\n",
                    report::transcript::plain(name),
                    tested.verdict.words(),
                    tested.summary.tally()
                )
            };
            let rows: String = guides.iter().map(row).collect();
            let failures = guides.iter().filter(|(_, tested)| tested.verdict.fails());
            let details: String = failures
                .map(|(name, tested)| format!("\n{}", report::transcript::render(name, &tested.summary)))
                .collect();
            format!(
                "# Test of guides\n\n{}.\n\n| Guide | Result | Steps |\n|---|---|---|\n{rows}{details}",
                tally(all)
            )
        }
        Format::Json => {
            let remark = |(line, message): &(usize, String)| json!({ "line": line, "message": message });
            let guide = |tested: &Tested| {
                json!({
                    "path": tested.path.to_string_lossy(),
                    "image": tested.image,
                    "result": tested.verdict,
                    "durationMs": tested.duration.as_millis(),
                    "fault": tested.fault.as_ref().map(remark),
                    "notes": tested.notes.iter().map(remark).collect::<Vec<_>>(),
                    "steps": tested.summary.results.iter().map(report::step_json).collect::<Vec<_>>(),
                })
            };
            let guides: Vec<_> = all.iter().map(guide).collect();
            format!("{:#}\n", json!({ "version": 1, "exitCode": exit_code(all), "guides": guides }))
        }
    }
}
