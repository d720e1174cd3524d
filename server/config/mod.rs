//! Layered settings and the trust rule.
#![allow(unused)]

mod policy;

use std::path::PathBuf;
use std::time::Duration;

use crate::audit::{Profile, Risk};
use crate::error::Result;
use crate::target::Engine;

/// A field is named after its variable, in lower case.
#[derive(Clone, Default)]
pub struct Settings {
    pub data_dir: PathBuf,
    pub config_dir: PathBuf,
    /// The folder whose settings files were read, and whether `mdstep trust` covers them.
    pub folder: PathBuf,
    pub trusted: bool,
    /// Settings that were ignored, and why.
    pub warnings: Vec<String>,

    pub auto_approve: bool,
    pub max_risk: Option<Risk>,
    pub profile: Option<Profile>,
    pub command_policy: Option<PathBuf>,
    pub step_timeout: Option<Duration>,
    pub execute_timeout: Option<Duration>,
    pub max_output_bytes: usize,
    pub bash_path: Option<PathBuf>,
    pub load_rc_files: bool,
    pub max_consecutive_failures: usize,

    pub sandbox_type: Option<Engine>,
    pub sandbox_image: Option<String>,
    pub sandbox_ports: Vec<String>,
    pub sandbox_network: bool,
    pub sandbox_workdir: Option<PathBuf>,
    pub sandbox_writable_workdir: bool,
    pub sandbox_policy: Option<PathBuf>,
    pub ssh_destination: Option<String>,

    pub llm_provider: Option<String>,
    /// `--model`: beats the provider's own variable.
    pub llm_model: Option<String>,
    pub llm_temperature: Option<f64>,
    pub llm_request_timeout: Option<Duration>,
    pub openai_api_key: Option<String>,
    pub openai_model: Option<String>,
    pub openai_base_url: Option<String>,
    pub openai_timeout_ms: Option<u64>,
    pub openai_max_retries: Option<usize>,
    pub openrouter_api_key: Option<String>,
    pub openrouter_model: Option<String>,
    pub openrouter_base_url: Option<String>,
    pub gemini_api_key: Option<String>,
    pub gemini_model: Option<String>,
    pub gemini_base_url: Option<String>,
    pub ollama_base_url: Option<String>,
    pub ollama_model: Option<String>,
    pub ollama_embedding_model: Option<String>,
    pub embedding_model: Option<String>,
    pub tavily_api_key: Option<String>,
    pub tavily_base_url: Option<String>,
    pub max_searches_per_command: usize,
    pub plan_timeout: Duration,
    pub prompt_dir: Option<PathBuf>,

    pub disable_embeddings: bool,
    /// Only `MDSTEP_KNOWLEDGE_MODEL` is documented, but both spellings work.
    pub knowledge_model: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The document's folder, or else the current one.
    pub folder: PathBuf,
    pub env_file: Option<PathBuf>,
    /// (VARIABLE, value) pairs from flags, the strongest layer.
    pub flags: Vec<(&'static str, String)>,
    /// From the editor's user settings and secret storage; as strong as flags.
    pub editor: Vec<(String, String)>,
    /// From the editor's workspace settings, which may only tighten.
    pub editor_workspace: Vec<(String, String)>,
}

impl Settings {
    pub fn load(sources: &Sources) -> Result<Self> {
        todo!()
    }
    /// The values of API keys and passwords, for masking.
    pub fn secret_values(&self) -> Vec<String> {
        todo!()
    }
    /// For each setting that is not at its default: the variable, its value (masked) and where it came from.
    pub fn provenance(&self) -> Vec<(String, String, String)> {
        todo!()
    }
}

/// Trusts the folder's settings and policy files as they are now, and returns their paths.
pub fn trust(folder: &std::path::Path) -> Result<Vec<PathBuf>> {
    todo!()
}
