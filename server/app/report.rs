//! Keeps a report file true: it never replaces another kind of file, and never outlives the run that it describes.

use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};
use crate::files;
use crate::front::RunSummary;
use crate::run::report::Format;

/// Enough of a file to tell a report by.
const HEAD_BYTES: u64 = 4096;

/// Finds out before a run whether its report can go to `path`.
pub fn check_destination(path: &Path) -> Result<()> {
    let format = Format::of(path)?;
    let mut head = Vec::new();
    if path.is_file() {
        let read = std::fs::File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        read.map_err(|error| files::unreadable(path, &format!("{error}.")))?;
    }
    if !head.trim_ascii().is_empty() && !format.is_start_of_one(&String::from_utf8_lossy(&head)) {
        return Err(Error::bad_input(format!(
            "--report would replace {}, which is no report of mdstep's. Choose another file, or delete that one.",
            path.display()
        )));
    }
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .map_err(|error| Error::bad_input(format!("Cannot make the folder for {}: {error}.", path.display())))
}

pub fn write(path: &Path, source: &str, summary: &RunSummary) -> Result<()> {
    // Whoever reads a pipe gets one report, the last.
    if summary.end == crate::front::RunEnd::Unfinished && path.metadata().is_ok_and(|found| !found.is_file())
    {
        return Ok(());
    }
    files::save(path, Format::of(path)?.render(source, summary).as_bytes())
        .map_err(|error| Error::unavailable(format!("Cannot write {}: {error}.", path.display())))
}
