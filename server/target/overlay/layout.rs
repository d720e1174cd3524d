//! Divides the file system into subtrees to overlay, and builds the skeleton of folders that joins them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::plan::{self, Layer};
use crate::target::obstacle;

/// Each overlay adds to the start-up time. Folders past this number are hidden, unless they were asked for.
const MAX_LAYERS: usize = 300;
/// A mount deeper than this, such as a container's, hides the folder that holds it.
const MAX_SPLIT_DEPTH: usize = 3;
/// Files beside a mount cannot be overlaid, so they are copied within these limits.
const MAX_COPIED_FILE: u64 = 1 << 20;
const MAX_COPIED_TOTAL: u64 = 32 << 20;
const ROOM_IN_MEMORY: u64 = 4 << 30;
const UPPER_TYPES: [&str; 6] = ["ext4", "xfs", "btrfs", "tmpfs", "f2fs", "zfs"];
const OTHER_LOWER_TYPES: [&str; 6] = ["overlay", "squashfs", "erofs", "ext2", "ext3", "bcachefs"];

/// Mount points and their file system types.
pub(super) type Mounts = BTreeMap<PathBuf, String>;

pub(super) struct Layout {
    pub scratch: PathBuf,
    /// The view's `/`.
    pub root: PathBuf,
    pub layers: Vec<Layer>,
    pub hidden: BTreeSet<PathBuf>,
    /// What we made to stand for a host path, with the mode that we gave it.
    pub prepared: BTreeMap<PathBuf, u32>,
    /// When each copy was made. One that has not changed since is no change, whatever became of its original.
    pub copies: BTreeMap<PathBuf, (i64, i64)>,
    /// Folders that stand empty because this user cannot read them on the host either.
    pub closed: BTreeSet<PathBuf>,
    mounts: Mounts,
    copied: u64,
}

pub(super) fn read_mounts() -> io::Result<Mounts> {
    let table = fs::read("/proc/self/mountinfo")?;
    let mount = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ');
        let point = unescape(fields.nth(4)?);
        let kind = fields.skip_while(|field| *field != b"-").nth(1)?;
        Some((point, String::from_utf8_lossy(kind).into_owned()))
    };
    Ok(table.split(|&byte| byte == b'\n').filter_map(mount).collect())
}

/// A temporary folder whose file system can take an overlay's writes.
pub(super) fn scratch_place(mounts: &Mounts) -> PathBuf {
    // Unmounting an overlay flushes the whole disk below it, which can take seconds. Memory has nothing to flush.
    let memory = Path::new("/dev/shm");
    let is_roomy =
        rustix::fs::statvfs(memory).is_ok_and(|fs| fs.f_bavail.saturating_mul(fs.f_frsize) >= ROOM_IN_MEMORY);
    let usual = std::env::temp_dir();
    let places = [is_roomy.then_some(memory), Some(&usual), Some(Path::new("/var/tmp")), Some(memory)];
    let mut places = places.into_iter().flatten().filter_map(|place| place.canonicalize().ok());
    places
        .find(|place| UPPER_TYPES.contains(&type_at(mounts, place)) && takes_attributes(place))
        .unwrap_or(usual.clone())
}

/// An overlay marks its folders with extended attributes, which tmpfs has only since Linux 6.6.
fn takes_attributes(folder: &Path) -> bool {
    let mark = |file| rustix::fs::fsetxattr(file, "user.mdstep", b"y", rustix::fs::XattrFlags::empty());
    tempfile::tempfile_in(folder).is_ok_and(|file| mark(file).is_ok())
}

impl Layout {
    pub fn build(scratch: &Path, mut mounts: Mounts, wanted: &[PathBuf]) -> io::Result<Self> {
        // Such a kernel refuses to overlay a folder that holds the overlay's own writes.
        if obstacle::kernel_is_before(5, 13) {
            mounts.insert(scratch.to_owned(), String::new());
        }
        let mut layout = Self {
            scratch: scratch.to_owned(),
            root: plan::root(scratch),
            layers: Vec::new(),
            hidden: BTreeSet::new(),
            prepared: BTreeMap::new(),
            copies: BTreeMap::new(),
            closed: BTreeSet::new(),
            mounts,
            copied: 0,
        };
        let wanted: Vec<PathBuf> = wanted.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        fs::create_dir(&layout.root)?;
        layout.split(Path::new("/"), &wanted)?;
        Ok(layout)
    }

    /// Stands in for a folder that holds a mount, and deals with each of its entries.
    fn split(&mut self, folder: &Path, wanted: &[PathBuf]) -> io::Result<()> {
        // What others keep in a folder such as /tmp comes and goes, and an overlay on something that has gone is an error.
        let is_shared = folder.metadata()?.mode() & 0o1002 == 0o1002;
        for entry in fs::read_dir(folder)?.flatten() {
            let (host, stand_in) = (entry.path(), self.in_skeleton(&entry.path()));
            if host == self.scratch {
                continue;
            }
            if host == Path::new("/proc") || host == Path::new("/dev") {
                fs::create_dir(stand_in)?;
                continue;
            }
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let is_fleeting = is_shared && !wanted.iter().any(|folder| folder.starts_with(&host));
            // Asking about a network or FUSE mount can hang, and it is hidden anyway.
            let is_shown = !is_folder || (can_overlay(type_at(&self.mounts, &host)) && !is_fleeting);
            match is_shown.then(|| host.symlink_metadata().ok()).flatten() {
                Some(metadata) if metadata.is_dir() => self.add_folder(&host, wanted)?,
                Some(metadata) if self.copy(&host, &metadata).is_ok() => {}
                _ if is_folder => self.hide_folder(&host)?,
                _ => drop(self.hidden.insert(host)),
            }
        }
        self.imitate(folder, &self.in_skeleton(folder))
    }

    fn add_folder(&mut self, host: &Path, wanted: &[PathBuf]) -> io::Result<()> {
        let is_wanted = wanted.iter().any(|folder| folder.starts_with(host));
        let holds_mount =
            self.mounts.range(host.to_owned()..).map(|(point, _)| point).find(|point| *point != host);
        let holds_mount = holds_mount.is_some_and(|point| point.starts_with(host));
        let depth = host.components().count() - 1;
        if rustix::fs::access(host, Access::EXEC_OK).is_err() {
            fs::create_dir(self.in_skeleton(host))?;
            self.closed.insert(host.to_owned());
            return self.imitate(host, &self.in_skeleton(host));
        }
        let is_too_much =
            depth > 1 && (self.layers.len() >= MAX_LAYERS || (holds_mount && depth >= MAX_SPLIT_DEPTH));
        if (is_too_much && !is_wanted) || (holds_mount && rustix::fs::access(host, Access::READ_OK).is_err())
        {
            return self.hide_folder(host);
        }
        fs::create_dir(self.in_skeleton(host))?;
        if holds_mount { self.split(host, wanted) } else { self.add_layer(host, wanted) }
    }

    fn add_layer(&mut self, host: &Path, wanted: &[PathBuf]) -> io::Result<()> {
        let layer = Layer::new(&self.scratch, self.layers.len(), host);
        let upper = &layer.upper;
        fs::create_dir(upper)?;
        fs::create_dir(&layer.work)?;
        // An ordinary user cannot copy up a folder that root owns, so the way to each wanted one is made beforehand.
        let ways =
            wanted.iter().flat_map(|folder| folder.ancestors()).filter_map(|way| way.strip_prefix(host).ok());
        let ways: BTreeSet<&Path> = ways.chain([Path::new("")]).collect();
        ways.iter().try_for_each(|way| fs::create_dir_all(upper.join(way)))?;
        ways.iter().rev().try_for_each(|way| self.imitate(&host.join(way), &upper.join(way)))?;
        self.layers.push(layer);
        Ok(())
    }

    fn hide_folder(&mut self, host: &Path) -> io::Result<()> {
        self.hidden.insert(host.to_owned());
        fs::create_dir(self.in_skeleton(host))
    }

    fn copy(&mut self, host: &Path, metadata: &Metadata) -> io::Result<()> {
        let stand_in = self.in_skeleton(host);
        if metadata.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(host)?, &stand_in)?;
            std::os::unix::fs::lchown(&stand_in, Some(metadata.uid()), Some(metadata.gid())).ok();
            self.prepared.insert(host.to_owned(), metadata.mode());
        } else if metadata.is_file() && metadata.len() <= MAX_COPIED_FILE && self.copied <= MAX_COPIED_TOTAL {
            self.copied += fs::copy(host, &stand_in)?;
            self.imitate(host, &stand_in).inspect_err(|_| drop(fs::remove_file(&stand_in)))?;
        } else {
            return Err(io::ErrorKind::Unsupported.into());
        }
        self.copies.insert(host.to_owned(), change_time(&stand_in.symlink_metadata()?));
        Ok(())
    }

    /// Makes a stand-in, which is ours, allow what the host's allows us.
    fn imitate(&mut self, host: &Path, stand_in: &Path) -> io::Result<()> {
        let metadata = host.metadata()?;
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(stand_in, Some(metadata.uid()), Some(metadata.gid())).ok();
        }
        fs::set_permissions(stand_in, fs::Permissions::from_mode(allowed_mode(host, &metadata)))?;
        self.prepared.insert(host.components().collect(), stand_in.metadata()?.mode());
        Ok(())
    }

    fn in_skeleton(&self, host: &Path) -> PathBuf {
        plan::below(&self.root, host)
    }
}

/// The permissions of `host`, with the owner's replaced by what this user may do there.
pub(super) fn allowed_mode(host: &Path, metadata: &Metadata) -> u32 {
    let mode = metadata.mode() & 0o7777;
    if rustix::process::geteuid().is_root() {
        return mode;
    }
    let rights = [(Access::READ_OK, 0o400), (Access::WRITE_OK, 0o200), (Access::EXEC_OK, 0o100)];
    let allowed = rights.into_iter().filter(|(access, _)| rustix::fs::access(host, *access).is_ok());
    allowed.fold(mode & !0o700, |mode, (_, bit)| mode | bit)
}

pub(super) fn change_time(metadata: &Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}

fn can_overlay(kind: &str) -> bool {
    UPPER_TYPES.contains(&kind) || OTHER_LOWER_TYPES.contains(&kind)
}

fn type_at<'m>(mounts: &'m Mounts, path: &Path) -> &'m str {
    path.ancestors().find_map(|ancestor| mounts.get(ancestor)).map_or("", String::as_str)
}

/// The kernel writes a space, a tab, a newline and a backslash as three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at(part.len().min(3));
        bytes.push(
            digits
                .iter()
                .fold(0_u8, |byte, digit| byte.wrapping_mul(8).wrapping_add(digit.wrapping_sub(b'0'))),
        );
        bytes.extend_from_slice(rest);
    }
    OsString::from_vec(bytes).into()
}
