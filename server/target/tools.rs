//! The programs on this machine that mdstep starts for itself. None of them is given a guide's text to run.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

/// The user's own editor, on the terminal.
pub async fn edit(editor: &str, arguments: &[String], file: &Path) -> io::Result<ExitStatus> {
    tokio::process::Command::new(editor).args(arguments).arg(file).status().await
}

/// `man`, with nothing to read.
pub fn man() -> Command {
    let mut man = Command::new("man");
    man.stdin(Stdio::null()).stderr(Stdio::null());
    man
}

/// What `manpath` prints.
pub fn manpath() -> Option<String> {
    let output = Command::new("manpath").stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
