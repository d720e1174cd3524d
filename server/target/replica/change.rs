//! One difference between a replica and its original.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A file, a link, or a folder with nothing else to list in it.
#[derive(Debug, Clone)]
pub struct Change {
    pub path: PathBuf,
    pub kind: Kind,
    pub form: Form,
    /// Of the new version, or of what was deleted.
    pub size: u64,
    /// The old and new permission bits, if they differ.
    pub modes: Option<(u32, u32)>,
    pub new_owner: bool,
    /// The outermost folder that was created or deleted with it.
    pub whole: Option<PathBuf>,
    /// Where a file's two versions can be read, if they can.
    pub before: Option<PathBuf>,
    pub after: Option<PathBuf>,
    /// The steps that made it, as they were named to the replica.
    pub steps: Vec<usize>,
}

/// In the order of how much they matter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Deleted,
    Modified,
    Created,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Form {
    File,
    Folder,
    Link(PathBuf),
}

impl Change {
    pub(in crate::target) fn new(path: &Path, kind: Kind, form: Form, size: u64) -> Self {
        Self {
            path: path.to_owned(),
            kind,
            form,
            size,
            modes: None,
            new_owner: false,
            whole: None,
            before: None,
            after: None,
            steps: Vec::new(),
        }
    }

    /// `wholes` are folders that were created or deleted.
    pub(in crate::target) fn mark_wholes(changes: &mut [Self], wholes: &BTreeSet<(Kind, PathBuf)>) {
        for change in changes {
            let folders = change.path.ancestors().skip(1).map(|folder| (change.kind, folder.to_owned()));
            change.whole = folders.filter(|folder| wholes.contains(folder)).last().map(|(_, folder)| folder);
        }
    }
}
