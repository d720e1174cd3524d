//! Why a request failed, and what to do about it.
//!
//! A provider's message is read but never repeated, because it may quote a key or the prompt.

use std::time::Duration;

use humantime::format_duration;
use serde_json::Value;

use super::provider::{Endpoint, Provider};
use super::transport::MAX_REPLY_BYTES;
use crate::http;
use crate::text::clip;

const MAX_REASON_BYTES: usize = 400;

#[derive(Debug)]
pub enum Fault {
    Unreachable(String),
    Timeout(Duration),
    Deadline(Duration),
    Key,
    Forbidden,
    Region,
    Credit,
    DailyQuota,
    /// The account's plan allows no use of this model at all.
    NoQuota,
    /// One request is larger than the allowance for a whole minute.
    OverAllowance,
    RateLimit(Option<Duration>),
    NoSuchModel,
    PromptTooLong,
    /// An optional parameter that the model does not take.
    Rejected(&'static str),
    /// None of OpenRouter's hosts for the model takes every parameter.
    NoHost,
    DataPolicy,
    Memory,
    /// With the status, and the parameter at fault.
    BadRequest(u16, Option<String>),
    Server(u16),
    NotTheApi,
    TooLarge,
    Truncated,
    Filtered,
    Refused(String),
    Invalid(String),
}

/// The error in any provider's body: Gemini wraps it in an array, and OpenRouter may put it in a choice.
pub fn error_in(body: &Value) -> Option<&Value> {
    [&body["error"], &body[0]["error"], &body["choices"][0]["error"]].into_iter().find(|e| !e.is_null())
}

impl Fault {
    pub fn classify(http_status: u16, error: &Value, pause: Option<Duration>) -> Self {
        // OpenRouter reports a failure in mid-generation with HTTP 200 and the real status in the body.
        let status = match http_status {
            200..300 => error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(502),
            status => status,
        };
        let quotas = list(&error["details"]).flat_map(|detail| list(&detail["violations"]));
        let fields = [error, &error["message"], &error["type"], &error["code"], &error["param"]];
        // OpenRouter passes on its host's own error as text.
        let fields = fields
            .into_iter()
            .chain([&error["metadata"]["raw"]])
            .chain(quotas.map(|quota| &quota["quotaId"]));
        let text = fields.filter_map(Value::as_str).collect::<Vec<_>>().join(" ").to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        match status {
            _ if says(&["insufficient_quota", "credit_balance_exhausted", "spend_limit"]) => Self::Credit,
            400 | 403
                if says(&[
                    "location is not supported",
                    "unsupported_country",
                    "in your region",
                    "in your country",
                ]) =>
            {
                Self::Region
            }
            401 => Self::Key,
            402 if pause.is_none() => Self::Credit,
            // These come with a short pause, like a limit that passes.
            429 if says(&["limit: 0,", "limit: 0\n", "limit: 0 "]) => Self::NoQuota,
            429 if says(&["request too large"]) => Self::OverAllowance,
            429 if says(&["perday", "per day", "per-day"]) => Self::DailyQuota,
            402 | 429 => Self::RateLimit(pause),
            403 if says(&["key limit exceeded"]) => Self::Credit,
            403 if says(&["reported as leaked"]) => Self::Key,
            403 => Self::Forbidden,
            500 if says(&["requires more system memory"]) => Self::Memory,
            408 | 409 | 500.. => Self::Server(status),
            300..=399 => Self::NotTheApi,
            404 if says(&["requested parameters"]) => Self::NoHost,
            404 if says(&["data policy"]) => Self::DataPolicy,
            404 => Self::NoSuchModel,
            413 => Self::PromptTooLong,
            _ if says(&["api key", "api_key"]) => Self::Key,
            _ if says(&["model_not_found", "not a valid model"]) => Self::NoSuchModel,
            _ if says(&["context_length", "context length", "maximum number of tokens", "payload size"]) => {
                Self::PromptTooLong
            }
            _ if says(&["temperature"]) => Self::Rejected("temperature"),
            _ if says(&["think value", "reasoning value", "reasoning_effort", "support thinking"]) => {
                Self::Rejected("reasoning_effort")
            }
            _ => Self::BadRequest(status, parameter(error)),
        }
    }

    /// Whether a provider that answered so may answer the same request better later.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::RateLimit(_) => true,
            Self::Server(status) => http::may_pass(*status),
            _ => false,
        }
    }

    /// The optional parameter without which the request may succeed.
    pub fn suspect(&self) -> Option<&'static str> {
        match self {
            Self::Rejected(parameter) => Some(*parameter),
            Self::NoHost => Some("temperature"),
            _ => None,
        }
    }

    /// The cause and the remedy.
    pub fn explain(&self, endpoint: &Endpoint) -> String {
        let Endpoint { provider, model, base, .. } = endpoint;
        let (name, address) = (provider.title(), base.origin().ascii_serialization());
        let [key, base_url, model_variable] = ["API_KEY", "BASE_URL", "MODEL"].map(|v| provider.variable(v));
        let other_model = format!("choose another model with --model or {model_variable}");
        let local = *provider == Provider::Ollama;
        match self {
            Self::Unreachable(cause) => {
                let remedy =
                    if local { "Start it with `ollama serve`, or check" } else { "Check the network and" };
                format!("Cannot reach {name} at {address}: {cause}. {remedy} {base_url}.")
            }
            Self::Timeout(limit) => {
                let variable =
                    if *provider == Provider::OpenAi { "OPENAI_TIMEOUT_MS" } else { "LLM_REQUEST_TIMEOUT" };
                format!("{name} timed out after {}. Try again, or raise {variable}.", format_duration(*limit))
            }
            Self::Deadline(limit) => {
                format!(
                    "{name} timed out after {}. Try again, or raise PLAN_TIMEOUT.",
                    format_duration(*limit)
                )
            }
            Self::Key | Self::Forbidden if local => format!("{address} wants a login. Check {base_url}."),
            Self::Key => format!("{name} rejected the API key. Check {key}."),
            Self::Forbidden => format!(
                "{name} denied the request (403), for moderation or permissions. Reword it, or check that {key} \
                 may use {model}."
            ),
            Self::Credit => format!(
                "The {name} account is out of credit or quota. Check its billing, or choose another with --provider."
            ),
            Self::Region => format!(
                "{name} does not offer {model} in this country or region, on this account's plan. Choose another \
                 provider with --provider."
            ),
            Self::DailyQuota => format!(
                "{name}'s daily quota for {model} is used up. Try again tomorrow, raise the quota, or {other_model}."
            ),
            Self::NoQuota => {
                format!(
                    "The {name} account's plan has no quota for {model}. Turn on billing, or {other_model}."
                )
            }
            Self::OverAllowance => format!(
                "The request is larger than all that the {name} account may send to {model} in a minute. Shorten it, \
                 raise the account's limit, or {other_model}."
            ),
            Self::RateLimit(pause) => {
                let when = pause.filter(|pause| pause.as_secs() > 0).map_or("later".to_owned(), |pause| {
                    format!("in {}", format_duration(Duration::from_secs(pause.as_secs())))
                });
                format!("{name}'s rate limit was reached. Try again {when}.")
            }
            Self::NoSuchModel if local => {
                format!("Ollama has no model named {model}. Run `ollama pull {model}`, or {other_model}.")
            }
            Self::NoSuchModel => format!(
                "{name} did not find the model {model}, which may be retired. Check {base_url}, or {other_model}."
            ),
            Self::PromptTooLong => {
                format!("The request is too long for {model}. Shorten it, or {other_model}.")
            }
            Self::Rejected(parameter) => {
                format!("{name} rejected the request, about {parameter}. Check {base_url}, or {other_model}.")
            }
            Self::NoHost => format!(
                "{name} has no host that serves {model} with JSON schemas. Try again later, or {other_model}."
            ),
            Self::DataPolicy => format!(
                "The {name} account's privacy settings rule out every host of {model}. Change them, or {other_model}."
            ),
            Self::Memory => format!(
                "{model} needs more memory than {name} has free. Lower OLLAMA_CONTEXT_LENGTH, or {other_model}."
            ),
            Self::BadRequest(status, parameter) => {
                let about = parameter.as_ref().map_or(String::new(), |name| format!(", about {name}"));
                format!(
                    "{name} rejected the request ({status}{about}). Check that {model} supports JSON schemas, or \
                     {other_model}."
                )
            }
            Self::Server(status) => {
                format!("{name} is unavailable ({status}). Try again later, or {other_model}.")
            }
            Self::NotTheApi => format!("{address} did not answer as {name}'s API does. Check {base_url}."),
            Self::TooLarge => {
                format!(
                    "{name}'s reply is larger than the limit of {} MiB. Check {base_url}.",
                    MAX_REPLY_BYTES >> 20
                )
            }
            Self::Truncated => format!(
                "The reply was truncated at the model's length limit, so none of it was used. Ask for less, or \
                 {other_model}."
            ),
            Self::Filtered => format!("{name}'s content filter stopped the reply. Reword the request."),
            Self::Refused(reason) => format!("The model refused: {}", clip(reason, MAX_REASON_BYTES)),
            Self::Invalid(problem) => format!(
                "{model} gave an invalid reply twice: {}. Try again, or {other_model}.",
                clip(problem, MAX_REASON_BYTES)
            ),
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn parameter(error: &Value) -> Option<String> {
    let is_name = |name: &&str| name.len() <= 40 && name.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
    error["param"].as_str().filter(is_name).map(str::to_owned)
}
