//! The hosts that `--ssh` names: one, several with commas between them, or a group of an Ansible inventory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{last_line, ssh};
use crate::error::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    hosts: Vec<String>,
    children: Vec<String>,
    /// Only in the group `_meta`.
    hostvars: BTreeMap<String, BTreeMap<String, Value>>,
}

pub fn names_several(destinations: &str) -> bool {
    destinations.contains(',') || destinations.starts_with('@')
}

/// In order, and each once. An inventory is looked for from `folder`, as Ansible itself would.
pub async fn hosts(destinations: &str, folder: &Path) -> Result<Vec<String>> {
    let mut hosts = Vec::new();
    for name in destinations.split(',').map(str::trim) {
        match name.strip_prefix('@') {
            Some(group) => hosts.extend(members(group, &inventory(folder).await?)?),
            None => hosts.push(name.to_owned()),
        }
    }
    let mut seen = BTreeSet::new();
    hosts.retain(|host| seen.insert(host.clone()));
    hosts.iter().try_for_each(|host| ssh::check_destination(host)).map(|()| hosts)
}

async fn inventory(folder: &Path) -> Result<BTreeMap<String, Group>> {
    let mut command = tokio::process::Command::new("ansible-inventory");
    let listed = command
        .arg("--list")
        .current_dir(folder)
        .stdin(std::process::Stdio::null())
        .kill_on_drop(true)
        .output();
    let listed = listed.await.map_err(|error| {
        Error::unavailable(format!(
            "Cannot run ansible-inventory: {error}. Install Ansible, or list the hosts with commas."
        ))
    })?;
    serde_json::from_slice(&listed.stdout).ok().filter(|_| listed.status.success()).ok_or_else(|| {
        let reason = String::from_utf8_lossy(&listed.stderr);
        Error::bad_input(format!(
            "ansible-inventory gave no inventory: {}. Check ANSIBLE_INVENTORY.",
            last_line(&reason)
        ))
    })
}

fn members(group: &str, inventory: &BTreeMap<String, Group>) -> Result<Vec<String>> {
    let (mut pending, mut seen, mut hosts) = (vec![group], BTreeSet::new(), Vec::new());
    while let Some(name) = pending.pop() {
        if let Some(group) = inventory.get(name).filter(|_| seen.insert(name)) {
            hosts.extend(&group.hosts);
            pending.extend(group.children.iter().rev().map(String::as_str));
        }
    }
    if hosts.is_empty() {
        return Err(Error::bad_input(format!(
            "The inventory has no hosts in the group \"{group}\". See `ansible-inventory --graph`."
        )));
    }
    let destination = |host: &String| {
        let variables = inventory.get("_meta").and_then(|meta| meta.hostvars.get(host));
        let variable = |name: &str| {
            let value = variables?.get(name)?;
            Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        let user = variable("ansible_user").map(|user| format!("{user}@")).unwrap_or_default();
        let address = variable("ansible_host").unwrap_or_else(|| host.clone());
        variable("ansible_port")
            .map_or(format!("{user}{address}"), |port| format!("ssh://{user}{address}:{port}"))
    };
    Ok(hosts.into_iter().map(destination).collect())
}
