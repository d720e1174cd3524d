//! The cache in a SQLite file, which many processes use at once.

mod file;
mod search;

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};

use self::file::Database;
use super::similarity::{Query, plan_terms};
use super::{Backend, CachedPlan, Embedding, Match, is_current};
use crate::config::Settings;
use crate::error::{Error, Result};

const COLUMNS: &str =
    "key, os_family, created_at, updated_at, last_run_succeeded, source, task, title, markdown";

pub struct Sqlite {
    path: PathBuf,
    database: Arc<Mutex<Database>>,
}

pub fn path(settings: &Settings) -> PathBuf {
    settings.plan_cache_db_path.clone().unwrap_or_else(|| settings.data_dir.join("plans.db"))
}

impl Sqlite {
    /// With `repair`, a damaged file is moved aside and a new one begun.
    pub async fn open(path: PathBuf, repair: bool) -> Result<Self> {
        let sqlite = Self { database: Arc::new(Mutex::new(Database::new(path.clone(), repair))), path };
        sqlite.with(|_| Ok(())).await?;
        Ok(sqlite)
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let database = Arc::clone(&self.database);
        let result = tokio::task::spawn_blocking(move || database.lock().run(work)).await;
        result.map_err(|error| Error::unavailable(format!("The plan cache stopped: {error}.")))?
    }
}

#[async_trait::async_trait]
impl Backend for Sqlite {
    fn location(&self) -> String {
        self.path.display().to_string()
    }

    async fn list(&self, expired: i64) -> Result<Vec<CachedPlan>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM plans WHERE {} ORDER BY created_at DESC, id DESC",
            is_current("?")
        );
        self.with(move |db| db.prepare(&sql)?.query_map([expired], plan_of)?.collect()).await
    }

    async fn count(&self, expired: i64) -> Result<usize> {
        let sql = format!("SELECT count(*) FROM plans WHERE {}", is_current("?"));
        Ok(self.with(move |db| db.query_row(&sql, [expired], |row| row.get::<_, u32>(0))).await? as usize)
    }

    async fn get(&self, key: &str, expired: i64) -> Result<Option<CachedPlan>> {
        let (sql, key) =
            (format!("SELECT {COLUMNS} FROM plans WHERE key = ? AND {}", is_current("?")), key.to_owned());
        self.with(move |db| db.prepare_cached(&sql)?.query_row(params![key, expired], plan_of).optional())
            .await
    }

    async fn similar(&self, query: Query) -> Result<Vec<Match>> {
        self.with(move |db| search::similar(&*db.transaction()?, &query)).await
    }

    async fn put(&self, plan: CachedPlan) -> Result<()> {
        self.with(move |db| put(db, &plan)).await
    }

    async fn set_embedding(&self, key: &str, embedding: Embedding) -> Result<()> {
        let sql = "REPLACE INTO vectors SELECT id, ?, ? FROM plans WHERE key = ? AND source IS NULL";
        let values = (embedding.space(), embedding.packed().0, key.to_owned());
        self.with(move |db| db.execute(sql, values.clone()).map(drop)).await
    }

    async fn record_run(&self, key: &str, succeeded: bool) -> Result<()> {
        let (sql, key) = ("UPDATE plans SET last_run_succeeded = ? WHERE key = ?", key.to_owned());
        self.with(move |db| db.execute(sql, params![succeeded, key]).map(drop)).await
    }

    async fn remove(&self, key: &str) -> Result<()> {
        let key = key.to_owned();
        self.with(move |db| db.execute("DELETE FROM plans WHERE key = ?", [&key]).map(drop)).await
    }

    async fn remove_expired(&self, expired: i64) -> Result<usize> {
        let those = "FROM plans WHERE updated_at <= ? AND updated_at <= created_at";
        // Nearly always there are none, and looking does not wait for a writer.
        self.with(move |db| match db.prepare(&format!("SELECT 1 {those}"))?.exists([expired])? {
            true => db.execute(&format!("DELETE {those}"), [expired]),
            false => Ok(0),
        })
        .await
    }

    async fn clear(&self) -> Result<usize> {
        self.with(|db| db.execute("DELETE FROM plans", [])).await
    }

    fn take_warnings(&self) -> Vec<String> {
        self.database
            .try_lock()
            .map(|mut database| std::mem::take(&mut database.warnings))
            .unwrap_or_default()
    }
}

fn put(db: &mut Connection, plan: &CachedPlan) -> rusqlite::Result<()> {
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let sql = format!(
        "INSERT INTO plans ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT (key) DO UPDATE SET ({COLUMNS}) = (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) RETURNING id"
    );
    let CachedPlan {
        key,
        os_family,
        created_at,
        updated_at,
        last_run_succeeded,
        source,
        task,
        title,
        markdown,
    } = plan;
    let values =
        params![key, os_family, created_at, updated_at, last_run_succeeded, source, task, title, markdown];
    let id: i64 = transaction.prepare_cached(&sql)?.query_row(values, |row| row.get(0))?;
    transaction
        .execute("REPLACE INTO plan_terms (rowid, terms) VALUES (?, ?)", (id, plan_terms(plan).join(" ")))?;
    transaction.commit()
}

fn plan_of(row: &Row<'_>) -> rusqlite::Result<CachedPlan> {
    Ok(CachedPlan {
        key: row.get(0)?,
        os_family: row.get(1)?,
        created_at: row.get(2)?,
        updated_at: row.get(3)?,
        last_run_succeeded: row.get(4)?,
        source: row.get(5)?,
        task: row.get(6)?,
        title: row.get(7)?,
        markdown: row.get(8)?,
    })
}
