//! A team's cache, on a SingleStore or MySQL server.

mod connection;
mod dialect;

use std::collections::HashMap;

use self::connection::{Server, literal};
use self::dialect::Dialect;
use super::similarity::{Query, plan_terms, shortlist};
use super::{Backend, CachedPlan, Embedding, Match, is_current};
use crate::config::{CacheBackend, Settings};
use crate::error::Result;
use crate::rank;

const COLUMNS: &str =
    "plan_key, os_family, created_at, updated_at, last_run_succeeded, plan_source, task, title, markdown";

type PlanRow = (String, String, i64, i64, Option<bool>, Option<String>, String, String, String);

pub struct Team {
    server: Server,
    dialect: Dialect,
}

impl Team {
    pub async fn open(settings: &Settings) -> Result<Self> {
        let is_mysql = settings.plan_cache_backend == CacheBackend::Mysql;
        let dialect = if is_mysql { Dialect::Mysql } else { Dialect::Singlestore };
        let team = Self { server: Server::new(settings), dialect };
        team.migrate().await?;
        Ok(team)
    }

    /// Once the schema is current this only reads, so most members need no right to create tables.
    async fn migrate(&self) -> Result<()> {
        let versions: Vec<usize> = self.server.rows_if_any("SELECT version FROM mdstep_schema").await?;
        let (version, migrations) = (versions.into_iter().max().unwrap_or(0), self.dialect.migrations());
        if version > migrations.len() {
            return Err(self
                .server
                .failed(&format!("a newer mdstep wrote it (schema version {version}). Upgrade this one.")));
        }
        for (done, migration) in migrations.iter().enumerate().skip(version) {
            self.server.execute(migration).await?;
            self.server
                .execute("CREATE TABLE IF NOT EXISTS mdstep_schema (version INT NOT NULL PRIMARY KEY)")
                .await?;
            self.server.execute(&format!("INSERT IGNORE INTO mdstep_schema VALUES ({})", done + 1)).await?;
        }
        Ok(())
    }

    async fn plans(&self, condition: &str) -> Result<Vec<CachedPlan>> {
        let sql = format!("SELECT {COLUMNS} FROM mdstep_plans WHERE {condition}");
        Ok(self.server.rows(&sql).await?.into_iter().map(plan_of).collect())
    }

    async fn update(&self, key: &str, assignments: &str, condition: &str) -> Result<()> {
        let sql =
            format!("UPDATE mdstep_plans SET {assignments} WHERE plan_key = {}{condition}", literal(key));
        self.server.execute(&sql).await.map(drop)
    }

    async fn by_text(&self, query: &Query, filter: &str) -> Result<Vec<String>> {
        if query.terms.is_empty() {
            return Ok(Vec::new());
        }
        Ok(shortlist(self.server.rows(&self.dialect.text_search(&query.terms, filter)).await?))
    }

    async fn by_meaning(&self, query: &Query, filter: &str) -> Result<Vec<String>> {
        let Some(embedding) = &query.embedding else { return Ok(Vec::new()) };
        let Some(sql) = self.dialect.vector_search(embedding, filter) else { return Ok(Vec::new()) };
        if self.dialect == Dialect::Singlestore {
            return Ok(shortlist(self.server.rows(&sql).await?));
        }
        let (packed, rows) = (embedding.packed(), self.server.rows::<(String, Vec<u8>)>(&sql).await?);
        Ok(shortlist(rows.into_iter().filter_map(|(key, vector)| Some((key, packed.cosine(&vector)?)))))
    }
}

#[async_trait::async_trait]
impl Backend for Team {
    fn location(&self) -> String {
        self.server.location()
    }

    async fn list(&self, expired: i64) -> Result<Vec<CachedPlan>> {
        // Sorted here: MySQL would need room to sort whole plans.
        let mut plans = self.plans(&is_current(expired)).await?;
        plans.sort_by(|a, b| (b.created_at, &b.key).cmp(&(a.created_at, &a.key)));
        Ok(plans)
    }

    async fn count(&self, expired: i64) -> Result<usize> {
        let sql = format!("SELECT COUNT(*) FROM mdstep_plans WHERE {}", is_current(expired));
        Ok(self.server.rows(&sql).await?.pop().unwrap_or(0))
    }

    async fn get(&self, key: &str, expired: i64) -> Result<Option<CachedPlan>> {
        Ok(self.plans(&format!("plan_key = {} AND {}", literal(key), is_current(expired))).await?.pop())
    }

    /// The servers' text scores have no scale, so the two halves are fused by rank.
    async fn similar(&self, query: Query) -> Result<Vec<Match>> {
        let family = query.os_family.as_ref().map(|family| format!(" AND os_family = {}", literal(family)));
        let filter = is_current(query.expired) + &family.unwrap_or_default();
        let rankings = [self.by_text(&query, &filter).await?, self.by_meaning(&query, &filter).await?];
        let first_in_each: Vec<Vec<()>> =
            rankings.iter().map(|keys| keys.iter().take(1).map(drop).collect()).collect();
        let Some(((), best)) = rank::fuse(&first_in_each).pop() else { return Ok(Vec::new()) };
        let scores: HashMap<String, f32> = rank::fuse(&rankings).into_iter().collect();
        let keys: Vec<String> = scores.keys().map(literal).collect();
        let plans = self.plans(&format!("plan_key IN ({})", keys.join(", "))).await?;
        let scored = |plan: CachedPlan| Some(Match { score: f64::from(scores.get(&plan.key)? / best), plan });
        Ok(plans.into_iter().filter_map(scored).collect())
    }

    async fn put(&self, plan: CachedPlan) -> Result<()> {
        let values = [
            literal(&plan.key),
            literal(&plan.os_family),
            literal(plan.created_at),
            literal(plan.updated_at),
            literal(plan.last_run_succeeded),
            literal(&plan.source),
            literal(&plan.task),
            literal(&plan.title),
            literal(&plan.markdown),
            literal(dialect::tokens(&plan_terms(&plan)).join(" ")),
        ];
        let changed =
            COLUMNS.split(", ").skip(1).chain(["terms"]).map(|name| format!("{name} = VALUES({name})"));
        let sql = format!(
            "INSERT INTO mdstep_plans ({COLUMNS}, terms) VALUES ({}) ON DUPLICATE KEY UPDATE {}",
            values.join(", "),
            changed.collect::<Vec<_>>().join(", ")
        );
        self.server.execute(&sql).await?;
        // Without the right to flush, the plan is found by text once the server flushes by itself.
        if let Some(flush) = self.dialect.flush()
            && let Err(error) = self.server.execute(flush).await
        {
            tracing::debug!("the full-text index was not flushed: {error}");
        }
        Ok(())
    }

    async fn set_embedding(&self, key: &str, embedding: Embedding) -> Result<()> {
        let Some(vector) = self.dialect.vector(&embedding) else { return Ok(()) };
        let assignments = format!("embedding_space = {}, embedding = {vector}", literal(embedding.space()));
        self.update(key, &assignments, " AND plan_source IS NULL").await
    }

    async fn record_run(&self, key: &str, succeeded: bool) -> Result<()> {
        self.update(key, &format!("last_run_succeeded = {}", literal(succeeded)), "").await
    }

    async fn remove(&self, key: &str) -> Result<()> {
        self.server
            .execute(&format!("DELETE FROM mdstep_plans WHERE plan_key = {}", literal(key)))
            .await
            .map(drop)
    }

    /// A member's time limit only hides plans from that member: the others may keep them for longer.
    async fn remove_expired(&self, _: i64) -> Result<usize> {
        Ok(0)
    }

    async fn clear(&self) -> Result<usize> {
        Ok(self.server.execute("DELETE FROM mdstep_plans").await?.affected)
    }
}

fn plan_of(row: PlanRow) -> CachedPlan {
    let (key, os_family, created_at, updated_at, last_run_succeeded, source, task, title, markdown) = row;
    CachedPlan { key, task, title, markdown, last_run_succeeded, os_family, source, created_at, updated_at }
}
