//! Each provider's parameters, error bodies and retries.

use serde_json::{Value, json};

use crate::support::provider::{Api, KEY, Provider, Reply, command, plan};
use crate::support::{Output, Workspace, guide};

const APIS: [Api; 4] = [Api::OpenAi, Api::OpenRouter, Api::Gemini, Api::Ollama];

fn ask(workspace: &Workspace, flags: &[&str]) -> Output {
    workspace.mdstep(&[&["ask", "list the files", "--dry-run"], flags].concat())
}

fn pausing(status: u16, retry_after: &str) -> Reply {
    let body = json!({ "error": { "code": status, "message": "slow down" } });
    Reply::Raw(status, vec![("Retry-After", retry_after.to_owned())], body.to_string().into())
}

#[test]
fn each_provider_gets_its_own_path_and_parameters() {
    let expected = [
        ("/v1/chat/completions", "max_completion_tokens", "max_tokens"),
        ("/api/v1/chat/completions", "max_tokens", "max_completion_tokens"),
        ("/v1beta/openai/chat/completions", "max_tokens", "max_completion_tokens"),
        ("/v1/chat/completions", "max_tokens", "max_completion_tokens"),
    ];
    for (api, (path, limit, other_limit)) in APIS.into_iter().zip(expected) {
        let provider = Provider::start(api);
        provider.reply(command("ls"));
        ask(&provider.workspace().env("OPENAI_ORG_ID", "org-1"), &[]).exits(0).prints("ls\n");
        let request = &provider.chats()[0];
        assert_eq!(request.path, path);
        assert!(request.body[limit].is_u64());
        assert!([other_limit, "tools"].iter().all(|name| request.body.get(name).is_none()));
        for name in ["temperature", "reasoning_effort"] {
            assert_eq!(request.body.get(name).is_some(), api == Api::Ollama, "{name}");
        }
        assert_eq!(request.body["provider"]["require_parameters"] == true, api == Api::OpenRouter);
        assert_eq!(request.headers["authorization"] == format!("Bearer {KEY}"), api != Api::Ollama);
        assert!(!request.headers.contains_key("openai-organization"));
    }
}

#[test]
fn a_flag_beats_the_variable_which_beats_detection() {
    let providers = APIS.map(Provider::start);
    let chosen = |set_up: &[usize], variable: &str, flags: &[&str]| {
        let workspace = set_up.iter().fold(Workspace::default(), |w, &index| providers[index].connect(w));
        ask(&workspace.env("LLM_PROVIDER", variable), flags).exits(0).stdout
    };
    for (provider, api) in providers.iter().zip(APIS) {
        provider.answer_with(move |_| command(&format!("echo {api:?}")).into());
    }
    assert_eq!(chosen(&[0, 1, 2, 3], "", &[]), "echo OpenRouter\n");
    assert_eq!(chosen(&[0, 2, 3], "", &[]), "echo OpenAi\n");
    assert_eq!(chosen(&[2, 3], "", &[]), "echo Gemini\n");
    assert_eq!(chosen(&[0, 1, 2, 3], "ollama", &[]), "echo Ollama\n");
    assert_eq!(chosen(&[0, 1, 2, 3], "ollama", &["--provider", "google"]), "echo Gemini\n");
}

#[test]
fn the_model_flag_beats_the_providers_variable() {
    let provider = Provider::replying([command("ls"), command("ls")]);
    let workspace = provider.workspace().env("OPENAI_MODEL", "from-variable");
    ask(&workspace, &[]).exits(0);
    ask(&workspace, &["--model", "from-flag"]).exits(0);
    let models: Vec<Value> = provider.chats().iter().map(|chat| chat.body["model"].clone()).collect();
    assert_eq!(models, ["from-variable", "from-flag"]);
}

#[test]
fn ollamas_address_may_be_written_in_any_usual_way() {
    let provider = Provider::start(Api::Ollama);
    provider.answer_with(|_| command("ls").into());
    let url = &provider.url;
    for address in [format!("{url}/"), format!("{url}/v1/"), url.replace("http://", "")] {
        ask(&Workspace::default().env("OLLAMA_BASE_URL", address), &[]).exits(0);
    }
    assert!(provider.chats().iter().all(|chat| chat.path == "/v1/chat/completions"));
}

#[test]
fn without_a_provider_the_features_say_how_to_get_one_and_the_rest_works() {
    let workspace = Workspace::with_guide(&guide(&["echo hi"]));
    ask(&workspace, &[]).exits(2).says("OPENAI_API_KEY").says("OLLAMA_MODEL");
    workspace.mdstep(&["plan", "do a thing"]).exits(2).says("No model provider");
    ask(&workspace, &["--provider", "gemini"]).exits(2).says("GEMINI_API_KEY");
    ask(&workspace, &["--provider", "other"]).exits(2).says("openrouter");
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).prints("hi\n");
    ask(&workspace.env("OPENAI_API_KEY", "sk-with space…"), &[]).exits(2).says("Copy the key again");
}

#[test]
fn schemas_are_strict_at_every_level() {
    fn check(schema: &Value) {
        let documented_by_all =
            ["type", "description", "properties", "required", "additionalProperties", "items", "anyOf"];
        assert!(
            schema.as_object().unwrap().keys().all(|key| documented_by_all.contains(&key.as_str())),
            "{schema}"
        );
        match schema["anyOf"].as_array() {
            Some(variants) => variants.iter().for_each(check),
            None => assert!(schema["type"].is_string(), "{schema}"),
        }
        if let Some(properties) = schema["properties"].as_object() {
            assert_eq!(schema["additionalProperties"], false);
            assert_eq!(schema["required"], json!(properties.keys().collect::<Vec<_>>()));
            properties.values().for_each(check);
        }
        schema.get("items").into_iter().for_each(check);
    }
    let provider = Provider::replying([command("ls"), plan(&["ls"])]);
    ask(&provider.workspace(), &[]).exits(0);
    provider.workspace().mdstep(&["plan", "list the files"]).exits(0);
    for chat in provider.chats() {
        assert_eq!(chat.body["response_format"]["json_schema"]["strict"], true);
        assert_eq!(
            chat.schema()["properties"]["refusal"]["anyOf"],
            json!([{ "type": "string" }, { "type": "null" }])
        );
        check(chat.schema());
    }
    assert!(provider.chats()[1].schema()["properties"]["steps"]["items"]["properties"]["title"].is_object());
}

#[test]
fn a_rejected_temperature_is_dropped() {
    let rejection = Reply::Error(400, "Unsupported value: 'temperature' does not support 0".to_owned());
    let provider = Provider::replying([rejection, command("ls").into()]);
    ask(&provider.workspace().env("LLM_TEMPERATURE", "0"), &[]).exits(0);
    assert_eq!(provider.chats()[0].body["temperature"], 0.0);
    assert!(provider.chats()[1].body.get("temperature").is_none());
}

#[test]
fn errors_name_the_remedy_and_never_repeat_the_body() {
    let cases = [
        (Api::OpenAi, 401, "Incorrect API key provided", "OPENAI_API_KEY"),
        (Api::OpenAi, 404, "The model does not exist", "OPENAI_MODEL"),
        (Api::OpenAi, 400, "This model's maximum context length is 8 tokens", "too long"),
        (Api::OpenRouter, 402, "Insufficient credits", "out of credit"),
        (Api::OpenRouter, 403, "Flagged", "moderation"),
        (Api::OpenRouter, 400, "x/y is not a valid model ID", "OPENROUTER_MODEL"),
        (Api::Gemini, 400, "API key not valid", "GEMINI_API_KEY"),
        (Api::Ollama, 404, "model not found", "ollama pull"),
    ];
    for (api, status, message, remedy) in cases {
        let provider = Provider::start(api);
        provider.reply(Reply::Error(status, format!("{message}: {KEY} CANARY")));
        let output = ask(&provider.workspace(), &[]).exits(2).prints("").says(remedy);
        assert!(!output.stderr.contains(KEY) && !output.stderr.contains("CANARY"), "{output:?}");
        assert_eq!(provider.chats().len(), 1, "{message}");
    }
}

#[test]
fn temporary_failures_are_retried_in_every_shape() {
    let in_mid_generation = json!({ "error": { "code": 502, "message": "Provider returned error" } });
    let cases = APIS.map(|api| (api, Reply::Error(429, "slow down".to_owned()))).into_iter().chain([
        (Api::OpenRouter, Reply::json(200, &in_mid_generation)),
        (Api::OpenRouter, pausing(402, "0")),
        (Api::OpenAi, Reply::Raw(503, Vec::new(), b"<html>down</html>".to_vec())),
    ]);
    for (api, failure) in cases {
        let provider = Provider::start(api);
        provider.reply(failure).reply(command("ls"));
        ask(&provider.workspace(), &[]).exits(0).prints("ls\n");
    }
}

#[test]
fn retries_end_at_the_limit_an_empty_quota_or_a_long_pause() {
    let no_quota = json!({ "error": { "message": "x", "type": "insufficient_quota", "code": "x" } });
    let cases = [
        (Reply::Error(500, "oops".to_owned()), "unavailable", 2),
        (Reply::json(429, &no_quota), "out of credit or quota", 1),
        (pausing(429, "3600"), "in 1h", 1),
    ];
    for (reply, message, requests) in cases {
        let provider = Provider::start(Api::OpenAi);
        provider.answer_with(move |_| reply.clone());
        ask(&provider.workspace().env("OPENAI_MAX_RETRIES", "1"), &[]).exits(2).says(message);
        assert_eq!(provider.chats().len(), requests, "{message}");
    }
}

#[test]
fn a_silent_provider_times_out() {
    for (variable, value) in [("OPENAI_TIMEOUT_MS", "100"), ("PLAN_TIMEOUT", "1")] {
        let provider = Provider::replying([Reply::Silence]);
        let workspace = provider.workspace().env(variable, value).env("OPENAI_MAX_RETRIES", "0");
        ask(&workspace, &[]).exits(124).says(variable);
    }
}

#[test]
fn an_invalid_reply_is_retried_once_with_its_error() {
    let broken = || Reply::Content("Sure! Run ls.".to_owned(), "stop");
    let provider = Provider::replying([broken(), command("ls").into(), broken(), broken()]);
    ask(&provider.workspace(), &[]).exits(0).prints("ls\n");
    let retry = provider.chats()[1].body["messages"][1]["content"].to_string();
    assert!(retry.contains("not valid JSON") && retry.contains("list the files"), "{retry}");
    ask(&provider.workspace(), &[]).exits(2).prints("").says("invalid reply twice");
    assert_eq!(provider.chats().len(), 4);
}

#[test]
fn a_truncated_refused_or_foreign_reply_never_becomes_a_plan() {
    let whole = plan(&["touch marker"]).to_string();
    let cases = [
        (Reply::Content(whole.clone(), "length"), "truncated"),
        (Reply::Content(whole, "content_filter"), "content filter"),
        (Reply::Refusal("I cannot help with that."), "I cannot help with that."),
        (json!({ "title": null, "steps": null, "refusal": "It is harmful." }).into(), "It is harmful."),
        (Reply::page("text/html", "<html>Log in</html>"), "OPENAI_BASE_URL"),
        (Reply::page("application/json", vec![b' '; 9 << 20]), "larger than the limit"),
    ];
    for (reply, message) in cases {
        let provider = Provider::replying([reply]);
        let workspace = provider.workspace();
        workspace.mdstep(&["plan", "make a marker", "--output", "plan.md"]).exits(2).says(message);
        assert!(!workspace.has("plan.md"));
    }
}

#[test]
fn the_example_settings_name_the_default_models() {
    let example = include_str!("../../config/.env.example");
    let defaults: toml::Table = include_str!("../../config/models.toml").parse().unwrap();
    for (provider, values) in &defaults {
        let line = format!("#{}_MODEL={}\n", provider.to_uppercase(), values["model"].as_str().unwrap());
        assert!(example.contains(&line), "{line}");
    }
}
