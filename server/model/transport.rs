//! The HTTP service under async-openai: timeouts, size limits and retries.
//!
//! The crate's own service has no timeout, obeys any `Retry-After` and reads only OpenAI's error bodies.

use std::sync::Arc;
use std::time::Duration;

use async_openai::config::OpenAIConfig;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use serde_json::Value;

use super::fault::{Fault, error_in};
use super::provider::Endpoint;
use crate::search::http::{self as web, BodyError};

pub const MAX_REPLY_BYTES: usize = 8 << 20;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A provider that asks for a longer pause gets an error now, rather than a silent wait.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub type Client = async_openai::Client<OpenAIConfig>;

/// A failed request, and the pause that the provider asked for.
type Failed = (Fault, Option<Duration>);

pub fn connect(endpoint: &Arc<Endpoint>) -> Result<Client, Fault> {
    let http = web::client_for(&endpoint.base).build().map_err(|error| unreachable(&error))?;
    // Each of these would otherwise come from the environment, whatever the provider.
    let config = OpenAIConfig::new()
        .with_api_base(endpoint.base.as_str().trim_end_matches('/'))
        .with_api_key(&endpoint.key)
        .with_org_id("")
        .with_project_id("");
    let client = Client::build(http.clone(), config);
    let endpoint = Arc::clone(endpoint);
    Ok(client.with_http_service(tower::service_fn(move |request: HttpRequestFactory| {
        let (http, endpoint) = (http.clone(), Arc::clone(&endpoint));
        async move {
            let sent = send(&http, &endpoint, &request).await;
            let body = sent.map_err(|fault| OpenAIError::Boxed(Box::new(fault)))?;
            Ok::<_, OpenAIError>(reqwest::Response::from(http::Response::new(body)))
        }
    })))
}

async fn send(
    http: &reqwest::Client,
    endpoint: &Endpoint,
    request: &HttpRequestFactory,
) -> Result<Vec<u8>, Fault> {
    let (mut retries_left, mut backoff) = (endpoint.retries, FIRST_WAIT);
    let limit = endpoint.timeout.unwrap_or(Duration::MAX);
    loop {
        let built = request.build().await?;
        let (fault, pause) = match tokio::time::timeout(limit, send_once(http, built)).await {
            Ok(Ok(body)) => return Ok(body),
            Ok(Err(failed)) => failed,
            Err(_) => (Fault::Timeout(limit), None),
        };
        if retries_left == 0 || !fault.is_temporary() {
            return Err(fault);
        }
        if let Some(pause) = pause.filter(|pause| *pause > LONGEST_WAIT) {
            return Err(Fault::RateLimit(Some(pause)));
        }
        tokio::time::sleep(backoff.max(pause.unwrap_or_default())).await;
        (retries_left, backoff) = (retries_left - 1, LONGEST_BACKOFF.min(backoff * 2));
    }
}

async fn send_once(http: &reqwest::Client, request: reqwest::Request) -> Result<Vec<u8>, Failed> {
    let response = http.execute(request).await.map_err(|error| (unreachable(&error), None))?;
    let (status, pause) = (response.status(), web::retry_after(response.headers()));
    let bytes = web::read_body(response, MAX_REPLY_BYTES).await.map_err(|error| match error {
        BodyError::TooLarge => (Fault::TooLarge, None),
        BodyError::Broken(error) => (unreachable(&error), None),
    })?;
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    match error_in(&body) {
        None if status.is_success() && body.is_object() => Ok(bytes),
        None if status.is_success() => Err((Fault::NotTheApi, None)),
        error => {
            let error = error.unwrap_or(&Value::Null);
            let pause = pause.or_else(|| gemini_retry_delay(error));
            Err((Fault::classify(status.as_u16(), error, pause), pause))
        }
    }
}

fn unreachable(error: &reqwest::Error) -> Fault {
    Fault::Unreachable(web::cause(error))
}

fn gemini_retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    web::seconds(delay.strip_suffix('s')?)
}
