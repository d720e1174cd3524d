//! What a rehearsal found. It is owned and masked, so it outlives the replica and can go to any front.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::packages::{self, Package};
use crate::front::{Event, FileChange, Front, RunSummary};
use crate::run::report;
use crate::secrets::Masker;
use crate::target::replica::{Change, Form, Kind};
use crate::text;

/// Larger files, and files past this many, are listed without their text.
const MAX_DIFFED_BYTES: u64 = 256 << 10;
const MAX_DIFFS: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Rehearsal {
    pub summary: RunSummary,
    /// Why the list of changes may be incomplete.
    pub not_rehearsed: Vec<String>,
    /// The image that it shows, if not this machine.
    pub(super) image: Option<String>,
    pub(super) network: bool,
    pub(super) changes: Vec<Described>,
    pub(super) packages: Vec<Package>,
}

#[derive(Debug, Clone)]
pub(super) struct Described {
    pub path: PathBuf,
    pub kind: Kind,
    pub size: u64,
    pub is_folder: bool,
    /// The outermost folder that was created or deleted with it.
    pub whole: Option<PathBuf>,
    pub steps: Vec<usize>,
    pub remark: Option<String>,
    /// Before and after.
    pub texts: Option<(String, String)>,
}

impl Rehearsal {
    pub(super) fn of(changes: &[Change], masker: &Masker) -> Self {
        let mut described: Vec<Described> =
            changes.iter().map(|change| Described::of(change, masker)).collect();
        // What a reader is shown first must not lose its diff to a folder full of new files.
        let mut order: Vec<usize> = (0..changes.len()).collect();
        order.sort_by_key(|&at| {
            (changes[at].kind, changes[at].whole.is_some(), changes[at].path.iter().count())
        });
        let texts = order.into_iter().filter_map(|at| Some((at, texts(&changes[at])?))).take(MAX_DIFFS);
        let texts: Vec<_> = texts.collect();
        for (at, (before, after)) in texts {
            described[at].texts = Some((masker.mask(&before), masker.mask(&after)));
        }
        Self { changes: described, packages: packages::find(changes), ..Self::default() }
    }

    /// The text files for a front to compare, the modified ones first, and then the report.
    pub fn show(&self, title: &str, front: &dyn Front) {
        let of_kind = |kind| self.changes.iter().filter(move |change| change.kind == kind);
        let files = of_kind(Kind::Modified).chain(of_kind(Kind::Created)).filter_map(|change| {
            let (before, after) = change.texts.clone().filter(|(before, after)| before != after)?;
            Some(FileChange { path: change.path.to_string_lossy().into_owned(), before, after })
        });
        front.report(&Event::Rehearsed(files.collect()));
        front.details(title, &self.describe());
    }

    pub fn to_json(&self) -> serde_json::Value {
        let change = |change: &Described| {
            json!({
                "path": change.path.to_string_lossy(),
                "kind": change.kind,
                "diff": change.diff(),
                "size": change.size,
                "steps": change.steps,
                "note": change.remark,
            })
        };
        json!({
            "version": 1,
            "exitCode": self.summary.exit_code,
            "complete": self.not_rehearsed.is_empty(),
            "notRehearsed": self.not_rehearsed,
            "image": self.image,
            "packages": self.packages,
            "changes": self.changes.iter().map(change).collect::<Vec<_>>(),
            "steps": self.summary.results.iter().map(report::step_json).collect::<Vec<_>>(),
        })
    }
}

impl Described {
    fn of(change: &Change, masker: &Masker) -> Self {
        let link = match &change.form {
            Form::Link(target) => Some(format!("link to {}", masker.mask(&target.to_string_lossy()))),
            Form::Folder => Some("folder".to_owned()),
            Form::File => None,
        };
        let modes = change.modes.map(|(old, new)| format!("mode {old:o} to {new:o}"));
        let remarks: Vec<String> =
            [link, modes, change.new_owner.then(|| "new owner".to_owned())].into_iter().flatten().collect();
        let masked = |path: &Path| PathBuf::from(masker.mask(&path.to_string_lossy()));
        Self {
            path: masked(&change.path),
            kind: change.kind,
            size: change.size,
            is_folder: change.form == Form::Folder,
            whole: change.whole.as_deref().map(masked),
            steps: change.steps.iter().copied().filter(|&number| number > 0).collect(),
            remark: (!remarks.is_empty()).then(|| remarks.join(", ")),
            texts: None,
        }
    }

    pub fn diff(&self) -> Option<String> {
        self.texts.as_ref().map(|(before, after)| text::diff(before, after)).filter(|diff| !diff.is_empty())
    }
}

/// A deleted file has none: its name says what is lost, and its contents may be private.
fn texts(change: &Change) -> Option<(String, String)> {
    let read = |path: &Option<PathBuf>| {
        let path = path.as_ref()?;
        path.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_DIFFED_BYTES)?;
        std::fs::read_to_string(path).ok().filter(|text| !text.contains('\0'))
    };
    let after = read(&change.after)?;
    Some((if change.kind == Kind::Modified { read(&change.before)? } else { String::new() }, after))
}
