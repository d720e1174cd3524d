//! Answers the editor's questions about a runbook, from its latest snapshot. Nothing here waits or runs anything.

pub mod actions;
pub mod diagnostics;
pub mod hover;
pub mod lenses;
pub mod navigation;
pub mod outline;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::runbook::{Runbook, Snapshot};
use super::types::{Position, Range};
use super::workspace::Workspace;
use crate::text::Edit;

/// The parameters of any request about a place in a document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub text_document: DocumentId,
    #[serde(default)]
    position: Position,
    #[serde(default)]
    range: Range,
    #[serde(default)]
    context: Value,
    #[serde(default)]
    new_name: String,
}

#[derive(Deserialize)]
pub struct DocumentId {
    pub uri: String,
}

impl Place {
    fn open(&self, workspace: &Workspace) -> Option<(Arc<Runbook>, Arc<Snapshot>)> {
        let runbook = workspace.opened(&self.text_document.uri)?;
        runbook.notice_settings();
        let snapshot = runbook.snapshot();
        Some((runbook, snapshot))
    }
}

/// Tied to the snapshot's version where the editor can check that.
pub fn workspace_edit(runbook: &Runbook, snapshot: &Snapshot, edits: &[Edit]) -> Value {
    let edits: Vec<_> = edits.iter().map(|edit| snapshot.text_edit(edit)).collect();
    if runbook.workspace.abilities().versioned_edits {
        let document = json!({ "uri": runbook.uri, "version": snapshot.version });
        json!({ "documentChanges": [{ "textDocument": document, "edits": edits }] })
    } else {
        json!({ "changes": { &runbook.uri: edits } })
    }
}
