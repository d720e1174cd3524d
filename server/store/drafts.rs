//! Remembers which runbooks mdstep wrote, so that text from a model or a URL is not taken for the user's own.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::data_dir;
use crate::files;
use crate::gate::Origin;
use crate::text::sha256;

const VERSION: u32 = 1;

/// The task and the URL are not kept, since they may hold secrets.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub origin: Origin,
    pub cache_key: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// Of the file.
    hash: String,
    #[serde(flatten)]
    draft: Draft,
}

pub fn record(file: &Path, draft: Draft) -> io::Result<()> {
    if read_record(file).is_some_and(|stored| stored.version > VERSION) {
        return Err(io::Error::other("a newer mdstep wrote its record"));
    }
    let stored = Stored { version: VERSION, hash: hash_of(file).unwrap_or_default(), draft };
    files::create_private_dir(&records_dir())?;
    files::replace(&record_path(file), &serde_json::to_vec(&stored)?)
}

/// A draft is one for as long as its file is unchanged.
pub fn find(file: &Path) -> Option<Draft> {
    read_record(file).filter(|stored| hash_of(file).as_ref() == Some(&stored.hash)).map(|stored| stored.draft)
}

fn hash_of(file: &Path) -> Option<String> {
    std::fs::read(file).ok().map(sha256)
}

fn records_dir() -> PathBuf {
    data_dir().join("drafts")
}

fn record_path(file: &Path) -> PathBuf {
    records_dir().join(sha256(files::resolved(file).as_os_str().as_encoded_bytes()) + ".json")
}

fn read_record(file: &Path) -> Option<Stored> {
    serde_json::from_slice(&std::fs::read(record_path(file)).ok()?).ok()
}
