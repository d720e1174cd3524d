//! Where a shell runs. A target only changes the command that the PTY starts.

mod bwrap;
mod container;
mod engine;
pub mod inventory;
mod keeper;
mod launch;
mod obstacle;
mod overlay;
mod owner;
mod place;
pub mod replica;
mod sandbox;
mod scratch;
mod ssh;
mod sudo;
mod survey;
mod system;
pub mod tools;

use std::path::Path;

pub use engine::Engine;
pub use launch::{Invocation, Launch};
pub use place::Place;
pub use sandbox::Sandbox;
pub use scratch::Scratch;
pub use survey::{named_system, this_system};
pub use system::{SystemInfo, bash_version};

use crate::config::Settings;
use crate::document::FrontMatter;
use crate::error::{Error, Result};
use crate::gate::Site;

/// Someone who types one of these counts on a sandbox. As variables they may just be defaults.
const SANDBOX_FLAGS: [(&str, &str); 5] = [
    ("sandbox_image", "--image"),
    ("sandbox_ports", "--ports"),
    ("sandbox_policy", "--sandbox-policy"),
    ("sandbox_workdir", "--workdir"),
    ("sandbox_writable_workdir", "--writable-workdir"),
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Local,
    Ssh(String),
    Sandbox(Sandbox),
    /// What a rehearsal runs on.
    Overlay(replica::View),
}

impl Target {
    /// Settings beat the document, which may only tighten them.
    pub fn choose(settings: &Settings, front_matter: &FrontMatter, folder: &Path) -> Result<Self> {
        let engine = match (settings.sandbox_type, &settings.ssh_destination) {
            (Some(engine), Some(host)) => {
                return Err(Error::bad_input(format!(
                    "Both a sandbox ({engine}) and a remote host ({host}) are set. Unset SANDBOX_TYPE or MDSTEP_SSH_DESTINATION."
                )));
            }
            (None, Some(host)) => return refuse_sandbox_flags(settings).and_then(|()| Self::ssh(host)),
            (Some(engine), None) => Some(engine),
            (None, None) => front_matter.sandbox.as_deref().map(Engine::named).transpose()?.flatten(),
        };
        match engine {
            Some(engine) => Sandbox::configure(engine, settings, front_matter, folder).map(Self::Sandbox),
            None => refuse_sandbox_flags(settings).map(|()| Self::Local),
        }
    }

    /// Refuses a destination that ssh could take for an option or a command.
    pub fn ssh(destination: &str) -> Result<Self> {
        ssh::check_destination(destination).map(|()| Self::Ssh(destination.to_owned()))
    }

    pub fn site(&self) -> Site {
        match self {
            Self::Local => Site::Local,
            Self::Ssh(destination) => Site::Ssh(destination.clone()),
            Self::Sandbox(sandbox) => Site::Sandbox(sandbox.enclosure()),
            Self::Overlay(_) => Site::Rehearsal,
        }
    }

    pub fn label(&self) -> String {
        self.site().to_string()
    }

    /// A warning, if a flag was typed that means nothing here.
    pub fn idle_flag(&self, settings: &Settings) -> Option<&'static str> {
        let is_bwrap = matches!(self, Self::Sandbox(sandbox) if sandbox.engine == Engine::Bwrap);
        (is_bwrap && settings.is_from_a_flag("sandbox_image")).then_some(
            "bwrap runs this machine's programs, so --image is not used. Docker and Podman use it.",
        )
    }

    pub async fn system(&self) -> Result<SystemInfo> {
        system::describe(self).await
    }

    /// Names the flag that would help, when a step's output shows that it failed for lack of network or write access.
    pub fn explain_failure(&self, output: &str) -> Option<String> {
        match self {
            Self::Sandbox(sandbox) => sandbox.explain_failure(output),
            _ => None,
        }
    }
}

/// Does the job of a rehearsal's helper, if this process was started as one. Call it before any thread starts.
pub fn serve_as_helper() -> Option<std::process::ExitCode> {
    #[cfg(target_os = "linux")]
    return overlay::helper::main();
    #[cfg(not(target_os = "linux"))]
    None
}

fn refuse_sandbox_flags(settings: &Settings) -> Result<()> {
    match SANDBOX_FLAGS.iter().find(|(key, _)| settings.is_from_a_flag(key)) {
        Some((_, flag)) => Err(Error::bad_input(format!(
            "{flag} is for a sandbox, and none is chosen. Add --sandbox docker, podman or bwrap."
        ))),
        None => Ok(()),
    }
}

/// The last line with any text, where tools give the reason that they failed.
fn last_line(output: &str) -> &str {
    let is_reason = |line: &&str| !line.is_empty() && !line.contains("--help'");
    output.lines().map(str::trim).rfind(is_reason).unwrap_or("it gave no reason").trim_end_matches('.')
}
