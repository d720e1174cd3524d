//! Shows a job as cancellable progress.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::Job;
use crate::lsp::types::{self, ProgressToken};
use crate::lsp::workspace::Workspace;

const REPORT_INTERVAL: Duration = Duration::from_millis(100);
const CREATION_PATIENCE: Duration = Duration::from_secs(10);

pub fn cancel(workspace: &Arc<Workspace>, params: types::WorkDoneProgressCancelParams) {
    for runbook in workspace.runbooks() {
        runbook.jobs.cancel_where(|job| params.token == token(job));
    }
}

pub(super) async fn show(job: Arc<Job>) {
    let peer = &job.runbook.workspace.peer;
    if !job.runbook.workspace.abilities().progress {
        return;
    }
    let creation =
        peer.request::<types::WorkDoneProgressCreateRequest>(types::WorkDoneProgressCreateParams {
            token: token(&job),
        });
    if !matches!(tokio::time::timeout(CREATION_PATIENCE, creation).await, Ok(Ok(_))) {
        return;
    }
    let mut messages = job.progress.subscribe();
    let message = Some(messages.borrow_and_update().clone());
    let title = job.title.to_owned();
    send(&job, types::WorkDoneProgressBegin { title, message, cancellable: Some(true), percentage: None });
    let reporting = async {
        while messages.changed().await.is_ok() {
            let message = Some(messages.borrow_and_update().clone());
            send(&job, types::WorkDoneProgressReport { message, cancellable: Some(true), percentage: None });
            tokio::time::sleep(REPORT_INTERVAL).await;
        }
    };
    job.done.run_until_cancelled(reporting).await;
    job.runbook.update_editor();
    send(&job, types::WorkDoneProgressEnd::default());
}

fn send(job: &Job, value: impl Serialize) {
    let params =
        types::ProgressParams { token: token(job), value: serde_json::to_value(value).unwrap_or_default() };
    job.runbook.workspace.peer.notify::<types::ProgressNotification>(params);
}

fn token(job: &Job) -> ProgressToken {
    ProgressToken::String(format!("mdstep-{}", job.id))
}
