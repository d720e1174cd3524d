//! Reads a chat completion, leniently about its envelope and strictly about its content.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fault::Fault;

/// The text of a reply that was neither refused nor cut short.
pub fn content(completion: &Value) -> Result<String, Fault> {
    let choices = completion["choices"].as_array().ok_or(Fault::NotTheApi)?;
    let choice = choices.first().unwrap_or(&Value::Null);
    let message = &choice["message"];
    if let Some(reason) = message["refusal"].as_str().filter(|reason| !reason.trim().is_empty()) {
        return Err(Fault::Refused(reason.to_owned()));
    }
    match choice["finish_reason"].as_str().unwrap_or_default().to_lowercase().as_str() {
        "length" | "max_tokens" => return Err(Fault::Truncated),
        "error" => return Err(Fault::Server(502)),
        // Gemini appends its own reason after a colon.
        reason if reason.starts_with("content_filter") || reason == "safety" => return Err(Fault::Filtered),
        _ => {}
    }
    Ok(match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        text => text.as_str().unwrap_or_default().to_owned(),
    })
}

/// The error is written for the model, which gets one more try.
pub fn parse<T: DeserializeOwned>(content: &str) -> Result<T, String> {
    let json = unwrapped(content.trim());
    if json.is_empty() {
        return Err("it is empty".to_owned());
    }
    let value: Value =
        serde_json::from_str(json).map_err(|error| format!("it is not valid JSON ({error})"))?;
    if !value.is_object() {
        return Err("it is not a JSON object".to_owned());
    }
    serde_json::from_value(value).map_err(|error| format!("it does not match the schema ({error})"))
}

/// Hosts that ignore the schema put thoughts before the JSON, or a fence around it.
fn unwrapped(content: &str) -> &str {
    let after_thoughts = content.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let content = after_thoughts.map_or(content, |(_, answer)| answer.trim());
    let fenced = content.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(content, |inner| inner.trim_start_matches("json").trim())
}
