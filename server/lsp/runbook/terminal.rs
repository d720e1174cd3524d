//! Connects a shim's terminal to the runbook's PTY.

use std::sync::Arc;

use crate::lsp::protocol::{Document, TerminalSize, TerminalText};
use crate::lsp::workspace::Workspace;
use crate::session::Request;

/// What is kept for a terminal that attaches late or falls behind.
const RECENT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Terminal {
    attached: bool,
    /// In rows and columns.
    size: Option<(u16, u16)>,
    recent: Vec<u8>,
    sent: usize,
}

pub fn attach(workspace: &Arc<Workspace>, params: TerminalSize) {
    let Some(runbook) = workspace.find(&params.uri) else { return };
    runbook.terminal.lock().attached = true;
    if let (rows @ 1.., columns @ 1..) = (params.rows, params.columns) {
        runbook.terminal.lock().size = Some((rows, columns));
        runbook.attachment.send(Request::Resize { rows, columns });
    }
    runbook.output_changed();
}

pub fn input(workspace: &Arc<Workspace>, params: TerminalText) {
    if let Some(runbook) = workspace.find(&params.uri) {
        runbook.attachment.send(Request::Keys(params.text.into_bytes()));
    }
}

pub fn detach(workspace: &Arc<Workspace>, params: Document) {
    if let Some(runbook) = workspace.find(&params.uri) {
        let mut terminal = runbook.terminal.lock();
        (terminal.attached, terminal.sent) = (false, 0);
    }
}

impl Terminal {
    /// For a session that starts after the terminal was opened.
    pub fn size(&self) -> Option<Request> {
        self.size.map(|(rows, columns)| Request::Resize { rows, columns })
    }

    /// A replay must not show a secret that was recognised only when its step ended.
    pub fn forget_past(&mut self) {
        self.forget(if self.attached { self.sent } else { self.recent.len() });
    }

    pub fn start_step(&mut self, title: &str) {
        self.push(format!("\r\n\x1b[0;1m{title}\x1b[0m\r\n").as_bytes());
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.recent.extend_from_slice(bytes);
        if self.recent.len() > 2 * RECENT_BYTES {
            self.forget(self.recent.len() - RECENT_BYTES);
        }
    }

    /// A character that is cut off at the end waits for its other bytes.
    pub fn take_unsent(&mut self) -> Option<String> {
        let unsent = self.recent.get(self.sent..).filter(|_| self.attached)?;
        let broken_end = unsent.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let whole = &unsent[..unsent.len() - broken_end];
        self.sent += whole.len();
        (!whole.is_empty()).then(|| String::from_utf8_lossy(whole).into_owned())
    }

    fn forget(&mut self, count: usize) {
        self.recent.drain(..count);
        self.sent = self.sent.saturating_sub(count);
    }
}
