//! Where a shell runs. A target only changes the command that the PTY starts.
#![allow(unused)]

use std::path::{Path, PathBuf};

use crate::config::Settings;
use crate::document::FrontMatter;
use crate::error::Result;

pub mod overlay;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Local,
    Ssh(String),
    Sandbox(Sandbox),
    /// A copy-on-write view of this machine.
    Overlay(overlay::View),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    Docker,
    Podman,
    Bwrap,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sandbox {
    pub engine: Engine,
    pub image: String,
    pub workdir: PathBuf,
    pub network: bool,
    pub writable_workdir: bool,
    pub ports: Vec<String>,
}

/// What a planner may know about a target: no paths, no environment.
#[derive(Debug, Clone, Default)]
pub struct SystemInfo {
    /// Such as `debian`, `fedora` or `macos`: plans are cached for each.
    pub family: String,
    /// One line with the OS, architecture, package manager and privileges.
    pub description: String,
}

impl Target {
    /// Settings beat the document, which may only tighten them.
    pub fn choose(settings: &Settings, front_matter: &FrontMatter, folder: &Path) -> Result<Self> {
        Ok(Self::Local)
    }
    /// Shown at every approval, and recorded in it.
    pub fn label(&self) -> String {
        "this machine".to_owned()
    }
    pub async fn system(&self) -> Result<SystemInfo> {
        todo!()
    }
    /// Names the flag that would help, when a step's output shows that it failed for lack of network or write access.
    pub fn explain_failure(&self, output: &str) -> Option<String> {
        None
    }
}

impl Engine {
    /// Its version, or why it cannot be used and the remedy.
    pub async fn probe(self) -> Result<String> {
        todo!()
    }
}
