//! The progress of a runbook's last run, as JSON Lines, so that it can be resumed after a failure or a crash.

mod change;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files;
use super::logs::Subject;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::text::{self};

pub use change::StateChange;

const VERSION: u64 = 1;

pub struct Journal {
    file: File,
    path: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Record {
    Begin {
        version: u64,
        scope: Scope,
    },
    Started {
        id: String,
    },
    Failed {
        id: String,
    },
    /// Passed, skipped, or failed and gone past.
    Done {
        id: String,
        target: String,
        change: StateChange,
        inputs: BTreeMap<String, String>,
    },
    Complete,
}

/// What the run set out to do.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scope {
    /// Ids of the steps that it took, and of those that it did not. A step in neither is new or edited.
    pub inside: BTreeSet<String>,
    pub outside: BTreeSet<String>,
    pub tabs: Vec<String>,
    pub hosts: BTreeMap<String, String>,
}

/// A journal, read back.
#[derive(Debug, Default)]
pub struct Past {
    pub scope: Scope,
    pub done: BTreeSet<String>,
    /// Started, with no end on record.
    pub cut_off: BTreeSet<String>,
    /// For each target's label.
    pub state: BTreeMap<String, StateChange>,
    /// The id of the step that set each withheld name.
    pub set_by: BTreeMap<String, String>,
    pub inputs: BTreeMap<String, String>,
    pub complete: bool,
}

impl Journal {
    pub fn path(settings: &Settings, subject: &Subject) -> Option<PathBuf> {
        let file = subject.file.as_ref().map(|file| file.canonicalize().unwrap_or_else(|_| file.clone()));
        let key = file
            .map(|file| file.to_string_lossy().into_owned())
            .or(subject.url.clone())
            .or(subject.cache_key.clone())?;
        Some(settings.data_dir.join("journal").join(format!("{}.jsonl", &text::sha256(key)[..32])))
    }

    /// Starts afresh.
    pub fn begin(path: &Path, scope: Scope) -> Result<Self> {
        // Reading first refuses a newer format, which must stay as it is.
        Past::read(path)?;
        let mut journal = Self::open(path)?;
        journal.file.set_len(0).map_err(|error| cannot_write(path, &error))?;
        journal.write(&Record::Begin { version: VERSION, scope })?;
        Ok(journal)
    }

    /// Adds to an unfinished run, or else starts afresh.
    pub fn extend(path: &Path) -> Result<Self> {
        if Past::read(path)?.is_none_or(|past| past.complete) {
            return Self::begin(path, Scope::default());
        }
        let mut journal = Self::open(path)?;
        // A crash may have left half a line.
        journal.file.write_all(b"\n").map_err(|error| cannot_write(path, &error))?;
        Ok(journal)
    }

    pub fn write(&mut self, record: &Record) -> Result<()> {
        let mut line = serde_json::to_vec(record).map_err(|error| cannot_write(&self.path, &error))?;
        line.push(b'\n');
        self.file.write_all(&line).map_err(|error| {
            // A journal that lacks its end would repeat steps on resume without saying so.
            let _ = std::fs::remove_file(&self.path);
            cannot_write(&self.path, &error)
        })
    }

    /// Fails while another run is writing this journal.
    pub fn check_idle(path: &Path) -> Result<()> {
        File::open(path).map_or(Ok(()), |file| lock(&file))
    }

    fn open(path: &Path) -> Result<Self> {
        let file = files::append_private(path).map_err(|error| cannot_write(path, &error))?;
        lock(&file)?;
        Ok(Self { file, path: path.to_owned() })
    }
}

impl Past {
    /// `None` if there is no journal.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Ok(bytes) = std::fs::read(path) else { return Ok(None) };
        let mut lines = bytes.split(|&byte| byte == b'\n').peekable();
        let header = lines.peek().and_then(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
        match header.and_then(|header| header["version"].as_u64()) {
            None => return Ok(None),
            Some(..=VERSION) => {}
            Some(_) => {
                let path = path.display();
                return Err(Error::unavailable(format!(
                    "{path} is from a newer mdstep, so this run cannot be resumed. Upgrade."
                )));
            }
        }
        let mut past = Self::default();
        lines.filter_map(|line| serde_json::from_slice(line).ok()).for_each(|record| past.apply(record));
        Ok(Some(past))
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Begin { scope, .. } => self.scope = scope,
            Record::Started { id } => {
                self.done.remove(&id);
                self.cut_off.insert(id);
            }
            Record::Failed { id } => {
                self.cut_off.remove(&id);
            }
            Record::Done { id, target, change, inputs } => {
                self.set_by.extend(change.withheld.iter().map(|name| (name.clone(), id.clone())));
                self.state.entry(target).or_default().merge(change);
                self.inputs.extend(inputs);
                self.cut_off.remove(&id);
                self.done.insert(id);
            }
            Record::Complete => self.complete = true,
        }
    }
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
