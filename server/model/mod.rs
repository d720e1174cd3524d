//! Language model providers. A model only ever proposes text.

mod embeddings;
mod fault;
mod prompts;
mod provider;
mod reply;
mod schema;
mod transport;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

pub use prompts::Prompts;

use self::fault::Fault;
use self::provider::{Endpoint, Provider};
use crate::config::Settings;
use crate::error::{Error, Exit, Result};
use crate::secrets::{Masker, StandIns};

/// A cautious figure: English takes about four bytes a token, and Japanese about three.
const BYTES_PER_TOKEN: usize = 3;
/// Given none, Ollama's `/v1` uses 1, whatever the model's own setting. That is too loose for commands.
const OLLAMA_TEMPERATURE: f64 = 0.2;

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub system: String,
    pub user: String,
    /// For variety between attempts; `LLM_TEMPERATURE` beats it, and models that reject one never get it.
    pub temperature: Option<f64>,
}

#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    /// The model answered, but unusably. Asking again at another temperature may help.
    pub is_bad_reply: bool,
}

/// Cheap to clone. Dropping a request's future cancels it.
#[derive(Clone)]
pub struct Model {
    shared: Arc<Shared>,
    max_items: Option<usize>,
}

struct Shared {
    endpoint: Endpoint,
    /// Made on first use, because loading certificates is slow.
    client: OnceCell<reqwest::Client>,
    masker: Masker,
    temperature: Option<f64>,
    /// The optional parameters that this model has turned down.
    rejected: Mutex<Vec<&'static str>>,
}

impl Model {
    /// With no provider, the error says how to set one up. Makes no network call.
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        let shared = Arc::new(Shared {
            endpoint: Endpoint::choose(settings)?,
            client: OnceCell::new(),
            masker: settings.masker(),
            temperature: settings.llm_temperature,
            rejected: Mutex::default(),
        });
        Ok(Self { shared, max_items: None })
    }

    /// Small local models add to a list until they are cut off. Only Ollama is told: some hosts reject the keyword.
    #[must_use]
    pub fn with_lists_of_at_most(self, items: usize) -> Self {
        Self { max_items: (self.shared.endpoint.provider == Provider::Ollama).then_some(items), ..self }
    }

    /// The provider and the model's name.
    pub fn describe(&self) -> String {
        format!("{} ({})", self.provider(), self.name())
    }

    /// As `--provider` spells it.
    pub fn provider(&self) -> &'static str {
        self.shared.endpoint.provider.id()
    }

    pub fn name(&self) -> &str {
        &self.shared.endpoint.model
    }

    /// Where requests go, without any login or path.
    pub fn address(&self) -> String {
        self.shared.endpoint.base.origin().ascii_serialization()
    }

    /// How many bytes of prompt leave room for the reply. Ollama silently drops what does not fit.
    pub fn prompt_budget(&self) -> usize {
        let endpoint = &self.shared.endpoint;
        endpoint.context_tokens.saturating_sub(endpoint.reply_tokens()).saturating_mul(BYTES_PER_TOKEN)
    }

    /// Asks for `T` under a strict schema, and retries once with the error if the reply does not parse or validate.
    pub async fn complete<T>(
        &self,
        prompt: &Prompt,
        validate: impl Fn(&T) -> Result<(), String> + Send + Sync,
    ) -> Result<T>
    where
        T: serde::de::DeserializeOwned + schemars::JsonSchema + Send,
    {
        Ok(self.attempt(prompt, validate).await?)
    }

    /// [`Self::complete`], for a caller that may ask again.
    pub async fn attempt<T>(
        &self,
        prompt: &Prompt,
        validate: impl Fn(&T) -> Result<(), String> + Send + Sync,
    ) -> Result<T, Failure>
    where
        T: serde::de::DeserializeOwned + schemars::JsonSchema + Send,
    {
        let format = schema::response_format::<T>(self.max_items);
        let mut stand_ins = StandIns::default();
        let mut hide = |text: &str| stand_ins.hide(&self.shared.masker.mask(text));
        let mut prompt = Prompt { system: hide(&prompt.system), user: hide(&prompt.user), ..*prompt };
        prompt.system.extend(stand_ins.explanation().map(|explanation| format!("\n{explanation}")));
        let read = |content: String| {
            reply::parse(&stand_ins.reveal(&content)).and_then(|value| validate(&value).map(|()| value))
        };
        self.in_time(async {
            let problem = match read(self.chat(&prompt, &format).await?) {
                Ok(value) => return Ok(value),
                Err(problem) => self.shared.masker.mask_strictly(&problem),
            };
            // One message rather than a longer conversation, from which Ollama would drop the task first.
            let user = format!("{}\n\nYour last reply was invalid: {problem}. Answer again.", prompt.user);
            read(self.chat(&Prompt { user, ..prompt.clone() }, &format).await?).map_err(Fault::Invalid)
        })
        .await
    }

    async fn chat(&self, prompt: &Prompt, format: &Value) -> Result<String, Fault> {
        loop {
            let body = self.request(prompt, format);
            let fault = match self.post("chat/completions", &body).await {
                Ok(completion) => return reply::content(&completion),
                Err(fault) => fault,
            };
            let Some(parameter) = fault.suspect().filter(|&name| body.get(name).is_some()) else {
                return Err(fault);
            };
            self.shared.rejected.lock().push(parameter);
        }
    }

    fn temperature(&self, prompt: &Prompt) -> Option<f64> {
        let endpoint = &self.shared.endpoint;
        // OpenAI's reasoning models take none, so a mere preference is not worth a failed request.
        let preference = prompt.temperature.filter(|_| !endpoint.is_openai_reasoning_model());
        let default = (endpoint.provider == Provider::Ollama).then_some(OLLAMA_TEMPERATURE);
        self.shared.temperature.or(preference).or(default)
    }

    fn request(&self, prompt: &Prompt, format: &Value) -> Value {
        let endpoint = &self.shared.endpoint;
        let messages: Vec<Value> = [("system", &prompt.system), ("user", &prompt.user)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(role, text)| json!({ "role": role, "content": text }))
            .collect();
        let mut body = json!({ "model": endpoint.model, "messages": messages, "response_format": format });
        let limit =
            if endpoint.provider == Provider::OpenAi { "max_completion_tokens" } else { "max_tokens" };
        body[limit] = endpoint.reply_tokens().into();
        if endpoint.provider == Provider::OpenRouter {
            // Otherwise it may route to a host that ignores the schema.
            body["provider"] = json!({ "require_parameters": true });
        }
        let optional = [
            ("temperature", self.temperature(prompt).map(Value::from)),
            // Otherwise a thinking model spends the small cap on its thoughts, and never answers.
            ("reasoning_effort", (endpoint.provider == Provider::Ollama).then(|| "none".into())),
        ];
        for (name, value) in optional {
            if let Some(value) = value.filter(|_| !self.shared.rejected.lock().contains(&name)) {
                body[name] = value;
            }
        }
        body
    }

    async fn post(&self, path: &str, body: &Value) -> Result<Value, Fault> {
        let Shared { client, endpoint, .. } = &*self.shared;
        let client = client.get_or_try_init(|| async { transport::connect(endpoint) }).await?;
        transport::post(client, endpoint, path, body).await
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Failure> {
        let Shared { endpoint, masker, .. } = &*self.shared;
        let limit = endpoint.deadline;
        let result = tokio::time::timeout(limit, work).await.unwrap_or(Err(Fault::Deadline(limit)));
        result.map_err(|fault| {
            let timed_out = matches!(fault, Fault::Deadline(_) | Fault::Timeout(_));
            let exit = if timed_out { Exit::Timeout } else { Exit::BadInput };
            Failure {
                error: Error::new(exit, masker.mask(&fault.explain(endpoint))),
                is_bad_reply: matches!(fault, Fault::Truncated | Fault::Invalid(_)),
            }
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_bad_reply: false }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
