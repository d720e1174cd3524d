//! One document in the editor: its text, its session, and what its runs have produced.

pub mod mirror;
mod output;
mod positions;
mod snapshot;
mod source;
mod states;
mod status;
pub mod terminal;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::attachment::Attachment;
use super::job::{Jobs, Prompts};
use super::workspace::{Workspace, path_of};
use crate::app::{PickedTarget, Provenance};
use mirror::Mirror;
use output::Output;
pub use output::title;
pub use positions::Counting;
pub use snapshot::Snapshot;
pub use source::Change;
use source::Source;
use terminal::Terminal;

pub struct Runbook {
    pub workspace: Arc<Workspace>,
    pub uri: String,
    /// Where its shell starts and its settings are read.
    pub folder: PathBuf,
    pub provenance: Provenance,
    pub picked_target: Mutex<Option<PickedTarget>>,
    /// How often it has been opened, or taken up for a command that needs no document.
    pub claims: AtomicUsize,
    pub jobs: Jobs,
    pub prompts: Prompts,
    pub attachment: Attachment,
    /// How many prompts the editor is showing.
    asking: AtomicUsize,
    pub output: Output,
    pub terminal: Mutex<Terminal>,
    source: Mutex<Source>,
    snapshot: Mutex<Arc<Snapshot>>,
    mirror: Mirror,
    pub ended: CancellationToken,
}

impl Runbook {
    pub fn new(workspace: &Arc<Workspace>, uri: &str) -> Arc<Self> {
        let file = path_of(uri);
        let folder =
            file.as_ref().and_then(|file| file.parent()).map_or_else(|| workspace.root(), PathBuf::from);
        let provenance = file.as_deref().map(|file| workspace.provenance_of(file)).unwrap_or_default();
        let abilities = workspace.abilities();
        let (attachment, start_courier) = Attachment::new();
        let runbook = Arc::new(Self {
            workspace: Arc::clone(workspace),
            uri: uri.to_owned(),
            folder,
            provenance,
            picked_target: Mutex::default(),
            claims: AtomicUsize::new(0),
            jobs: Jobs::default(),
            prompts: Prompts::default(),
            attachment,
            asking: AtomicUsize::new(0),
            output: Output::new(abilities.has_shim(), workspace.lines_left.lock().remove(uri)),
            terminal: Mutex::default(),
            source: Mutex::default(),
            snapshot: Mutex::new(Arc::new(Snapshot::empty(abilities.counting))),
            mirror: Mirror::default(),
            ended: CancellationToken::new(),
        });
        workspace.runtime.spawn(Arc::clone(&runbook).keep_mirrored());
        start_courier(&runbook);
        runbook
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.snapshot.lock())
    }

    pub fn is_open(&self) -> bool {
        self.snapshot.lock().is_open
    }

    /// False for the stand-in that carries commands which need no document.
    pub fn is_document(&self) -> bool {
        !self.uri.is_empty()
    }

    /// Of its file, or of the editor's untitled document.
    pub fn name(&self) -> String {
        let file = self.provenance.subject.file.as_ref().and_then(|file| file.file_name());
        file.map_or_else(|| self.uri.replace("untitled:", ""), |name| name.to_string_lossy().into_owned())
    }

    pub fn background_steps(&self) -> Vec<String> {
        self.attachment.known().status.background.clone()
    }

    /// Whether a run or a job of this window's is under way.
    pub fn is_busy(&self) -> bool {
        self.jobs.is_busy() || self.attachment.is_busy()
    }

    pub fn is_named_by(&self, uri: &str) -> bool {
        let is_file = |path| self.provenance.subject.file == Some(path);
        uri == self.uri || self.is_output(uri) || path_of(uri).is_some_and(is_file)
    }

    /// Its session goes on.
    pub async fn end(&self) {
        self.ended.cancel();
        self.jobs.cancel_all();
        self.jobs.finished().await;
    }
}
