//! Reading a file within a limit, owner-only folders and files, and replacing a file in one step.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use crate::error::{Error, Result};
use crate::text::nearest;

/// How large a file may be, and what to do about one that is larger.
#[derive(Clone, Copy)]
pub struct Limit {
    pub bytes: usize,
    pub remedy: &'static str,
}

/// A file that the user named. The error says what is wrong with it.
pub fn read(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    read_from(File::open(path), path, limit)
}

/// As [`read`], for a source that is only called `path`, such as standard input.
pub fn read_from(source: io::Result<impl Read>, path: &Path, limit: Limit) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let reason = match source.and_then(|source| source.take(limit.bytes as u64 + 1).read_to_end(&mut bytes)) {
        Ok(length) if length <= limit.bytes => return Ok(bytes),
        Ok(_) => format!("it is larger than the limit of {} MiB. {}", limit.bytes >> 20, limit.remedy),
        Err(error) => match error.kind() {
            ErrorKind::NotFound => format!("no such file. {}", suggest_file(path)),
            ErrorKind::IsADirectory => "it is a folder. Name a file in it.".to_owned(),
            ErrorKind::PermissionDenied => "permission denied. Check the file's owner and mode.".to_owned(),
            _ => format!("{error}."),
        },
    };
    Err(unreadable(path, &reason))
}

pub fn unreadable(path: &Path, reason: &str) -> Error {
    Error::bad_input(format!("Cannot read {}: {reason}", path.display()))
}

pub fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a file for appending, making it and its folders if need be.
pub fn append_private(path: &Path) -> io::Result<File> {
    if let Some(parent) = path.parent() {
        create_private_dir(parent)?;
    }
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

/// Readers see the old contents or the new, never a part. An existing file keeps its mode and a link is followed;
/// a new file is for its owner only.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let metadata = path.metadata().ok();
    if metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, contents);
    }

    let mut file = tempfile::NamedTempFile::new_in(folder_of(&path))?;
    file.write_all(contents)?;
    if let Some(metadata) = metadata {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn suggest_file(missing: &Path) -> String {
    let wanted = missing.file_name().unwrap_or_default().to_string_lossy();
    let entries = std::fs::read_dir(folder_of(missing)).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    // A link that leads nowhere is listed under the very name.
    let names: Vec<String> = names.filter(|name| *name != wanted).collect();
    let with_extension = names.iter().filter(|name| Path::new(name).file_stem() == missing.file_name()).min();
    match with_extension.or_else(|| nearest(&wanted, &names)) {
        Some(name) => format!("Did you mean {}?", missing.with_file_name(name).display()),
        None => "Check the path.".to_owned(),
    }
}
