//! Keeps the editor's view of a runbook current, in whichever way that editor can take.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Notify;
use tower_lsp_server::jsonrpc::{self, Error};

use super::Runbook;
use crate::error::Result;
use crate::lsp::language::diagnostics;
use crate::lsp::protocol::{self, Document, OUTPUT_SCHEME, OutputLine};
use crate::lsp::types::{self, Location, TextDocumentContentResult};
use crate::lsp::workspace::{Workspace, path_of, uri_of};
use crate::store::files;
use crate::text::{self};

const UPDATE_INTERVAL: Duration = Duration::from_millis(50);
/// After a slow update, rest this many times as long.
const REST_FACTOR: u32 = 4;

#[derive(Default)]
pub struct Mirror {
    due: Notify,
    states_are_stale: AtomicBool,
    lenses_are_stale: AtomicBool,
    /// Each is held from reading to sending, so that an older view never follows a newer one.
    updating: Mutex<()>,
    publishing: Mutex<()>,
    file: OnceLock<PathBuf>,
    was_shown: AtomicBool,
}

pub fn content(workspace: &Arc<Workspace>, params: Document) -> jsonrpc::Result<TextDocumentContentResult> {
    let runbook = workspace.runbooks().into_iter().find(|runbook| runbook.is_output(&params.uri));
    let runbook = runbook.ok_or_else(|| Error::invalid_params("This output's runbook is not open."))?;
    Ok(TextDocumentContentResult { text: runbook.output.text() })
}

pub fn source(workspace: &Arc<Workspace>, params: OutputLine) -> jsonrpc::Result<Option<Location>> {
    Ok(workspace.find(&params.uri).and_then(|runbook| runbook.source_of(params.line)))
}

impl Runbook {
    pub fn output_changed(&self) {
        self.mirror.due.notify_one();
    }

    pub fn states_changed(&self) {
        self.mirror.lenses_are_stale.store(true, SeqCst);
        self.mirror.states_are_stale.store(true, SeqCst);
        self.output_changed();
    }

    pub fn output_uri(&self) -> String {
        self.mirror.file.get().map_or_else(|| self.virtual_uri(), |file| uri_of(file))
    }

    /// Makes the real file, for an editor that needs one.
    pub fn prepare_output(&self) -> Result<()> {
        if self.workspace.abilities().needs_output_file() && self.mirror.file.get().is_none() {
            let _ = self.mirror.file.set(self.workspace.scratch.create(&self.stem(), "log", "")?);
        }
        Ok(())
    }

    /// At the start of a run. A real file waits until it has something to show, since it may never be reloaded.
    pub fn reveal_output(&self) {
        let abilities = self.workspace.abilities();
        let is_first = || abilities.show_document && !self.mirror.was_shown.swap(true, SeqCst);
        if abilities.has_shim() || (abilities.virtual_documents && is_first()) {
            let _ = self.show_output(None);
        }
    }

    pub fn show_output(&self, line: Option<usize>) -> Result<()> {
        let abilities = self.workspace.abilities();
        if abilities.has_shim() {
            self.update_editor();
            let params = protocol::ShowOutput { uri: self.uri.clone(), output: self.output_uri(), line };
            self.workspace.peer.notify::<protocol::ShowOutputNotification>(params);
        } else if abilities.virtual_documents {
            self.workspace.show_document(&self.output_uri(), false, line);
        } else {
            // The editor would show the old contents of a file that it has open, so it gets a new one.
            let copy = self.workspace.scratch.create(&self.stem(), "log", &self.output.text())?;
            self.workspace.show_document(&uri_of(&copy), false, line);
        }
        Ok(())
    }

    /// The location of the step that a line of the output belongs to.
    pub fn source_of(&self, line: usize) -> Option<Location> {
        let id = self.output.step_at(line)?;
        let snapshot = self.snapshot();
        let step = &snapshot.document.steps
            [self.step_states(&snapshot).iter().position(|state| state.ran_as == id)?];
        Some(Location {
            uri: self.uri.as_str().into(),
            range: snapshot.range(&snapshot.first_line(&step.span)),
        })
    }

    pub fn is_output(&self, uri: &str) -> bool {
        uri == self.virtual_uri()
            || self.mirror.file.get().is_some_and(|file| path_of(uri).as_ref() == Some(file))
    }

    pub fn publish_diagnostics(&self) {
        let _publishing = self.mirror.publishing.lock();
        if self.is_document() {
            self.workspace
                .peer
                .notify::<types::PublishDiagnosticsNotification>(diagnostics::publication(self));
        }
    }

    /// Sends whatever changed, now.
    pub fn update_editor(&self) {
        let _updating = self.mirror.updating.lock();
        if !self.is_document() || self.ended.is_cancelled() {
            return;
        }
        let (peer, abilities) = (&self.workspace.peer, self.workspace.abilities());
        // Read first, so that a state never arrives ahead of the output that led to it.
        let state =
            (self.mirror.states_are_stale.swap(false, SeqCst) && abilities.has_shim()).then(|| self.state());
        let lenses_are_stale = self.mirror.lenses_are_stale.swap(false, SeqCst);
        let output_is_stale = self.output.take_changed();
        if output_is_stale {
            self.update_output();
        }
        if let Some(text) = self.terminal.lock().take_unsent() {
            peer.notify::<protocol::TerminalOutputNotification>(protocol::TerminalText {
                uri: self.uri.clone(),
                text,
            });
        }
        if let Some(state) = state {
            peer.notify::<protocol::StateNotification>(state);
        }
        if lenses_are_stale && abilities.lens_refresh {
            peer.prompt::<types::CodeLensRefreshRequest>(());
        }
        if (lenses_are_stale || output_is_stale) && abilities.needs_states_as_diagnostics() && self.is_open()
        {
            self.publish_diagnostics();
        }
    }

    /// Returns how many lines of output a shim is left with.
    pub fn stop_mirroring(&self) -> usize {
        let _updating = self.mirror.updating.lock();
        self.ended.cancel();
        self.output.lines_sent()
    }

    pub(super) fn text_changed(&self) {
        self.publish_diagnostics();
        if self.workspace.abilities().has_shim() && self.is_open() {
            self.mirror.states_are_stale.store(true, SeqCst);
            self.output_changed();
        }
    }

    pub(super) async fn keep_mirrored(self: Arc<Self>) {
        while self.ended.run_until_cancelled(self.mirror.due.notified()).await.is_some() {
            let started = Instant::now();
            if self.workspace.peer.is_congested() {
                self.output_changed();
            } else {
                let runbook = Arc::clone(&self);
                let _ = tokio::task::spawn_blocking(move || runbook.update_editor()).await;
            }
            tokio::time::sleep(
                (started.elapsed() * REST_FACTOR).clamp(UPDATE_INTERVAL, Duration::from_secs(1)),
            )
            .await;
        }
    }

    fn update_output(&self) {
        let (peer, output) = (&self.workspace.peer, self.output_uri());
        if self.workspace.abilities().has_shim() {
            let (changes, more) = self.output.take_splices();
            if !changes.is_empty() {
                peer.notify::<protocol::OutputNotification>(protocol::Output {
                    uri: self.uri.clone(),
                    output,
                    changes,
                });
            }
            if more {
                self.output_changed();
            }
        } else if let Some(file) = self.mirror.file.get() {
            let has_news = self.output.has_news();
            if let Err(error) = files::replace(file, self.output.text().as_bytes()) {
                if !self.ended.is_cancelled() {
                    self.workspace.warn_once(&format!("Cannot write the output file: {}.", error.kind()));
                }
            } else if has_news && !self.mirror.was_shown.swap(true, SeqCst) {
                self.workspace.show_document(&output, false, None);
            }
        } else {
            let params = types::TextDocumentContentRefreshParams { uri: output.into() };
            peer.prompt::<types::TextDocumentContentRefreshRequest>(params);
        }
    }

    /// Holds only characters that no editor encodes differently.
    fn virtual_uri(&self) -> String {
        format!("{OUTPUT_SCHEME}:/{}/{}.log", &text::sha256(&self.uri)[..12], self.stem())
    }

    fn stem(&self) -> String {
        let name =
            self.provenance.subject.file.as_ref().and_then(|file| file.file_stem()).unwrap_or_default();
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
        let stem: String = name.to_string_lossy().chars().filter(is_plain).take(40).collect();
        if stem.is_empty() { "runbook".to_owned() } else { stem }
    }
}
