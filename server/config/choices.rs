//! The settings that name one of a few things.

use clap::ValueEnum;

/// The programs that make sandboxes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Engine {
    Docker,
    Podman,
    Bwrap,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum CacheBackend {
    #[default]
    Sqlite,
    Singlestore,
    Mysql,
}

/// Who may consult the knowledge.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum KnowledgeMode {
    #[default]
    Off,
    Planner,
    Worker,
    #[value(alias = "on")]
    All,
}

impl KnowledgeMode {
    pub fn for_planner(self) -> bool {
        matches!(self, Self::Planner | Self::All)
    }

    pub fn for_workers(self) -> bool {
        matches!(self, Self::Worker | Self::All)
    }
}
