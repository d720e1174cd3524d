//! The files and folders that a command names.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// The absolute folder that holds `file`.
pub fn folder_of(file: &Path) -> PathBuf {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let folder = absolute.parent().unwrap_or(&absolute);
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| {
        Error::unavailable(format!("Cannot read the current folder: {error}. Change to another."))
    })
}
