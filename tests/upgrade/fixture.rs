//! Puts the files that release 0.1.0 wrote into a scratch home and folder. They are never made again or edited.
//!
//! | In `0.1.0/` | Holds |
//! |---|---|
//! | `data` | The data folder. Its model is a BERT of random weights, in three number formats |
//! | `project` | The guides, settings and data set that it was made from |
//! | `printed` | What that release printed for `cache show` and `logs show` |
//!
//! `@PROJECT@` stands for the project's path.

use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::Workspace;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/upgrade/0.1.0");

/// Records that 0.1.0 named by the SHA-256 of a path: the name here, the path in the project, and the digits used.
const NAMED_BY_PATH: [(&str, &str, usize); 4] = [
    ("journal/setup.jsonl", "/setup.md", 32),
    ("journal/killed.jsonl", "/killed.md", 32),
    ("drafts/fetched.json", "/fetched.md", 64),
    ("trust/project.json", "", 64),
];

pub fn restored() -> Workspace {
    // The fixture only grows older, and must not expire.
    let workspace = Workspace::default()
        .env("PLAN_CACHE_TTL_DAYS", "36500")
        .env("MDSTEP_LOG_RETENTION_DAYS", "0")
        .env("HF_HUB_OFFLINE", "1");
    let data = workspace.home.join(".local/share/mdstep");
    copy(&workspace, &Path::new(FIXTURE).join("data"), &data);
    copy(&workspace, &Path::new(FIXTURE).join("project"), &workspace.folder);
    std::fs::rename(workspace.path("env"), workspace.path(".env")).unwrap();
    // The first step made it, and git keeps no empty folder.
    std::fs::create_dir(workspace.path("sub")).unwrap();
    for (name, path, digits) in NAMED_BY_PATH {
        let hash = Sha256::digest(format!("{}{path}", workspace.folder.display()));
        let hex: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        let record = data.join(name);
        std::fs::rename(
            &record,
            record.with_file_name(&hex[..digits]).with_extension(record.extension().unwrap()),
        )
        .unwrap();
    }
    workspace
}

pub fn printed(workspace: &Workspace, name: &str) -> Value {
    serde_json::from_slice(&read(workspace, &Path::new(FIXTURE).join("printed").join(name))).unwrap()
}

fn copy(workspace: &Workspace, from: &Path, to: &Path) {
    if from.is_file() {
        return std::fs::write(to, read(workspace, from)).unwrap();
    }
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().flatten() {
        copy(workspace, &entry.path(), &to.join(entry.file_name()));
    }
}

fn read(workspace: &Workspace, path: &Path) -> Vec<u8> {
    match String::from_utf8(std::fs::read(path).unwrap()) {
        Ok(text) => text.replace("@PROJECT@", workspace.folder.to_str().unwrap()).into(),
        Err(binary) => binary.into_bytes(),
    }
}
