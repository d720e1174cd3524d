//! Groups of flags that several subcommands share, each a layer over the settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;

use super::output;
use crate::app::Setup;
use crate::audit::{Policy, Profile};
use crate::config::{Settings, Sources};
use crate::error::Result;
use crate::knowledge;
use crate::target::Engine;

/// (VARIABLE, value) pairs.
pub type Overrides = Vec<(&'static str, String)>;

#[derive(Clone)]
pub struct Globals {
    pub env_file: Option<PathBuf>,
    pub encoding: crate::document::Encoding,
}

impl Globals {
    /// Loads the settings for `folder`, and prints what was ignored.
    pub fn settings(&self, folder: &Path, flags: Overrides) -> Result<Settings> {
        self.setup(folder, flags)?.settings().map(Arc::unwrap_or_clone)
    }

    /// As `settings`, for a use case.
    pub fn setup(&self, folder: &Path, flags: Overrides) -> Result<Setup> {
        let setup = Setup::new(self.sources(folder, flags), None);
        setup.settings()?.warnings.iter().for_each(|warning| output::notice(warning));
        Ok(setup)
    }

    pub fn sources(&self, folder: &Path, flags: Overrides) -> Sources {
        let flags = flags.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Sources { folder: folder.to_owned(), env_file: self.env_file.clone(), flags, ..Sources::default() }
    }
}

/// Loads the policy, and prints what was ignored.
pub fn policy(settings: &Settings, default: Profile) -> Result<Policy> {
    let (policy, warnings) = settings.policy(default)?;
    warnings.iter().for_each(|warning| output::notice(warning));
    Ok(policy)
}

#[derive(clap::Args, Clone, Default)]
pub struct PolicyFlags {
    /// The rules to apply
    #[arg(long, value_name = "NAME")]
    pub profile: Option<Profile>,
    /// A JSON policy that replaces what the profile adds to the base rules
    #[arg(long, value_name = "FILE")]
    pub command_policy: Option<PathBuf>,
}

#[derive(clap::Args, Clone, Default)]
pub struct ModelFlags {
    /// openai, openrouter, gemini (or google), or ollama
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// The provider's name for the model
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

/// What a sandbox may see and do.
#[derive(clap::Args, Clone, Default)]
pub struct SandboxFlags {
    /// The container image [default: ubuntu:24.04]
    #[arg(long, value_name = "NAME")]
    pub image: Option<String>,
    /// The folder that a sandbox sees [default: the guide's, or else the current one]
    #[arg(long, value_name = "FOLDER")]
    pub workdir: Option<PathBuf>,
    /// Let the sandbox write to that folder
    #[arg(long)]
    pub writable_workdir: bool,
    /// A JSON policy that limits the sandbox
    #[arg(long, value_name = "FILE")]
    pub sandbox_policy: Option<PathBuf>,
}

#[derive(clap::Args, Clone, Default)]
pub struct TargetFlags {
    /// Run in a sandbox
    #[arg(long, value_name = "ENGINE", conflicts_with = "ssh")]
    pub sandbox: Option<Engine>,
    #[command(flatten)]
    pub limits: SandboxFlags,
    /// Let the sandbox use the network
    #[arg(long)]
    pub network: bool,
    /// Container ports to publish on loopback, such as 8088,8080:80
    #[arg(long, value_name = "PORTS")]
    pub ports: Option<String>,
    /// Run on this host, through your own ssh
    #[arg(long, value_name = "HOST")]
    pub ssh: Option<String>,
}

#[derive(clap::Args)]
pub struct KnowledgeFlags {
    /// Who may consult the local knowledge [default: off]
    #[arg(long, value_name = "WHO")]
    knowledge: Option<knowledge::Mode>,
    /// The embedding model: a Hugging Face name or a folder
    #[arg(long, value_name = "NAME")]
    knowledge_model: Option<String>,
    /// Records as JSON Lines, in place of the default ones
    #[arg(long, alias = "dataset", value_name = "FILE")]
    knowledge_dataset: Option<PathBuf>,
    /// Their vectors, from `mdstep knowledge build`
    #[arg(long, alias = "vectors", value_name = "FILE")]
    knowledge_vectors: Option<PathBuf>,
}

/// What `plan` and `ask` share.
#[derive(clap::Args)]
pub struct PlanningFlags {
    #[command(flatten)]
    pub knowledge: KnowledgeFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl PolicyFlags {
    pub fn overrides(&self) -> Overrides {
        given([("PROFILE", name_of(self.profile)), ("COMMAND_POLICY", path_of(&self.command_policy))])
    }
}

impl ModelFlags {
    pub fn overrides(&self) -> Overrides {
        given([("LLM_PROVIDER", self.provider.clone()), ("LLM_MODEL", self.model.clone())])
    }
}

impl SandboxFlags {
    pub fn overrides(&self) -> Overrides {
        given([
            ("SANDBOX_IMAGE", self.image.clone()),
            ("SANDBOX_WORKDIR", path_of(&self.workdir)),
            ("SANDBOX_WRITABLE_WORKDIR", switch(self.writable_workdir)),
            ("SANDBOX_POLICY", path_of(&self.sandbox_policy)),
        ])
    }
}

impl TargetFlags {
    pub fn overrides(&self) -> Overrides {
        let own = given([
            ("SANDBOX_TYPE", name_of(self.sandbox)),
            ("SANDBOX_NETWORK", switch(self.network)),
            ("SANDBOX_PORTS", self.ports.clone()),
            ("SSH_DESTINATION", self.ssh.clone()),
        ]);
        [own, self.limits.overrides()].concat()
    }
}

impl KnowledgeFlags {
    pub fn overrides(&self) -> Overrides {
        given([("KNOWLEDGE", name_of(self.knowledge)), ("KNOWLEDGE_MODEL", self.knowledge_model.clone())])
    }

    pub fn files(&self, settings: &Settings) -> knowledge::Files {
        let (dataset, vectors) = (self.knowledge_dataset.clone(), self.knowledge_vectors.clone());
        if settings.knowledge == knowledge::Mode::Off && (dataset.is_some() || vectors.is_some()) {
            super::output::warning("Knowledge is off, so its files are not read. Add --knowledge all.");
        }
        knowledge::Files { dataset, vectors }
    }
}

impl PlanningFlags {
    pub fn overrides(&self) -> Overrides {
        let Self { knowledge, model, target, policy } = self;
        [knowledge.overrides(), model.overrides(), target.overrides(), policy.overrides()].concat()
    }
}

pub fn given<const N: usize>(flags: [(&'static str, Option<String>); N]) -> Overrides {
    flags.into_iter().filter_map(|(variable, value)| Some((variable, value?))).collect()
}

pub fn name_of(value: Option<impl ValueEnum>) -> Option<String> {
    Some(value?.to_possible_value()?.get_name().to_owned())
}

fn path_of(path: &Option<PathBuf>) -> Option<String> {
    let path = path.as_ref()?;
    Some(std::path::absolute(path).as_ref().unwrap_or(path).to_string_lossy().into_owned())
}

fn switch(on: bool) -> Option<String> {
    on.then(|| "true".to_owned())
}
