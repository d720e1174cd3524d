//! A private temporary folder for a sandbox to write in. A later mdstep removes one whose owner was killed.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

/// Made once the folder is locked, so that a new folder is never taken for an abandoned one.
const MARK: &str = "locked";

pub struct Scratch {
    folder: tempfile::TempDir,
    _lock: File,
}

impl Scratch {
    pub fn create(place: &Path, prefix: &str) -> io::Result<Self> {
        remove_abandoned(place, prefix);
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(place)?;
        let lock = File::open(folder.path())?;
        lock.lock()?;
        File::create(folder.path().join(MARK))?;
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        open_up(self.folder.path());
    }
}

fn remove_abandoned(place: &Path, prefix: &str) {
    let user = rustix::process::geteuid().as_raw();
    let entries = std::fs::read_dir(place).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)) {
        let path = entry.path();
        if entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
            && path.join(MARK).exists()
            && File::open(&path).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            open_up(&path);
            let _ = std::fs::remove_dir_all(path);
        }
    }
}

/// The kernel and the steps leave folders that even their owner cannot empty.
fn open_up(scratch: &Path) {
    let mut folders = vec![scratch.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = std::fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        folders.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
}
