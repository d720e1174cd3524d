//! A provider's embeddings.

use serde_json::json;

use super::Model;
use super::fault::Fault;
use crate::error::{Error, Result};
use crate::text::clip;

/// With no more than a token to a byte, these keep within OpenAI's limits for an input and a request.
const MAX_INPUT_BYTES: usize = 8000;
const BATCH: usize = 32;

#[derive(serde::Deserialize)]
struct Reply {
    data: Vec<Row>,
}

#[derive(serde::Deserialize)]
struct Row {
    /// Gemini leaves out a zero.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Model {
    /// The embedding model's name, if this provider has one.
    pub fn embedding_model(&self) -> Option<String> {
        self.shared.endpoint.embedding_model.clone()
    }

    /// One vector for each text, in order.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let provider = self.shared.endpoint.provider.title();
        let model = self.embedding_model().ok_or_else(|| {
            Error::bad_input(format!("No embedding model is set for {provider}. Set EMBEDDING_MODEL."))
        })?;
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in texts.chunks(BATCH) {
            let request = async {
                match self.embed_batch(&model, batch).await {
                    Err(Fault::NoSuchModel) => Ok(None),
                    result => result.map(Some),
                }
            };
            vectors.extend(self.in_time(request).await?.ok_or_else(|| {
                Error::bad_input(format!(
                    "{provider} has no embedding model named {model}. Set EMBEDDING_MODEL."
                ))
            })?);
        }
        Ok(vectors)
    }

    async fn embed_batch(&self, model: &str, texts: &[String]) -> Result<Vec<Vec<f32>>, Fault> {
        // An empty input fails the whole request.
        let prepare = |text: &String| match text.as_str() {
            "" => " ".to_owned(),
            text => clip(&self.shared.masker.mask_strictly(text), MAX_INPUT_BYTES),
        };
        let body = json!({ "model": model, "input": texts.iter().map(prepare).collect::<Vec<_>>() });
        let reply = self.post("embeddings", &body).await?;
        let Reply { mut data } = serde_json::from_value(reply).map_err(|_| Fault::NotTheApi)?;
        if data.len() != texts.len() || data.iter().any(|row| row.embedding.is_empty()) {
            return Err(Fault::NotTheApi);
        }
        data.sort_by_key(|row| row.index);
        Ok(data.into_iter().map(|row| row.embedding).collect())
    }
}
