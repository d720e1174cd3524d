//! Listing, searching and showing cached plans.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{mentions, select, with_cache};
use crate::cli::output::{self, Format};
use crate::cli::table::{local_time, table};
use crate::config::Settings;
use crate::error::Result;
use crate::plan::Assistant;
use crate::store::cache::{CachedPlan, normalise};
use crate::text::visible;

pub async fn list(settings: &Settings, format: Format) -> Result<()> {
    let plans = with_cache(settings, async |cache| cache.list().await).await?;
    let rows: Vec<_> = (1..).zip(&plans).map(|(index, plan)| (index, plan, None)).collect();
    print(&rows, format, "The cache holds no plans.")
}

/// The plans that would be offered for the task, then any others that hold its very text.
pub async fn search(assistant: &Assistant, text: &str, format: Format) -> Result<()> {
    let limit = assistant.settings.plan_cache_max_candidates;
    let (plans, similar) = with_cache(&assistant.settings, async |cache| {
        let plans = cache.list().await?;
        let embedding = if plans.is_empty() { None } else { assistant.embedding(text).await };
        Ok((plans, cache.similar(text, embedding, None, limit).await?))
    })
    .await?;
    let scores: HashMap<&str, f64> =
        similar.iter().map(|found| (found.plan.key.as_str(), found.score)).collect();
    let wanted = normalise(text);
    let mut rows: Vec<_> =
        (1..).zip(&plans).map(|(index, plan)| (index, plan, scores.get(&*plan.key).copied())).collect();
    rows.retain(|(_, plan, score)| score.is_some() || mentions(plan, &wanted));
    rows.sort_by(|a, b| b.2.unwrap_or(0.0).total_cmp(&a.2.unwrap_or(0.0)));
    print(&rows, format, "No cached plan is like that.")
}

/// The plan alone goes to standard output, so that it can be saved as a runbook.
pub async fn show(settings: &Settings, wanted: &str, format: Format) -> Result<()> {
    let (index, plan) = with_cache(settings, async |cache| select(cache, wanted).await).await?;
    if format == Format::Json {
        let mut json = summary(index, &plan, None);
        json["version"] = json!(1);
        json["markdown"] = json!(plan.markdown);
        return output::print_json(&json);
    }
    output::note(&format!("Plan {index}, for \"{}\" on {}; {}.", plan.task, plan.os_family, plan.last_run()));
    output::print(&visible(&plan.markdown))
}

pub fn listing<'a>(plans: impl Iterator<Item = (usize, &'a CachedPlan)>) -> String {
    let saved = |plan: &CachedPlan| local_time(Timestamp::from_millisecond(plan.updated_at).ok());
    table_with("SAVED", plans.map(|(index, plan)| (index, plan, saved(plan))))
}

/// `heading` is that of the second column, whose cells come with the plans.
fn table_with<'a>(heading: &str, plans: impl Iterator<Item = (usize, &'a CachedPlan, String)>) -> String {
    let rows = plans.map(|(index, plan, cell)| {
        let last_run =
            plan.last_run_succeeded.map_or("-", |succeeded| if succeeded { "succeeded" } else { "failed" });
        let is_same = normalise(&plan.title) == normalise(&plan.task);
        let task = if is_same { plan.task.clone() } else { format!("{} ({})", plan.task, plan.title) };
        [index.to_string(), cell, plan.os_family.clone(), last_run.to_owned(), task]
    });
    table(["#", heading, "SYSTEM", "LAST RUN", "TASK (TITLE)"], rows)
}

fn print(rows: &[(usize, &CachedPlan, Option<f64>)], format: Format, if_empty: &str) -> Result<()> {
    if format == Format::Json {
        let plans: Vec<Value> =
            rows.iter().map(|&(index, plan, score)| summary(index, plan, score)).collect();
        return output::print_json(&json!({"version": 1, "plans": plans}));
    }
    if rows.is_empty() {
        output::note(if_empty);
        return Ok(());
    }
    if rows.iter().any(|(.., score)| score.is_some()) {
        let shown = |score: Option<f64>| score.map_or("-".to_owned(), |score| format!("{score:.2}"));
        return output::print(&table_with(
            "SCORE",
            rows.iter().map(|&(index, plan, score)| (index, plan, shown(score))),
        ));
    }
    output::print(&listing(rows.iter().map(|&(index, plan, _)| (index, plan))))
}

fn summary(index: usize, plan: &CachedPlan, score: Option<f64>) -> Value {
    json!({
        "index": index,
        "key": plan.key,
        "task": plan.task,
        "title": plan.title,
        "source": plan.source,
        "osFamily": plan.os_family,
        "savedAt": Timestamp::from_millisecond(plan.updated_at).ok().map(|time| format!("{time:.0}")),
        "lastRunSucceeded": plan.last_run_succeeded,
        "score": score,
    })
}
