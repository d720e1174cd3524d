//! Follows the editor's documents and settings.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{Options, Workspace};
use crate::lsp::language::Place;
use crate::lsp::protocol::OUTPUT_SCHEME;
use crate::lsp::runbook::Change;
use crate::lsp::types::RenameFilesParams;
use crate::session::Request;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    text_document: Item,
    #[serde(default)]
    content_changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Item {
    uri: String,
    version: Option<i32>,
    text: Option<String>,
}

pub fn opened(workspace: &Arc<Workspace>, Update { text_document: item, .. }: Update) {
    let is_output = item.uri.starts_with(OUTPUT_SCHEME)
        || (item.uri.ends_with(".log")
            && super::path_of(&item.uri).is_some_and(|path| workspace.scratch.holds(&path)));
    if !is_output && !item.uri.is_empty() {
        let runbook = workspace.runbook(&item.uri);
        runbook.open(item.text.unwrap_or_default(), item.version);
        runbook.look_for_session();
    }
}

pub fn changed(workspace: &Arc<Workspace>, update: Update) {
    if let Some(runbook) = workspace.opened(&update.text_document.uri) {
        runbook.change(update.content_changes, update.text_document.version);
    }
}

/// Any file that was saved or changed may hold settings.
pub fn saved(workspace: &Arc<Workspace>, _: Value) {
    workspace.runbooks().iter().for_each(|runbook| runbook.notice_settings());
}

pub fn closed(workspace: &Arc<Workspace>, place: Place) {
    if let Some(runbook) = workspace.opened(&place.text_document.uri) {
        runbook.close();
        workspace.release(&runbook);
        workspace.runtime.spawn(async move {
            tokio::time::sleep(super::REOPENING_PATIENCE).await;
            if !runbook.is_open() {
                runbook.say_that_it_goes_on();
            }
        });
    }
}

pub fn configured(workspace: &Arc<Workspace>, params: Value) {
    // Editors also send this empty, or with others' settings, which must not undo audit-only mode.
    let options = &params["settings"]["mdstep"];
    if options.is_object() {
        *workspace.options.lock() = Options::read(options);
    }
    for runbook in workspace.runbooks() {
        runbook.reconfigure();
        runbook.look_for_session();
    }
}

/// A plain rename is noticed without this. It is for an editor that writes a new file and deletes the old.
pub fn renamed(workspace: &Arc<Workspace>, params: RenameFilesParams) {
    for file in params.files {
        if let Some((runbook, new)) =
            workspace.find(file.old_uri.as_ref()).zip(super::path_of(file.new_uri.as_ref()))
        {
            runbook.attachment.send(Request::Renamed(new));
        }
    }
}
