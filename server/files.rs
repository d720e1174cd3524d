//! Reading a file within a limit, owner-only folders and files, and saving a file without harm to it.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::text::nearest;

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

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

/// With links followed, as some editors do before they name a file.
pub fn resolved(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.to_owned())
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

/// Saves a user's file. It keeps its owner, mode, attributes and links, and a failure leaves the old contents.
/// Readers see the old contents or the new, unless only writing in place can keep all that.
pub fn save(path: &Path, contents: &[u8]) -> io::Result<()> {
    write(path, contents, 0o666)
}

/// As [`save`], but a new file is for its owner only.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    write(path, contents, 0o600)
}

fn write(path: &Path, contents: &[u8], new_mode: u32) -> io::Result<()> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return std::fs::write(path, contents);
    }
    let path = behind_links(path);
    let beside = |mode| {
        tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder_of(&path))
    };
    let mut new = match OpenOptions::new().write(true).open(&path) {
        Ok(old) => match beside(0o600).and_then(|new| take_after(new.as_file(), &old).map(|()| new)) {
            Ok(new) if old.metadata()?.nlink() <= 1 => new,
            _ => return overwrite(&old, contents),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => beside(new_mode)?,
        Err(error) => return Err(error),
    };
    new.as_file_mut().write_all(contents)?;
    new.as_file().sync_all()?;
    match new.persist(&path) {
        // A file that is mounted by itself, as in a container, cannot be renamed over.
        Err(failed) if failed.error.kind() == ErrorKind::ResourceBusy => {
            overwrite(&OpenOptions::new().write(true).open(&path)?, contents)
        }
        result => result.map(drop).map_err(|failed| failed.error),
    }
}

/// Also where a link leads to a file that does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(folder_of(path).join(path.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}

/// Gives `new` the owner, mode and extended attributes of `old`, access lists among them.
fn take_after(new: &File, old: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
    new.set_permissions(metadata.permissions())?;
    let (mut names, mut value) = (vec![0u8; 1 << 16], vec![0u8; 1 << 16]);
    let length = rustix::fs::flistxattr(old, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let length = rustix::fs::fgetxattr(old, name, &mut value[..])?;
        rustix::fs::fsetxattr(new, name, &value[..length], rustix::fs::XattrFlags::empty())?;
    }
    Ok(())
}

/// Grows the file first, so that a full disk shows before any old byte has changed.
fn overwrite(file: &File, contents: &[u8]) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let (head, tail) = contents.split_at(contents.len().min(old_length as usize));
    if let Err(error) = file.write_all_at(tail, old_length).and_then(|()| file.sync_data()) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.write_all_at(head, 0)?;
    file.set_len(contents.len() as u64)?;
    file.sync_all()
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
