//! Reads what a rehearsal wrote as changes to the host's files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::layout::{Layout, change_time};

/// A file, a link, or a folder with nothing else to list in it.
#[derive(Debug, Clone)]
pub struct Change {
    pub path: PathBuf,
    pub kind: Kind,
    /// Where the new version can be read while the overlay lasts.
    pub written: Option<PathBuf>,
    /// The old and new permission bits, if they differ.
    pub modes: Option<(u32, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Created,
    Modified,
    Deleted,
}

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
}

pub(super) fn find(layout: &Layout) -> Vec<Change> {
    let layers = layout.layers.iter().map(|layer| (layer.upper.clone(), layer.host.clone(), Below::Merged));
    let pending = layers.chain([(layout.root.clone(), "/".into(), Below::Replaced)]).collect();
    let mut search = Search { layout, pending, changes: Vec::new() };
    for layer in &layout.layers {
        if let (Ok(new), Ok(old)) = (layer.upper.metadata(), layer.host.metadata()) {
            search.compare(&layer.upper, &layer.host, &new, &old);
        }
    }
    while let Some((upper, host, below)) = search.pending.pop() {
        search.folder(&upper, &host, below);
    }
    search.changes.sort_by(|a, b| (a.path.parent(), &a.path).cmp(&(b.path.parent(), &b.path)));
    search.changes
}

impl Search<'_> {
    fn folder(&mut self, upper: &Path, host: &Path, below: Below) {
        let _ = fs::set_permissions(upper, fs::Permissions::from_mode(0o700));
        let below = if below == Below::Merged && is_opaque(upper) { Below::Replaced } else { below };
        let present = names(upper);
        if below == Below::Nothing && present.is_empty() {
            self.add(host, Kind::Created, Some(upper));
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
        if new.is_dir() && (layout.hidden.contains(host) || layout.closed.contains(host)) {
            return names(upper)
                .iter()
                .for_each(|name| self.entry(&upper.join(name), &host.join(name), Below::Nothing));
        }
        let old = host.symlink_metadata().ok().filter(|_| below != Below::Nothing);
        let is_whiteout = new.file_type().is_char_device() && new.rdev() == 0;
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
                    self.pending.push((upper.to_owned(), host.to_owned(), Below::Nothing));
                } else {
                    self.add(host, Kind::Created, Some(upper));
                }
            }
        }
    }

    fn compare(&mut self, upper: &Path, host: &Path, new: &Metadata, old: &Metadata) {
        let prepared = self.layout.prepared.get(host);
        let is_ours = prepared.is_some() && !rustix::process::geteuid().is_root();
        let mode_differs = new.mode() != prepared.copied().unwrap_or(old.mode());
        let owner_differs = !is_ours && (new.uid(), new.gid()) != (old.uid(), old.gid());
        let contents_differ = || match new.file_type() {
            kind if kind.is_symlink() => fs::read_link(upper).ok() != fs::read_link(host).ok(),
            kind if kind.is_file() => new.len() != old.len() || !same_bytes(upper, host).unwrap_or(false),
            _ => false,
        };
        if mode_differs || owner_differs || contents_differ() {
            let modes = mode_differs.then_some((old.mode() & 0o7777, new.mode() & 0o7777));
            self.changes.push(Change {
                path: host.to_owned(),
                kind: Kind::Modified,
                written: Some(upper.to_owned()),
                modes,
            });
        }
    }

    fn delete(&mut self, host: &Path) {
        let mut pending = vec![host.to_owned()];
        while let Some(path) = pending.pop() {
            let inside = if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                names(&path)
            } else {
                BTreeSet::new()
            };
            if inside.is_empty() {
                self.add(&path, Kind::Deleted, None);
            }
            pending.extend(
                inside.iter().map(|name| path.join(name)).filter(|path| *path != self.layout.scratch),
            );
        }
    }

    fn add(&mut self, host: &Path, kind: Kind, written: Option<&Path>) {
        self.changes.push(Change {
            path: host.to_owned(),
            kind,
            written: written.map(Path::to_owned),
            modes: None,
        });
    }
}

fn names(folder: &Path) -> BTreeSet<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}

/// The kernel marks a folder that was removed and made again.
fn is_opaque(upper: &Path) -> bool {
    ["user.overlay.opaque", "trusted.overlay.opaque"].iter().any(|name| {
        let mut value = [0_u8; 1];
        rustix::fs::lgetxattr(upper, *name, &mut value[..]).is_ok() && value == *b"y"
    })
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
