//! What each service really answers when it will not serve a request, and the retry policy that they share.

use std::io::{Read, Write};
use std::net::TcpListener;

use mdstep::config::Settings;
use mdstep::model::Model;
use serde_json::{Value, json};

use crate::support::provider::{Api, Provider, Reply, command};
use crate::support::{Output, Workspace};

fn ask(workspace: &Workspace) -> Output {
    workspace.mdstep(&["ask", "list the files", "--dry-run"])
}

fn gemini_quota(quota_id: &str, limit: u32, retry_delay: &str) -> Reply {
    let metric = "generativelanguage.googleapis.com/generate_content_free_tier_requests";
    let message = format!(
        "You exceeded your current quota, please check your plan and billing details.\n\
         * Quota exceeded for metric: {metric}, limit: {limit}, model: gemini-3.5-flash-lite\nPlease retry in {retry_delay}."
    );
    let details = json!([
        { "@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{ "quotaMetric": metric, "quotaId": quota_id }] },
        { "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": retry_delay },
    ]);
    let error =
        json!({ "code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details });
    Reply::json(429, &json!([{ "error": error }]))
}

fn openai_error(status: u16, kind: &str, code: &str, message: &str) -> Reply {
    Reply::json(
        status,
        &json!({ "error": { "message": message, "type": kind, "param": null, "code": code } }),
    )
}

fn error(status: u16, message: &str) -> Reply {
    Reply::Error(status, message.to_owned())
}

const PER_DAY: &str = "GenerateRequestsPerDayPerProjectPerModel-FreeTier";
const PER_MINUTE: &str = "GenerateRequestsPerMinutePerProjectPerModel-FreeTier";
const NO_ENDPOINTS: &str = "No endpoints found that can handle the requested parameters.";

#[test]
fn an_error_that_will_not_pass_is_reported_at_once_with_its_own_cause() {
    let too_large = "Request too large for gpt-6-luna on tokens per min (TPM): Limit 30000, Requested 41000.";
    let daily =
        "Rate limit reached for gpt-6-luna on requests per day (RPD): Limit 200, Used 200, Requested 1.";
    let country = "unsupported_country_region_territory";
    let cases = [
        (Api::Gemini, gemini_quota(PER_DAY, 20, "41s"), "daily quota"),
        (Api::Gemini, gemini_quota(PER_DAY, 0, "41s"), "has no quota for"),
        (Api::Gemini, error(400, "User location is not supported for the API use."), "country or region"),
        (Api::Gemini, error(400, "Request payload size exceeds the limit: 20971520 bytes."), "too long"),
        (Api::Gemini, error(403, "Your API key was reported as leaked."), "rejected the API key"),
        (
            Api::OpenAi,
            openai_error(429, "tokens", "rate_limit_exceeded", too_large),
            "in a minute. Shorten it",
        ),
        (Api::OpenAi, openai_error(429, "requests", "rate_limit_exceeded", daily), "daily quota"),
        (Api::OpenAi, openai_error(403, "request_forbidden", country, "Not supported"), "country or region"),
        (Api::OpenAi, Reply::Raw(413, Vec::new(), b"<html>Too large</html>".to_vec()), "too long"),
        (Api::OpenRouter, error(429, "Rate limit exceeded: free-models-per-day."), "daily quota"),
        (Api::OpenRouter, error(403, "This model is not available in your region."), "country or region"),
        (Api::OpenRouter, error(403, "Key limit exceeded (total limit)."), "out of credit"),
        (Api::OpenRouter, error(404, NO_ENDPOINTS), "with JSON schemas"),
        (Api::OpenRouter, error(404, "No endpoints found matching your data policy."), "privacy settings"),
        (
            Api::Ollama,
            error(500, "model requires more system memory (5.5 GiB) than is available (2 GiB)"),
            "more memory",
        ),
    ];
    for (api, reply, cause) in cases {
        let provider = Provider::start(api);
        provider.answer_with(move |_| reply.clone());
        ask(&provider.workspace()).exits(2).prints("").says(cause);
        assert_eq!(provider.chats().len(), 1, "{api:?}: {cause}");
    }
}

#[test]
fn geminis_limit_for_a_minute_is_waited_out_unless_that_would_end_in_a_timeout() {
    let provider = Provider::start(Api::Gemini);
    provider.reply(gemini_quota(PER_MINUTE, 10, "0.1s")).reply(command("ls"));
    ask(&provider.workspace()).exits(0).prints("ls\n");
    provider.reply(gemini_quota(PER_MINUTE, 10, "55s"));
    ask(&provider.workspace().env("PLAN_TIMEOUT", "50")).exits(2).says("rate limit").says("in 55s");
    assert_eq!(provider.chats().len(), 3);
}

#[test]
fn a_temperature_that_no_host_on_openrouter_takes_is_dropped() {
    let provider = Provider::start(Api::OpenRouter);
    provider.reply(error(404, NO_ENDPOINTS)).reply(command("ls"));
    ask(&provider.workspace().env("LLM_TEMPERATURE", "0")).exits(0).prints("ls\n");
    let sent: Vec<_> = provider.chats().iter().map(|chat| chat.body.get("temperature").cloned()).collect();
    assert_eq!(sent, [Some(json!(0.0)), None]);
}

#[test]
fn ollama_is_told_not_to_think_and_is_given_a_temperature() {
    let provider = Provider::start(Api::Ollama);
    provider.reply(command("ls")).reply(error(400, "invalid think value: \"none\"")).reply(command("ls"));
    ask(&provider.workspace()).exits(0);
    ask(&provider.workspace().env("LLM_TEMPERATURE", "0.7")).exits(0).prints("ls\n");
    let sent = provider
        .chats()
        .into_iter()
        .map(|chat| json!([chat.body["reasoning_effort"], chat.body["temperature"]]));
    assert_eq!(sent.collect::<Value>(), json!([["none", 0.2], ["none", 0.7], [null, 0.7]]));
}

#[test]
fn an_ollama_host_with_no_scheme_gets_ollamas_port() {
    let cases = [
        ("gpu", "http://gpu:11434"),
        ("gpu/v1/", "http://gpu:11434"),
        ("gpu:8080", "http://gpu:8080"),
        (":8080", "http://127.0.0.1:8080"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:8080", "http://[::1]:8080"),
        ("https://gpu", "https://gpu"),
    ];
    for (given, address) in cases {
        let settings = Settings { ollama_base_url: Some(given.to_owned()), ..Settings::default() };
        assert_eq!(Model::from_settings(&settings).unwrap().address(), address, "{given}");
    }
}

/// Gives each connection the next of these responses, byte for byte.
fn scripted_server(responses: Vec<String>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (response, mut stream) in responses.into_iter().zip(listener.incoming().flatten()) {
            let (mut request, mut byte) = (Vec::new(), [0]);
            while !request.ends_with(b"\r\n\r\n") && stream.read_exact(&mut byte).is_ok() {
                request.push(byte[0]);
            }
            stream.write_all(response.as_bytes()).unwrap();
        }
    });
    url
}

fn response(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn broken_off(body: &str) -> String {
    let whole = response(200, body);
    whole[..whole.len() - body.len() / 2].to_owned()
}

#[test]
fn a_page_is_fetched_again_after_a_failure_that_may_pass_and_no_other() {
    let page = "```sh\necho fetched\n```\n";
    let run = |responses| Workspace::default().mdstep(&["run", &scripted_server(responses), "--yes"]);
    run(vec![response(503, ""), broken_off(page), response(200, page)]).exits(0).prints("fetched\n");
    run(vec![response(404, ""), response(200, page)]).exits(2).says("404");
    run(vec![response(503, ""); 3]).exits(2).says("503").says("Try again later");
}

#[cfg(feature = "embeddings")]
#[test]
fn a_models_download_starts_a_broken_file_again() {
    let config = r#"{"model_type":"read-whole"}"#;
    let mut responses = vec![response(503, ""), broken_off(config), response(200, config)];
    responses.extend([404, 404, 200, 200].map(|status| response(status, "")));
    let workspace = Workspace::default().env("HF_ENDPOINT", scripted_server(responses));
    workspace
        .mdstep(&["knowledge", "prepare", "--model", "own/model"])
        .exits(2)
        .says("its type is read-whole");
}
