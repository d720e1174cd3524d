//! Remembers which runbooks mdstep wrote, so that text from a model or a URL is not taken for the user's own.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::config::data_dir;
use crate::gate::Origin;
use crate::lsp::runbook::Provenance;
use crate::run::Subject;
use crate::store::files;
use crate::text::sha256;

const VERSION: u32 = 1;

/// A draft stays one until the server ends, and after that for as long as its file is unchanged.
#[derive(Default)]
pub struct Drafts(Mutex<HashMap<PathBuf, Provenance>>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    version: u32,
    /// Of the file.
    hash: String,
    origin: Origin,
    /// The task and the URL are not kept, since they may hold secrets.
    cache_key: Option<String>,
}

impl Drafts {
    /// After an error it is still known until the server ends.
    pub fn add(&self, file: &Path, provenance: Provenance) -> io::Result<()> {
        let (origin, cache_key) = (provenance.origin, provenance.subject.cache_key.clone());
        self.0.lock().insert(resolved(file), provenance);
        if read_record(file).is_some_and(|record| record.version > VERSION) {
            return Err(io::Error::other("a newer mdstep wrote its record"));
        }
        let record = Record { version: VERSION, hash: hash_of(file).unwrap_or_default(), origin, cache_key };
        files::create_private_dir(&records_dir())?;
        files::replace(&record_path(file), &serde_json::to_vec(&record)?)
    }

    pub fn provenance_of(&self, file: &Path) -> Option<Provenance> {
        let known = self.0.lock().get(&resolved(file)).cloned();
        known.or_else(|| {
            let record = read_record(file).filter(|record| hash_of(file).as_ref() == Some(&record.hash))?;
            let subject = Subject { cache_key: record.cache_key, ..Subject::default() };
            Some(Provenance { origin: record.origin, subject })
        })
    }
}

/// Some editors follow links before they name a file.
fn resolved(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.to_owned())
}

fn hash_of(file: &Path) -> Option<String> {
    std::fs::read(file).ok().map(sha256)
}

fn records_dir() -> PathBuf {
    data_dir().join("drafts")
}

fn record_path(file: &Path) -> PathBuf {
    records_dir().join(sha256(resolved(file).as_os_str().as_encoded_bytes()) + ".json")
}

fn read_record(file: &Path) -> Option<Record> {
    serde_json::from_slice(&std::fs::read(record_path(file)).ok()?).ok()
}
