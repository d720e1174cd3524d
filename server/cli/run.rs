//! `mdstep run`.
#![allow(unused)]

use super::flags::Globals;
use crate::error::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    todo!()
}

/// Every flag of `run`, which bare `mdstep` takes too.
#[derive(clap::Args, Clone, Default)]
pub struct RunFlags {
    #[arg(long)]
    pub yes: bool,
}

/// Runs files, URLs and plans in one shell. `y!` lasts as long as it does.
pub struct Runner {}

impl Runner {
    /// The shell will start in `folder`, whose settings are loaded.
    pub fn new(flags: RunFlags, globals: &Globals, folder: &std::path::Path) -> Result<Self> {
        todo!()
    }
    /// Has the settings, the terminal and the target.
    pub fn assistant(&self) -> &crate::plan::Assistant {
        todo!()
    }
    pub async fn run_file(&self, path: &std::path::Path) -> Result<u8> {
        todo!()
    }
    /// Runs the page's own steps, or plans it if it has none.
    pub async fn run_url(&self, url: &str) -> Result<u8> {
        todo!()
    }
    /// Plans (or recalls) and runs.
    pub async fn run_task(&self, task: &str) -> Result<u8> {
        todo!()
    }
    pub async fn run_plan(&self, task: &str, plan: crate::plan::memory::Plan) -> Result<u8> {
        todo!()
    }
    pub async fn close(self) {
        todo!()
    }
}
