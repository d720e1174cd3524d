//! One document in the editor: its text, its shell, and what its runs have produced.

pub mod mirror;
mod output;
mod positions;
mod snapshot;
mod source;
mod states;
mod status;
pub mod terminal;

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::job::{Jobs, Prompts};
use super::workspace::{Workspace, path_of};
use crate::gate::Origin;
use crate::run::{Session, Subject};
use crate::target::Engine;
use mirror::Mirror;
use output::Output;
pub use output::title;
pub use positions::Counting;
pub use snapshot::Snapshot;
pub use source::Change;
use source::Source;
pub use states::{Phase, States, StepState};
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
    pub states: Mutex<States>,
    pub output: Output,
    pub terminal: Mutex<Terminal>,
    source: Mutex<Source>,
    snapshot: Mutex<Arc<Snapshot>>,
    session: OnceLock<Session>,
    mirror: Mirror,
    ended: CancellationToken,
}

/// Where a runbook's text came from.
#[derive(Clone, Default)]
pub struct Provenance {
    pub origin: Origin,
    pub subject: Subject,
}

#[derive(Clone)]
pub enum PickedTarget {
    Sandbox(Engine),
    Ssh(String),
}

impl Runbook {
    pub fn new(workspace: &Arc<Workspace>, uri: &str) -> Arc<Self> {
        let file = path_of(uri);
        let folder =
            file.as_ref().and_then(|file| file.parent()).map_or_else(|| workspace.root(), PathBuf::from);
        let draft = file.as_ref().and_then(|file| workspace.drafts.provenance_of(file));
        let mut provenance = draft.unwrap_or_default();
        provenance.subject.file = file;
        let abilities = workspace.abilities();
        let runbook = Arc::new(Self {
            workspace: Arc::clone(workspace),
            uri: uri.to_owned(),
            folder,
            provenance,
            picked_target: Mutex::default(),
            claims: AtomicUsize::new(0),
            jobs: Jobs::default(),
            prompts: Prompts::default(),
            states: Mutex::default(),
            output: Output::new(abilities.has_shim(), workspace.lines_left.lock().remove(uri)),
            terminal: Mutex::default(),
            source: Mutex::default(),
            snapshot: Mutex::new(Arc::new(Snapshot::empty(abilities.counting))),
            session: OnceLock::new(),
            mirror: Mirror::default(),
            ended: CancellationToken::new(),
        });
        workspace.runtime.spawn(Arc::clone(&runbook).keep_mirrored());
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

    pub fn session(&self) -> &Session {
        self.session.get_or_init(|| Session::new(self.folder.clone()))
    }

    /// `None` until something has been asked of it.
    pub fn used_session(&self) -> Option<&Session> {
        self.session.get()
    }

    pub fn background_steps(&self) -> Vec<String> {
        self.used_session().map(Session::background_steps).unwrap_or_default()
    }

    pub fn is_named_by(&self, uri: &str) -> bool {
        let is_file = |path| self.provenance.subject.file == Some(path);
        uri == self.uri || self.is_output(uri) || path_of(uri).is_some_and(is_file)
    }

    pub async fn end(&self) {
        self.ended.cancel();
        self.jobs.cancel_all();
        if let Some(session) = self.used_session() {
            session.reset().await;
        }
        self.jobs.finished().await;
    }
}
