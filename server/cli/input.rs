//! Reading the guide that a command names.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::document::{self, Decoded};
use crate::error::{Error, Result};

/// Past this, a file is not a guide.
const MAX_FILE_BYTES: u64 = 16 << 20;

pub fn read_guide(path: &Path) -> Result<Decoded> {
    let failed = |reason: &str| Error::bad_input(format!("Cannot read {}: {reason}", path.display()));
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| match error.kind() {
        ErrorKind::NotFound => failed(&format!("no such file. {}", suggest_file(path))),
        ErrorKind::IsADirectory => failed("it is a folder. Name a Markdown file in it."),
        ErrorKind::PermissionDenied => failed("permission denied. Check the file's owner and mode."),
        _ => failed(&format!("{error}.")),
    })?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(failed(&format!(
            "it is larger than the limit of {} MiB. Split it.",
            MAX_FILE_BYTES >> 20
        )));
    }
    document::decode(&bytes).map_err(|error| failed(&error.message))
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

pub fn is_url(text: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| text.get(..scheme.len()).is_some_and(|s| s.eq_ignore_ascii_case(scheme)))
}

fn suggest_file(missing: &Path) -> String {
    let wanted = missing.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let nearest = std::fs::read_dir(folder_of(missing))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .map(|name| (strsim::damerau_levenshtein(&wanted, &name.to_lowercase()), name))
        .min();
    match nearest {
        Some((1..=3, name)) => format!("Did you mean {}?", missing.with_file_name(name).display()),
        _ => "Check the path.".to_owned(),
    }
}
