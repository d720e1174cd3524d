//! Guides that others wrote, from the folder that `MDSTEP_GUIDES` names. They are read, never run.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod reading;
mod route;

use std::path::PathBuf;

use serde_json::Value;
use support::Workspace;

fn folder() -> PathBuf {
    let folder =
        std::env::var_os("MDSTEP_GUIDES").expect("Set MDSTEP_GUIDES to the folder of public guides.");
    std::path::absolute(folder).unwrap()
}

/// The guides' file names, in order.
fn guides() -> Vec<String> {
    let entries = std::fs::read_dir(folder()).expect("MDSTEP_GUIDES must name the folder of public guides.");
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name.ends_with(".md"));
    names.sort();
    assert!(!names.is_empty(), "{} holds no guides.", folder().display());
    names
}

/// What `mdstep list` says of a guide's steps on Debian.
fn steps_of(guide: &str) -> Vec<Value> {
    let path = folder().join(guide);
    let args = ["list", path.to_str().unwrap(), "--format", "json", "--system", "debian"];
    Workspace::default().mdstep(&args).exits(0).json()["steps"].as_array().unwrap().clone()
}
