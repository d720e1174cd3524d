//! Web search through Tavily.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::http::{self, BodyError};
use crate::config::Settings;
use crate::text::squeeze;

const DEFAULT_BASE_URL: &str = "https://api.tavily.com";
/// Tavily rejects a longer query.
const MAX_QUERY_CHARS: usize = 400;
const MAX_HITS: usize = 5;
const MAX_REPLY_BYTES: usize = 2 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(15);
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Tavily<'a> {
    key: &'a str,
    base_url: &'a str,
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub title: String,
    pub url: Url,
    pub excerpt: String,
}

#[derive(Deserialize)]
struct Reply {
    results: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    title: Option<String>,
    url: Option<String>,
    content: Option<String>,
}

impl<'a> Tavily<'a> {
    /// `None` without a key.
    pub fn from_settings(settings: &'a Settings) -> Option<Self> {
        let key = settings.tavily_api_key.as_deref().map(str::trim).filter(|key| !key.is_empty())?;
        Some(Self { key, base_url: settings.tavily_base_url.as_deref().unwrap_or(DEFAULT_BASE_URL) })
    }

    /// Work goes on without the results, so a passing failure gets one quick retry and no more. The error is a clause.
    pub async fn search(&self, query: &str) -> Result<Vec<Hit>, String> {
        let url = Url::parse(&format!("{}/search", self.base_url.trim_end_matches('/')))
            .map_err(|_| "TAVILY_BASE_URL is not a web address")?;
        let query: String = squeeze(query).chars().take(MAX_QUERY_CHARS).collect();
        let body = json!({ "query": query, "search_depth": "basic", "max_results": MAX_HITS });
        let unreachable = |error| format!("Tavily cannot be reached ({})", http::cause(&error));
        let client = http::client_for(&url).timeout(TIME_LIMIT).build().map_err(unreachable)?;
        let send = || client.post(url.clone()).bearer_auth(self.key).json(&body).send();
        let mut sent = send().await;
        if let Some(pause) = pause_before_retry(&sent) {
            tokio::time::sleep(pause).await;
            sent = send().await;
        }
        let response = sent.map_err(unreachable)?;
        match response.status().as_u16() {
            200 => {}
            401 | 403 => return Err("Tavily rejected the key; check TAVILY_API_KEY".to_owned()),
            429 => return Err("Tavily's rate limit was reached; try again later".to_owned()),
            432 | 433 => {
                return Err("the Tavily account's usage limit was reached; check its plan".to_owned());
            }
            status => return Err(format!("Tavily answered with status {status}")),
        }
        let bytes = http::read_body(response, MAX_REPLY_BYTES).await.map_err(|error| match error {
            BodyError::TooLarge => "Tavily's reply is too large".to_owned(),
            BodyError::Broken(error) => unreachable(error),
        })?;
        let reply: Reply = serde_json::from_slice(&bytes)
            .map_err(|_| "the reply is not a list of results; check TAVILY_BASE_URL")?;
        Ok(reply.results.into_iter().filter_map(Row::into_hit).take(MAX_HITS).collect())
    }
}

impl Row {
    fn into_hit(self) -> Option<Hit> {
        let url = Url::parse(&self.url?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(Hit { title: self.title.unwrap_or_default(), url, excerpt: self.content.unwrap_or_default() })
    }
}

fn pause_before_retry(sent: &reqwest::Result<reqwest::Response>) -> Option<Duration> {
    let pause = match sent {
        Ok(response) if matches!(response.status().as_u16(), 429 | 500..) => {
            http::retry_after(response.headers())
        }
        Err(error) if !error.is_timeout() => None,
        _ => return None,
    };
    Some(pause.unwrap_or_default().max(SHORTEST_PAUSE)).filter(|pause| *pause <= LONGEST_PAUSE)
}
