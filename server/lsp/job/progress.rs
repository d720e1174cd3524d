//! Shows a job as cancellable progress.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Job;
use crate::lsp::workspace::Workspace;

const REPORT_INTERVAL: Duration = Duration::from_millis(100);
const CREATION_PATIENCE: Duration = Duration::from_secs(10);

pub fn cancel(workspace: &Arc<Workspace>, params: Value) {
    for runbook in workspace.runbooks() {
        runbook.jobs.cancel_where(|job| params["token"] == token(job));
    }
}

pub(super) async fn show(job: Arc<Job>) {
    let peer = &job.runbook.workspace.peer;
    if !job.runbook.workspace.abilities().progress {
        return;
    }
    let creation = peer.request("window/workDoneProgress/create", json!({ "token": token(&job) }));
    if !matches!(tokio::time::timeout(CREATION_PATIENCE, creation).await, Ok(Ok(_))) {
        return;
    }
    let send = |value: Value| peer.notify("$/progress", json!({ "token": token(&job), "value": value }));
    let mut messages = job.progress.subscribe();
    let message = messages.borrow_and_update().clone();
    send(json!({ "kind": "begin", "title": job.work.title, "message": message, "cancellable": true }));
    let reporting = async {
        while messages.changed().await.is_ok() {
            let message = messages.borrow_and_update().clone();
            send(json!({ "kind": "report", "message": message, "cancellable": true }));
            tokio::time::sleep(REPORT_INTERVAL).await;
        }
    };
    job.done.run_until_cancelled(reporting).await;
    job.runbook.update_editor();
    send(json!({ "kind": "end" }));
}

fn token(job: &Job) -> String {
    format!("mdstep-{}", job.id)
}
