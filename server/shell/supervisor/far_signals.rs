//! A second way into another system, to signal the shell that runs there.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use crate::shell::processes;
use crate::target::Place;

/// Runs `bash/signal.sh` there, and ends it when dropped.
pub struct FarSignals {
    child: Child,
    /// It has said that it waits for an action.
    idle: bool,
}

impl FarSignals {
    /// `None` if the system cannot be reached without a question.
    pub fn open(place: &Place, shell: u32) -> Option<Self> {
        let mut command = processes::far_signals(place, shell)?.command();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        Some(Self { child, idle: false })
    }

    /// Waits until it is done, within `limit`. It is sent only once the far end listens, so it cannot hit a later step.
    pub async fn send(&mut self, action: &str, limit: Duration) {
        let exchange = async {
            self.until_idle().await?;
            self.idle = false;
            self.child.stdin.as_mut()?.write_all(format!("{action}\n").as_bytes()).await.ok()?;
            self.until_idle().await
        };
        let _ = tokio::time::timeout(limit, exchange).await;
    }

    async fn until_idle(&mut self) -> Option<()> {
        const ACKNOWLEDGE: u8 = 0x06;
        while !self.idle {
            self.idle = self.child.stdout.as_mut()?.read_u8().await.ok()? == ACKNOWLEDGE;
        }
        Some(())
    }
}
