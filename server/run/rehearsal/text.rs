//! A rehearsal for a reader: what is lost or altered first, and anything bulky in one line.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::outcome::{Described, Rehearsal};
use crate::target::replica::Kind;
use crate::text::count;

/// A new folder with more entries than this is one line. Any other change is worth a longer list.
const FEW_NEW: usize = 3;
const FEW: usize = 10;
/// For each kind of change.
const MAX_ROWS: usize = 30;
const MAX_NEW_DIFFS: usize = 8;
const MAX_DIFF_LINES: usize = 40;
const MAX_NEW_DIFF_LINES: usize = 12;
const MAX_PACKAGES: usize = 30;
/// What package managers write for themselves, which the names of the packages sum up.
const BOOKKEEPING: [&str; 15] = [
    "/etc/ld.so.cache",
    "/lib/apk/db",
    "/usr/lib/sysimage",
    "/var/cache/apt",
    "/var/cache/debconf",
    "/var/cache/dnf",
    "/var/cache/ldconfig",
    "/var/cache/man",
    "/var/lib/apt",
    "/var/lib/dnf",
    "/var/lib/dpkg",
    "/var/lib/pacman",
    "/var/lib/rpm",
    "/var/log/apt",
    "/var/log/dpkg.log",
];

/// One line of the list: a change, or many that share a folder.
struct Row<'a> {
    folder: &'a Path,
    name: String,
    changes: Vec<&'a Described>,
}

impl Rehearsal {
    /// Short enough to read.
    pub fn describe(&self) -> String {
        let is_bookkeeping = |change: &&Described| {
            !self.packages.is_empty() && BOOKKEEPING.iter().any(|path| change.path.starts_with(path))
        };
        let (records, changes): (Vec<&Described>, Vec<&Described>) =
            self.changes.iter().partition(is_bookkeeping);
        let (mut lines, mut is_cut) = (Vec::new(), !records.is_empty());
        for kind in [Kind::Deleted, Kind::Modified, Kind::Created] {
            let rows = collapse(changes.iter().copied().filter(|change| change.kind == kind).collect());
            let (shown, rest) = rows.split_at(rows.len().min(MAX_ROWS));
            let is_new = kind == Kind::Created;
            let limit = match rows.len() {
                _ if !is_new => MAX_DIFF_LINES,
                ..=MAX_NEW_DIFFS => MAX_NEW_DIFF_LINES,
                _ => 0,
            };
            is_cut |= list(shown, limit, &mut lines) || !rest.is_empty();
            let rest: Vec<&Described> = rest.iter().flat_map(|row| row.changes.clone()).collect();
            lines.extend((!rest.is_empty()).then(|| format!("… and {} more: {}", word(kind), bulk(&rest))));
        }
        lines.extend(self.package_lines(MAX_PACKAGES));
        lines.extend(
            (!records.is_empty())
                .then(|| format!("The package manager's own records changed: {}", bulk(&records))),
        );
        lines.extend(
            is_cut.then(|| "For every file and whole diffs, use `mdstep rehearse --full`.".to_owned()),
        );
        self.conclude(lines)
    }

    /// Every change, and every line of each diff.
    pub fn describe_fully(&self) -> String {
        let mut changes: Vec<&Described> = self.changes.iter().collect();
        changes.sort_by_key(|change| change.kind);
        let mut lines = Vec::new();
        list(&changes.into_iter().map(Row::of).collect::<Vec<_>>(), usize::MAX, &mut lines);
        lines.extend(self.package_lines(usize::MAX));
        self.conclude(lines)
    }

    fn package_lines(&self, limit: usize) -> Vec<String> {
        let groups = self.packages.chunk_by(|a, b| (a.removed, a.manager) == (b.removed, b.manager));
        let lines = groups.map(|group| {
            let mut names: Vec<String> = group
                .iter()
                .take(limit)
                .map(|package| format!("{} {}", package.name, package.version).trim().to_owned())
                .collect();
            names.extend((group.len() > limit).then(|| format!("and {} more", group.len() - limit)));
            format!(
                "{} with {}: {}",
                if group[0].removed { "Removed" } else { "Installed" },
                group[0].manager,
                names.join(", ")
            )
        });
        lines.collect()
    }

    fn conclude(&self, mut lines: Vec<String>) -> String {
        let tally = |kind| {
            format!("{} {}", self.changes.iter().filter(|change| change.kind == kind).count(), word(kind))
        };
        let counts = [Kind::Created, Kind::Modified, Kind::Deleted].map(tally).join(", ");
        let untouched = if self.network {
            "The steps changed no file on this machine, but what they did over the network was real."
        } else {
            "Nothing on this machine was changed."
        };
        lines.push(format!("{counts}; exit code {}. {untouched}", self.summary.exit_code));
        lines.extend(self.image.iter().map(|image| {
            format!("This shows the image {image} with a copy of the working folder, not this machine.")
        }));
        if !self.not_rehearsed.is_empty() {
            lines.push("This rehearsal is INCOMPLETE. A real run may change more:".to_owned());
            lines.extend(self.not_rehearsed.iter().map(|reason| format!("  {reason}")));
        }
        lines.join("\n") + "\n"
    }
}

impl<'a> Row<'a> {
    fn of(change: &'a Described) -> Self {
        Self { folder: folder_of(&change.path), name: name_of(&change.path), changes: vec![change] }
    }
}

/// The changes are of one kind.
fn collapse(changes: Vec<&Described>) -> Vec<Row<'_>> {
    let mut wholes: BTreeMap<Option<&Path>, Vec<&Described>> = BTreeMap::new();
    changes.into_iter().for_each(|change| wholes.entry(change.whole.as_deref()).or_default().push(change));
    let mut folders: BTreeMap<&Path, Vec<Row<'_>>> = BTreeMap::new();
    for (whole, changes) in wholes {
        let few = if changes[0].kind == Kind::Created { FEW_NEW } else { FEW };
        let rows = match whole {
            Some(whole) if changes.len() > few => {
                vec![Row { folder: folder_of(whole), name: name_of(whole) + "/", changes }]
            }
            _ => changes.into_iter().map(Row::of).collect(),
        };
        rows.into_iter().for_each(|row| folders.entry(row.folder).or_default().push(row));
    }
    for (folder, rows) in &mut folders {
        if rows.len() > FEW + 1 && rows[0].changes[0].kind == Kind::Created {
            let changes: Vec<&Described> = rows.drain(FEW..).flat_map(|row| row.changes).collect();
            rows.push(Row { folder, name: "…".to_owned(), changes });
        }
    }
    folders.into_values().flatten().collect()
}

/// Whether anything was left out.
fn list(rows: &[Row<'_>], diff_lines: usize, lines: &mut Vec<String>) -> bool {
    let (mut folder, mut is_cut) = (None, false);
    for row in rows {
        if folder.replace(row.folder) != Some(row.folder) {
            lines.push(row.folder.to_string_lossy().replace('\n', "\\n"));
        }
        let (remark, diff) = match row.changes[..] {
            [change] => (change.remark.clone(), change.diff().unwrap_or_default()),
            _ => (Some(bulk(&row.changes)), String::new()),
        };
        let steps: BTreeSet<usize> = row.changes.iter().flat_map(|change| change.steps.clone()).collect();
        let numbers: Vec<String> = steps.iter().map(usize::to_string).collect();
        let steps = (!steps.is_empty())
            .then(|| format!("step{} {}", if steps.len() > 1 { "s" } else { "" }, numbers.join(", ")));
        let remarks: Vec<String> = remark.into_iter().chain(steps).collect();
        let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
        lines.push(format!("  {:<9}{}{remarks}", word(row.changes[0].kind), row.name));
        lines.extend(diff.lines().take(diff_lines).map(|line| format!("      {line}")));
        let more = diff.lines().count().saturating_sub(diff_lines);
        lines.extend((more > 0 && diff_lines > 0).then(|| format!("      … {}", count(more, "more line"))));
        is_cut |= more > 0 || row.changes.len() > 1;
    }
    is_cut
}

/// Such as `1204 files, 11.3 MiB`.
fn bulk(changes: &[&Described]) -> String {
    let size = indicatif::HumanBytes(changes.iter().map(|change| change.size).sum());
    match changes.iter().filter(|change| !change.is_folder).count() {
        0 => count(changes.len(), "folder"),
        files => format!("{}, {size}", count(files, "file")),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().replace('\n', "\\n")
}

fn word(kind: Kind) -> &'static str {
    match kind {
        Kind::Created => "created",
        Kind::Modified => "modified",
        Kind::Deleted => "deleted",
    }
}
