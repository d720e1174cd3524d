//! Layered settings and the trust rule.

mod choices;
mod dotenv;
mod entries;
mod files;
mod layers;
mod outside;
mod policy;
pub mod reference;
mod secrets;
mod stamp;
mod table;
mod tighten;
mod toml_file;
mod trust;
mod value;

use std::path::PathBuf;

pub use choices::{CacheBackend, Engine, KnowledgeMode};
pub use files::{PolicyFile, data_dir, read_text};
pub use stamp::Stamp;
pub use table::Settings;
pub use trust::{revoke_trust, trust};
pub use value::NO_LIMIT;

use crate::audit::Profile;
use crate::error::Result;

#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Sources {
    /// The document's folder, or else the current one.
    pub folder: PathBuf,
    /// Read in place of the folder's `.env`. The user named it, so it is trusted.
    pub env_file: Option<PathBuf>,
    /// (VARIABLE, value) pairs from flags, the strongest layer.
    pub flags: Vec<(String, String)>,
    /// From the editor's user settings and secret storage; as strong as flags.
    pub editor: Vec<(String, String)>,
    /// From the editor's workspace settings, which may only tighten.
    pub editor_workspace: Vec<(String, String)>,
}

impl Settings {
    /// Never changes the process's environment.
    pub fn load(sources: &Sources) -> Result<Self> {
        layers::load(sources)
    }

    /// For each setting that is not at its default: the variable, its value (masked) and where it came from.
    pub fn provenance(&self) -> Vec<(String, String, String)> {
        let row = |setting: &table::Setting| {
            let chosen = self.chosen.get(setting.key)?;
            Some((setting.variable(), chosen.value.shown(setting.kind), chosen.place.clone()))
        };
        table::all().filter_map(row).collect()
    }

    pub fn is_from_a_flag(&self, key: &str) -> bool {
        self.chosen.get(key).is_some_and(|chosen| chosen.place == entries::COMMAND_LINE)
    }

    /// Only `--network` opens a rehearsal. A standing setting is meant for sandboxes, whose steps are meant to act.
    pub fn rehearsal_network(&self) -> bool {
        self.sandbox_network && self.is_from_a_flag("sandbox_network")
    }

    /// The profile for a command whose own is `default`. An untrusted folder's choice is only a floor.
    pub fn profile_for(&self, default: Profile) -> Profile {
        let trusted = self.chosen.get("profile").is_none_or(|chosen| chosen.trusted);
        self.profile.filter(|&profile| trusted || profile as u8 > default as u8).unwrap_or(default)
    }
}

/// Both spellings of every variable that holds a key or a password.
pub fn secret_variables() -> Vec<String> {
    table::all()
        .filter(|setting| setting.kind == value::Kind::Secret)
        .flat_map(|setting| [setting.key.to_uppercase(), setting.prefixed()])
        .collect()
}
