//! Looks in the plan cache before asking a model.

use std::time::Duration;

use super::{Assistant, Goal};
use crate::error::{Error, Result};
use crate::front::{Detail, Outcome, RunEnd, RunSummary, StepResult};
use crate::knowledge::Embedder;
use crate::model::Model;
use crate::store::cache::{CachedPlan, Embedding, Match, PlanCache};
use crate::text::squeeze;

/// An embedding only improves a search, so nobody waits long for one.
const EMBEDDING_TIMEOUT: Duration = Duration::from_secs(15);

/// Well inside every embedding model's input.
const MAX_EMBEDDED_CHARS: usize = 2000;

const NEW_PLAN: &str = "Make a new plan";

#[derive(Debug, Clone)]
pub struct Plan {
    pub markdown: String,
    /// `None` when the cache could not be used.
    pub cache_key: Option<String>,
    /// What was looked up to make it, for the log.
    pub knowledge: Option<String>,
}

impl From<CachedPlan> for Plan {
    fn from(plan: CachedPlan) -> Self {
        Self { markdown: plan.markdown, cache_key: Some(plan.key), knowledge: None }
    }
}

impl Assistant {
    /// An exact hit, else a similar plan that the user picks, else a new plan, which is cached at once.
    pub async fn recall_or_plan(&self, goal: &Goal) -> Result<Plan> {
        let entry = self.entry_for(goal).await?;
        let Some((cache, hit)) = self.or_warn(self.look_up(&entry.key).await) else {
            return self.plan(goal).await;
        };
        let recalled = match hit {
            Some(plan) => self.accept_exact(plan).await?,
            None => self.offer_similar(&cache, &entry).await?,
        };
        if let Some(plan) = recalled {
            self.front.info(&format!("Using the cached plan \"{}\" ({}).", plan.title, plan.last_run()));
            return Ok(plan.into());
        }
        let plan = self.plan(goal).await?;
        let entry = entry.with_text(&plan.markdown, &self.masker);
        let saved = self.save(&cache, &entry).await;
        self.pass_on_warnings(&cache);
        Ok(Plan { cache_key: self.or_warn(saved).map(|()| entry.key), ..plan })
    }

    /// Records how a run of `markdown` ended, if that is the plan as it is cached. Problems are warnings.
    pub async fn remember_run(&self, cache_key: &str, markdown: &str, summary: &RunSummary, is_whole: bool) {
        let Some(succeeded) = verdict(summary, is_whole) else { return };
        let record = async {
            let cache = PlanCache::open(&self.settings).await?;
            let is_it = |plan: CachedPlan| squeeze(&plan.markdown) == squeeze(&self.masker.mask(markdown));
            let is_cached = cache.get(cache_key).await?.is_some_and(is_it);
            let recorded = if is_cached { cache.record_run(cache_key, succeeded).await } else { Ok(()) };
            self.pass_on_warnings(&cache);
            recorded
        };
        self.or_warn(record.await);
    }

    /// `None` when embeddings are off, no model is at hand, or it fails: text alone is then used.
    pub async fn embedding(&self, text: &str) -> Option<Embedding> {
        if self.settings.disable_embeddings {
            return None;
        }
        let text = self.masker.mask(text).chars().take(MAX_EMBEDDED_CHARS).collect();
        let work = self
            .front
            .working("Indexing the task", tokio::time::timeout(EMBEDDING_TIMEOUT, self.embed(text)));
        let result = work.await.unwrap_or_else(|_| Err(Error::unavailable("It took too long.")));
        result.unwrap_or_else(|error| {
            self.front.info(&format!("The cache goes by text alone, because embedding failed: {error}"));
            None
        })
    }

    async fn entry_for(&self, goal: &Goal) -> Result<CachedPlan> {
        let family = self.target.system().await?.family;
        // What a session has learnt differs from one front to the next, so it must not change the key.
        let entry = match goal {
            Goal::Task(task) => CachedPlan::for_task(&self.settings.masker().mask(task), &family),
            Goal::File { path, text } => CachedPlan::for_document(&path.to_string_lossy(), text, &family),
            Goal::Url { url, text } => CachedPlan::for_document(url, text, &family),
        };
        let source = entry.source.as_ref().map(|source| self.masker.mask(source));
        Ok(CachedPlan { task: self.masker.mask(&entry.task), source, ..entry })
    }

    async fn look_up(&self, key: &str) -> Result<(PlanCache, Option<CachedPlan>)> {
        let cache = PlanCache::open(&self.settings).await?;
        // A member who may only read a team's cache still gets its plans.
        if let Err(error) = cache.remove_expired().await {
            tracing::debug!("expired plans were not removed: {error}");
        }
        let hit = cache.get(key).await;
        self.pass_on_warnings(&cache);
        Ok((cache, hit?))
    }

    async fn accept_exact(&self, plan: CachedPlan) -> Result<Option<CachedPlan>> {
        if plan.has_gaps() {
            self.front.info("The cached plan had a secret masked in it, so a new one is needed.");
            return Ok(None);
        }
        if plan.last_run_succeeded != Some(false) || !self.front.attended() {
            return Ok(Some(plan));
        }
        let title = format!("The last run of the cached plan \"{}\" failed.", plan.title);
        let choice = self.front.choose(&title, Detail::None, &["Use it again", NEW_PLAN]).await;
        Ok((choice.ok_or_else(Error::interrupted)? == 0).then_some(plan))
    }

    /// The new plan comes first, so that a stray Enter never takes a plan for another task.
    async fn offer_similar(&self, cache: &PlanCache, entry: &CachedPlan) -> Result<Option<CachedPlan>> {
        let limit = self.settings.plan_cache_max_candidates;
        if entry.source.is_some() || limit == 0 || !self.front.attended() || cache.count().await == Ok(0) {
            return Ok(None);
        }
        let embedding = self.embedding(&entry.task).await;
        let found = cache.similar(&entry.task, embedding, Some(&entry.os_family), limit).await;
        let Some(matches) = self.or_warn(found).filter(|matches| !matches.is_empty()) else {
            return Ok(None);
        };
        let labels: Vec<String> = matches.iter().map(label).collect();
        let options: Vec<&str> = [NEW_PLAN].into_iter().chain(labels.iter().map(String::as_str)).collect();
        let choice = self.front.choose("Similar plans are in the cache.", Detail::None, &options).await;
        let index = choice.ok_or_else(Error::interrupted)?.checked_sub(1);
        Ok(index.and_then(|index| matches.into_iter().nth(index)).map(|found| found.plan))
    }

    /// The plan is safe in the cache before the wait for its embedding.
    async fn save(&self, cache: &PlanCache, entry: &CachedPlan) -> Result<()> {
        cache.put(entry).await?;
        if entry.source.is_none()
            && let Some(embedding) = self.embedding(&format!("{}\n{}", entry.task, entry.title)).await
        {
            cache.set_embedding(&entry.key, embedding).await?;
        }
        Ok(())
    }

    /// Through the provider, or else the local model if it needs no download.
    async fn embed(&self, text: String) -> Result<Option<Embedding>> {
        let provider = Model::from_settings(&self.settings).ok();
        let (model, mut vectors) = match provider.and_then(|model| Some((model.embedding_model()?, model))) {
            Some((name, model)) => (name, model.embed(&[text]).await?),
            None if Embedder::is_prepared(&self.settings) => {
                let embedder = Embedder::load(&self.settings).await?;
                let name = embedder.name().to_owned();
                let vectors = tokio::task::spawn_blocking(move || embedder.embed(&[text])).await;
                (name, vectors.map_err(|error| Error::unavailable(error.to_string()))??)
            }
            None => return Ok(None),
        };
        Ok(vectors.pop().map(|vector| Embedding { model, vector }))
    }

    fn or_warn<T>(&self, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.front.warn(&format!("{error} Going on without it."))).ok()
    }

    fn pass_on_warnings(&self, cache: &PlanCache) {
        cache.take_warnings().iter().for_each(|warning| self.front.warn(warning));
    }
}

/// `None` if the run says nothing about the plan: a dry run, or a part of it in which nothing failed.
fn verdict(summary: &RunSummary, is_whole: bool) -> Option<bool> {
    let failed = |result: &StepResult| {
        matches!(result.outcome, Outcome::Failed | Outcome::Unknown)
            && !result.stopped
            && !result.is_interrupted
    };
    // A plan that needed repair is still cached as it was, and will fail in the same way.
    if summary.needed_repair() || (summary.exit_code != 0 && summary.results.iter().any(failed)) {
        return Some(false);
    }
    let ran_as_it_is = summary.amendments.is_empty()
        && summary.results.iter().all(|result| result.outcome != Outcome::Skipped);
    (is_whole && summary.end == RunEnd::Completed && ran_as_it_is && !summary.results.is_empty())
        .then_some(true)
}

fn label(found: &Match) -> String {
    let task = squeeze(&found.plan.task);
    format!("Use \"{task}\" (score {:.2}, {})", found.score, found.plan.last_run())
}
