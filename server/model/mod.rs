//! Language model providers. A model only ever proposes text.
#![allow(unused)]

use crate::config::Settings;
use crate::error::Result;

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub system: String,
    pub user: String,
    /// For variety between attempts; `LLM_TEMPERATURE` beats it, and models that reject one never get it.
    pub temperature: Option<f64>,
}

/// Cheap to clone. Dropping a request's future cancels it.
#[derive(Clone)]
pub struct Model {}

impl Model {
    /// With no provider, the error says how to set one up. Makes no network call.
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        todo!()
    }
    /// The provider and the model's name.
    pub fn describe(&self) -> String {
        todo!()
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
        todo!()
    }
    /// The embedding model's name, if this provider has one.
    pub fn embedding_model(&self) -> Option<String> {
        todo!()
    }
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        todo!()
    }
}

/// The Markdown prompts: embedded defaults, overridden one by one from `PROMPT_DIR`.
pub struct Prompts {}

impl Prompts {
    /// Reports a missing placeholder by file and name.
    pub fn load(settings: &Settings) -> Result<Self> {
        todo!()
    }
    /// Fills `{name}` placeholders in one pass, so that values stay text.
    pub fn render(&self, file: &str, values: &[(&str, &str)]) -> String {
        todo!()
    }
}
