//! Names the cluster or cloud account that a step would act on, from variables and files. Runs nothing.

use std::path::{Path, PathBuf};

use crate::audit::Platform;
use crate::syntax::ShellState;

/// A row for the approval. Files are read only when the shell is on this machine.
pub(super) fn describe(
    platform: Platform,
    script: &str,
    state: &ShellState,
    is_local: bool,
) -> (String, String) {
    let lookup = Lookup { script, state, is_local };
    let (label, value) = match platform {
        Platform::Kubernetes => ("Kubernetes context", lookup.kubernetes()),
        Platform::Aws => ("AWS profile", lookup.aws()),
        Platform::GoogleCloud => ("Google Cloud project", lookup.google_cloud()),
        Platform::Azure => ("Azure subscription", lookup.azure()),
    };
    (label.to_owned(), value.unwrap_or_else(|| "not known".to_owned()))
}

struct Lookup<'a> {
    script: &'a str,
    state: &'a ShellState,
    is_local: bool,
}

impl Lookup<'_> {
    fn kubernetes(&self) -> Option<String> {
        self.in_script(&["--context", "--kube-context", "use-context"]).or_else(|| {
            let named = self.in_script(&["--kubeconfig"]).or_else(|| self.variable("KUBECONFIG"));
            let files = named.unwrap_or_else(|| "~/.kube/config".to_owned());
            files.split(':').find_map(|file| entry(&self.read(file)?, "current-context", ':'))
        })
    }

    fn aws(&self) -> Option<String> {
        let keys = || self.variable("AWS_ACCESS_KEY_ID").map(|_| "keys from the environment".to_owned());
        let named = self.in_script(&["--profile"]).or_else(keys).or_else(|| self.variable("AWS_PROFILE"));
        named.or_else(|| self.variable("AWS_DEFAULT_PROFILE")).or_else(|| Some("default".to_owned()))
    }

    fn google_cloud(&self) -> Option<String> {
        self.in_script(&["--project"]).or_else(|| self.variable("CLOUDSDK_CORE_PROJECT")).or_else(|| {
            let folder = self.variable("CLOUDSDK_CONFIG").unwrap_or_else(|| "~/.config/gcloud".to_owned());
            let active = self
                .variable("CLOUDSDK_ACTIVE_CONFIG_NAME")
                .or_else(|| self.read(&format!("{folder}/active_config")))?;
            entry(&self.read(&format!("{folder}/configurations/config_{}", active.trim()))?, "project", '=')
        })
    }

    fn azure(&self) -> Option<String> {
        self.in_script(&["--subscription"]).or_else(|| {
            let folder = self.variable("AZURE_CONFIG_DIR").unwrap_or_else(|| "~/.azure".to_owned());
            let text = self.read(&format!("{folder}/azureProfile.json"))?;
            let profile: serde_json::Value =
                serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
            let current =
                profile["subscriptions"].as_array()?.iter().find(|entry| entry["isDefault"] == true)?;
            current["name"].as_str().map(str::to_owned)
        })
    }

    /// The value that the script gives after one of `words`, as `word value` or `word=value`.
    fn in_script(&self, words: &[&str]) -> Option<String> {
        let mut parts = self
            .script
            .split(|c: char| c.is_whitespace() || "=;".contains(c))
            .filter(|part| !part.is_empty());
        parts.find(|part| words.contains(part))?;
        let value = parts.next()?.trim_matches(['"', '\'']);
        let live = value.strip_prefix('$').and_then(|name| self.state.value(name.trim_matches(['{', '}'])));
        Some(live.unwrap_or(value).to_owned())
    }

    fn variable(&self, name: &str) -> Option<String> {
        let assigned = self.script.contains(&format!("{name}=")).then(|| self.in_script(&[name])).flatten();
        assigned.or_else(|| self.state.value(name).filter(|value| !value.is_empty()).map(str::to_owned))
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
