//! Which cluster or cloud account each command acts on, as far as the script itself chooses it.

use super::Walker;
use super::call::Call;
use crate::audit::context::Key;
use crate::audit::rules::PROGRAMS;
use crate::audit::{Account, Choice, Platform, unknown};

/// Subcommands that leave a current context whose name only the tool knows.
const FETCHES_CONTEXT: [&str; 2] = ["update-kubeconfig", "get-credentials"];
/// Past this many, a command is listed only if it acts on another account.
const MAX_ACCOUNTS: usize = 64;

impl Walker<'_> {
    pub(super) fn note_account(&mut self, call: &Call) {
        let found = PROGRAMS.platforms.iter().find(|(_, each)| each.programs.has(call.program));
        let Some((&platform, ways)) = found else { return };
        self.switches.extend(switch(call).map(|(platform, name)| (platform, name.to_owned())));
        let last = |options: &str| call.arguments.named(options).filter_map(|flag| flag.value).last();
        let named = last(&ways.options).map(str::to_owned).or_else(|| self.assigned(&ways.variables));
        let file =
            last(&ways.file_options).map(str::to_owned).or_else(|| self.assigned(&ways.file_variables));
        let choice = match (named, file) {
            (Some(name), _) => known(&name, Choice::Named),
            _ if self.scope.is_elsewhere() => Choice::Unknown,
            (None, Some(path)) => known(&self.resolve(&path), Choice::File),
            (None, None) => {
                self.switches.get(&platform).map_or(Choice::Current, |name| known(name, Choice::Named))
            }
        };
        let account = Account { platform, choice, span: self.span.clone() };
        let accounts = &mut self.audit.accounts;
        let is_new = accounts.iter().all(|each| (each.platform, &each.choice) != (platform, &account.choice));
        if is_new || (accounts.len() < MAX_ACCOUNTS && !accounts.contains(&account)) {
            accounts.push(account);
        }
    }

    /// The value that this script gave to one of these variables.
    fn assigned(&mut self, names: &str) -> Option<String> {
        let mut keys = names.split_whitespace().map(|name| Key::Variable(name.to_owned()));
        let key = keys.find(|key| self.scope.is_written(key))?;
        self.scope.get(key).map(|value| value.to_string())
    }
}

fn known(text: &str, choice: fn(String) -> Choice) -> Choice {
    if unknown::is_known(text) && !text.is_empty() { choice(text.to_owned()) } else { Choice::Unknown }
}

/// The account that this command makes the current one.
fn switch<'c>(call: &Call<'c>) -> Option<(Platform, &'c str)> {
    Some(match (call.program, call.arguments.texts().collect::<Vec<_>>().as_slice()) {
        ("kubectl", ["config", "use-context" | "use", name]) | ("kubectx", [name]) => {
            (Platform::Kubernetes, name)
        }
        ("gcloud", ["config", "set", "project" | "core/project", name]) => (Platform::GoogleCloud, name),
        ("az", ["account", "set", ..]) => {
            (Platform::Azure, call.arguments.value("-s -n --subscription --name")?)
        }
        ("aws" | "gcloud" | "az", words) if words.iter().any(|word| FETCHES_CONTEXT.contains(word)) => {
            (Platform::Kubernetes, unknown::UNKNOWN)
        }
        _ => return None,
    })
}
