//! Answers the editor's questions about a runbook, from its latest snapshot. Nothing here waits or runs anything.

pub mod actions;
pub mod diagnostics;
pub mod hover;
pub mod lenses;
pub mod navigation;
pub mod outline;
mod route;

use std::sync::Arc;

use serde::Deserialize;

use super::protocol::Document;
use super::runbook::{Runbook, Snapshot};
use super::types::{self, Position, Range, WorkspaceEdit};
use super::workspace::Workspace;
use crate::text::Edit;

/// The parameters of any request about a place in a document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub text_document: Document,
    #[serde(default)]
    position: Position,
    #[serde(default)]
    range: Range,
    #[serde(default)]
    context: Context,
    #[serde(default)]
    new_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Context {
    /// The kinds of code action that are wanted.
    only: Option<Vec<String>>,
    trigger_kind: Option<types::CodeActionTriggerKind>,
    diagnostics: Option<serde_json::Value>,
    include_declaration: Option<bool>,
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
pub fn workspace_edit(runbook: &Runbook, snapshot: &Snapshot, edits: &[Edit]) -> WorkspaceEdit {
    let (uri, edits) = (runbook.uri.as_str().into(), edits.iter().map(|edit| snapshot.text_edit(edit)));
    if !runbook.workspace.abilities().versioned_edits {
        return WorkspaceEdit { changes: Some([(uri, edits.collect())].into()), ..WorkspaceEdit::default() };
    }
    let text_document = types::OptionalVersionedTextDocumentIdentifier {
        version: snapshot.version,
        text_document_identifier: types::TextDocumentIdentifier { uri },
    };
    let change = types::TextDocumentEdit { text_document, edits: edits.map(Into::into).collect() };
    WorkspaceEdit { document_changes: Some(vec![change.into()]), ..WorkspaceEdit::default() }
}
