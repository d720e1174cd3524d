//! Everything that one editor has open.

mod options;
mod scratch;
pub mod sync;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use url::Url;

use super::runbook::Runbook;
use super::types::{InitializeParams, MessageType, Position, Range, ShowDocumentParams, ShowDocumentRequest};
use super::wire::{Abilities, Peer};
use crate::app::Provenance;
use crate::config::{CacheBackend, Settings, Sources};
use crate::files;
use crate::store::cache;
pub use options::Options;
use scratch::Scratch;

/// Long enough for a solve to remove its container.
const CLOSING_PATIENCE: Duration = Duration::from_secs(10);
/// Editors reload a file, or change its language, by closing and opening it.
pub const REOPENING_PATIENCE: Duration = Duration::from_secs(1);
/// Lets the first diagnostics go first.
const CLEANING_DELAY: Duration = Duration::from_millis(500);

pub struct Workspace {
    pub peer: Peer,
    pub runtime: tokio::runtime::Handle,
    pub env_file: Option<PathBuf>,
    pub options: Mutex<Options>,
    pub scratch: Scratch,
    /// The runbooks that this server planned or fetched, which stay drafts when they are edited.
    drafts: Mutex<HashMap<PathBuf, Provenance>>,
    /// How many lines of output a shim still shows for each runbook that has ended.
    pub lines_left: Mutex<HashMap<String, usize>>,
    /// Learnt from the editor's first refusal of `window/showMessageRequest`.
    pub lacks_dialogs: AtomicBool,
    cache_cleaner: Once,
    abilities: OnceLock<Abilities>,
    runbooks: Mutex<HashMap<String, Arc<Runbook>>>,
    warned: Mutex<HashSet<String>>,
}

pub fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

pub fn uri_of(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

impl Workspace {
    pub fn new(peer: Peer, env_file: Option<PathBuf>) -> Self {
        Self {
            peer,
            runtime: tokio::runtime::Handle::current(),
            env_file,
            options: Mutex::default(),
            scratch: Scratch::default(),
            drafts: Mutex::default(),
            lines_left: Mutex::default(),
            lacks_dialogs: AtomicBool::new(false),
            cache_cleaner: Once::new(),
            abilities: OnceLock::new(),
            runbooks: Mutex::default(),
            warned: Mutex::default(),
        }
    }

    pub fn greet(&self, mut params: InitializeParams) {
        *self.options.lock() = Options::read(&params.initialization_options.take().unwrap_or_default());
        let _ = self.abilities.set(Abilities::read(params));
    }

    pub fn abilities(&self) -> &Abilities {
        self.abilities.get_or_init(|| Abilities::read(InitializeParams::default()))
    }

    pub fn is_audit_only(&self) -> bool {
        self.options.lock().audit_only
    }

    /// The folder of documents that are not files.
    pub fn root(&self) -> PathBuf {
        self.abilities().root.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_else(|| "/".into())
    }

    pub fn provenance_of(&self, file: &Path) -> Provenance {
        let known = self.drafts.lock().get(&files::resolved(file)).cloned();
        let mut provenance = known.unwrap_or_else(|| Provenance::of_file(file));
        provenance.subject.file = Some(file.to_owned());
        provenance
    }

    /// After an error it is still known until the server ends.
    pub fn add_draft(&self, file: &Path, provenance: &Provenance) -> std::io::Result<()> {
        self.drafts.lock().insert(files::resolved(file), provenance.clone());
        provenance.remember(file)
    }

    pub fn sources_in(&self, folder: &Path) -> Sources {
        let options = self.options.lock().clone();
        Sources {
            folder: folder.to_owned(),
            env_file: self.env_file.clone(),
            editor: options.settings,
            editor_workspace: options.workspace_settings,
            ..Sources::default()
        }
    }

    /// A team's cache waits for its first use: it is on the network, which opening a document must not touch.
    pub async fn clean_local_cache(self: Arc<Self>) {
        tokio::time::sleep(CLEANING_DELAY).await;
        let Ok(settings) = Settings::load(&self.sources_in(&self.root())) else { return };
        if settings.plan_cache_backend == CacheBackend::Sqlite && !self.is_audit_only() {
            self.keep_cache_clean(Arc::new(settings));
        }
    }

    pub fn keep_cache_clean(&self, settings: Arc<Settings>) {
        self.cache_cleaner.call_once(|| {
            self.runtime.spawn(async move { cache::keep_clean(&settings).await });
        });
    }

    /// The runbook with this URI, made if need be. Commands that need no document use the empty URI.
    pub fn runbook(self: &Arc<Self>, uri: &str) -> Arc<Runbook> {
        let mut runbooks = self.runbooks.lock();
        let runbook = runbooks.entry(uri.to_owned()).or_insert_with(|| Runbook::new(self, uri));
        runbook.claims.fetch_add(1, Relaxed);
        Arc::clone(runbook)
    }

    /// The open runbook with exactly this URI.
    pub fn opened(&self, uri: &str) -> Option<Arc<Runbook>> {
        self.runbooks.lock().get(uri).filter(|runbook| runbook.is_open()).cloned()
    }

    /// The runbook that a URI stands for: its own or its output's, however the editor encodes them.
    pub fn find(&self, uri: &str) -> Option<Arc<Runbook>> {
        self.opened(uri).or_else(|| self.runbooks().into_iter().find(|runbook| runbook.is_named_by(uri)))
    }

    pub fn runbooks(&self) -> Vec<Arc<Runbook>> {
        self.runbooks.lock().values().cloned().collect()
    }

    /// Lets go of a closed runbook, once there is nothing more to show of it. Its session goes on.
    pub fn release(&self, runbook: &Arc<Runbook>) {
        let claims = runbook.claims.load(Relaxed);
        if !self.abilities().has_shim() {
            self.release_now(runbook, claims);
        } else if !runbook.is_open() {
            let runbook = Arc::clone(runbook);
            self.runtime.spawn(async move {
                tokio::time::sleep(REOPENING_PATIENCE).await;
                runbook.workspace.release_now(&runbook, claims);
            });
        }
    }

    fn release_now(&self, runbook: &Arc<Runbook>, claims: usize) {
        let mut runbooks = self.runbooks.lock();
        let is_current = runbooks.get(&runbook.uri).is_some_and(|current| Arc::ptr_eq(current, runbook));
        let is_wanted = runbook.is_open() || runbook.is_busy() || runbook.claims.load(Relaxed) != claims;
        if is_current && !is_wanted {
            runbooks.remove(&runbook.uri);
            if let lines @ 1.. = runbook.stop_mirroring() {
                self.lines_left.lock().insert(runbook.uri.clone(), lines);
            }
            let runbook = Arc::clone(runbook);
            self.runtime.spawn(async move { runbook.end().await });
        }
    }

    pub async fn end_everything(&self) {
        let runbooks = self.runbooks();
        for runbook in runbooks.iter().filter(|runbook| !runbook.ended.is_cancelled()) {
            runbook.say_that_it_goes_on();
        }
        let ending = futures_util::future::join_all(runbooks.iter().map(|runbook| runbook.end()));
        let _ = tokio::time::timeout(CLOSING_PATIENCE, ending).await;
        self.scratch.remove();
    }

    pub fn warn_once(&self, message: &str) {
        self.tell_once(MessageType::Warning, message);
    }

    pub fn tell_once(&self, kind: MessageType, message: &str) {
        if self.warned.lock().insert(message.to_owned()) {
            self.peer.show(kind, message);
        }
    }

    /// Sent even when the editor does not advertise it, as Helix does not.
    pub fn show_document(&self, uri: &str, take_focus: bool, line: Option<usize>) {
        let start = line.and_then(|line| Some(Position { line: line.try_into().ok()?, character: 0 }));
        self.peer.prompt::<ShowDocumentRequest>(ShowDocumentParams {
            uri: uri.into(),
            external: None,
            take_focus: Some(take_focus),
            selection: start.map(|start| Range { start, end: start }),
        });
    }
}
