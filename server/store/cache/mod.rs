//! The plan cache.
#![allow(unused)]

use crate::config::Settings;
use crate::error::Result;

#[derive(Debug, Clone, Default)]
pub struct CachedPlan {
    pub key: String,
    pub task: String,
    pub title: String,
    pub markdown: String,
    pub last_run_succeeded: Option<bool>,
}

pub struct PlanCache {}

impl PlanCache {
    pub async fn open(settings: &Settings) -> Result<Self> {
        todo!()
    }
    /// One line that says where it is and how many plans it holds.
    pub async fn describe(&self) -> Result<String> {
        todo!()
    }
    pub async fn list(&self) -> Result<Vec<CachedPlan>> {
        todo!()
    }
    pub async fn get(&self, key: &str) -> Result<Option<CachedPlan>> {
        todo!()
    }
    pub async fn replace_text(&self, key: &str, markdown: &str) -> Result<()> {
        todo!()
    }
    pub async fn record_run(&self, key: &str, succeeded: bool) -> Result<()> {
        todo!()
    }
}

/// Removes expired plans now and at every `CLEANUP_INTERVAL`, for as long as it is polled. Creates no cache.
pub async fn keep_clean(settings: &Settings) {
    std::future::pending().await
}
