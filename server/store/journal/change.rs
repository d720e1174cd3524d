//! How a shell's state changed, and the script that changes another in the same way.

use crate::secrets::Masker;
use crate::syntax::ShellState;
use crate::text::shell_quote;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const SET_BY_CD: [&str; 2] = ["PWD", "OLDPWD"];

/// How a shell's state changed. `None` removes a name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StateChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub umask: Option<String>,
    /// The `set`, `shopt` and `umask` commands that ran, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// As `declare` commands.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Option<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, Option<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, Option<String>>,
    /// Variables, functions and aliases that were set but are not stored, since they hold a secret.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub withheld: BTreeSet<String>,
    /// The changed variables' values, since quoting can hide a secret in a declaration. Never stored.
    #[serde(skip)]
    pub values: BTreeMap<String, String>,
}

impl StateChange {
    pub fn between(before: &ShellState, after: &ShellState) -> Self {
        let changes = after.variables.changes_since(&before.variables);
        let mut variables: BTreeMap<_, _> =
            changes.map(|(name, now)| (name.clone(), now.map(|now| now.declaration.clone()))).collect();
        variables.retain(|name, _| !SET_BY_CD.contains(&name.as_str()));
        Self {
            cwd: (before.cwd != after.cwd).then(|| after.cwd.clone()),
            umask: after.umask.clone().filter(|_| before.umask != after.umask),
            values: variables
                .keys()
                .filter_map(|name| Some((name.clone(), after.value(name)?.to_owned())))
                .collect(),
            variables,
            functions: changed(&before.functions, &after.functions, String::clone),
            aliases: changed(&before.aliases, &after.aliases, String::clone),
            ..Self::default()
        }
    }

    /// Adds these variables as they are in `state`, changed or not.
    pub fn pin(&mut self, names: impl IntoIterator<Item = String>, state: &ShellState) {
        for name in names.into_iter().filter(|name| !SET_BY_CD.contains(&name.as_str())) {
            self.values.extend(state.value(&name).map(|value| (name.clone(), value.to_owned())));
            let declaration = state.variables.get(&name).map(|variable| variable.declaration.clone());
            self.variables.insert(name, declaration);
        }
    }

    /// Spares a reader the variables that `state` has as they should be already.
    pub fn leave_out_what_holds(&mut self, state: &ShellState) {
        self.variables
            .retain(|name, made| made.as_ref() != state.variables.get(name).map(|now| &now.declaration));
    }

    pub fn is_empty(&self) -> bool {
        self.options.is_empty()
            && self.cwd.is_none()
            && self.umask.is_none()
            && self.variables.is_empty()
            && self.functions.is_empty()
            && self.aliases.is_empty()
    }

    /// Takes out every definition that holds a secret or was made from one, and returns the variables among them with their values.
    pub fn withhold_secrets(&mut self, masker: &Masker) -> Vec<(String, String)> {
        let Self { variables, functions, aliases, withheld, values, .. } = self;
        for (definitions, is_variable) in [(variables, true), (functions, false), (aliases, false)] {
            definitions.retain(|name, definition| {
                let is_secret = definition.as_ref().is_some_and(|definition| {
                    masker.holds_secret(definition)
                        || (is_variable && masker.withholds(name, values.get(name).unwrap_or(definition)))
                });
                if is_secret {
                    withheld.insert(name.clone());
                }
                !is_secret
            });
        }
        withheld.iter().filter_map(|name| values.remove_entry(name)).collect()
    }

    /// The commands that make this change.
    pub fn script(&self) -> String {
        let mut lines = self.options.clone();
        let unset =
            |command: &str, name: &str| format!("{command} {} 2>/dev/null || true", shell_quote(name));
        lines.extend(self.umask.iter().map(|mask| format!("umask {}", shell_quote(mask))));
        lines.extend(self.cwd.iter().map(|cwd| format!("cd -- {}", shell_quote(cwd))));
        lines.extend(
            self.variables.iter().map(|(name, made)| made.clone().unwrap_or_else(|| unset("unset -v", name))),
        );
        lines.extend(
            self.functions.iter().map(|(name, made)| made.clone().unwrap_or_else(|| unset("unset -f", name))),
        );
        lines.extend(self.aliases.iter().map(|(name, text)| match text {
            Some(text) => format!("alias -- {}={}", shell_quote(name), shell_quote(text)),
            None => unset("unalias --", name),
        }));
        lines.iter().map(|line| format!("{}\n", line.trim_end_matches('\n'))).collect()
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.cwd = later.cwd.or(self.cwd.take());
        self.umask = later.umask.or(self.umask.take());
        self.options.retain(|command| !later.options.contains(command));
        self.options.extend(later.options);
        let pairs = [
            (&mut self.variables, later.variables),
            (&mut self.functions, later.functions),
            (&mut self.aliases, later.aliases),
        ];
        for (definitions, later_definitions) in pairs {
            definitions.retain(|name, _| !later.withheld.contains(name));
            self.withheld.retain(|name| !later_definitions.contains_key(name));
            definitions.extend(later_definitions);
        }
        self.withheld.extend(later.withheld);
    }
}

fn changed<T: PartialEq>(
    before: &BTreeMap<String, T>,
    after: &BTreeMap<String, T>,
    definition: impl Fn(&T) -> String,
) -> BTreeMap<String, Option<String>> {
    let set = after
        .iter()
        .filter(|(name, now)| before.get(*name) != Some(now))
        .map(|(name, now)| (name, Some(definition(now))));
    let removed = before.keys().filter(|name| !after.contains_key(*name)).map(|name| (name, None));
    set.chain(removed).map(|(name, definition)| (name.clone(), definition)).collect()
}
