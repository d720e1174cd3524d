//! Chooses the provider, its address and its model from the settings.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;
use std::time::Duration;

use url::Url;

use crate::config::Settings;
use crate::error::{Error, Result};

const DEFAULT_RETRIES: usize = 3;
/// Far below what hosted models take, which bounds the cost of one request.
const HOSTED_CONTEXT_TOKENS: usize = 64_000;
const OLLAMA_CONTEXT_TOKENS: usize = 4096;
const OLLAMA_PORT: u16 = 11434;
/// Reasoning counts against this, so it is well above the size of any plan.
const MAX_REPLY_TOKENS: usize = 16_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    OpenRouter,
    OpenAi,
    Gemini,
    Ollama,
}

/// Holds the key, so it has no `Debug`.
pub struct Endpoint {
    pub provider: Provider,
    pub base: Url,
    pub key: String,
    pub model: String,
    pub embedding_model: Option<String>,
    pub context_tokens: usize,
    pub retries: usize,
    /// For one HTTP request.
    pub timeout: Option<Duration>,
    /// For one answer, with all its retries.
    pub deadline: Duration,
}

#[derive(serde::Deserialize)]
struct Defaults {
    base_url: String,
    model: String,
    embedding_model: Option<String>,
}

/// What the user set for one provider.
struct Given<'a> {
    key: Option<&'a str>,
    model: Option<&'a str>,
    base_url: Option<&'a str>,
}

impl Endpoint {
    pub fn choose(settings: &Settings) -> Result<Self> {
        let provider = match set(&settings.llm_provider) {
            Some(name) => Provider::named(name)?,
            None => Provider::detect(settings)?,
        };
        let (given, defaults) = (provider.given(settings), provider.defaults()?);
        let (openai, ollama) = (provider == Provider::OpenAi, provider == Provider::Ollama);
        let embedding_model = (set(&settings.ollama_embedding_model).filter(|_| ollama))
            .or(set(&settings.embedding_model))
            .map(str::to_owned);
        let openai_timeout = settings.openai_timeout_ms.filter(|_| openai).map(Duration::from_millis);
        Ok(Self {
            provider,
            key: provider.checked_key(given.key)?,
            base: provider.checked_base(given.base_url.unwrap_or(&defaults.base_url))?,
            model: set(&settings.llm_model).or(given.model).unwrap_or(&defaults.model).to_owned(),
            embedding_model: embedding_model.or(defaults.embedding_model),
            context_tokens: if ollama {
                settings.ollama_context_length.unwrap_or(OLLAMA_CONTEXT_TOKENS)
            } else {
                HOSTED_CONTEXT_TOKENS
            },
            retries: settings.openai_max_retries.filter(|_| openai).unwrap_or(DEFAULT_RETRIES),
            timeout: openai_timeout.or(settings.llm_request_timeout).filter(|limit| !limit.is_zero()),
            deadline: if settings.plan_timeout.is_zero() { Duration::MAX } else { settings.plan_timeout },
        })
    }

    pub fn reply_tokens(&self) -> usize {
        (self.context_tokens * 3 / 8).min(MAX_REPLY_TOKENS)
    }

    pub fn is_openai_reasoning_model(&self) -> bool {
        match self.provider {
            Provider::OpenAi => !self.model.starts_with("gpt-4"),
            Provider::OpenRouter => {
                self.model.strip_prefix("openai/").is_some_and(|m| !m.starts_with("gpt-4"))
            }
            Provider::Gemini | Provider::Ollama => false,
        }
    }
}

impl Provider {
    const BY_PREFERENCE: [Self; 4] = [Self::OpenRouter, Self::OpenAi, Self::Gemini, Self::Ollama];

    pub fn id(self) -> &'static str {
        ["openrouter", "openai", "gemini", "ollama"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["OpenRouter", "OpenAI", "Gemini", "Ollama"][self as usize]
    }

    /// The name of one of its settings, such as `OPENAI_MODEL`.
    pub fn variable(self, suffix: &str) -> String {
        format!("{}_{suffix}", self.id().to_uppercase())
    }

    fn named(name: &str) -> Result<Self> {
        let id = if name.eq_ignore_ascii_case("google") { "gemini" } else { name };
        Self::BY_PREFERENCE.into_iter().find(|provider| provider.id().eq_ignore_ascii_case(id)).ok_or_else(|| {
            Error::bad_input(format!(
                "There is no provider named \"{name}\". Set --provider or LLM_PROVIDER to openai, openrouter, \
                 gemini or ollama."
            ))
        })
    }

    fn detect(settings: &Settings) -> Result<Self> {
        let is_set_up = |provider: &Self| {
            let given = provider.given(settings);
            given.key.is_some() || (*provider == Self::Ollama && given.base_url.or(given.model).is_some())
        };
        Self::BY_PREFERENCE.into_iter().find(is_set_up).ok_or_else(|| {
            Error::bad_input(format!(
                "No model provider is set up. Set OPENAI_API_KEY, OPENROUTER_API_KEY or GEMINI_API_KEY, or \
                 OLLAMA_MODEL for a local model, in the environment or in {}.",
                settings.config_dir.join(".env").display()
            ))
        })
    }

    fn given(self, s: &Settings) -> Given<'_> {
        let (key, model, base_url) = match self {
            Self::OpenRouter => (&s.openrouter_api_key, &s.openrouter_model, &s.openrouter_base_url),
            Self::OpenAi => (&s.openai_api_key, &s.openai_model, &s.openai_base_url),
            Self::Gemini => (&s.gemini_api_key, &s.gemini_model, &s.gemini_base_url),
            Self::Ollama => (&None, &s.ollama_model, &s.ollama_base_url),
        };
        Given { key: set(key), model: set(model), base_url: set(base_url) }
    }

    fn defaults(self) -> Result<Defaults> {
        toml::from_str::<BTreeMap<String, Defaults>>(include_str!("../../config/models.toml"))
            .ok()
            .and_then(|mut all| all.remove(self.id()))
            .ok_or_else(|| Error::unavailable(format!("This build has no defaults for {}.", self.title())))
    }

    fn checked_key(self, key: Option<&str>) -> Result<String> {
        let variable = self.variable("API_KEY");
        match key {
            // Ollama ignores it.
            None if self == Self::Ollama => Ok("ollama".to_owned()),
            None => Err(Error::bad_input(format!("{} needs a key. Set {variable}.", self.title()))),
            Some(key) if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(key.to_owned()),
            Some(_) => Err(Error::bad_input(format!(
                "{variable} holds a space or a character that no key has. Copy the key again."
            ))),
        }
    }

    fn checked_base(self, base: &str) -> Result<Url> {
        let base = base.trim_end_matches('/');
        let base =
            if self == Self::Ollama { ollama_base(base.trim_end_matches("/v1")) } else { base.to_owned() };
        Url::parse(&base).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            let variable = self.variable("BASE_URL");
            Error::bad_input(format!("{variable} is not a web address. Start it with http:// or https://."))
        })
    }
}

/// People write its address as Ollama's own tools take it: with no scheme, the host and the port are both optional.
fn ollama_base(address: &str) -> String {
    if address.contains("://") {
        return format!("{address}/v1");
    }
    let (server, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let server = match server.rsplit_once(':') {
        _ if server.parse::<Ipv6Addr>().is_ok() => format!("[{server}]:{OLLAMA_PORT}"),
        Some(("", port)) => format!("127.0.0.1:{port}"),
        Some((_, port)) if !port.ends_with(']') => server.to_owned(),
        _ => format!("{server}:{OLLAMA_PORT}"),
    };
    format!("http://{server}{path}/v1")
}

fn set(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}
