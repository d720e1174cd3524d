//! BERT's forward pass: tokens in, and one vector for each token out.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI};
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayViewMut1, s};
use serde::Deserialize;

use super::weights::Weights;
use crate::knowledge::Fallible;

const WORDS: &str = "embeddings.word_embeddings.weight";

/// What matters of a model's `config.json`.
#[derive(Deserialize)]
pub struct Config {
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    hidden_act: Activation,
    layer_norm_eps: f32,
    position_embedding_type: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Activation {
    Gelu,
    #[serde(alias = "gelu_new", alias = "gelu_pytorch_tanh")]
    GeluApproximate,
    Relu,
}

pub struct Network {
    pub config: Config,
    /// The vocabulary is four fifths of a multilingual model, so its rows stay in the file until a text needs them.
    weights: Weights,
    /// Each with the first segment's embedding added, since a text is never a pair.
    positions: Array2<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    intermediate: Linear,
    output: Linear,
    output_norm: Norm,
}

struct Linear {
    weight: Array2<f32>,
    bias: Array1<f32>,
}

struct Norm {
    weight: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

impl Network {
    pub fn load(config: Config, weights: Weights) -> Fallible<Self> {
        let width = config.hidden_size;
        if let Some(kind) = config.position_embedding_type.as_ref().filter(|&kind| kind != "absolute") {
            return Err(format!("its positions are {kind}").into());
        }
        if width == 0 || !width.is_multiple_of(config.num_attention_heads) {
            return Err("its attention heads do not divide its hidden size".into());
        }
        // A model with no vocabulary fails now, and not at its first text.
        weights.row(WORDS, [config.vocab_size, width], 0)?;
        let positions = weights
            .matrix("embeddings.position_embeddings.weight", [config.max_position_embeddings, width])?;
        let segment =
            weights.row("embeddings.token_type_embeddings.weight", [config.type_vocab_size, width], 0)?;
        let layers = (0..config.num_hidden_layers).map(|index| Layer::load(&weights, index, &config));
        Ok(Self {
            positions: positions + &segment,
            norm: Norm::load(&weights, "embeddings.LayerNorm", &config)?,
            layers: layers.collect::<Fallible<_>>()?,
            config,
            weights,
        })
    }

    /// Each text's states, with a row for each token. The texts share one matrix, so no time goes on padding.
    pub fn forward(&self, texts: &[Vec<u32>]) -> Fallible<Vec<Array2<f32>>> {
        let Config { vocab_size, hidden_size, .. } = self.config;
        let mut states = Array2::<f32>::zeros((texts.iter().map(Vec::len).sum::<usize>(), hidden_size));
        let mut spans: Vec<Range<usize>> = Vec::new();
        for tokens in texts {
            if tokens.is_empty() || tokens.len() > self.positions.nrows() {
                return Err(format!("it cannot read a text of {} tokens", tokens.len()).into());
            }
            let start = spans.last().map_or(0, |span| span.end);
            for (position, &token) in tokens.iter().enumerate() {
                let word = self.weights.row(WORDS, [vocab_size, hidden_size], token as usize)?;
                states.row_mut(start + position).assign(&(word + self.positions.row(position)));
            }
            spans.push(start..start + tokens.len());
        }
        let states = (self.layers.iter())
            .fold(self.norm.apply(states), |states, layer| layer.apply(&states, &spans, &self.config));
        Ok(spans.into_iter().map(|span| states.slice(s![span, ..]).to_owned()).collect())
    }
}

impl Layer {
    fn load(weights: &Weights, index: usize, config: &Config) -> Fallible<Self> {
        let (narrow, wide) = (config.hidden_size, config.intermediate_size);
        let linear = |part, shape| Linear::load(weights, &format!("encoder.layer.{index}.{part}"), shape);
        let norm = |part| Norm::load(weights, &format!("encoder.layer.{index}.{part}.LayerNorm"), config);
        Ok(Self {
            query: linear("attention.self.query", [narrow, narrow])?,
            key: linear("attention.self.key", [narrow, narrow])?,
            value: linear("attention.self.value", [narrow, narrow])?,
            attention_output: linear("attention.output.dense", [narrow, narrow])?,
            attention_norm: norm("attention.output")?,
            intermediate: linear("intermediate.dense", [wide, narrow])?,
            output: linear("output.dense", [narrow, wide])?,
            output_norm: norm("output")?,
        })
    }

    fn apply(&self, states: &Array2<f32>, spans: &[Range<usize>], config: &Config) -> Array2<f32> {
        let context = self.attend(states, spans, config.hidden_size / config.num_attention_heads);
        let states = self.attention_norm.apply(self.attention_output.apply(&context) + states);
        let widened = self.intermediate.apply(&states).mapv_into(|x| config.hidden_act.apply(x));
        self.output_norm.apply(self.output.apply(&widened) + &states)
    }

    /// A token attends only to those in its own span of rows.
    fn attend(&self, states: &Array2<f32>, spans: &[Range<usize>], head_size: usize) -> Array2<f32> {
        let queries = self.query.apply(states) / (head_size as f32).sqrt();
        let (keys, values) = (self.key.apply(states), self.value.apply(states));
        let mut context = Array2::<f32>::zeros(states.dim());
        for span in spans {
            for column in (0..states.ncols()).step_by(head_size) {
                let head = s![span.clone(), column..column + head_size];
                let mut scores = queries.slice(head).dot(&keys.slice(head).t());
                scores.rows_mut().into_iter().for_each(softmax);
                context.slice_mut(head).assign(&scores.dot(&values.slice(head)));
            }
        }
        context
    }
}

impl Linear {
    fn load(weights: &Weights, name: &str, shape: [usize; 2]) -> Fallible<Self> {
        Ok(Self {
            weight: weights.matrix(&format!("{name}.weight"), shape)?,
            bias: weights.vector(&format!("{name}.bias"), shape[0])?,
        })
    }

    fn apply(&self, states: &Array2<f32>) -> Array2<f32> {
        states.dot(&self.weight.t()) + &self.bias
    }
}

impl Norm {
    fn load(weights: &Weights, name: &str, config: &Config) -> Fallible<Self> {
        Ok(Self {
            weight: weights.vector(&format!("{name}.weight"), config.hidden_size)?,
            bias: weights.vector(&format!("{name}.bias"), config.hidden_size)?,
            epsilon: config.layer_norm_eps,
        })
    }

    fn apply(&self, mut states: Array2<f32>) -> Array2<f32> {
        let width = states.ncols() as f32;
        for mut row in states.rows_mut() {
            let mean = row.sum() / width;
            row -= mean;
            let deviation = (row.dot(&row) / width + self.epsilon).sqrt();
            row /= deviation;
        }
        states * &self.weight + &self.bias
    }
}

impl Activation {
    fn apply(self, x: f32) -> f32 {
        match self {
            Self::Gelu => 0.5 * x * (1.0 + libm::erff(x * FRAC_1_SQRT_2)),
            Self::GeluApproximate => {
                0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044_715 * x.powi(3))).tanh())
            }
            Self::Relu => x.max(0.0),
        }
    }
}

fn softmax(mut scores: ArrayViewMut1<'_, f32>) {
    let highest = scores.fold(f32::MIN, |highest, &score| highest.max(score));
    scores.mapv_inplace(|score| (score - highest).exp());
    let sum = scores.sum();
    scores /= sum;
}
