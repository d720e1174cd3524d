//! The record of which folders' settings the user has vouched for, and in what state.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{self, FileSet};
use super::value::Value;
use super::{PolicyFile, entries};
use crate::error::{Error, Result};
use crate::files::{create_private_dir, replace};
use crate::text::sha256;

const VERSION: u32 = 1;

/// The settings that name a policy file, which trust covers too.
const POLICY_SETTINGS: [&str; 2] = ["command_policy", "sandbox_policy"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Unknown,
    Trusted,
    Changed,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// Each file's SHA-256, by its path.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

/// Trusts the folder's settings and policy files as they are now, and returns their paths.
pub fn trust(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = folder.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        Error::bad_input(format!(
            "Cannot trust {}: there is no such folder. Check the path.",
            folder.display()
        ))
    })?;
    let record =
        Record { version: VERSION, files: digests(&FileSet::of_project(&folder, &mut Vec::new())?)? };
    let path = record_path(&folder);
    if read_record(&path).is_some_and(|record| record.version > VERSION) {
        return Err(Error::unavailable(format!(
            "A newer mdstep wrote {}. Upgrade this one.",
            path.display()
        )));
    }
    if !record.files.is_empty() {
        let write = || {
            create_private_dir(&records_dir())?;
            replace(&path, &serde_json::to_vec_pretty(&record)?)
        };
        write().map_err(|error| unwritable(&path, &error))?;
    }
    Ok(record.files.into_keys().map(PathBuf::from).collect())
}

/// Returns whether the folder had been trusted.
pub fn revoke_trust(folder: &Path) -> Result<bool> {
    let path = record_path(folder);
    match std::fs::remove_file(&path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(unwritable(&path, &error)),
    }
}

pub(super) fn standing(folder: &Path, files: &FileSet) -> Standing {
    match read_record(&record_path(folder)) {
        Some(Record { version: VERSION, files: trusted })
            if digests(files).is_ok_and(|now| now == trusted) =>
        {
            Standing::Trusted
        }
        Some(Record { version: VERSION, .. }) => Standing::Changed,
        _ => Standing::Unknown,
    }
}

fn digests(set: &FileSet) -> Result<BTreeMap<String, String>> {
    // Read as they will be once they are trusted, since that can change which files they name.
    let trusted = |file: &PolicyFile| PolicyFile { trusted: true, ..file.clone() };
    let mut given = Vec::new();
    if let Some(file) = &set.toml {
        given.extend(entries::of_toml_file(&trusted(file), &mut Vec::new())?);
    }
    if let Some(file) = &set.env {
        given.extend(entries::of_env_file(&trusted(file), &mut Vec::new()));
    }
    let mut digests: BTreeMap<_, _> =
        set.iter().map(|file| (name_of(&file.path), sha256(&file.text))).collect();
    for entry in given.iter().filter(|entry| POLICY_SETTINGS.contains(&entry.setting.key)) {
        if let Some(Value::Path(path)) =
            entry.value().filter(|value| matches!(value, Value::Path(p) if p.is_file()))
        {
            digests.insert(name_of(&path), sha256(files::read_text(&path)?));
        }
    }
    Ok(digests)
}

/// The same however the folder was reached.
fn name_of(path: &Path) -> String {
    path.canonicalize().as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

fn records_dir() -> PathBuf {
    files::data_dir().join("trust")
}

pub(super) fn record_path(folder: &Path) -> PathBuf {
    records_dir().join(sha256(name_of(folder)) + ".json")
}

fn read_record(path: &Path) -> Option<Record> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::unavailable(format!(
        "Cannot write {}: {error}. Set XDG_DATA_HOME to a writable folder.",
        path.display()
    ))
}
