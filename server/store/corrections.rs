//! What a user has changed about a guide's route, kept outside the guide.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::data_dir;
use crate::document::Wishes;
use crate::files;
use crate::text::sha256;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Corrections {
    /// Labels of alternatives, the latest first.
    pub picks: Vec<String>,
    /// Whether each of these steps, by id, is on the route.
    pub steps: BTreeMap<String, bool>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    corrections: Corrections,
}

impl Corrections {
    pub fn of(guide: &Path) -> Self {
        read(guide)
            .filter(|stored| stored.version == VERSION)
            .map(|stored| stored.corrections)
            .unwrap_or_default()
    }

    pub fn save(&self, guide: &Path) -> io::Result<()> {
        if read(guide).is_some_and(|stored| stored.version > VERSION) {
            return Err(io::Error::other("a newer mdstep wrote its record"));
        }
        files::create_private_dir(&folder())?;
        files::replace(
            &path(guide),
            &serde_json::to_vec(&Stored { version: VERSION, corrections: self.clone() })?,
        )
    }

    /// `picks` come before those that are remembered.
    pub fn wishes(&self, picks: &[String]) -> Wishes {
        Wishes { picks: [picks, &self.picks].concat(), corrections: self.steps.clone(), ..Wishes::default() }
    }
}

fn read(guide: &Path) -> Option<Stored> {
    serde_json::from_slice(&std::fs::read(path(guide)).ok()?).ok()
}

fn folder() -> PathBuf {
    data_dir().join("routes")
}

fn path(guide: &Path) -> PathBuf {
    folder().join(sha256(files::resolved(guide).as_os_str().as_encoded_bytes()) + ".json")
}
