//! Every setting, defined once. [`Settings`], the reference page and the JSON schema all come from this table.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use self::Folder::{Any, Never, Only};
use self::Spelling::{Own, Prefixed, Shared};
use super::layers::Chosen;
use super::tighten::{self, Rule};
use super::value::Kind::{self, *};
use super::value::{Field, Value};
use super::{CacheBackend, Engine, KnowledgeMode, PolicyFile};
use crate::audit::{Profile, Risk};

pub const PREFIX: &str = "MDSTEP_";

pub struct Setting {
    /// The TOML key and the field's name. In upper case it is the variable.
    pub key: &'static str,
    pub kind: Kind,
    pub default: Option<&'static str>,
    pub spelling: Spelling,
    pub folder: Folder,
    pub description: &'static str,
    pub assign: fn(&mut Settings, Value),
}

/// What the variable's name means without [`PREFIX`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// This setting, so a bad value is an error.
    Own,
    /// Other tools use the name too, so a value that does not fit is taken to be theirs.
    Shared,
    /// Nothing: another tool's value would fit and do harm.
    Prefixed,
}

/// What a folder that is not trusted may do with the setting.
#[derive(Clone, Copy)]
pub enum Folder {
    Any,
    Only(Rule),
    Never,
}

macro_rules! settings {
    ($($group:literal { $(
        #[doc = $description:literal]
        $key:ident: $type:ty $(= $default:literal)?, $kind:expr, $spelling:expr, $folder:expr;
    )* })*) => {
        /// A field is named after its variable, in lower case.
        #[derive(Clone)]
        pub struct Settings {
            pub data_dir: PathBuf,
            pub config_dir: PathBuf,
            /// The folder whose settings files were read, and whether `mdstep trust` covers them.
            pub folder: PathBuf,
            pub trusted: bool,
            /// Settings that were ignored, and why.
            pub warnings: Vec<String>,
            /// The files that may hold audit rules, weakest first.
            pub policy_files: Vec<PolicyFile>,
            /// By key, the settings that some layer gave.
            pub chosen: BTreeMap<&'static str, Chosen>,
            /// The variables of the file that `--env-file` names.
            pub env_file: Vec<(String, String)>,
            pub secrets: Vec<(String, String)>,
            $($(#[doc = $description] pub $key: $type,)*)*
        }

        impl Default for Settings {
            fn default() -> Self {
                let mut settings = Self {
                    data_dir: PathBuf::new(),
                    config_dir: PathBuf::new(),
                    folder: PathBuf::new(),
                    trusted: false,
                    warnings: Vec::new(),
                    policy_files: Vec::new(),
                    chosen: BTreeMap::new(),
                    env_file: Vec::new(),
                    secrets: Vec::new(),
                    $($($key: Default::default(),)*)*
                };
                for setting in all() {
                    (setting.assign)(&mut settings, setting.default_value());
                }
                settings
            }
        }

        pub const GROUPS: &[(&str, &[Setting])] = &[$(($group, &[$(Setting {
            key: stringify!($key),
            kind: $kind,
            default: settings!(@default $($default)?),
            spelling: $spelling,
            folder: $folder,
            description: $description.trim_ascii(),
            assign: |settings, value| settings.$key = Field::from_value(value).unwrap_or_default(),
        },)*]),)*];
    };
    (@default) => { None };
    (@default $default:literal) => { Some($default) };
}

settings! {
    "Approval and audit" {
        /// Approve steps up to `MAX_RISK` without asking, like `--yes`.
        auto_approve: bool = "false", Switch, Shared, Only(tighten::OFF);
        /// The highest risk that is approved in advance. Unset: `high` for your own file, `medium` for text from a model or a URL.
        max_risk: Option<Risk>, OneOf(&["low", "medium", "high", "blocked"]), Own, Only(tighten::LOWER_RISK);
        /// The audit profile. Unset: `runbook`, but `strict` for `ask` and `solve` for `solve`.
        profile: Option<Profile>, OneOf(&["runbook", "strict", "solve"]), Shared, Only(tighten::STRICTER);
        /// A JSON policy that replaces what the profile adds to the base rules.
        command_policy: Option<PathBuf>, Path, Own, Never;
    }
    "Running" {
        /// The time limit of one step; 0 for none.
        step_timeout: Option<Duration>, Time, Shared, Only(tighten::LOWER);
        /// The time limit of a run; 0 for none. Unset: 1800 s for a generated plan, none for your own file.
        execute_timeout: Option<Duration>, Time, Own, Only(tighten::LOWER);
        /// How long a session lasts with nobody attached and nothing running.
        session_idle: Duration = "30m", Time, Prefixed, Never;
        /// Past this, a step's stored output keeps only its head and tail.
        max_output_bytes: usize = "10MiB", Size, Own, Only(tighten::LOWER);
        /// The bash that runs steps on this machine. Unset: the first on `PATH`.
        bash_path: Option<PathBuf>, Program, Prefixed, Never;
        /// Load your bash start-up files, for nvm, pyenv and the like.
        load_rc_files: bool = "false", Switch, Own, Only(tighten::OFF);
        /// Repair gives up after this many failures in a row.
        max_consecutive_failures: usize = "10", Count(1, 10_000), Own, Only(tighten::LOWER);
    }
    "Sandboxes and hosts" {
        /// Run steps in a sandbox. `none` and `local` mean no sandbox.
        sandbox_type: Option<Engine>, OneOf(&["docker", "podman", "bwrap", "none", "local"]), Own, Only(tighten::ADD_SANDBOX);
        /// The container image. Unset: `ubuntu:24.04`.
        sandbox_image: Option<String>, Name, Own, Only(tighten::IF_UNSET);
        /// Container ports to publish on loopback, such as `8088,8080:80`.
        sandbox_ports: Vec<String>, List, Own, Never;
        /// Let the sandbox use the network. A rehearsal needs its own `--network`.
        sandbox_network: bool = "false", Switch, Own, Only(tighten::OFF);
        /// The folder that a sandbox sees. Unset: the guide's.
        sandbox_workdir: Option<PathBuf>, Path, Own, Never;
        /// Let the sandbox write to that folder.
        sandbox_writable_workdir: bool = "false", Switch, Own, Only(tighten::OFF);
        /// A JSON policy that limits the sandbox.
        sandbox_policy: Option<PathBuf>, Path, Own, Never;
        /// Run steps on this host, through your own `ssh`.
        ssh_destination: Option<String>, Name, Prefixed, Never;
    }
    "Models and search" {
        /// `openai`, `openrouter`, `gemini` (or `google`) or `ollama`. Unset: the first that is set up of OpenRouter, OpenAI, Gemini and Ollama.
        llm_provider: Option<String>, Text, Shared, Only(tighten::SAME_PROVIDER);
        /// The model, like `--model`. It beats the provider's own variable.
        llm_model: Option<String>, Text, Prefixed, Any;
        /// The sampling temperature. Without it, Ollama gets 0.2 and the others use their own.
        llm_temperature: Option<f64>, Number(0.0, 2.0), Own, Any;
        /// The time limit of one request to a model.
        llm_request_timeout: Option<Duration>, Time, Own, Any;
        /// The key for OpenAI, or for the server at `OPENAI_BASE_URL`.
        openai_api_key: Option<String>, Secret, Own, Only(tighten::FIRST_KEY);
        /// The OpenAI model.
        openai_model: Option<String>, Text, Own, Any;
        /// The address of OpenAI's API, or of a compatible server.
        openai_base_url: Option<String>, Url, Own, Never;
        /// The time limit of one request, in milliseconds.
        openai_timeout_ms: Option<u64>, Count(1, 86_400_000), Own, Any;
        /// How often a request that failed for a passing reason is sent again.
        openai_max_retries: Option<usize>, Count(0, 100), Own, Any;
        /// The key for OpenRouter.
        openrouter_api_key: Option<String>, Secret, Own, Only(tighten::FIRST_KEY);
        /// The OpenRouter model, with its vendor in front.
        openrouter_model: Option<String>, Text, Own, Any;
        /// The address of OpenRouter's API.
        openrouter_base_url: Option<String>, Url, Own, Never;
        /// The key for Gemini.
        gemini_api_key: Option<String>, Secret, Own, Only(tighten::FIRST_KEY);
        /// The Gemini model.
        gemini_model: Option<String>, Text, Own, Any;
        /// The address of Gemini's OpenAI-compatible API.
        gemini_base_url: Option<String>, Url, Own, Never;
        /// The address of an Ollama server, with or without `/v1`.
        ollama_base_url: Option<String>, Url, Own, Never;
        /// The Ollama model.
        ollama_model: Option<String>, Text, Own, Any;
        /// The context of your Ollama server, in tokens. Prompts are cut to fit it. Unset: 4096.
        ollama_context_length: Option<usize>, Count(256, 100_000_000), Shared, Any;
        /// The key for Tavily. With it, planning and repair search the web first.
        tavily_api_key: Option<String>, Secret, Own, Only(tighten::IF_UNSET);
        /// The address of Tavily's API.
        tavily_base_url: Option<String>, Url, Own, Never;
        /// The most searches for one plan or one repaired step.
        max_searches_per_command: usize = "10", Count(0, 1000), Own, Only(tighten::LOWER);
        /// The time limit for making a plan; 0 for none.
        plan_timeout: Duration = "120s", Time, Own, Any;
        /// A folder of prompts, each of which replaces the built-in one of its name.
        prompt_dir: Option<PathBuf>, Path, Shared, Never;
    }
    "Solve and knowledge" {
        /// How many workers try different approaches, like `--parallelism`.
        solve_parallelism: usize = "3", Count(1, 32), Own, Only(tighten::LOWER);
        /// How many candidates each worker may try, like `--max-attempts`.
        solve_max_attempts: usize = "3", Count(1, 32), Own, Only(tighten::LOWER);
        /// Solving stops after this long, with the best so far; 0 for no limit. A bare number is seconds here, but milliseconds in `--time-budget`.
        solve_time_budget: Option<Duration>, Time, Own, Only(tighten::LOWER);
        /// Who may consult the local knowledge when solving, planning or asking, like `--knowledge`.
        knowledge: KnowledgeMode = "off", OneOf(&["off", "planner", "worker", "all", "on"]), Prefixed, Never;
    }
    "Embeddings" {
        /// Search the plan cache and the knowledge by text alone.
        disable_embeddings: bool = "false", Switch, Own, Only(tighten::ON);
        /// The provider's embedding model. Unset: `text-embedding-3-small`.
        embedding_model: Option<String>, Text, Shared, Any;
        /// Ollama's embedding model.
        ollama_embedding_model: Option<String>, Text, Own, Any;
        /// The local embedding model: a Hugging Face name or a folder.
        knowledge_model: Option<String>, Text, Own, Never;
    }
    "The plan cache" {
        /// Where plans are kept.
        plan_cache_backend: CacheBackend = "sqlite", OneOf(&["sqlite", "singlestore", "mysql"]), Own, Never;
        /// The SQLite file. Unset: `plans.db` in the data folder.
        plan_cache_db_path: Option<PathBuf>, Path, Own, Never;
        /// A plan that nobody edited expires this many days after it was made; 0 keeps none.
        plan_cache_ttl_days: f64 = "30", Number(0.0, 36_500.0), Own, Never;
        /// How often a prompt or a language server that stays open removes expired plans; 0 for only at start-up.
        cleanup_interval: Duration = "3600s", Time, Shared, Never;
        /// The weight of meaning against text in a similar plan's score.
        plan_cache_alpha: f64 = "0.6", Number(0.0, 1.0), Own, Any;
        /// The most similar plans to offer; 0 for none.
        plan_cache_max_candidates: usize = "3", Count(0, 100), Own, Any;
        /// The lowest score at which a similar plan is offered.
        plan_cache_score_threshold: f64 = "0", Number(0.0, 1.0), Own, Any;
        /// The host of a team's cache, for the `singlestore` and `mysql` back ends.
        singlestore_host: String = "localhost", Name, Own, Never;
        /// The port of a team's cache.
        singlestore_port: u16 = "3306", Count(1, 65_535), Own, Never;
        /// The user of a team's cache.
        singlestore_user: String = "agent", Text, Own, Never;
        /// That user's password.
        singlestore_password: Option<String>, Secret, Own, Never;
        /// The database that holds a team's cache.
        singlestore_database: String = "inst_agent", Text, Own, Never;
        /// Connect with TLS, and verify the server's certificate.
        singlestore_tls: bool = "true", Switch, Own, Only(tighten::ON);
        /// A PEM file of further certificate authorities, such as `singlestore_bundle.pem`.
        singlestore_ca_file: Option<PathBuf>, Path, Own, Never;
    }
    "Run logs" {
        /// A run's log is removed after this many days; 0 for never.
        log_retention_days: u64 = "90", Count(0, 36_500), Prefixed, Never;
        /// Only the logs of this many runs are kept, the latest; 0 for all.
        log_max_runs: usize = "1000", Count(0, 10_000_000), Prefixed, Never;
    }
}

pub fn all() -> impl Iterator<Item = &'static Setting> {
    GROUPS.iter().flat_map(|(_, settings)| *settings)
}

/// By key or by variable, without the prefix.
pub fn find(name: &str) -> Option<&'static Setting> {
    all().find(|setting| setting.key.eq_ignore_ascii_case(name))
}

impl Setting {
    /// The shortest spelling that works.
    pub fn variable(&self) -> String {
        if self.spelling == Prefixed { self.prefixed() } else { self.key.to_uppercase() }
    }

    pub fn prefixed(&self) -> String {
        format!("{PREFIX}{}", self.key.to_uppercase())
    }

    pub fn default_value(&self) -> Value {
        self.default.and_then(|text| self.kind.parse(text, None)).unwrap_or(Value::Unset)
    }
}
