//! A data set that is ready to be searched.

use std::sync::Arc;

use super::keywords::Keywords;
use super::{Dataset, Embedder, Files, MAX_REFERENCES, Progress, Record, Vectors, compute, reference};
use crate::config::Settings;
use crate::error::Result;
use crate::rank;
use crate::secrets::Masker;
use crate::text::{clip, count, squeeze};

/// How many records each half of the search nominates, at least.
const SHORTLIST: usize = 50;
const MAX_QUERY_CHARS: usize = 2000;
const MAX_NOTED_QUERY_BYTES: usize = 400;

/// Cheap to clone.
#[derive(Clone)]
pub struct Library(Arc<Index>);

#[derive(Debug, Clone, serde::Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub record: Record,
    /// Comparable only within one search.
    pub score: f32,
}

/// One search on behalf of a model.
pub struct Lookup {
    /// A bounded list of the best records, as untrusted text for a prompt.
    pub reference: String,
    /// The query, the count and the ids, for a log.
    pub note: String,
}

struct Index {
    dataset: Dataset,
    keywords: Keywords,
    meanings: Option<(Embedder, Vectors)>,
}

impl Library {
    /// Embeds the records now if there is no vectors file. Stale vectors are an error.
    pub async fn open(files: &Files, settings: &Settings, progress: Progress) -> Result<Self> {
        let dataset = files.load_dataset(settings)?;
        let mut meanings = None;
        if Embedder::is_enabled(settings) {
            // Read first, so that stale vectors are reported before any download.
            let path = files.vectors_path(settings);
            let stored = Vectors::read(&path, &dataset, &Embedder::name_in(settings))?;
            let embedder = Embedder::load_showing(settings, progress.clone()).await?;
            let vectors = match stored {
                Some(vectors) => vectors.checked_against(&embedder)?,
                None => {
                    let stage = format!(
                        "Embedding records, as {} does not exist (`mdstep knowledge build` makes it)",
                        path.display()
                    );
                    Vectors::compute(&dataset, &embedder, &|done, total| progress(&stage, done, total))
                        .await?
                }
            };
            meanings = Some((embedder, vectors));
        }
        compute(move || {
            let keywords = Keywords::new(dataset.records.iter().map(Record::wording));
            Ok(Self(Arc::new(Index { dataset, keywords, meanings })))
        })
        .await
    }

    /// Whether the search goes by meaning as well as by words.
    pub fn is_hybrid(&self) -> bool {
        self.0.meanings.is_some()
    }

    /// Masks before it cuts, because part of a secret would not be recognised.
    pub async fn look_up(&self, query: &str, masker: &Masker) -> Result<Lookup> {
        let query = masker.mask(query);
        let hits = self.search(&query, MAX_REFERENCES).await?;
        let ids: Vec<&str> = hits.iter().map(|hit| hit.record.id.as_str()).collect();
        let query = clip(&squeeze(&query), MAX_NOTED_QUERY_BYTES);
        let note = format!("\"{query}\": {} [{}]", count(ids.len(), "record"), ids.join(", "));
        Ok(Lookup { reference: reference(&hits), note })
    }

    /// Best first.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let (index, query) = (Arc::clone(&self.0), query.chars().take(MAX_QUERY_CHARS).collect::<String>());
        compute(move || index.search(&query, limit)).await
    }
}

impl Index {
    fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let length = limit.max(SHORTLIST);
        let mut rankings = Vec::new();
        if let Some((embedder, vectors)) = &self.meanings {
            let wanted = embedder.embed(&[query.to_owned()])?.concat();
            rankings.push(best(&vectors.similarities(&wanted), length));
        }
        rankings.push(best(&self.keywords.scores(query), length));
        let hit = |(record, score): (usize, f32)| Hit { record: self.dataset.records[record].clone(), score };
        Ok(rank::fuse(&rankings).into_iter().take(limit).map(hit).collect())
    }
}

fn best(scores: &[f32], length: usize) -> Vec<usize> {
    let mut records: Vec<usize> = (0..scores.len()).filter(|&record| scores[record] > 0.0).collect();
    records.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    records.truncate(length);
    records
}
