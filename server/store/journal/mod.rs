//! The progress of a runbook's last run, as JSON Lines, so that it can be resumed after a failure or a crash.
//!
//! The first line holds all that was known when the file was opened, and each later line one [`Happening`].

mod change;
mod past;
mod version_1;

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::logs::Subject;
use crate::config::Settings;
use crate::document::{Document, Outline};
use crate::error::{Error, Result};
use crate::{files, text};

pub use change::StateChange;
pub use past::{Happening, Leg, Past, Progress, Scope, Stage};

const VERSION: u64 = 2;
const FOLDER: &str = "journal";

pub struct Journal {
    file: File,
    path: PathBuf,
    /// Stays locked, for a run that opened it just before it was replaced.
    _replaced: File,
}

#[derive(Serialize, Deserialize)]
struct Header<P> {
    version: u64,
    past: P,
}

impl Journal {
    pub fn path(settings: &Settings, subject: &Subject) -> Option<PathBuf> {
        let file = subject.file.as_ref().map(|file| files::resolved(file));
        let key = file
            .map(|file| file.to_string_lossy().into_owned())
            .or(subject.url.clone())
            .or(subject.cache_key.clone())?;
        let key = subject.round.iter().fold(key, |key, round| format!("{key}\0{round}"));
        Some(settings.data_dir.join(FOLDER).join(format!("{}.jsonl", &text::sha256(key)[..32])))
    }

    /// Steps that were run one at a time leave no run to resume, only a shell to restore, which a reset gives up.
    pub fn forget_steps_by_hand(settings: &Settings, subject: &Subject, document: &Document) {
        if let (Ok(Some(Past { scope: Scope::ByHand, .. })), Some(path)) =
            (Self::read(settings, subject, document), Self::path(settings, subject))
        {
            let _ = std::fs::remove_file(path);
        }
    }

    /// Moves a file's journal along with the file. A run that has it open goes on writing to it.
    pub fn rename(settings: &Settings, old: &Path, new: &Path) {
        let path = |file: &Path| {
            Self::path(settings, &Subject { file: Some(file.to_owned()), ..Subject::default() })
        };
        if let Some((old, new)) = path(old).zip(path(new)) {
            let _ = std::fs::rename(old, new);
        }
    }

    /// Replaces the journal, in one step, by one that starts from `past`.
    pub fn open(path: &Path, past: &Past) -> Result<Self> {
        let failed = |error: std::io::Error| cannot_write(path, &error);
        let replaced = files::append_private(path).map_err(failed)?;
        lock(&replaced)?;
        // A newer format must stay as it is.
        version_of(&std::fs::read(path).map_err(failed)?, path)?;
        let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(failed)?;
        lock(new.as_file())?;
        if let Err(error) = write_line(new.as_file_mut(), &Header { version: VERSION, past }) {
            // The old one would not know of this run's steps.
            let _ = std::fs::remove_file(path);
            return Err(failed(error));
        }
        let file = new.persist(path).map_err(|failure| failed(failure.error))?;
        Ok(Self { file, path: path.to_owned(), _replaced: replaced })
    }

    pub fn write(&mut self, happening: &Happening) -> Result<()> {
        write_line(&mut self.file, happening).map_err(|error| {
            // A journal that lacks its end would repeat steps on resume without saying so.
            let _ = std::fs::remove_file(&self.path);
            cannot_write(&self.path, &error)
        })
    }

    /// Nothing is left to resume, so the variables and inputs go. How each step ended stays.
    pub fn complete(&mut self) -> Result<()> {
        self.write(&Happening::Complete)?;
        // In place, since the file may have been renamed. A crash halfway loses only a run that had ended.
        let file = &mut self.file;
        let mut rewrite = || {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            let Some(mut past) = replay(&bytes) else { return Ok(()) };
            past.state.clear();
            past.inputs.clear();
            file.set_len(0)?;
            file.rewind()?;
            write_line(file, &Header { version: VERSION, past })
        };
        rewrite().map_err(|error| cannot_write(&self.path, &error))
    }

    /// Fails while another run is writing this journal.
    pub fn check_idle(path: &Path) -> Result<()> {
        File::open(path).map_or(Ok(()), |file| lock(&file))
    }

    /// The last run of `subject`, with its steps numbered as `document` has them now; `None` if there was none.
    pub fn read(settings: &Settings, subject: &Subject, document: &Document) -> Result<Option<Past>> {
        let Some(path) = Self::path(settings, subject) else { return Ok(None) };
        let bytes = std::fs::read(&path).unwrap_or_default();
        let past = match version_of(&bytes, &path)? {
            None => None,
            Some(1) => {
                return Ok(Some(version_1::read(
                    bytes.split(|&byte| byte == b'\n'),
                    settings,
                    subject,
                    document,
                )));
            }
            Some(_) => replay(&bytes),
        };
        let Some(mut past) = past else { return Ok(None) };
        past.apply(Happening::Reading { outline: Outline::of(document) });
        Ok(Some(past))
    }
}

/// Removes the journals that were last written before `oldest`, unless their run is still going.
pub(super) fn prune(settings: &Settings, oldest: SystemTime) {
    for entry in std::fs::read_dir(settings.data_dir.join(FOLDER)).into_iter().flatten().flatten() {
        let is_old =
            entry.metadata().and_then(|found| found.modified()).is_ok_and(|written| written < oldest);
        if is_old && Journal::check_idle(&entry.path()).is_ok() {
            // Another run may have removed it first.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn replay(journal: &[u8]) -> Option<Past> {
    let mut lines = journal.split(|&byte| byte == b'\n');
    let mut past = serde_json::from_slice::<Header<Past>>(lines.next()?).ok()?.past;
    // A crash may have left half a line.
    lines.filter_map(|line| serde_json::from_slice(line).ok()).for_each(|happening| past.apply(happening));
    Some(past)
}

fn version_of(journal: &[u8], path: &Path) -> Result<Option<u64>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let header = journal.split(|&byte| byte == b'\n').next().unwrap_or_default();
    match serde_json::from_slice(header) {
        Ok(Versioned { version }) if version > VERSION => Err(Error::unavailable(format!(
            "{} is from a newer mdstep, so this run cannot be resumed. Upgrade.",
            path.display()
        ))),
        read => Ok(read.ok().map(|header| header.version)),
    }
}

fn write_line(file: &mut File, value: &impl Serialize) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    file.write_all(&line)
}

fn lock(file: &File) -> Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::unavailable(
            "Another run of this guide is still going. Only that one can be resumed, once it has ended.",
        )),
        // Not every file system has locks.
        _ => Ok(()),
    }
}

fn cannot_write(path: &Path, error: &dyn std::error::Error) -> Error {
    Error::unavailable(format!("Cannot write {}: {error}. This run cannot be resumed.", path.display()))
}
