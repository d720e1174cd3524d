//! A bash that is wanted on a target, and the command on this machine that starts it there.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;

use crate::config;
use crate::error::{Error, Result};

/// These would change how bash starts, or what it takes its window to be.
const NOT_INHERITED: [&str; 6] = ["SHELLOPTS", "BASHOPTS", "PROMPT_COMMAND", "PS0", "COLUMNS", "LINES"];
const LEAD_HOME: [&str; 13] = [
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "BASH_ENV",
    "CDPATH",
    "OLDPWD",
    "VIRTUAL_ENV",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_CONFIG_GLOBAL",
    "ZDOTDIR",
];
pub(super) const DEFAULT_TERM: &str = "xterm-256color";

#[derive(Debug, Clone, Copy)]
pub struct Invocation<'a> {
    /// The bash to start on targets that use this machine's, in place of the one on PATH.
    pub bash: Option<&'a Path>,
    /// Where it starts, on targets that see that folder.
    pub folder: &'a Path,
    /// In place of the user's, on this machine.
    pub home: Option<&'a Path>,
    pub arguments: &'a [&'a str],
    pub variables: &'a [(&'static str, String)],
    pub terminal: bool,
    /// Whether anyone can answer ssh's questions.
    pub attended: bool,
}

#[derive(Debug, Clone)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// All of it: nothing else is inherited.
    pub environment: BTreeMap<OsString, OsString>,
    pub folder: PathBuf,
}

impl<'a> Invocation<'a> {
    /// With pipes, anywhere, and nobody to ask.
    pub(super) fn plain(arguments: &'a [&'a str]) -> Self {
        Self {
            bash: None,
            folder: Path::new("/"),
            home: None,
            arguments,
            variables: &[],
            terminal: false,
            attended: false,
        }
    }

    pub(super) fn local_bash(&self) -> Result<PathBuf> {
        match self.bash {
            Some(bash) => which::which(bash).map_err(|_| {
                Error::unavailable(format!(
                    "There is no bash at {}. Correct MDSTEP_BASH_PATH.",
                    bash.display()
                ))
            }),
            None => which::which("bash")
                .or_else(|_| which::which("/bin/bash"))
                .map_err(|_| Error::unavailable("bash is not on PATH. Install it, or set MDSTEP_BASH_PATH.")),
        }
    }

    /// Checked here, as portable-pty would quietly start in the home folder instead.
    pub(super) fn local_folder(&self) -> Result<PathBuf> {
        let folder = if self.folder.as_os_str().is_empty() { Path::new(".") } else { self.folder };
        std::path::absolute(folder).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
            Error::unavailable(format!(
                "The folder {} does not exist, so no shell can start there.",
                folder.display()
            ))
        })
    }
}

impl Launch {
    /// In its own process group, so that the user's Ctrl-C does not reach it, and killed when dropped.
    pub(crate) fn command(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).env_clear().envs(&self.environment).current_dir(&self.folder);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.process_group(0).kill_on_drop(true);
        command
    }

    /// With the user's environment, less the keys that are meant for mdstep alone.
    pub(super) fn new(program: PathBuf) -> Self {
        let environment = std::env::vars_os().collect();
        let mut launch = Self { program, arguments: Vec::new(), environment, folder: PathBuf::from("/") };
        let own_keys = config::secret_variables().into_iter().filter(|name| name.starts_with("MDSTEP_"));
        for name in own_keys.chain(NOT_INHERITED.map(str::to_owned)) {
            launch.environment.remove(OsStr::new(&name));
        }
        launch.environment.entry("TERM".into()).or_insert_with(|| DEFAULT_TERM.into());
        launch
    }

    pub(super) fn with(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// For a launch that ends in a bash which inherits its environment.
    pub(super) fn with_invocation(mut self, bash: &Invocation<'_>) -> Self {
        bash.variables.iter().for_each(|(name, value)| self.set(name, value));
        self.with(bash.arguments)
    }

    /// Also drops the variables that would lead programs back to the user's own home or checkout.
    pub(super) fn move_home(&mut self, home: &Path) {
        self.set("HOME", home);
        self.environment.retain(|name, _| !LEAD_HOME.iter().any(|known| name == known));
    }

    pub(super) fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.environment.insert(name.into(), value.as_ref().to_owned());
    }

    /// Its standard output if it succeeds, and else what it said about the failure.
    pub(super) async fn output(&self, limit: Duration) -> Result<String, String> {
        self.exchange(&[], limit).await.map(|output| String::from_utf8_lossy(&output).into_owned())
    }

    /// As [`Launch::output`], with `input` to read.
    pub(super) async fn exchange(&self, input: &[u8], limit: Duration) -> Result<Vec<u8>, String> {
        let run = async {
            let mut child =
                self.command().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            let keys = child.stdin.take();
            // It need not read its input.
            let write = async { keys?.write_all(input).await.ok() };
            tokio::join!(write, child.wait_with_output()).1
        };
        match tokio::time::timeout(limit, run).await {
            Ok(Ok(output)) if output.status.success() => Ok(output.stdout),
            Ok(Ok(output)) => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err(format!("no answer in {} s", limit.as_secs())),
        }
    }
}
