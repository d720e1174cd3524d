//! Values for a guide's inputs from `--env-file` and the environment.

use super::{PolicyFile, Settings, dotenv, secret_variables};
use crate::text::is_listed;

/// Every login has these, and a guide that asks for one means something else by it.
const AMBIENT: &str =
    "USER USERNAME LOGNAME NAME HOME PATH PWD SHELL HOST HOSTNAME LANG LANGUAGE TERM EDITOR MAIL DISPLAY";

/// mdstep's own keys stay out, since no step may get them.
pub fn of_env_file(file: &PolicyFile) -> Vec<(String, String)> {
    let own = secret_variables();
    let variables =
        dotenv::parse(&file.text, true).into_iter().filter(|found| !own.contains(&found.name.to_uppercase()));
    variables.filter_map(|found| Some((found.name, found.value?))).collect()
}

impl Settings {
    /// What the file that `--env-file` names gives this variable.
    pub fn env_file_value(&self, name: &str) -> Option<&str> {
        self.env_file.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn environment_value(&self, name: &str) -> Option<String> {
        let is_usable = !is_listed(AMBIENT, name)
            && !secret_variables().iter().any(|own| own == name && own.starts_with("MDSTEP_"));
        is_usable.then(|| std::env::var(name).ok()).flatten().filter(|value| !value.is_empty())
    }
}
