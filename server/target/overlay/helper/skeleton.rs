//! A layer of empty folders between the machine and the view's writes.
//!
//! An overlay cannot write below a folder whose owner is unknown in the user namespace, as root is. A folder takes its
//! owner from the highest layer that has it, so a twin of ours makes it writable, for those who act as root.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::XattrFlags;

use crate::target::overlay::layout::allowed_mode;
use crate::target::overlay::plan::{self, Layer, Plan};
use crate::target::sudo;

/// Where software is installed. Other trees may be vast, and get twins only near their top.
const SYSTEM: [&str; 11] =
    ["/bin", "/boot", "/etc", "/lib", "/lib64", "/opt", "/run", "/sbin", "/srv", "/usr", "/var"];
const DEPTH_ELSEWHERE: usize = 3;
const MAX_FOLDERS: usize = 100_000;
const OWNER_MAY_ENTER: u32 = 0o100;

pub struct Skeleton {
    /// The machine's folders, with the modes that their twins get.
    folders: BTreeMap<PathBuf, u32>,
    /// Those that this user cannot enter.
    closed: BTreeSet<PathBuf>,
    /// The real sudo, which a stand-in covers so that it is found whatever PATH is.
    sudo: Option<PathBuf>,
}

impl Skeleton {
    pub fn survey(plan: &Plan) -> Self {
        let sudo = which::which("sudo").unwrap_or_else(|_| "/usr/bin/sudo".into()).canonicalize().ok();
        let mut skeleton = Self { folders: BTreeMap::new(), closed: BTreeSet::new(), sudo };
        for folder in skeleton.sudo.iter().flat_map(|sudo| sudo.ancestors().skip(1)) {
            let mode = folder.metadata().map_or(0o755, |metadata| allowed_mode(folder, &metadata));
            skeleton.folders.insert(folder.to_owned(), mode);
        }
        if plan.act_as_root {
            skeleton.add_foreign_folders(plan);
            let _ = skeleton.publish_closed(&plan.scratch);
        }
        skeleton
    }

    /// Breadth first, so that the limit costs only the deepest.
    fn add_foreign_folders(&mut self, plan: &Plan) {
        let user = rustix::process::geteuid().as_raw();
        let mut pending: VecDeque<PathBuf> = plan.layers.iter().map(|layer| layer.host.clone()).collect();
        while let Some(folder) = pending.pop_front().filter(|_| self.folders.len() < MAX_FOLDERS) {
            let Some(metadata) = folder.symlink_metadata().ok().filter(|found| found.uid() != user) else {
                continue;
            };
            let mode = allowed_mode(&folder, &metadata);
            let is_shared = mode & 0o1002 == 0o1002;
            let is_near =
                SYSTEM.iter().any(|top| folder.starts_with(top)) || folder.iter().count() <= DEPTH_ELSEWHERE;
            // Two links mean no subfolder, on the file systems that count them.
            if mode & OWNER_MAY_ENTER == 0 {
                self.closed.insert(folder.clone());
            } else if is_near && !is_shared && metadata.nlink() != 2 {
                let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
                let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                pending.extend(folders.map(|entry| entry.path()));
            }
            self.folders.insert(folder, mode);
        }
    }

    fn publish_closed(&self, scratch: &Path) -> io::Result<()> {
        let mut list = fs::File::options().create(true).append(true).open(plan::closed_list(scratch))?;
        self.closed
            .iter()
            .try_for_each(|folder| list.write_all(&[folder.as_os_str().as_bytes(), b"\0"].concat()))
    }

    /// Makes one layer's part in `middle`.
    pub fn make(&self, layer: &Layer, middle: &Path) -> io::Result<()> {
        fs::create_dir(middle)?;
        let inside = |path: &Path| {
            path.strip_prefix(&layer.host).ok().filter(|way| *way != Path::new("")).map(Path::to_owned)
        };
        let folders =
            self.folders.range(layer.host.clone()..).take_while(|(host, _)| host.starts_with(&layer.host));
        for (host, way) in folders.filter_map(|(host, _)| Some((host, inside(host)?))) {
            self.make_twin(host, &middle.join(way))?;
        }
        if let Some(way) = self.sudo.as_deref().and_then(inside) {
            symlink(sudo::STAND_IN, middle.join(way))?;
        }
        // What cannot be entered is covered with an empty folder. Only the top layer is sure to take the mark for that.
        for closed in self.closed.iter().filter_map(|closed| inside(closed)) {
            for way in closed.ancestors().collect::<Vec<_>>().into_iter().rev() {
                if !layer.upper.join(way).exists() {
                    self.make_twin(&layer.host.join(way), &layer.upper.join(way))?;
                }
            }
            rustix::fs::setxattr(layer.upper.join(closed), "user.overlay.opaque", b"y", XattrFlags::empty())?;
        }
        Ok(())
    }

    fn make_twin(&self, host: &Path, twin: &Path) -> io::Result<()> {
        fs::create_dir(twin)?;
        fs::set_permissions(twin, Permissions::from_mode(self.folders.get(host).copied().unwrap_or(0o755)))
    }
}
