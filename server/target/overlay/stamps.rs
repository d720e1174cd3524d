//! A quick look at what a view has written so far, to tell which step touched what.

use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::changes::is_whiteout;
use super::layout::{Layout, change_time};
use crate::target::replica::{Stamps, stamp};

const OWNER_MAY_LIST: u32 = 0o500;

pub fn take(layout: &Layout, owners: &BTreeMap<PathBuf, (Option<u32>, Option<u32>)>) -> Stamps {
    let mut stamps = Stamps::new();
    let layers = layout.layers.iter().map(|layer| (layer.upper.as_path(), layer.host.as_path()));
    for (upper, host) in [(layout.root.as_path(), Path::new("/"))].into_iter().chain(layers) {
        add(upper, host, &mut stamps);
    }
    for (path, owner) in owners {
        let known = stamps.entry(path.clone()).or_default();
        *known = stamp((*known, owner));
    }
    stamps
}

fn add(upper: &Path, host: &Path, stamps: &mut Stamps) {
    let Ok(metadata) = upper.symlink_metadata() else { return };
    stamps.insert(host.to_owned(), stamp_of(&metadata));
    if !metadata.is_dir() {
        return;
    }
    let is_closed = metadata.mode() & OWNER_MAY_LIST != OWNER_MAY_LIST;
    if is_closed {
        let _ = fs::set_permissions(upper, Permissions::from_mode(metadata.mode() | OWNER_MAY_LIST));
    }
    let entries: Vec<_> =
        fs::read_dir(upper).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    entries.iter().for_each(|name| add(&upper.join(name), &host.join(name), stamps));
    if is_closed {
        let _ = fs::set_permissions(upper, metadata.permissions());
    }
}

/// A folder's time changes with its entries, and all marks of deletion share one.
fn stamp_of(metadata: &Metadata) -> u64 {
    let contents =
        (!metadata.is_dir() && !is_whiteout(metadata)).then(|| (change_time(metadata), metadata.len()));
    stamp((metadata.ino(), metadata.mode(), metadata.uid(), metadata.gid(), contents))
}
