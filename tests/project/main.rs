//! The repository keeps its own promises: layers, generated pages, links and examples.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod action;
#[path = "../../fuzz/checks.rs"]
mod checks;
mod fuzzed;
mod layers;
mod manual;

use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each file below `folder` with that extension, relative to the root, with its text.
fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = ignore::Walk::new(Path::new(ROOT).join(folder)).flatten().map(ignore::DirEntry::into_path);
    let read = |path: PathBuf| {
        (path.strip_prefix(ROOT).unwrap().to_owned(), std::fs::read_to_string(&path).unwrap())
    };
    let files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|own| own == extension)).map(read).collect();
    assert!(!files.is_empty());
    files
}
