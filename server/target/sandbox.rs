//! What a sandbox may see and do, from the settings, a policy file and the front matter.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Engine;
use crate::config::{self, Settings};
use crate::document::FrontMatter;
use crate::error::{Error, Result};
use crate::gate::Enclosure;

const DEFAULT_IMAGE: &str = "ubuntu:24.04";

/// In lower case, what common tools say without a network.
const NO_NETWORK: [&str; 13] = [
    "could not resolve",
    "unable to resolve",
    "failure resolving",
    "failure in name resolution",
    "name or service not known",
    "network is unreachable",
    "network unreachable",
    "bad address",
    "eai_again",
    "enotfound",
    "dial tcp",
    "unable to locate package",
    "failed to establish a new connection",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sandbox {
    pub engine: Engine,
    pub image: String,
    pub workdir: PathBuf,
    pub network: bool,
    /// A sandbox policy turns the network off, so it must not be offered.
    pub network_forbidden: bool,
    pub writable_workdir: bool,
    /// A container gets a copy of the working folder, in place of the folder itself.
    pub is_copied: bool,
    /// `HOST:CONTAINER`, perhaps with `/udp`.
    pub ports: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Policy {
    network_access: Option<NetworkAccess>,
    /// The only scope that a sandbox has.
    #[serde(rename = "filesystemScope")]
    _filesystem_scope: Option<FilesystemScope>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum NetworkAccess {
    Off,
    On,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum FilesystemScope {
    WorkdirOnly,
}

impl Sandbox {
    pub(super) fn configure(
        engine: Engine,
        settings: &Settings,
        front_matter: &FrontMatter,
        folder: &Path,
    ) -> Result<Self> {
        let policy = settings.sandbox_policy.as_deref().map(read_policy).transpose()?.unwrap_or_default();
        let image =
            settings.sandbox_image.as_deref().or(front_matter.image.as_deref()).unwrap_or(DEFAULT_IMAGE);
        let ports =
            settings.sandbox_ports.iter().map(|port| port_mapping(port)).collect::<Result<Vec<_>>>()?;
        if engine == Engine::Bwrap && !ports.is_empty() {
            return Err(Error::bad_input(
                "bwrap cannot publish ports. Use docker or podman, or --network to share this machine's network.",
            ));
        }
        // No engine publishes a port of a container that has no network.
        let network = settings.sandbox_network || !ports.is_empty();
        let network_forbidden = policy.network_access == Some(NetworkAccess::Off);
        if network && network_forbidden {
            return Err(Error::bad_input(
                "The sandbox policy turns the network off, but --network or --ports needs it. Drop one of them.",
            ));
        }
        Ok(Self {
            engine,
            image: checked_image(image)?,
            workdir: checked_workdir(settings.sandbox_workdir.as_deref().unwrap_or(folder))?,
            network: network || policy.network_access == Some(NetworkAccess::On),
            network_forbidden,
            writable_workdir: settings.sandbox_writable_workdir,
            is_copied: false,
            ports,
        })
    }

    pub(super) fn enclosure(&self) -> Enclosure {
        Enclosure {
            engine: self.engine.to_string(),
            image: (self.engine != Engine::Bwrap).then(|| self.image.clone()),
            workdir: Some(self.workdir.clone()),
            network: self.network,
            writable: self.writable_workdir,
            ports: self.ports.clone(),
        }
    }

    pub(super) fn explain_failure(&self, output: &str) -> Option<String> {
        let output = output.to_lowercase();
        let advice = if !self.network && NO_NETWORK.iter().any(|sign| output.contains(sign)) {
            if self.network_forbidden {
                "The sandbox has no network: its policy turns it off."
            } else {
                "The sandbox has no network. Allow it with --network."
            }
        } else if !output.contains("read-only file system") {
            return None;
        } else if !self.writable_workdir {
            "The sandbox's working folder is read-only. Allow writing with --writable-workdir."
        } else if self.engine == Engine::Bwrap {
            "bwrap shows this machine's system folders read-only. To install software, use --sandbox docker or podman."
        } else {
            return None;
        };
        Some(advice.to_owned())
    }

    /// `folder` if the sandbox sees it, and else its working folder.
    pub(super) fn start_folder(&self, folder: &Path) -> PathBuf {
        let seen = folder.canonicalize().ok().filter(|folder| folder.starts_with(&self.workdir));
        seen.unwrap_or_else(|| self.workdir.clone())
    }
}

fn read_policy(path: &Path) -> Result<Policy> {
    serde_json::from_str(&config::read_text(path)?).map_err(|error| {
        Error::bad_input(format!(
            r#"{}: {error}. A sandbox policy looks like {{"networkAccess":"off","filesystemScope":"workdir-only"}}."#,
            path.display()
        ))
    })
}

fn checked_image(image: &str) -> Result<String> {
    let image = image.trim();
    let is_name = image.starts_with(|c: char| c.is_ascii_alphanumeric())
        && image.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c));
    if !is_name {
        return Err(Error::bad_input(format!(
            "{image:?} is not an image name. Give one such as {DEFAULT_IMAGE}."
        )));
    }
    Ok(image.to_owned())
}

fn checked_workdir(folder: &Path) -> Result<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let problem = match folder.canonicalize() {
        Ok(found) if found.parent().is_none() => "would show it the whole machine",
        Ok(found) if found.is_dir() => return Ok(found),
        _ => "is not a folder",
    };
    Err(Error::bad_input(format!(
        "The sandbox's working folder, {}, {problem}. Choose another with --workdir.",
        folder.display()
    )))
}

/// Takes no address, as ports are only ever bound to loopback.
fn port_mapping(text: &str) -> Result<String> {
    let text = text.trim();
    let (ports, protocol) = text.split_at(text.find('/').unwrap_or(text.len()));
    let (host, container) = ports.split_once(':').unwrap_or((ports, ports));
    let is_port = |number: &str| {
        number.bytes().all(|byte| byte.is_ascii_digit()) && number.parse().is_ok_and(|n: u16| n > 0)
    };
    if is_port(host) && is_port(container) && matches!(protocol, "" | "/tcp" | "/udp") {
        return Ok(format!("{host}:{container}{protocol}"));
    }
    Err(Error::bad_input(format!(
        "{text:?} is not a port. Give --ports as PORT or HOST_PORT:CONTAINER_PORT, such as 8080:80."
    )))
}
