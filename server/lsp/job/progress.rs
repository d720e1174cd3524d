//! Shows a job as cancellable progress, whenever it has any.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::sync::watch;

use super::Job;
use crate::lsp::types::{self, ProgressToken};
use crate::lsp::workspace::Workspace;
use crate::session::Request;

const REPORT_INTERVAL: Duration = Duration::from_millis(100);
const CREATION_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Progress {
    pub is_under_way: bool,
    pub activity: String,
    /// Such as a model call, which is shown in place of the activity.
    pub slow_work: Option<String>,
}

impl Progress {
    fn message(&self) -> Option<String> {
        self.slow_work.clone().or_else(|| self.is_under_way.then(|| self.activity.clone()))
    }
}

pub fn cancel(workspace: &Arc<Workspace>, params: types::WorkDoneProgressCancelParams) {
    let ProgressToken::String(token) = params.token else { return };
    for runbook in workspace.runbooks() {
        runbook.jobs.cancel_where(|job| token.starts_with(&prefix(job)));
        if token.starts_with(&session_prefix(&runbook.uri)) {
            runbook.attachment.send(Request::Cancel);
        }
    }
}

pub(super) async fn show(job: Arc<Job>) {
    if !job.runbook.workspace.abilities().progress {
        return;
    }
    let mut progress = job.progress.subscribe();
    loop {
        let begun = async { progress.wait_for(|progress| progress.message().is_some()).await.is_ok() };
        let has_begun = tokio::select! {
            biased;
            () = job.done.cancelled() => false,
            has_begun = begun => has_begun,
        };
        if !has_begun || show_once(&job, &mut progress).await.is_none() {
            return;
        }
    }
}

/// `None` if the editor does not take it.
async fn show_once(job: &Job, progress: &mut watch::Receiver<Progress>) -> Option<()> {
    let peer = &job.runbook.workspace.peer;
    let token = ProgressToken::String(format!("{}{}", prefix(job), peer.new_id()));
    let params = types::WorkDoneProgressCreateParams { token: token.clone() };
    tokio::time::timeout(CREATION_PATIENCE, peer.request::<types::WorkDoneProgressCreateRequest>(params))
        .await
        .ok()?
        .ok()?;
    let (title, message) = (job.title.to_owned(), progress.borrow_and_update().message());
    let mut is_shown = message.is_some();
    send(
        job,
        &token,
        types::WorkDoneProgressBegin { title, message, cancellable: Some(true), percentage: None },
    );
    let reporting = async {
        while is_shown && progress.changed().await.is_ok() {
            let message = progress.borrow_and_update().message();
            is_shown = message.is_some();
            if is_shown {
                send(
                    job,
                    &token,
                    types::WorkDoneProgressReport { message, cancellable: Some(true), percentage: None },
                );
                tokio::time::sleep(REPORT_INTERVAL).await;
            }
        }
    };
    job.done.run_until_cancelled(reporting).await;
    job.runbook.update_editor();
    send(job, &token, types::WorkDoneProgressEnd::default());
    Some(())
}

fn send(job: &Job, token: &ProgressToken, value: impl Serialize) {
    let params = types::ProgressParams {
        token: token.clone(),
        value: serde_json::to_value(value).unwrap_or_default(),
    };
    job.runbook.workspace.peer.notify::<types::ProgressNotification>(params);
}

/// Starts each of a job's tokens.
fn prefix(job: &Job) -> String {
    if job.key.is_some() { format!("mdstep-{}-", job.id) } else { session_prefix(&job.runbook.uri) }
}

fn session_prefix(uri: &str) -> String {
    format!("mdstep-{}-", &crate::text::sha256(uri)[..12])
}
