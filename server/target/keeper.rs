//! A process that holds a sandbox open for as long as its input is, so that even a killed mdstep lets it go.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::Launch;

/// Shell text for its end: it names its own id, and waits.
pub const HOLD: &str = r#"echo "$$"; read -r _"#;

const START_TIME: Duration = Duration::from_secs(120);

pub struct Keeper {
    child: Child,
    /// As the sandbox sees it.
    pub pid: u32,
}

impl Keeper {
    /// The error is what it printed.
    pub async fn start(launch: &Launch) -> Result<Self, String> {
        let mut command = launch.command();
        // Killing an engine's client would leave its container half made.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(false);
        let mut child = command.spawn().map_err(|error| error.to_string())?;
        let mut line = String::new();
        if let Some(output) = child.stdout.as_mut() {
            let mut output = BufReader::new(output);
            let read = tokio::time::timeout(START_TIME, output.read_line(&mut line)).await;
            read.map_err(|_| format!("no answer in {} s", START_TIME.as_secs()))?
                .map_err(|e| e.to_string())?;
        }
        match line.trim().parse() {
            Ok(pid) => Ok(Self { child, pid }),
            Err(_) => {
                let output = child.wait_with_output().await.map_err(|error| error.to_string())?;
                Err(line + &String::from_utf8_lossy(&output.stderr))
            }
        }
    }

    /// Whether it ended by itself in time.
    pub async fn release(mut self, limit: Duration) -> bool {
        // `wait` closes the input first. The `read` then fails, with status 1.
        let ended = tokio::time::timeout(limit, self.child.wait()).await;
        let _ = self.child.start_kill();
        matches!(ended, Ok(Ok(status)) if status.code() == Some(1))
    }
}
