//! Chooses the embedding model, and loads it on first use.

use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(feature = "embeddings")]
use super::bert::Encoder;
use super::{Progress, compute, hub, unwatched};
use crate::config::Settings;
use crate::error::{Error, Result};

/// The smallest well-known BERT sentence model that reads both Japanese and English.
pub const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// The in-process embedding model. Cheap to clone.
#[derive(Clone)]
pub struct Embedder {
    name: String,
    encoder: Arc<Encoder>,
}

impl Embedder {
    /// Downloads the model on first use.
    pub async fn load(settings: &Settings) -> Result<Self> {
        Self::load_showing(settings, unwatched()).await
    }

    pub async fn load_showing(settings: &Settings, progress: Progress) -> Result<Self> {
        if !cfg!(feature = "embeddings") {
            return Err(not_built());
        }
        if settings.disable_embeddings {
            return Err(Error::bad_input("Embeddings are off. Unset DISABLE_EMBEDDINGS to use the model."));
        }
        let name = Self::name_in(settings);
        let folder = folder_of(&name, settings)?;
        if !folder.is_dir() {
            hub::download(&name, &folder, &progress).await?;
        }
        progress("Loading the embedding model", 0, 0);
        Ok(Self { name, encoder: Arc::new(compute(move || Encoder::load(&folder)).await?) })
    }

    pub fn is_enabled(settings: &Settings) -> bool {
        cfg!(feature = "embeddings") && !settings.disable_embeddings
    }

    /// Whether `load` would need no download.
    pub fn is_prepared(settings: &Settings) -> bool {
        Self::is_enabled(settings)
            && folder_of(&Self::name_in(settings), settings).is_ok_and(|path| path.is_dir())
    }

    /// A repository's name, or a folder's absolute path.
    pub fn name_in(settings: &Settings) -> String {
        let Some(named) = settings.knowledge_model.as_deref().map(str::trim) else {
            return DEFAULT_MODEL.to_owned();
        };
        let folder = Path::new(named).canonicalize().ok().filter(|path| path.is_dir());
        folder.map_or_else(|| named.to_owned(), |path| path.to_string_lossy().into_owned())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn dimensions(&self) -> usize {
        self.encoder.dimensions()
    }

    /// Unit vectors. Blocks while it computes.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        self.encoder.embed(texts)
    }
}

fn folder_of(name: &str, settings: &Settings) -> Result<PathBuf> {
    if Path::new(name).is_absolute() && Path::new(name).is_dir() {
        return Ok(name.into());
    }
    if !hub::is_repository(name) {
        return Err(Error::bad_input(format!(
            "The embedding model {name:?} is neither a folder nor a Hugging Face name such as {DEFAULT_MODEL}."
        )));
    }
    Ok(settings.data_dir.join("models").join(name))
}

fn not_built() -> Error {
    Error::unavailable(
        "This mdstep was built without the `embeddings` feature. Install it with default features.",
    )
}

/// Has no values: without the feature, no model can be loaded.
#[cfg(not(feature = "embeddings"))]
enum Encoder {}

#[cfg(not(feature = "embeddings"))]
impl Encoder {
    fn load(_: &Path) -> Result<Self> {
        Err(not_built())
    }

    fn dimensions(&self) -> usize {
        match *self {}
    }

    fn embed(&self, _: &[String]) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }
}
