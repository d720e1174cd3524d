//! A guide's text, and where it came from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::config::Settings;
use crate::document::{self, Decoded, Document};
use crate::error::Result;
use crate::files::{self, Limit};
use crate::gate::Origin;
use crate::run::LiveText;
use crate::store::drafts;
use crate::store::journal::{Journal, Past};
use crate::store::logs::Subject;

const GUIDE_LIMIT: Limit = Limit { bytes: document::MAX_DOCUMENT_BYTES, remedy: "Split it." };

#[derive(Clone, Serialize, Deserialize)]
pub struct Guide {
    #[serde(with = "as_text")]
    pub document: Arc<Document>,
    pub provenance: Provenance,
    pub following: Following,
    /// What a report calls it: the file, page or task as the user gave it.
    pub name: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Provenance {
    pub origin: Origin,
    pub subject: Subject,
}

/// Where later versions of a guide's text come from, and where changes to it go.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Following {
    /// A page or a plan.
    Nothing,
    File(PathBuf),
    /// Through [`Runner::revise`](super::Runner::revise).
    Editor,
}

pub fn read_guide(path: &Path) -> Result<Decoded> {
    document::decode(&files::read(path, GUIDE_LIMIT)?)
        .map_err(|error| files::unreadable(path, &error.message))
}

/// What the journal knows of a guide's last run.
pub fn last_run(settings: &Settings, provenance: &Provenance, document: &Document) -> Option<Past> {
    Journal::read(settings, &provenance.subject, document).ok()?
}

impl Guide {
    pub fn of_file(path: &Path) -> Result<Self> {
        let file = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Ok(Self {
            document: Arc::new(Document::parse(read_guide(path)?.text)),
            provenance: Provenance::of_file(&file),
            following: if file.is_file() { Following::File(file) } else { Following::Nothing },
            name: path.display().to_string(),
        })
    }

    pub fn of_text(name: &str, markdown: String, provenance: Provenance) -> Self {
        let document = Arc::new(Document::parse(markdown));
        Self { document, provenance, following: Following::Nothing, name: name.to_owned() }
    }

    /// Reads the file again each time, and parses it when it has changed.
    pub(super) fn file_reader(&self, path: &Path) -> LiveText {
        let (path, known) = (path.to_owned(), Mutex::new(Arc::clone(&self.document)));
        Arc::new(move || {
            let (text, mut known) = (read_guide(&path).ok()?.text, known.lock());
            if known.text != text {
                *known = Arc::new(Document::parse(text));
            }
            Some(Arc::clone(&known))
        })
    }
}

impl Provenance {
    /// Text that mdstep saved from a model or a page is not the user's own, until they change it.
    pub fn of_file(file: &Path) -> Self {
        let draft = drafts::find(file).unwrap_or_default();
        let subject =
            Subject { file: Some(file.to_owned()), cache_key: draft.cache_key, ..Subject::default() };
        Self { origin: draft.origin, subject }
    }

    /// Notes that `file` now holds this text.
    pub fn remember(&self, file: &Path) -> std::io::Result<()> {
        drafts::record(file, drafts::Draft { origin: self.origin, cache_key: self.subject.cache_key.clone() })
    }

    /// Whether a model planned it for the task in hand, so that a failure is repaired unasked.
    pub(super) fn is_plan(&self) -> bool {
        let Subject { task, url, cache_key, .. } = &self.subject;
        self.origin == Origin::Model && (task.is_some() || url.is_some() || cache_key.is_some())
    }
}

pub(super) mod as_text {
    use super::{Arc, Deserialize, Document};

    pub fn serialize<S: serde::Serializer>(
        document: &Arc<Document>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&document.text)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Arc<Document>, D::Error> {
        Ok(Arc::new(Document::parse(String::deserialize(deserializer)?)))
    }
}
