//! Layered settings and the trust rule, through the real binary.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod files;
mod layers;
mod reference;
mod saving;
mod trust;

use support::{Output, Workspace};

pub const USER_TOML: &str = "../home/.config/mdstep/config.toml";
pub const USER_ENV: &str = "../home/.config/mdstep/.env";

/// Loads the settings and does next to nothing else.
pub fn load(workspace: &Workspace) -> Output {
    workspace.mdstep(&["logs", "list", "--format", "json"])
}

#[track_caller]
pub fn loads_quietly(workspace: &Workspace) {
    assert_eq!(load(workspace).exits(0).stderr, "");
}

/// The model that a plan is asked of.
#[track_caller]
pub fn model_in_use(workspace: Workspace, flags: &[&str]) -> String {
    let provider = support::provider::Provider::replying([support::provider::plan(&["true"])]);
    provider.connect(workspace).mdstep(&[&["plan", "Say hello"], flags].concat()).exits(0);
    provider.chats()[0].body["model"].as_str().unwrap().to_owned()
}
