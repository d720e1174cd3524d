//! The findings that a team has accepted for now, so that only new ones fail the audit.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::report::Report;
use crate::audit::Risk;
use crate::error::{Error, Result};
use crate::files;

const VERSION: u32 = 1;

pub struct Baseline {
    path: PathBuf,
    /// What the paths of guides are relative to, so that the audit can run from any folder.
    folder: PathBuf,
    stored: Stored,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    /// For each guide, the fingerprint of each finding.
    #[serde(default)]
    files: BTreeMap<String, Vec<String>>,
}

impl Baseline {
    pub fn open(path: &Path, may_be_missing: bool) -> Result<Self> {
        let fault = |cause: &str| Error::bad_input(format!("{}: {cause}", path.display()));
        let stored = match std::fs::read(path) {
            Ok(bytes) => serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
                fault(&format!("this is not a baseline ({error}). Name another file, or delete it."))
            })?,
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(fault(&format!("{error}.")));
            }
            Err(_) if may_be_missing => Stored { version: VERSION, files: BTreeMap::new() },
            Err(_) => return Err(fault("there is no such baseline. Record it with --update-baseline.")),
        };
        if stored.version != VERSION {
            return Err(fault(&format!(
                "this baseline has version {}. Upgrade mdstep to read it.",
                stored.version
            )));
        }
        let folder =
            real_folder(path).map_err(|error| fault(&format!("its folder cannot be used: {error}.")))?;
        Ok(Self { path: path.to_owned(), folder, stored })
    }

    /// Replaces what is recorded for this guide.
    pub fn record(&mut self, report: &Report) {
        let accepted = report.findings.iter().filter(|entry| entry.risk < Risk::Blocked);
        let mut fingerprints: Vec<String> = accepted.map(|entry| entry.fingerprint.clone()).collect();
        fingerprints.sort();
        self.stored.files.insert(self.name(&report.path), fingerprints);
    }

    /// Removes the recorded findings from the report, and counts them. Each entry excuses one finding,
    /// but never a blocked one, whose step cannot run.
    pub fn excuse(&self, report: &mut Report) -> usize {
        let mut left = BTreeMap::<&str, usize>::new();
        for fingerprint in self.stored.files.get(&self.name(&report.path)).into_iter().flatten() {
            *left.entry(fingerprint).or_default() += 1;
        }
        let before = report.findings.len();
        report.findings.retain(|entry| {
            left.get_mut(entry.fingerprint.as_str())
                .filter(|count| **count > 0 && entry.risk < Risk::Blocked)
                .map(|count| *count -= 1)
                .is_none()
        });
        before - report.findings.len()
    }

    /// Guides that were not audited this time keep their entries, unless they are gone.
    pub fn save(mut self) -> Result<()> {
        self.stored.files.retain(|name, findings| !findings.is_empty() && self.folder.join(name).exists());
        let text = format!("{:#}\n", serde_json::json!(self.stored));
        files::save(&self.path, text.as_bytes())
            .map_err(|error| Error::bad_input(format!("Cannot write {}: {error}.", self.path.display())))
    }

    fn name(&self, guide: &str) -> String {
        let guide = Path::new(guide);
        let folder = real_folder(guide).unwrap_or_default();
        let shared = folder.components().zip(self.folder.components()).take_while(|(a, b)| a == b).count();
        let up = self.folder.components().skip(shared).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(folder.components().skip(shared)).collect();
        relative.join(guide.file_name().unwrap_or_default()).to_string_lossy().into_owned()
    }
}

fn real_folder(file: &Path) -> std::io::Result<PathBuf> {
    std::path::absolute(file)?.parent().unwrap_or(file).canonicalize()
}
