//! The Markdown files under the paths that were named.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::error::{Error, Result};

const EXTENSIONS: [&str; 5] = ["md", "markdown", "mdx", "mdown", "qmd"];

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// A file that is named is always taken. A folder gives, in order, the files that git would not ignore.
pub fn guides_under(paths: &[PathBuf]) -> impl Iterator<Item = Result<PathBuf>> {
    paths.iter().flat_map(|path| {
        let named = (!path.is_dir()).then(|| Ok(path.clone()));
        named.into_iter().chain(path.is_dir().then(|| search(path)).into_iter().flatten())
    })
}

fn search(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let entries = WalkBuilder::new(folder)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();
    entries.filter_map(|entry| match entry.map(ignore::DirEntry::into_path) {
        Ok(path) => (is_markdown(&path) && path.is_file())
            .then(|| Ok(path.strip_prefix(".").unwrap_or(&path).to_owned())),
        Err(error) => Some(Err(Error::bad_input(format!("Cannot search {error}.")))),
    })
}
