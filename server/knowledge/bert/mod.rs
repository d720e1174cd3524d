//! A sentence-transformers BERT model, run on the CPU.

mod network;
mod weights;

use std::num::NonZero;
use std::path::Path;

use ndarray::{Array2, Axis};
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use self::network::{Config, Network};
use self::weights::Weights;
use super::Fallible;
use crate::cores;
use crate::error::{Error, Result};

/// Bounds the memory of one pass.
const MAX_BATCH: usize = 16;
/// Leaves room for the special tokens, whatever a model's files say.
const MIN_TOKENS: usize = 8;

pub struct Encoder {
    network: Network,
    tokenizer: Tokenizer,
    /// Whether a text's vector is its first token's, and not the mean of all.
    pools_first_token: bool,
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self> {
        Self::read(folder).map_err(|error| {
            Error::bad_input(format!(
                "Cannot load the embedding model in {}: {error}. It must be a BERT model with config.json, \
                 tokenizer.json and model.safetensors. Delete a damaged download to fetch it again.",
                folder.display()
            ))
        })
    }

    pub fn dimensions(&self) -> usize {
        self.network.config.hidden_size
    }

    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        self.embed_all(texts)
            .map_err(|error| Error::unavailable(format!("The embedding model failed: {error}.")))
    }

    fn read(folder: &Path) -> Fallible<Self> {
        let bytes = |name: &str| std::fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"));
        let optional = |name| bytes(name).ok().and_then(|json| serde_json::from_slice::<Value>(&json).ok());
        let config: Value = serde_json::from_slice(&bytes("config.json")?)?;
        if let Some(kind) = config["model_type"].as_str().filter(|&kind| kind != "bert") {
            return Err(format!("its type is {kind}").into());
        }
        let config: Config = serde_json::from_value(config)?;
        let trained_length =
            optional("sentence_bert_config.json").and_then(|json| json["max_seq_length"].as_u64());
        let max_length =
            config.max_position_embeddings.min(trained_length.map_or(usize::MAX, |n| n as usize));
        let truncation = TruncationParams { max_length: max_length.max(MIN_TOKENS), ..Default::default() };
        let mut tokenizer = Tokenizer::from_bytes(bytes("tokenizer.json")?)?;
        tokenizer.with_padding(None).with_truncation(Some(truncation))?;
        let weights = Weights::open(&folder.join("model.safetensors"))
            .map_err(|error| format!("model.safetensors: {error}"))?;
        let pooling = optional("1_Pooling/config.json").unwrap_or_default();
        Ok(Self {
            network: Network::load(config, weights)?,
            tokenizer,
            pools_first_token: pooling["pooling_mode_cls_token"] == true,
        })
    }

    fn embed_all(&self, texts: &[String]) -> Fallible<Vec<Vec<f32>>> {
        let share = texts.len().div_ceil(std::thread::available_parallelism().map_or(1, NonZero::get));
        let batches =
            cores::map(texts.chunks(share.clamp(1, MAX_BATCH)).collect(), 2, |batch| self.pass(batch));
        Ok(batches.into_iter().collect::<Fallible<Vec<_>>>()?.concat())
    }

    fn pass(&self, texts: &[String]) -> Fallible<Vec<Vec<f32>>> {
        let tokenize = |text: &String| Ok(self.tokenizer.encode_fast(text.trim(), true)?.get_ids().to_vec());
        let tokens: Vec<Vec<u32>> = texts.iter().map(tokenize).collect::<Fallible<_>>()?;
        Ok(self.network.forward(&tokens)?.iter().map(|states| self.pool(states)).collect())
    }

    /// At unit length, the sum is the same as the mean.
    fn pool(&self, states: &Array2<f32>) -> Vec<f32> {
        let pooled = if self.pools_first_token { states.row(0).to_owned() } else { states.sum_axis(Axis(0)) };
        let length = pooled.dot(&pooled).sqrt();
        (pooled / length).to_vec()
    }
}
