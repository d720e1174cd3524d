//! Where a run's text is kept, and saving a refinement there.

use std::path::PathBuf;

use super::read_guide;
use crate::document::{Decoded, Encoding};
use crate::error::{Error, Result};
use crate::files;
use crate::plan::Assistant;
use crate::store::cache::PlanCache;
use crate::store::logs::LoggedRun;

pub enum Home {
    File(PathBuf, Decoded),
    Cache { key: String, markdown: String },
}

impl Home {
    /// `None` for a web page, and for a file or plan that is gone.
    pub async fn of(run: &LoggedRun, encoding: Encoding, assistant: &Assistant) -> Result<Option<Self>> {
        if let Some(path) = run.subject.file.clone().filter(|path| path.is_file()) {
            return read_guide(&path, encoding).map(|decoded| Some(Self::File(path, decoded)));
        }
        let Some(key) = run.subject.cache_key.clone() else { return Ok(None) };
        let plan = PlanCache::open(&assistant.settings).await?.get(&key).await?;
        Ok(plan.map(|plan| Self::Cache { key, markdown: plan.markdown }))
    }

    pub fn text(&self) -> &str {
        match self {
            Self::File(_, decoded) => &decoded.text,
            Self::Cache { markdown, .. } => markdown,
        }
    }

    pub async fn save(&self, refined: &str, assistant: &Assistant) -> Result<()> {
        let (path, read) = match self {
            Self::File(path, read) => (path, read),
            Self::Cache { key, .. } => {
                keep_in_cache(key, refined, assistant).await?;
                assistant.front.info("Saved over the cached plan.");
                return Ok(());
            }
        };
        if read_guide(path, read.encoding())?.text != read.text {
            return Err(Error::unavailable(format!("{} changed meanwhile.", path.display())));
        }
        files::save(path, &read.encode(refined)?)
            .map_err(|error| Error::unavailable(format!("Cannot write {}: {error}.", path.display())))?;
        assistant.front.info(&format!("Saved {}.", path.display()));
        Ok(())
    }
}

/// Masked, since a cache may be a team's.
pub async fn keep_in_cache(key: &str, refined: &str, assistant: &Assistant) -> Result<()> {
    PlanCache::open(&assistant.settings).await?.replace_text(key, &assistant.masker.mask(refined)).await
}
