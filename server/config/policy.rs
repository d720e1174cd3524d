//! Reads the user's and the project's policy files.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::{PolicyFile, read_text};
use crate::audit::{Policy, Profile, Risk, Rule};
use crate::error::{Error, Result};
use crate::text::LineIndex;

/// The policy's share of a settings file.
#[derive(Deserialize)]
struct Tables {
    #[serde(default)]
    rules: BTreeMap<Spanned<String>, Risk>,
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
}

impl super::Settings {
    /// The policy, and warnings about what an untrusted folder was not allowed to loosen.
    pub fn policy(&self, default: Profile) -> Result<(Policy, Vec<String>)> {
        let mut policy = Policy::builtin(self.profile_for(default));
        let mut warnings = Vec::new();
        for file in &self.policy_files {
            if file.path.extension().is_some_and(|extension| extension == "toml") {
                read_tables(file, &mut policy, &mut warnings)?;
            } else {
                read_patterns(file, &mut policy)?;
            }
        }
        if let Some(path) = &self.command_policy {
            read_command_policy(path, &mut policy)?;
        }
        Ok((policy, warnings))
    }
}

fn read_tables(file: &PolicyFile, policy: &mut Policy, warnings: &mut Vec<String>) -> Result<()> {
    let lines = LineIndex::new(&file.text);
    let line = |offset: usize| lines.line_of(offset) + 1;
    let bad = |offset: usize, cause: &str| bad_policy(&file.path, line(offset), cause);
    let tables: Tables = toml::from_str(&file.text)
        .map_err(|error| bad(error.span().map_or(0, |span| span.start), error.message()))?;
    for rule in tables.rule {
        let start = rule.span().start;
        policy.add_rule(rule.into_inner()).map_err(|cause| bad(start, &cause))?;
    }
    for (name, risk) in tables.rules {
        let (start, name) = (name.span().start, name.into_inner());
        let current = policy.base_level(&name).map_err(|cause| bad(start, &cause))?;
        if risk < current && !file.trusted {
            warnings.push(format!(
                "{}:{}: ignored, because a folder cannot lower {name} from {current} to {risk}. Run `mdstep trust` to allow it.",
                file.path.display(),
                line(start)
            ));
        } else {
            policy.set_level(&name, risk).map_err(|cause| bad(start, &cause))?;
        }
    }
    Ok(())
}

fn read_patterns(file: &PolicyFile, policy: &mut Policy) -> Result<()> {
    for (index, line) in file.text.lines().map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (expression, description) = line.split_once("###").unwrap_or((line, ""));
        let description = Some(description.trim()).filter(|text| !text.is_empty()).unwrap_or(expression);
        policy
            .add_pattern(expression.trim(), description.trim_end_matches('.'))
            .map_err(|cause| bad_policy(&file.path, index + 1, &cause))?;
    }
    Ok(())
}

fn read_command_policy(path: &Path, policy: &mut Policy) -> Result<()> {
    let text = read_text(path)?;
    // Serde would take an array for the fields in order, and so `[]` for an empty policy.
    if !text.trim_start().starts_with('{') {
        return Err(bad_policy(
            path,
            1,
            "a command policy is a JSON object, such as {\"blockedCommands\": []}",
        ));
    }
    let additions = serde_json::from_str(&text).map_err(|error| {
        let cause = error.to_string();
        bad_policy(path, error.line(), cause.rsplit_once(" at line ").map_or(&cause, |(cause, _)| cause))
    })?;
    policy
        .replace_additions(additions)
        .map_err(|cause| Error::bad_input(format!("{}: {cause}. Correct the policy.", path.display())))
}

fn bad_policy(path: &Path, line: usize, cause: &str) -> Error {
    Error::bad_input(format!(
        "{}:{line}: {}. Correct or remove it.",
        path.display(),
        cause.trim_end_matches('.')
    ))
}
