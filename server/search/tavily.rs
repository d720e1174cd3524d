//! Web search through Tavily.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::config::Settings;
use crate::http::{self, BodyError, Patience, Setback};
use crate::text::squeeze;

const DEFAULT_BASE_URL: &str = "https://api.tavily.com";
/// Tavily rejects a longer query.
const MAX_QUERY_CHARS: usize = 400;
const MAX_HITS: usize = 5;
const MAX_REPLY_BYTES: usize = 2 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(15);
/// Work goes on without the results, so they are worth one quick retry and no more.
const PATIENCE: Patience = Patience { retries: 1, within: Duration::from_secs(5) };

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

    /// The error is a clause.
    pub async fn search(&self, query: &str) -> Result<Vec<Hit>, String> {
        let url = Url::parse(&format!("{}/search", self.base_url.trim_end_matches('/')))
            .map_err(|_| "TAVILY_BASE_URL is not a web address")?;
        let query: String = squeeze(query).chars().take(MAX_QUERY_CHARS).collect();
        let body = json!({ "query": query, "search_depth": "basic", "max_results": MAX_HITS });
        let client =
            http::client_for(&url).timeout(TIME_LIMIT).build().map_err(|error| unreachable(&error))?;
        let bytes =
            PATIENCE.retry(|| send(client.post(url.clone()).bearer_auth(self.key).json(&body))).await?;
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

async fn send(request: reqwest::RequestBuilder) -> Result<Vec<u8>, Setback<String>> {
    let broken = |error| Setback::of_connection(&error, unreachable(&error));
    let response = request.send().await.map_err(broken)?;
    let reason = match response.status().as_u16() {
        200 => {
            return http::read_body(response, MAX_REPLY_BYTES).await.map_err(|error| match error {
                BodyError::TooLarge => Setback::lasting("Tavily's reply is too large"),
                BodyError::Broken(error) => broken(error),
            });
        }
        401 | 403 => "Tavily rejected the key; check TAVILY_API_KEY".to_owned(),
        429 => "Tavily's rate limit was reached; try again later".to_owned(),
        432 | 433 => "the Tavily account's usage limit was reached; check its plan".to_owned(),
        status => format!("Tavily answered with status {status}"),
    };
    Err(Setback::of_response(&response, reason))
}

fn unreachable(error: &reqwest::Error) -> String {
    format!("Tavily cannot be reached ({})", http::cause(error))
}
