//! The programs that make sandboxes, and whether they work here.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;

use super::{Launch, bwrap, last_line};
pub use crate::config::Engine;
use crate::error::{Error, Result};

/// For a question that a working engine answers at once.
const ANSWER_TIME: Duration = Duration::from_secs(30);

impl Engine {
    /// Its version, or why it cannot be used and the remedy.
    pub async fn probe(self) -> Result<String> {
        self.program()?;
        let (answer, remedy) = match self {
            Self::Docker => (
                self.ask(&["version", "--format", "{{.Server.Version}}"]).await,
                "Start Docker, and check that your user may reach its socket.".to_owned(),
            ),
            Self::Podman => (
                self.ask(&["info", "--format", "{{.Version.Version}}"]).await,
                "See `podman info`.".to_owned(),
            ),
            Self::Bwrap => match self.ask(&bwrap::trial()).await {
                Ok(_) => (self.ask(&["--version"]).await, String::new()),
                Err(reason) => (Err(reason.clone()), bwrap::remedy(&reason)),
            },
        };
        match answer {
            Ok(version) => Ok(version.trim().trim_start_matches("bubblewrap ").to_owned()),
            Err(reason) => Err(Error::unavailable(format!("{self} does not work: {reason}. {remedy}"))),
        }
    }

    /// As front matter names it; `None` for no sandbox.
    pub fn named(name: &str) -> Result<Option<Self>> {
        match name.trim().to_lowercase().as_str() {
            "" | "none" | "local" | "false" => Ok(None),
            known => Self::from_str(known, true).map(Some).map_err(|_| {
                Error::bad_input(format!(
                    "The front matter names the sandbox {name:?}. Use docker, podman or bwrap."
                ))
            }),
        }
    }

    pub(super) fn program(self) -> Result<PathBuf> {
        which::which(self.to_string()).map_err(|_| {
            let package =
                if self == Self::Bwrap { "bubblewrap (Linux only)".to_owned() } else { self.to_string() };
            Error::unavailable(format!(
                "{self} is not installed. Install {package}, or choose another sandbox."
            ))
        })
    }

    pub(super) fn launch(self, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Result<Launch> {
        let mut launch = Launch::new(self.program()?).with(arguments);
        launch.set("DOCKER_CLI_HINTS", "false");
        Ok(launch)
    }

    /// Its output, or the reason that it failed.
    pub(super) async fn ask(self, arguments: &[&str]) -> Result<String, String> {
        let launch = self.launch(arguments).map_err(|error| error.message)?;
        launch.output(ANSWER_TIME).await.map_err(|output| last_line(&output).to_owned())
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
            Self::Bwrap => "bwrap",
        })
    }
}
