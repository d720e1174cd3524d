//! Notices that settings must be read again, at the cost of a few `stat` calls.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files::{self, FileSet};
use super::trust;

/// The files that a folder's settings come from, as they were at one moment.
pub struct Stamp(Vec<(PathBuf, Option<(SystemTime, u64)>)>);

impl Stamp {
    pub fn of(folder: &Path) -> Self {
        let mut stamp = Self(Vec::new());
        stamp.cover(FileSet::paths(&files::config_dir(), folder));
        stamp.cover([trust::record_path(folder)]);
        stamp
    }

    /// Adds files that a flag or a setting names.
    pub fn cover(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.0.extend(paths.into_iter().map(|path| (path.clone(), state_of(&path))));
    }

    pub fn is_stale(&self) -> bool {
        self.0.iter().any(|(path, state)| state_of(path) != *state)
    }
}

fn state_of(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some((metadata.modified().ok()?, metadata.len()))
}
