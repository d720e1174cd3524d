//! Replaces another user's file with a copy of ours, in the view, just before a step that acts as root changes it.
//!
//! This process has the view as its root and no more rights on the machine than the user, so it can neither write to the
//! machine nor read what the user cannot.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps};

#[derive(Clone, Copy)]
pub enum Use {
    Read,
    /// Writes without looking at what was there.
    Write,
    Change,
}

impl Use {
    pub fn of_open(flags: i32) -> Self {
        match flags & libc::O_ACCMODE {
            libc::O_RDONLY => Self::Read,
            libc::O_WRONLY => Self::Write,
            _ if flags & libc::O_TRUNC != 0 => Self::Write,
            _ => Self::Change,
        }
    }
}

/// Links are followed as text, so that none in /proc can lead out of the view.
pub fn resolve(path: &Path, follows: bool) -> Option<PathBuf> {
    let target = follows.then(|| path.canonicalize().ok()).flatten();
    let path = target.or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))?;
    (!path.starts_with("/proc") && !path.starts_with("/dev")).then_some(path)
}

/// False if the step needs contents that this user cannot read.
pub fn prepare(path: &Path, usage: Use) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return true };
    let is_readable =
        metadata.is_symlink() || rustix::fs::accessat(CWD, path, Access::READ_OK, AtFlags::EACCESS).is_ok();
    if !metadata.is_file() && !metadata.is_symlink() {
        return is_readable || !metadata.is_dir();
    }
    // Lock files are closed to others, and empty.
    let is_known = is_readable || metadata.len() == 0;
    if matches!(usage, Use::Read) && (is_readable || !is_known) {
        return is_known;
    }
    // Only an owner may set times. The owner's number cannot tell, as every unknown one shows as `nobody`.
    if keep_times(path, &metadata).is_err() {
        let _ = replace(path, &metadata, is_readable);
    }
    is_known || matches!(usage, Use::Write)
}

fn replace(path: &Path, metadata: &Metadata, is_readable: bool) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let copy = tempfile::Builder::new().make_in(folder, |copy| {
        if metadata.is_symlink() {
            return symlink(fs::read_link(path)?, copy);
        }
        let mut file = File::create_new(copy)?;
        if is_readable {
            io::copy(&mut File::open(path)?, &mut file)?;
        }
        file.set_permissions(metadata.permissions())
    })?;
    keep_times(copy.path(), metadata)?;
    Ok(copy.persist(path)?)
}

fn keep_times(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let times = Timestamps {
        last_access: Timespec { tv_sec: metadata.atime(), tv_nsec: metadata.atime_nsec() },
        last_modification: Timespec { tv_sec: metadata.mtime(), tv_nsec: metadata.mtime_nsec() },
    };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}
