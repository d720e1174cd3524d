//! A sentence-transformers BERT model, run on the CPU.

use std::path::Path;

use candle_core::{Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config, DTYPE};
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::Fallible;
use crate::error::{Error, Result};

/// Bounds the memory of one pass.
const MAX_BATCH: usize = 16;
/// Leaves room for the special tokens, whatever a model's files say.
const MIN_TOKENS: usize = 8;

pub struct Encoder {
    model: BertModel,
    tokenizer: Tokenizer,
    dimensions: usize,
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
        self.dimensions
    }

    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        self.embed_all(texts)
            .map_err(|error| Error::unavailable(format!("The embedding model failed: {error}.")))
    }

    fn read(folder: &Path) -> Fallible<Self> {
        let bytes = |name: &str| std::fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"));
        let optional = |name| bytes(name).ok().and_then(|json| serde_json::from_slice::<Value>(&json).ok());
        let config: Config = serde_json::from_slice(&bytes("config.json")?)?;
        if let Some(kind) = config.model_type.as_ref().filter(|&kind| kind != "bert") {
            return Err(format!("its type is {kind}").into());
        }
        let trained_length =
            optional("sentence_bert_config.json").and_then(|json| json["max_seq_length"].as_u64());
        let max_length =
            config.max_position_embeddings.min(trained_length.map_or(usize::MAX, |n| n as usize));
        let truncation = TruncationParams { max_length: max_length.max(MIN_TOKENS), ..Default::default() };
        let mut tokenizer = Tokenizer::from_bytes(bytes("tokenizer.json")?)?;
        tokenizer.with_padding(None).with_truncation(Some(truncation))?;
        let weights =
            VarBuilder::from_buffered_safetensors(bytes("model.safetensors")?, DTYPE, &Device::Cpu)?;
        let pooling = optional("1_Pooling/config.json").unwrap_or_default();
        Ok(Self {
            model: BertModel::load(weights, &config)?,
            tokenizer,
            dimensions: config.hidden_size,
            pools_first_token: pooling["pooling_mode_cls_token"] == true,
        })
    }

    /// Only texts of one length share a pass, so no time goes on padding.
    fn embed_all(&self, texts: &[String]) -> Fallible<Vec<Vec<f32>>> {
        let tokenize = |text: &String| Ok(self.tokenizer.encode_fast(text.trim(), true)?.get_ids().to_vec());
        let tokens: Vec<Vec<u32>> = texts.iter().map(tokenize).collect::<Fallible<_>>()?;
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&text| tokens[text].len());
        let mut vectors = vec![Vec::new(); texts.len()];
        let equally_long = order.chunk_by(|&a, &b| tokens[a].len() == tokens[b].len());
        for batch in equally_long.flat_map(|texts| texts.chunks(MAX_BATCH)) {
            let ids = Tensor::new(
                batch.iter().map(|&text| tokens[text].clone()).collect::<Vec<_>>(),
                &Device::Cpu,
            )?;
            for (&text, vector) in batch.iter().zip(self.pass(&ids)?) {
                vectors[text] = vector;
            }
        }
        Ok(vectors)
    }

    fn pass(&self, ids: &Tensor) -> candle_core::Result<Vec<Vec<f32>>> {
        let states = self.model.forward(ids, &ids.zeros_like()?, None)?;
        let pooled = if self.pools_first_token { states.i((.., 0))? } else { states.mean(1)? };
        pooled.broadcast_div(&pooled.sqr()?.sum_keepdim(1)?.sqrt()?)?.to_vec2()
    }
}
