//! What a rehearsal found, as text and as JSON.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::front::RunSummary;
use crate::run::report;
use crate::secrets::Masker;
use crate::target::overlay::{Change, Kind};
use crate::text;

/// Larger files, and files past this many, are listed without a diff.
const MAX_DIFFED_BYTES: u64 = 256 << 10;
const MAX_DIFFS: usize = 200;
/// The text shows this much of each diff; the JSON holds all of it.
const SHOWN_DIFF_LINES: usize = 40;

#[derive(Debug, Clone, Default)]
pub struct Rehearsal {
    pub summary: RunSummary,
    /// Why the list of changes may be incomplete.
    pub not_rehearsed: Vec<String>,
    changes: Vec<Described>,
}

#[derive(Debug, Clone)]
struct Described {
    path: PathBuf,
    kind: Kind,
    remark: Option<String>,
    diff: Option<String>,
}

impl Rehearsal {
    pub(super) fn new(
        not_rehearsed: Vec<String>,
        summary: RunSummary,
        changes: &[Change],
        masker: &Masker,
    ) -> Self {
        let mut diffs = 0;
        let describe = |change: &Change| {
            let diff = (diffs < MAX_DIFFS).then(|| diff(change, masker)).flatten();
            diffs += usize::from(diff.is_some());
            Described { path: change.path.clone(), kind: change.kind, remark: remark(change), diff }
        };
        Self { summary, not_rehearsed, changes: changes.iter().map(describe).collect() }
    }

    pub fn describe(&self) -> String {
        let mut lines = Vec::new();
        let mut folder = None;
        for change in &self.changes {
            if folder.replace(change.path.parent()) != Some(change.path.parent()) {
                lines.push(format!("{}", change.path.parent().unwrap_or(Path::new("/")).display()));
            }
            let name = change.path.file_name().unwrap_or_default().to_string_lossy().replace('\n', "\\n");
            let remark = change.remark.as_ref().map(|remark| format!(" ({remark})")).unwrap_or_default();
            lines.push(format!("  {:<9}{name}{remark}", word(change.kind)));
            let diff: Vec<&str> = change.diff.iter().flat_map(|diff| diff.lines()).collect();
            lines.extend(diff.iter().take(SHOWN_DIFF_LINES).map(|line| format!("      {line}")));
            lines.extend(
                (diff.len() > SHOWN_DIFF_LINES)
                    .then(|| format!("      … {} more lines", diff.len() - SHOWN_DIFF_LINES)),
            );
        }
        let count = |kind| {
            format!("{} {}", self.changes.iter().filter(|change| change.kind == kind).count(), word(kind))
        };
        let counts = [Kind::Created, Kind::Modified, Kind::Deleted].map(count).join(", ");
        lines.push(format!(
            "{counts}; exit code {}. Nothing on this machine was changed.",
            self.summary.exit_code
        ));
        if !self.not_rehearsed.is_empty() {
            lines.push("This rehearsal is INCOMPLETE. A real run may change more:".to_owned());
            lines.extend(self.not_rehearsed.iter().map(|reason| format!("  {reason}")));
        }
        lines.join("\n") + "\n"
    }

    pub fn to_json(&self) -> serde_json::Value {
        let change = |change: &Described| json!({ "path": change.path.to_string_lossy(), "kind": change.kind, "diff": change.diff });
        json!({
            "version": 1,
            "exitCode": self.summary.exit_code,
            "complete": self.not_rehearsed.is_empty(),
            "notRehearsed": self.not_rehearsed,
            "changes": self.changes.iter().map(change).collect::<Vec<_>>(),
            "steps": self.summary.results.iter().map(report::step_json).collect::<Vec<_>>(),
        })
    }
}

fn word(kind: Kind) -> &'static str {
    match kind {
        Kind::Created => "created",
        Kind::Modified => "modified",
        Kind::Deleted => "deleted",
    }
}

fn remark(change: &Change) -> Option<String> {
    let path = change.written.as_ref().unwrap_or(&change.path);
    match (std::fs::read_link(path), change.modes) {
        (Ok(target), _) => Some(format!("link to {}", target.display())),
        (_, Some((old, new))) => Some(format!("mode {old:o} to {new:o}")),
        _ => path.is_dir().then(|| "folder".to_owned()),
    }
}

/// A deleted file gets none: its name says what is lost, and its contents may be private.
fn diff(change: &Change, masker: &Masker) -> Option<String> {
    let read = |path: &Path| {
        path.symlink_metadata()
            .ok()
            .filter(|metadata| metadata.is_file() && metadata.len() <= MAX_DIFFED_BYTES)?;
        std::fs::read_to_string(path).ok().filter(|text| !text.contains('\0'))
    };
    let after = read(change.written.as_ref()?)?;
    let before = if change.kind == Kind::Modified { read(&change.path)? } else { String::new() };
    Some(text::diff(&masker.mask(&before), &masker.mask(&after))).filter(|diff| !diff.is_empty())
}
