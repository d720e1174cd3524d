//! A guide's text, and where it came from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::config::Settings;
use crate::document::{self, Decoded, Document, Encoding};
use crate::error::Result;
use crate::files::{self, Limit};
use crate::gate::Origin;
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
    File(PathBuf, Encoding),
    /// Through [`Runner::revise`](super::Runner::revise).
    Editor,
}

pub fn read_guide(path: &Path, encoding: Encoding) -> Result<Decoded> {
    encoding.decode(&files::read(path, GUIDE_LIMIT)?).map_err(|error| files::unreadable(path, &error.message))
}

/// What the journal knows of a guide's last run.
pub fn last_run(settings: &Settings, provenance: &Provenance, document: &Document) -> Option<Past> {
    Journal::read(settings, &provenance.subject, document).ok()?
}

impl Guide {
    pub fn of_file(path: &Path, encoding: Encoding) -> Result<Self> {
        let file = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Ok(Self {
            document: Arc::new(Document::parse(read_guide(path, encoding)?.text)),
            provenance: Provenance::of_file(&file),
            following: if file.is_file() { Following::File(file, encoding) } else { Following::Nothing },
            name: path.display().to_string(),
        })
    }

    pub fn of_text(name: &str, markdown: String, provenance: Provenance) -> Self {
        let document = Arc::new(Document::parse(markdown));
        Self { document, provenance, following: Following::Nothing, name: name.to_owned() }
    }

    fn encoding(&self) -> Encoding {
        if let Following::File(_, encoding) = self.following { encoding } else { Encoding::default() }
    }

    /// The file that holds it, if it is not a page, a plan or a pipe.
    pub(super) fn file(&self) -> Option<&PathBuf> {
        self.provenance.subject.file.as_ref().filter(|_| self.following != Following::Nothing)
    }
}

/// Where a guide's latest text is: with the editor that has it open, and otherwise in its file.
#[derive(Default)]
pub(super) struct Whereabouts {
    pub in_editor: Option<Arc<Document>>,
    /// Its file's name, if that has changed.
    pub renamed: Option<PathBuf>,
    /// So that an unchanged file is not parsed again.
    last_read: Option<Arc<Document>>,
}

impl Whereabouts {
    pub fn following(&self, guide: &Guide) -> Following {
        match self.renamed.as_ref().or(guide.file()) {
            _ if self.in_editor.is_some() => Following::Editor,
            Some(file) => Following::File(file.clone(), guide.encoding()),
            None => guide.following.clone(),
        }
    }

    pub fn text(&mut self, guide: &Guide) -> Option<Arc<Document>> {
        let Following::File(file, encoding) = self.following(guide) else { return self.in_editor.clone() };
        let text = read_guide(&file, encoding).ok()?.text;
        let known = [self.last_read.take(), Some(Arc::clone(&guide.document))]
            .into_iter()
            .flatten()
            .find(|known| known.text == text);
        self.last_read = known.or_else(|| Some(Arc::new(Document::parse(text))));
        self.last_read.clone()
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
