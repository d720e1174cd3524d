//! Names the cluster or cloud account that each command of a step would act on, from variables and files. Runs nothing.

use std::path::{Path, PathBuf};

use crate::audit::{Account, Choice, Platform};
use crate::syntax::ShellState;
use crate::text::LineIndex;

/// Rows for the approval. Files are read only when the shell is on this machine.
pub(super) fn describe(
    accounts: &[Account],
    script: &str,
    state: Option<&ShellState>,
    is_local: bool,
) -> Vec<(String, String)> {
    let lookup = state.map(|state| Lookup { state, is_local });
    let name = |account: &Account| match &account.choice {
        Choice::Named(name) => Some(name.clone()),
        Choice::File(files) => lookup.as_ref()?.context_in(files),
        Choice::Current => lookup.as_ref()?.current(account.platform),
        Choice::Unknown => None,
    };
    let named: Vec<_> =
        accounts.iter().map(|account| (account, name(account).unwrap_or("not known".to_owned()))).collect();
    let (lines, mut rows) = (LineIndex::new(script), Vec::new());
    for (account, name) in &named {
        let differs =
            named.iter().any(|(other, its_name)| other.platform == account.platform && its_name != name);
        let command =
            script.get(account.span.clone()).and_then(|command| command.lines().next()).unwrap_or_default();
        let value = match differs {
            true => format!("{name}, for line {}: {command}", lines.line_of(account.span.start) + 1),
            false => name.clone(),
        };
        let row = (label(account.platform).to_owned(), value);
        if !rows.contains(&row) {
            rows.push(row);
        }
    }
    rows
}

fn label(platform: Platform) -> &'static str {
    match platform {
        Platform::Kubernetes => "Kubernetes context",
        Platform::Aws => "AWS profile",
        Platform::GoogleCloud => "Google Cloud project",
        Platform::Azure => "Azure subscription",
    }
}

struct Lookup<'a> {
    state: &'a ShellState,
    is_local: bool,
}

impl Lookup<'_> {
    fn current(&self, platform: Platform) -> Option<String> {
        match platform {
            Platform::Kubernetes => self.context_in(self.variable("KUBECONFIG").unwrap_or("~/.kube/config")),
            Platform::Aws => {
                let keys = self.variable("AWS_ACCESS_KEY_ID").map(|_| "keys from the environment");
                let profile = keys.or(self.variable("AWS_PROFILE")).or(self.variable("AWS_DEFAULT_PROFILE"));
                Some(profile.unwrap_or("default").to_owned())
            }
            Platform::GoogleCloud => {
                self.variable("CLOUDSDK_CORE_PROJECT").map(str::to_owned).or_else(|| self.google_project())
            }
            Platform::Azure => self.azure_subscription(),
        }
    }

    fn context_in(&self, files: &str) -> Option<String> {
        files.split(':').find_map(|file| entry(&self.read(file)?, "current-context", ':'))
    }

    fn google_project(&self) -> Option<String> {
        let folder = self.variable("CLOUDSDK_CONFIG").unwrap_or("~/.config/gcloud");
        let named = self.variable("CLOUDSDK_ACTIVE_CONFIG_NAME").map(str::to_owned);
        let active = named.or_else(|| self.read(&format!("{folder}/active_config")))?;
        entry(&self.read(&format!("{folder}/configurations/config_{}", active.trim()))?, "project", '=')
    }

    fn azure_subscription(&self) -> Option<String> {
        let folder = self.variable("AZURE_CONFIG_DIR").unwrap_or("~/.azure");
        let text = self.read(&format!("{folder}/azureProfile.json"))?;
        let profile: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        let current = profile["subscriptions"].as_array()?.iter().find(|entry| entry["isDefault"] == true)?;
        current["name"].as_str().map(str::to_owned)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.state.value(name).filter(|value| !value.is_empty())
    }

    fn read(&self, file: &str) -> Option<String> {
        let path: PathBuf = match file.strip_prefix("~/") {
            Some(rest) => Path::new(self.state.value("HOME")?).join(rest),
            None => Path::new(&self.state.cwd).join(file),
        };
        (self.is_local && path.is_file()).then(|| std::fs::read_to_string(path).ok())?
    }
}

/// The value of `key` in a YAML or INI file.
fn entry(text: &str, key: &str, separator: char) -> Option<String> {
    let value =
        text.lines().filter_map(|line| line.split_once(separator)).find(|(name, _)| name.trim() == key)?.1;
    Some(value.trim().trim_matches(['"', '\'']).to_owned()).filter(|value| !value.is_empty())
}
