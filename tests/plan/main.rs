//! Planning, asking, repairing and refining, through the real binary and a loopback provider.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod ask;
mod knowledge;
mod markdown;
mod noninteractive;
mod pages;
mod planning;
mod providers;
mod refine;
mod repair;
mod services;

/// Blocked, and harmless if it ever ran: there is no such disk.
const BLOCKED: &str = "mkfs.ext4 /dev/sdzz9";

fn scripts_in(markdown: &str) -> Vec<String> {
    mdstep::document::Document::parse(markdown).steps.into_iter().map(|step| step.script).collect()
}
