//! A remote host, through the user's own ssh and its configuration.

use super::{Invocation, Launch};
use crate::error::{Error, Result};
use crate::text::{shell_quote, visible};

/// No escape character, no chatter among the step's output, and a dead connection is noticed within a minute.
const OPTIONS: [&str; 8] =
    ["-e", "none", "-o", "LogLevel=ERROR", "-o", "RemoteCommand=none", "-o", "ServerAliveInterval=20"];

/// ssh passes the name to `ProxyCommand` and `Match exec`, so it must mean nothing to a shell either.
pub fn check_destination(destination: &str) -> Result<()> {
    let is_plain = destination.chars().all(|c| c.is_alphanumeric() || "._-@:/[]%+".contains(c));
    let parts = destination.trim_start_matches("ssh://").split('@');
    if is_plain && parts.into_iter().all(|part| !part.is_empty() && !part.starts_with('-')) {
        return Ok(());
    }
    Err(Error::bad_input(format!(
        "`{}` is not a host. Give [USER@]HOST, ssh://[USER@]HOST:PORT or a name from your ssh configuration.",
        visible(destination)
    )))
}

pub fn launch(destination: &str, bash: &Invocation<'_>) -> Result<Launch> {
    let ssh = which::which("ssh").map_err(|_| {
        Error::unavailable("ssh is not installed, so nothing ran. Install the OpenSSH client.")
    })?;
    let mut launch = Launch::new(ssh).with([if bash.terminal { "-tt" } else { "-T" }]).with(OPTIONS);
    if !bash.attended {
        launch = launch.with(["-o", "BatchMode=yes"]);
    }
    let assignments = bash.variables.iter().map(|(name, value)| format!("{name}={value}"));
    let bash_words = ["bash"].iter().chain(bash.arguments).map(|&word| word.to_owned());
    let words: Vec<String> =
        assignments.chain(bash_words).map(|word| shell_quote(&word).into_owned()).collect();
    Ok(launch.with(["--", destination, &format!("exec env {}", words.join(" "))]))
}

pub fn asks_for_secret(transcript: &str) -> bool {
    let transcript = transcript.to_lowercase();
    ["password", "passphrase", "passcode", "verification code"].iter().any(|word| transcript.contains(word))
}

pub fn needs_a_person(output: &str) -> bool {
    output.contains("Host key") || output.contains("Permission denied")
}

pub fn remedy(output: &str) -> &'static str {
    if needs_a_person(output) {
        "Connect once with ssh itself; with no terminal, the host must be known and take a key"
    } else if output.contains("env:") {
        "Install bash on that host"
    } else {
        "Check that ssh itself can connect"
    }
}
