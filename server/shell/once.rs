//! One script in a fresh shell, with pipes in place of a terminal.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::{Ending, ShellOptions, driver, processes};
use crate::error::{Error, Result};
use crate::gate::{Approved, Proposal};
use crate::target::{Invocation, Place, Target};
use crate::text::shell_quote;

/// Each stream of [`run_once`] is cut here, and closed as `head` would close it.
pub const MAX_CAPTURED_BYTES: usize = 10 << 20;

/// How long the output may stay open after the shell's end, held by a job that left its group.
const LINGER: Duration = Duration::from_secs(1);

/// The script comes as the first line of input, so that no argument list limits it or shows a secret.
/// The byte on standard error tells the script's failure from one to start it.
const BOOTSTRAP: &str = r#"IFS= read -r __mdstep; printf -v __mdstep %b "$__mdstep"; printf "\036" >&2; eval "unset __mdstep; $__mdstep""#;
const STARTED: u8 = 0o036;

#[derive(Debug, Clone)]
pub struct Captured {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a script in a fresh shell with pipes in place of a terminal. Output is bounded; dropping the future kills it.
/// The status is that of `bash -c`: a failure does not stop the script.
pub async fn run_once(
    target: &Target,
    options: &ShellOptions,
    script: &Approved,
    stdin: &[u8],
    timeout: Duration,
) -> Result<Captured> {
    super::admit(script, &target.site(), None)?;
    let input = [driver::escape(&text_of(script.proposal())?).as_bytes(), b"\n", stdin].concat();
    let place = Place::open(target, &|_| {}).await?;
    let captured = capture(&place, options, &input, timeout).await;
    place.close().await;
    captured
}

fn text_of(proposal: &Proposal) -> Result<String> {
    let mut text = driver::exports(proposal)?;
    if let Some(cwd) = &proposal.placement.folder {
        text += &format!("CDPATH= cd -- {} || exit; ", driver::folder_word(cwd));
    }
    Ok(match &proposal.placement.interpreter {
        Some(interpreter) => format!("{text}{interpreter} <(printf %s {})", shell_quote(&proposal.script)),
        None => text + &proposal.script,
    })
}

async fn capture(place: &Place, options: &ShellOptions, input: &[u8], timeout: Duration) -> Result<Captured> {
    let launch = place.launch(&Invocation {
        bash: options.bash.as_deref(),
        folder: &options.folder,
        home: options.home.as_deref(),
        arguments: &["--noprofile", "--norc", "-c", BOOTSTRAP, "bash"],
        variables: &driver::PAGERS_OFF.map(|(name, value)| (name, value.to_owned())),
        terminal: false,
        attended: false,
    })?;
    let mut command = launch.command();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let failed = |error| Error::unavailable(format!("Cannot start {}: {error}.", launch.program.display()));
    let mut child = command.spawn().map_err(failed)?;
    let group = Group(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));
    let (keys, out, err) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut stdout, mut stderr, mut status) = (Vec::new(), Vec::new(), None);
    let write = async {
        if let Some(mut keys) = keys {
            // The script need not read its input.
            let _ = keys.write_all(input).await;
        }
    };
    let streams = async { tokio::join!(write, collect(out, &mut stdout), collect(err, &mut stderr)) };
    let (done, exited) = tokio::sync::oneshot::channel::<()>();
    let wait = async {
        status = tokio::time::timeout(timeout, child.wait()).await.ok();
        drop((group, done));
    };
    let read = async {
        tokio::select! {
            _ = streams => {}
            () = async { let _ = exited.await; tokio::time::sleep(LINGER).await } => {}
        }
    };
    tokio::join!(wait, read);
    let code = status
        .map(|status| status.ok().and_then(|status| status.code().or_else(|| Some(128 + status.signal()?))));
    match memchr::memchr(STARTED, &stderr) {
        Some(at) => drop(stderr.drain(..=at)),
        None if code.is_none() => {}
        None => return Err(place.start_failure(&String::from_utf8_lossy(&stderr))),
    }
    let ending = code.map_or(Ending::TimedOut, |code| code.map_or(Ending::Unknown, Ending::Status));
    Ok(Captured { ending, stdout, stderr })
}

async fn collect(stream: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) {
    if let Some(stream) = stream {
        let mut limited = stream.take(MAX_CAPTURED_BYTES as u64);
        while limited.read_buf(into).await.is_ok_and(|count| count > 0) {}
    }
}

/// Kills the script's process group when dropped.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            processes::signal_group(group, Signal::KILL);
        }
    }
}
