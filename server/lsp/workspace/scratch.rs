//! A private folder for the real files that an editor with no shim reads and writes. It ends with the server.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::error::{Error, Result};

#[derive(Default)]
pub struct Scratch {
    folder: Mutex<Option<TempDir>>,
}

impl Scratch {
    /// A new file, for its owner only, named `STEM-RANDOM.EXTENSION`.
    pub fn create(&self, stem: &str, extension: &str, text: &str) -> Result<PathBuf> {
        self.try_create(stem, extension, text).map_err(|error| {
            Error::unavailable(format!(
                "Cannot write a temporary file: {error}. Set TMPDIR to a writable folder."
            ))
        })
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.folder.lock().as_ref().is_some_and(|folder| path.starts_with(folder.path()))
    }

    pub fn remove(&self) {
        self.folder.lock().take();
    }

    fn try_create(&self, stem: &str, extension: &str, text: &str) -> io::Result<PathBuf> {
        let mut slot = self.folder.lock();
        let folder = match &mut *slot {
            Some(folder) => folder,
            empty => empty.insert(
                tempfile::Builder::new()
                    .prefix("mdstep-")
                    .permissions(Permissions::from_mode(0o700))
                    .tempdir()?,
            ),
        };
        let (prefix, suffix) = (format!("{stem}-"), format!(".{extension}"));
        let mut file =
            tempfile::Builder::new().prefix(&prefix).suffix(&suffix).rand_bytes(4).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        Ok(file.keep()?.1)
    }
}
