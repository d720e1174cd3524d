//! A run that leaves nothing behind: no log, no journal and no shell. It is how guides are tested.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::consents::Consents;
use super::flow::{Run, Terms};
use super::{Engine, RunRequest};
use crate::error::Result;
use crate::front::{RunSummary, SharedFront};
use crate::target::Target;

impl Engine {
    /// Shells on this machine get `home` for theirs. An error means that no step ran.
    pub async fn run_aside(
        &self,
        request: &RunRequest,
        (target, home): (Target, PathBuf),
        front: &SharedFront,
        cancel: &CancellationToken,
    ) -> Result<RunSummary> {
        let turn = self.enqueue(None)?;
        turn.wait(&**front).await?;
        // Nobody can answer a step that reads.
        self.controls().feed_from(Box::new(std::io::empty()));
        let terms = Terms {
            target,
            consents: Consents::given(request, false),
            is_stored: false,
            start: None,
            task: None,
        };
        let run = async {
            let mut holdings = self.holdings().await;
            holdings.shells.live_in(home);
            Run::new(self, &mut holdings, &turn, request, self.watch(&turn, front), terms).perform().await
        };
        let stop = async {
            cancel.cancelled().await;
            self.cancel();
            std::future::pending().await
        };
        let summary = tokio::select! { summary = run => summary, never = stop => never };
        self.reset().await;
        summary
    }
}
