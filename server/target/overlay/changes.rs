//! Reads what a rehearsal wrote as changes to the host's files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::layout::{Layout, allowed_mode, change_time};
use crate::target::replica::{Change, Form, Kind};

/// What lies on the host below a folder of the view.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Below {
    Nothing,
    /// Entries that the upper folder lacks still show through.
    Merged,
    /// Entries that the upper folder lacks are gone.
    Replaced,
}

struct Search<'l> {
    layout: &'l Layout,
    /// Folders still to compare: in the scratch folder, on the host, and how the two relate.
    pending: Vec<(PathBuf, PathBuf, Below)>,
    changes: Vec<Change>,
    /// The outermost folders that were created or deleted.
    wholes: BTreeSet<(Kind, PathBuf)>,
}

pub(super) fn find(layout: &Layout, owners: &BTreeMap<PathBuf, (Option<u32>, Option<u32>)>) -> Vec<Change> {
    let layers = layout.layers.iter().map(|layer| (layer.upper.clone(), layer.host.clone(), Below::Merged));
    let pending = layers.chain([(layout.root.clone(), "/".into(), Below::Replaced)]).collect();
    let mut search = Search { layout, pending, changes: Vec::new(), wholes: BTreeSet::new() };
    for layer in &layout.layers {
        if let (Ok(new), Ok(old)) = (layer.upper.metadata(), layer.host.metadata()) {
            search.compare(&layer.upper, &layer.host, &new, &old);
        }
    }
    while let Some((upper, host, below)) = search.pending.pop() {
        search.folder(&upper, &host, below);
    }
    let listed: BTreeSet<PathBuf> = search.changes.iter().map(|change| change.path.clone()).collect();
    for (host, (user, group)) in owners.iter().filter(|(host, _)| !listed.contains(*host)) {
        let Ok(old) = host.symlink_metadata() else { continue };
        if user.is_some_and(|user| user != old.uid()) || group.is_some_and(|group| group != old.gid()) {
            search.changes.push(Change { new_owner: true, ..describe(host, Kind::Modified, host) });
        }
    }
    Change::mark_wholes(&mut search.changes, &search.wholes);
    search.changes
}

impl Search<'_> {
    fn folder(&mut self, upper: &Path, host: &Path, below: Below) {
        let _ = fs::set_permissions(upper, fs::Permissions::from_mode(0o700));
        let below = if below == Below::Merged && is_opaque(upper) { Below::Replaced } else { below };
        let present = names(upper);
        if below == Below::Nothing && present.is_empty() {
            self.changes.push(describe(host, Kind::Created, upper));
        }
        if below == Below::Replaced {
            let gone =
                names(host).into_iter().filter(|name| !present.contains(name)).map(|name| host.join(name));
            for path in gone.collect::<Vec<_>>() {
                // Others may have added to a skeleton folder since it was made.
                let in_skeleton = upper.starts_with(&self.layout.root);
                if !in_skeleton || self.layout.prepared.contains_key(&path) {
                    self.delete(&path);
                }
            }
        }
        present.iter().for_each(|name| self.entry(&upper.join(name), &host.join(name), below));
    }

    fn entry(&mut self, upper: &Path, host: &Path, below: Below) {
        let layout = self.layout;
        let is_mount = || {
            ["/proc", "/dev"].iter().any(|own| host == Path::new(own))
                || layout.layers.iter().any(|layer| layer.host == host)
        };
        let Ok(new) = upper.symlink_metadata() else { return };
        let is_untouched = layout.copies.get(host) == Some(&change_time(&new));
        if upper.starts_with(&layout.root) && is_mount() || host.starts_with(&layout.scratch) || is_untouched
        {
            return;
        }
        let is_closed =
            || rustix::fs::access(host, Access::EXEC_OK) == Err(rustix::io::Errno::ACCESS) && host.is_dir();
        if new.is_dir() && below != Below::Nothing && (layout.hidden.contains(host) || is_closed()) {
            let _ = fs::set_permissions(upper, fs::Permissions::from_mode(0o700));
            return names(upper)
                .iter()
                .for_each(|name| self.entry(&upper.join(name), &host.join(name), Below::Nothing));
        }
        let old = host.symlink_metadata().ok().filter(|_| below != Below::Nothing);
        let is_whiteout = is_whiteout(&new);
        match old {
            Some(_) if is_whiteout => self.delete(host),
            None if is_whiteout => {}
            Some(old) if old.is_dir() == new.is_dir() => {
                self.compare(upper, host, &new, &old);
                self.pending.extend(new.is_dir().then(|| (upper.to_owned(), host.to_owned(), below)));
            }
            _ => {
                if old.is_some() {
                    self.delete(host);
                }
                if new.is_dir() {
                    self.wholes.insert((Kind::Created, host.to_owned()));
                    self.pending.push((upper.to_owned(), host.to_owned(), Below::Nothing));
                } else {
                    self.changes.push(describe(host, Kind::Created, upper));
                }
            }
        }
    }

    fn compare(&mut self, upper: &Path, host: &Path, new: &Metadata, old: &Metadata) {
        // An ordinary user's view has one owner, and its stand-ins give that owner the user's own rights.
        let is_root = rustix::process::geteuid().is_root();
        let is_twin = new.is_dir() && old.uid() != rustix::process::geteuid().as_raw();
        let given = self.layout.prepared.get(host).copied().or(is_twin.then(|| allowed_mode(host, old)));
        let (old_mode, mut mode) = (old.mode() & 0o7777, new.mode() & 0o7777);
        if given.is_some_and(|given| given & 0o700 == mode & 0o700) {
            mode = mode & !0o700 | old_mode & 0o700;
        }
        let modes = (mode != old_mode && !new.is_symlink()).then_some((old_mode, mode));
        let new_owner = is_root && (new.uid(), new.gid()) != (old.uid(), old.gid());
        let contents_differ = || match new.file_type() {
            kind if kind != old.file_type() => true,
            kind if kind.is_symlink() => fs::read_link(upper).ok() != fs::read_link(host).ok(),
            kind if kind.is_file() => {
                new.len() != old.len() || new.len() > 0 && !same_bytes(upper, host).unwrap_or(false)
            }
            _ => false,
        };
        if modes.is_some() || new_owner || contents_differ() {
            let before = old.is_file().then(|| host.to_owned());
            self.changes.push(Change { modes, new_owner, before, ..describe(host, Kind::Modified, upper) });
        }
    }

    fn delete(&mut self, host: &Path) {
        self.wholes.insert((Kind::Deleted, host.to_owned()));
        let mut pending = vec![host.to_owned()];
        while let Some(path) = pending.pop() {
            let inside = if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                names(&path)
            } else {
                BTreeSet::new()
            };
            if inside.is_empty() {
                self.changes.push(describe(&path, Kind::Deleted, &path));
            }
            pending.extend(
                inside.iter().map(|name| path.join(name)).filter(|path| *path != self.layout.scratch),
            );
        }
    }
}

/// `file` is where the entry can be looked at.
fn describe(host: &Path, kind: Kind, file: &Path) -> Change {
    let metadata = file.symlink_metadata().ok();
    let size = metadata.as_ref().filter(|found| found.is_file()).map(Metadata::len);
    let form = match fs::read_link(file) {
        Ok(target) => Form::Link(target),
        Err(_) if metadata.is_some_and(|found| found.is_dir()) => Form::Folder,
        Err(_) => Form::File,
    };
    let after = (size.is_some() && file != host).then(|| file.to_owned());
    Change { after, ..Change::new(host, kind, form, size.unwrap_or(0)) }
}

pub(super) fn is_whiteout(metadata: &Metadata) -> bool {
    metadata.file_type().is_char_device() && metadata.rdev() == 0
}

fn names(folder: &Path) -> BTreeSet<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}

/// The kernel marks a folder that was removed and made again.
fn is_opaque(upper: &Path) -> bool {
    let mut value = [0_u8; 1];
    rustix::fs::lgetxattr(upper, "user.overlay.opaque", &mut value[..]).is_ok() && value == *b"y"
}

fn same_bytes(a: &Path, b: &Path) -> std::io::Result<bool> {
    let (mut a, mut b) = (BufReader::new(File::open(a)?), BufReader::new(File::open(b)?));
    loop {
        let (left, right) = (a.fill_buf()?, b.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        a.consume(length);
        b.consume(length);
    }
}
