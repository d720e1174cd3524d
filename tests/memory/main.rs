//! The plan cache on SQLite, run logs and the interactive prompt.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod contract;
mod logs;
mod lookup;
mod manage;
mod prompt;
mod sqlite;

use std::path::PathBuf;

use mdstep::config::Settings;
use serde_json::Value;
use support::Workspace;
use support::provider::{self, Provider};

/// An empty cache.
pub struct Store {
    pub settings: Settings,
    pub path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Store {
    pub async fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cache/plans.db");
        let settings = Settings { plan_cache_db_path: Some(path.clone()), ..Settings::default() };
        Self { settings, path, _folder: folder }
    }

    pub fn workspace(&self) -> Workspace {
        Workspace::default().env("PLAN_CACHE_DB_PATH", self.path.to_str().unwrap())
    }

    pub async fn set_version(&self, version: u32) {
        rusqlite::Connection::open(&self.path).unwrap().pragma_update(None, "user_version", version).unwrap();
    }
}

/// With a one-step plan in the cache for each (task, script). The last has index 1.
pub fn planned(plans: &[(&str, &str)]) -> (Provider, Workspace) {
    let provider = Provider::replying(plans.iter().map(|(_, script)| provider::plan(&[script])));
    let workspace = provider.workspace();
    plans.iter().for_each(|(task, _)| drop(workspace.mdstep(&["plan", task]).exits(0)));
    (provider, workspace)
}

/// One field of every cached plan.
pub fn cached(workspace: &Workspace, field: &str) -> Vec<Value> {
    let listing = workspace.mdstep(&["cache", "list", "--format", "json"]).exits(0).json();
    listing["plans"].as_array().unwrap().iter().map(|plan| plan[field].clone()).collect()
}

pub fn data_dir(workspace: &Workspace) -> PathBuf {
    workspace.home.join(".local/share/mdstep")
}

/// A planner-shell database of (task, plan, url) rows.
pub fn planner_shell_database(workspace: &Workspace, rows: &[(&str, &str, Option<&str>)]) {
    let mut database = rusqlite::Connection::open(workspace.path(".plan_cache.db")).unwrap();
    let transaction = database.transaction().unwrap();
    let columns = "task_hash, task_text, plan, timestamp, embedding, url, markdown_file";
    transaction.execute(&format!("CREATE TABLE plans ({columns})"), []).unwrap();
    for ((task, plan, url), time) in rows.iter().zip(1..) {
        let insert = "INSERT INTO plans VALUES (?3, ?1, ?2, ?3, '[0.5, 0.5]', ?4, NULL)";
        transaction.execute(insert, (task, plan, f64::from(time), url)).unwrap();
    }
    transaction.commit().unwrap();
}
