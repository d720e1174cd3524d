//! Local reference records about shell tools, and the embedding model that searches them.
#![allow(unused)]

pub mod rank;

use crate::config::Settings;
use crate::error::Result;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    #[default]
    Off,
    Planner,
    Worker,
    #[value(alias = "on")]
    All,
}

/// A bounded list of the best records as untrusted reference text for a prompt; empty when `mode` is off.
pub async fn reference_for(query: &str, mode: Mode, settings: &Settings) -> Result<String> {
    Ok(String::new())
}

/// The in-process embedding model.
pub struct Embedder {}

impl Embedder {
    /// Downloads the model on first use.
    pub async fn load(settings: &Settings) -> Result<Self> {
        todo!()
    }
    /// Whether `load` would need no download.
    pub fn is_prepared(settings: &Settings) -> bool {
        false
    }
    pub fn name(&self) -> &str {
        todo!()
    }
    /// Unit vectors. Blocks while it computes.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        todo!()
    }
}
