//! The secrets that are known before any step runs.

use super::entries::Entry;
use super::value::Kind;
use crate::secrets::Masker;

/// The variables that hold our own keys and passwords, overridden and ignored ones included.
pub fn known(entries: &[Entry]) -> Vec<(String, String)> {
    let holders = entries.iter().filter(|entry| matches!(entry.setting.kind, Kind::Secret | Kind::Url));
    holders.filter_map(|entry| Some((entry.setting.key.to_uppercase(), entry.text.clone()?))).collect()
}

impl super::Settings {
    /// A new masker that knows our secrets, and the environment's, which a shell may have expanded into a task.
    pub fn masker(&self) -> Masker {
        let masker = Masker::default();
        self.add_secrets_to(&masker);
        masker
    }

    pub fn add_secrets_to(&self, masker: &Masker) {
        self.secrets.iter().chain(&self.env_file).for_each(|(name, value)| masker.add_variable(name, value));
        for (name, value) in std::env::vars_os() {
            masker.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
    }
}
