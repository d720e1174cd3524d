//! The plan cache: what both back ends share.

pub mod import;
mod plan;
mod similarity;
mod sqlite;
mod team;

use std::time::Duration;

pub use plan::{CachedPlan, normalise};
pub use similarity::{Embedding, Match};

use self::similarity::Query;
use crate::config::{CacheBackend, Settings};
use crate::error::{Error, Result};
use crate::secrets::Masker;
use crate::text;

/// Open it for one piece of work, and drop it: a handle does not notice that its file was replaced.
pub struct PlanCache {
    backend: Box<dyn Backend>,
    masker: Masker,
    lifetime_ms: i64,
    alpha: f64,
    threshold: f64,
}

/// Times are milliseconds since 1970. An unedited plan made at or before `expired` is as good as gone.
#[async_trait::async_trait]
trait Backend: Send + Sync {
    fn location(&self) -> String;
    /// The latest first.
    async fn list(&self, expired: i64) -> Result<Vec<CachedPlan>>;
    async fn count(&self, expired: i64) -> Result<usize>;
    async fn get(&self, key: &str, expired: i64) -> Result<Option<CachedPlan>>;
    /// In any order, with scores from 0 to 1.
    async fn similar(&self, query: Query) -> Result<Vec<Match>>;
    /// A plan that is there already keeps its embedding.
    async fn put(&self, plan: CachedPlan) -> Result<()>;
    async fn set_embedding(&self, key: &str, embedding: Embedding) -> Result<()>;
    async fn record_run(&self, key: &str, succeeded: bool) -> Result<()>;
    async fn remove(&self, key: &str) -> Result<()>;
    async fn remove_expired(&self, expired: i64) -> Result<usize>;
    async fn clear(&self) -> Result<usize>;
    fn take_warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

impl PlanCache {
    pub async fn open(settings: &Settings) -> Result<Self> {
        let backend: Box<dyn Backend> = match settings.plan_cache_backend {
            CacheBackend::Sqlite => Box::new(sqlite::Sqlite::open(sqlite::path(settings), true).await?),
            CacheBackend::Singlestore | CacheBackend::Mysql => Box::new(team::Team::open(settings).await?),
        };
        Ok(Self::on(backend, settings))
    }

    /// One line that says where it is and how many plans it holds.
    pub async fn describe(&self) -> Result<String> {
        Ok(format!("{} in {}", text::count(self.count().await?, "plan"), self.location()))
    }

    pub fn location(&self) -> String {
        self.backend.location()
    }

    /// What the user should hear about, such as a damaged file that was moved aside.
    pub fn take_warnings(&self) -> Vec<String> {
        self.backend.take_warnings()
    }

    pub async fn count(&self) -> Result<usize> {
        self.backend.count(self.expired()).await
    }

    /// The latest first. A plan's index is its place here, starting at 1.
    pub async fn list(&self) -> Result<Vec<CachedPlan>> {
        self.backend.list(self.expired()).await
    }

    pub async fn get(&self, key: &str) -> Result<Option<CachedPlan>> {
        self.backend.get(key, self.expired()).await
    }

    /// Plans for tasks like `task`, the best first. Without `os_family`, those for every system.
    pub async fn similar(
        &self,
        task: &str,
        embedding: Option<Embedding>,
        os_family: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Match>> {
        let query = Query {
            terms: similarity::query_terms(task),
            embedding: embedding.filter(Embedding::is_usable),
            os_family: os_family.map(str::to_owned),
            expired: self.expired(),
            alpha: self.alpha,
        };
        let mut matches = self.backend.similar(query).await?;
        matches.retain(|found| found.score > 0.0 && found.score >= self.threshold);
        matches.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.plan.created_at.cmp(&a.plan.created_at)));
        matches.truncate(limit);
        Ok(matches)
    }

    /// Saves the plan, masked, over any with its key. One that came from the cache counts as edited.
    pub async fn put(&self, plan: &CachedPlan) -> Result<()> {
        let updated_at = now().max(plan.created_at + 1);
        let entry = CachedPlan {
            task: self.masker.mask(&plan.task),
            source: plan.source.as_ref().map(|source| self.masker.mask(source)),
            created_at: if plan.created_at == 0 { updated_at } else { plan.created_at },
            updated_at,
            ..plan.clone()
        };
        self.backend.put(entry.with_text(&plan.markdown, &self.masker)).await
    }

    pub async fn set_embedding(&self, key: &str, embedding: Embedding) -> Result<()> {
        if !embedding.is_usable() {
            return Ok(());
        }
        self.backend.set_embedding(key, embedding).await
    }

    /// Keeps the plan's task, source and index. The new text has not been run yet.
    pub async fn replace_text(&self, key: &str, markdown: &str) -> Result<()> {
        let plan = self.backend.get(key, i64::MIN).await?.ok_or_else(|| {
            Error::bad_input("That plan is no longer in the cache. Save its text as a file instead.")
        })?;
        self.put(&CachedPlan { markdown: markdown.to_owned(), last_run_succeeded: None, ..plan }).await
    }

    pub async fn record_run(&self, key: &str, succeeded: bool) -> Result<()> {
        self.backend.record_run(key, succeeded).await
    }

    pub async fn remove(&self, key: &str) -> Result<()> {
        self.backend.remove(key).await
    }

    /// Returns how many there were.
    pub async fn remove_expired(&self) -> Result<usize> {
        self.backend.remove_expired(self.expired()).await
    }

    /// Returns how many there were.
    pub async fn clear(&self) -> Result<usize> {
        self.backend.clear().await
    }

    fn on(backend: Box<dyn Backend>, settings: &Settings) -> Self {
        Self {
            backend,
            masker: settings.masker(),
            lifetime_ms: (settings.plan_cache_ttl_days * 86_400_000.0) as i64,
            alpha: settings.plan_cache_alpha,
            threshold: settings.plan_cache_score_threshold,
        }
    }

    fn expired(&self) -> i64 {
        now() - self.lifetime_ms
    }
}

/// Removes expired plans now and at every `CLEANUP_INTERVAL`, for as long as it is polled. Creates no cache.
pub async fn keep_clean(settings: &Settings) {
    let interval = settings.cleanup_interval.max(Duration::from_secs(1));
    loop {
        clean(settings).await;
        tokio::time::sleep(interval).await;
    }
}

/// Removes expired plans if it can. Creates no cache.
pub async fn clean(settings: &Settings) {
    if let Err(error) = try_to_clean(settings).await {
        tracing::debug!("expired plans were not removed: {error}");
    }
}

/// Leaves a damaged file to the next lookup, which can tell the user about it.
async fn try_to_clean(settings: &Settings) -> Result<usize> {
    let path = sqlite::path(settings);
    if settings.plan_cache_backend != CacheBackend::Sqlite || !path.is_file() {
        return Ok(0);
    }
    PlanCache::on(Box::new(sqlite::Sqlite::open(path, false).await?), settings).remove_expired().await
}

/// The SQL condition for a plan that has not expired.
fn is_current(expired: impl std::fmt::Display) -> String {
    format!("(updated_at > {expired} OR updated_at > created_at)")
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
