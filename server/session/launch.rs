//! Starts a session's process, apart from the terminal and the process tree of whoever asked for it.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Card, Registry};
use crate::error::{Error, Result};

pub const AGENT_VARIABLE: &str = "SSH_AUTH_SOCK";

/// The runbook's session, and whether it is new. Its shells will start in `folder`.
pub(super) fn find_or_start(registry: &Registry, file: &str, folder: &Path) -> Result<(Card, bool)> {
    let _lock = registry.lock()?;
    if let Some(card) = registry.find(file)? {
        return Ok((card, false));
    }
    let card = Card::new(file);
    // The session inherits the socket, so a client can connect before the session has started.
    let listener =
        UnixListener::bind(registry.socket(&card.id)).map_err(|error| registry.unusable(&error))?;
    registry.publish(&card).map_err(|error| registry.unusable(&error))?;
    let started = session_command(&["--detach", "--", &card.id], folder).and_then(|mut command| {
        if std::env::var_os(AGENT_VARIABLE)
            .is_some_and(|agent| link_agent(registry, &card.id, agent.as_ref()))
        {
            command.env(AGENT_VARIABLE, registry.agent(&card.id));
        }
        command.stdin(OwnedFd::from(listener)).status()
    });
    match started {
        Ok(status) if status.success() => Ok((card, true)),
        failure => {
            registry.withdraw(&card.id);
            Err(cannot_start(&failure.map_or_else(|error| error.to_string(), |status| status.to_string())))
        }
    }
}

/// The go-between starts the session and exits, since an editor that quits may kill all its descendants.
pub fn detach(id: &str, folder: &Path) -> Result<()> {
    let started = rustix::process::setsid()
        .map_err(io::Error::from)
        .and_then(|_| session_command(&["--", id], folder)?.spawn());
    started.map(drop).map_err(|error| cannot_start(&error.to_string()))
}

/// Steps reach the agent through a link, which outlives the login that the session was started from.
pub(super) fn link_agent(registry: &Registry, id: &str, agent: &Path) -> bool {
    let (link, Ok(agent)) = (registry.agent(id), agent.canonicalize()) else { return false };
    let draft = link.with_extension("link");
    std::os::unix::fs::symlink(agent, &draft).and_then(|()| std::fs::rename(&draft, link)).is_ok()
}

#[allow(clippy::disallowed_methods, reason = "it starts mdstep itself, and no step")]
fn session_command(arguments: &[&str], folder: &Path) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["sessions", "serve"]).args(arguments).arg(folder).stdout(Stdio::null());
    if std::env::var_os("MDSTEP_DEBUG").is_none_or(|value| value != "1") {
        command.stderr(Stdio::null());
    }
    Ok(command)
}

fn cannot_start(cause: &str) -> Error {
    Error::unavailable(format!(
        "Cannot start a session: {cause}. If mdstep was just upgraded, start it or the editor again."
    ))
}
