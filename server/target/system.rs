//! Asks a target what kind of system it is.

use std::time::Duration;

use super::{Invocation, Place, Target, ssh};
use crate::document::System;
use crate::error::Result;

const SCRIPT: &str = include_str!("scripts/system.bash");
const ANSWER_TIME: Duration = Duration::from_secs(60);
const MAX_FACT_CHARS: usize = 80;

/// Each family, and the `ID` and `ID_LIKE` values that belong to it.
const FAMILIES: [(&str, &[&str]); 5] = [
    ("debian", &["debian", "ubuntu"]),
    ("fedora", &["fedora", "rhel", "centos"]),
    ("suse", &["suse", "opensuse"]),
    ("arch", &["arch"]),
    ("alpine", &["alpine"]),
];

/// What a planner may know about a target: no paths, no environment.
#[derive(Debug, Clone, Default)]
pub struct SystemInfo {
    /// Such as `debian`, `fedora` or `macos`: plans are cached for each.
    pub family: String,
    /// One line with the OS, architecture, package manager and privileges.
    pub description: String,
    /// For a guide's route, if the target answered.
    pub system: Option<System>,
}

pub(super) async fn describe(target: &Target) -> Result<SystemInfo> {
    let place = Place::open(target, &|_| {}).await?;
    let launch = place.launch(&Invocation::plain(&["--norc", "-p", "-c", SCRIPT]))?;
    let info = match launch.output(ANSWER_TIME).await {
        Ok(facts) => Ok(from_facts(&facts, matches!(target, Target::Sandbox(_)))),
        // The run itself can still ask for the password or about the host key.
        Err(output) if place.may_ask() && ssh::needs_a_person(&output) => Ok(SystemInfo {
            system: None,
            family: "unknown".to_owned(),
            description: "a remote Unix host with bash; its distribution and privileges are not known"
                .to_owned(),
        }),
        Err(output) => Err(place.start_failure(&output)),
    };
    place.close().await;
    info
}

/// The first line of `bash --version`, for a bash on this machine.
pub async fn bash_version(bash: &std::path::Path) -> Option<String> {
    let printed = super::Launch::new(bash.to_owned()).with(["--version"]).output(ANSWER_TIME).await.ok()?;
    printed.lines().next().map(str::to_owned)
}

fn from_facts(output: &str, sandboxed: bool) -> SystemInfo {
    // From the end, as a remote login may print something first.
    let mut facts = output
        .lines()
        .rev()
        .map(|line| line.chars().filter(|c| !c.is_control()).take(MAX_FACT_CHARS).collect::<String>());
    let [privileges, manager, architecture, name, ids] =
        std::array::from_fn(|_| facts.next().unwrap_or_default());
    let known = ids.split(' ').find_map(|id| FAMILIES.iter().find(|(_, members)| members.contains(&id)));
    let family = known.map(|(family, _)| *family).or(ids.split_whitespace().next()).unwrap_or("unknown");
    let manager = if manager.is_empty() { "none found" } else { &manager };
    let setting = if sandboxed { "; in a sandbox with no init system" } else { "" };
    SystemInfo {
        system: Some(System::new(&ids).with_architecture(&architecture).with_installer(manager)),
        family: family.to_owned(),
        description: format!(
            "{name} on {architecture}; package manager: {manager}; running as {privileges}{setting}"
        ),
    }
}
