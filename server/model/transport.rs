//! Posts JSON to a provider, within limits on time and size.

use std::time::Duration;

use serde_json::Value;

use super::fault::{Fault, error_in};
use super::provider::Endpoint;
use crate::http::{self, BodyError, Patience, Setback};

pub const MAX_REPLY_BYTES: usize = 8 << 20;

pub fn connect(endpoint: &Endpoint) -> Result<reqwest::Client, Fault> {
    http::client_for(&endpoint.base).build().map_err(|error| Fault::Unreachable(http::cause(&error)))
}

/// `path` follows the provider's base address.
pub async fn post(
    client: &reqwest::Client,
    endpoint: &Endpoint,
    path: &str,
    body: &Value,
) -> Result<Value, Fault> {
    let url = format!("{}/{path}", endpoint.base.as_str().trim_end_matches('/'));
    let limit = endpoint.timeout.unwrap_or(Duration::MAX);
    let attempt = || async {
        let request = client.post(&url).bearer_auth(&endpoint.key).json(body);
        let timed_out = |_| Err(Setback::passing(Fault::Timeout(limit), None));
        tokio::time::timeout(limit, send(request)).await.unwrap_or_else(timed_out)
    };
    Patience { retries: endpoint.retries, within: endpoint.deadline }.retry(attempt).await
}

async fn send(request: reqwest::RequestBuilder) -> Result<Value, Setback<Fault>> {
    let unreachable = |error| Setback::of_connection(&error, Fault::Unreachable(http::cause(&error)));
    let response = request.send().await.map_err(unreachable)?;
    let (status, pause) = (response.status(), http::retry_after(&response));
    let bytes = http::read_body(response, MAX_REPLY_BYTES).await.map_err(|error| match error {
        BodyError::TooLarge => Setback::lasting(Fault::TooLarge),
        BodyError::Broken(error) => unreachable(error),
    })?;
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let error = match error_in(&body) {
        None if status.is_success() && body.is_object() => return Ok(body),
        None if status.is_success() => return Err(Setback::lasting(Fault::NotTheApi)),
        error => error.unwrap_or(&Value::Null),
    };
    let pause = pause.or_else(|| gemini_retry_delay(error));
    let fault = Fault::classify(status.as_u16(), error, pause);
    Err(if fault.may_pass() { Setback::passing(fault, pause) } else { Setback::lasting(fault) })
}

fn gemini_retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    http::seconds(delay.strip_suffix('s')?)
}
