//! Which rules apply, and at what level.

use std::collections::HashMap;

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::rules::{BUILTIN, Catalog, Index, Rule, matchable};
use super::{Finding, Profile, Risk, paths, unknown};
use crate::text::{Span, nearest_or_overlapping};

/// The most memory that one of the user's regular expressions may compile to.
const MAX_REGEX_BYTES: usize = 1 << 20;

/// The base rules, what a profile adds to them, and the user's own changes.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub(super) additions: CommandPolicy,
    /// The blocked commands of `additions`, as patterns.
    pub(super) blocked: Index<usize>,
    pub(super) own: Catalog,
    pub(super) patterns: Vec<(Regex, String)>,
    levels: HashMap<String, Risk>,
}

/// What a profile or `--command-policy` blocks beyond the base rules.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CommandPolicy {
    pub(super) blocked_commands: Vec<BlockedCommand>,
    pub(super) blocked_redirection_targets: Vec<BlockedTarget>,
    blocked_rules: Vec<String>,
    /// Accepted for compatibility. Fork bombs are a base rule, which this form cannot lift.
    block_recursive_background_functions: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BlockedCommand {
    pub name: String,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BlockedTarget {
    pub prefix: String,
    #[serde(default)]
    pub reason: String,
}

impl BlockedCommand {
    /// `written` is the program's name in the script.
    pub fn shown<'a>(&'a self, written: &'a str) -> &'a str {
        if self.name.trim().contains(' ') { self.name.trim() } else { written }
    }
}

impl CommandPolicy {
    fn of(profile: Profile) -> Self {
        let read = |json| serde_json::from_str::<Self>(json).expect("a test checks the profiles");
        let mut additions = Self::default();
        if profile != Profile::Runbook {
            additions.extend(read(include_str!("../../config/profiles/strict.json")));
        }
        if profile == Profile::Solve {
            additions.extend(read(include_str!("../../config/profiles/solve.json")));
        }
        additions
    }

    fn extend(&mut self, more: Self) {
        self.blocked_commands.extend(more.blocked_commands);
        self.blocked_redirection_targets.extend(more.blocked_redirection_targets);
        self.blocked_rules.extend(more.blocked_rules);
        self.block_recursive_background_functions |= more.block_recursive_background_functions;
    }
}

/// Errors here are clauses, to which the caller adds the file and line.
impl Policy {
    pub fn builtin(profile: Profile) -> Self {
        let mut policy = Self::default();
        policy.install(CommandPolicy::of(profile)).expect("a test checks the profiles");
        policy
    }

    /// The rule's explanation as Markdown, for `mdstep explain`.
    pub fn explain(&self, rule: &str) -> Option<String> {
        let rule = self.rule(rule)?;
        Some(format!("**{}** ({})\n\n{}", rule.name, self.level(rule), rule.explanation()))
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> + Clone {
        BUILTIN.rules.iter().chain(&self.own.rules)
    }

    pub fn rule(&self, name: &str) -> Option<&Rule> {
        BUILTIN.get(name).or_else(|| self.own.get(name))
    }

    /// Like [`Policy::rule`], but suggests the nearest name.
    pub fn find(&self, name: &str) -> Result<&Rule, String> {
        self.rule(name).ok_or_else(|| {
            let meant = nearest_or_overlapping(name, self.rules().map(|rule| rule.name.as_str()));
            let hint = meant.map(|meant| format!(" (did you mean {meant}?)")).unwrap_or_default();
            format!("there is no rule named \"{name}\"{hint}; `mdstep explain` lists them")
        })
    }

    pub fn level(&self, rule: &Rule) -> Risk {
        if self.additions.blocked_rules.contains(&rule.name) {
            return Risk::Blocked;
        }
        self.levels.get(&rule.name).copied().unwrap_or(rule.risk)
    }

    /// The level before a profile raises it.
    pub fn base_level(&self, name: &str) -> Result<Risk, String> {
        Ok(self.levels.get(name).copied().unwrap_or(self.find(name)?.risk))
    }

    pub fn set_level(&mut self, name: &str, risk: Risk) -> Result<(), String> {
        self.find(name)?;
        self.levels.insert(name.to_owned(), risk);
        Ok(())
    }

    pub fn add_rule(&mut self, mut rule: Rule) -> Result<(), String> {
        let name = &rule.name;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(format!("the rule name \"{name}\" must be letters, digits and dashes"));
        }
        if self.rule(name).is_some() {
            return Err(format!("there is already a rule named {name}; choose another name"));
        }
        if rule.commands.is_empty() {
            return Err(format!("the rule {name} needs `commands`, a list of patterns"));
        }
        let patterns: Result<Vec<_>, _> = rule.commands.iter().map(|pattern| matchable(pattern)).collect();
        rule.commands = patterns?.concat();
        self.own.add(rule)
    }

    /// A case-insensitive regular expression, reported as `custom-pattern`.
    pub fn add_pattern(&mut self, expression: &str, description: &str) -> Result<(), String> {
        let built = RegexBuilder::new(expression).case_insensitive(true).size_limit(MAX_REGEX_BYTES).build();
        let regex = built.map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("the regular expression is not valid: {cause}")
        })?;
        self.patterns.push((regex, description.to_owned()));
        Ok(())
    }

    /// Replaces what the profile adds to the base rules.
    pub fn replace_additions(&mut self, additions: CommandPolicy) -> Result<(), String> {
        additions.blocked_rules.iter().try_for_each(|name| self.find(name).map(drop))?;
        if additions.blocked_commands.iter().any(|command| command.name.trim().is_empty())
            || additions.blocked_redirection_targets.iter().any(|target| target.prefix.trim().is_empty())
        {
            return Err("a `name` or a `prefix` is empty".to_owned());
        }
        self.install(additions)
    }

    fn install(&mut self, mut additions: CommandPolicy) -> Result<(), String> {
        self.blocked = Index::default();
        for (index, command) in additions.blocked_commands.iter().enumerate() {
            // A program is the same program in any folder.
            let name = command.name.trim();
            let (path, rest) = name.split_once(char::is_whitespace).unwrap_or((name, ""));
            for pattern in matchable(format!("{} {rest}", paths::file_name(path)).trim_end())? {
                self.blocked.add(&pattern, index)?;
            }
        }
        for target in &mut additions.blocked_redirection_targets {
            target.prefix = matchable_prefix(&target.prefix)?;
        }
        self.additions = additions;
        Ok(())
    }

    /// `None` if the user has set the rule to `low`.
    pub(super) fn finding(&self, rule: &str, subject: &str, span: Span) -> Option<Finding> {
        let rule = self.rule(rule).expect("a test checks the names that the audit reports");
        let risk = self.level(rule);
        let mut message = rule.message.replace("{}", &unknown::shown(subject));
        if self.additions.blocked_rules.contains(&rule.name) {
            message.push_str(" The profile does not allow it.");
        }
        (risk > Risk::Low).then(|| Finding { rule: rule.name.clone(), risk, message, span, fix: None })
    }
}

/// The prefix in the form in which paths are compared with it.
fn matchable_prefix(prefix: &str) -> Result<String, String> {
    let plain = prefix.trim().replace("${HOME}", "~").replace("$HOME", "~");
    let plain = plain.trim_end_matches('*');
    if plain.is_empty() || plain.contains(['*', '?', '$']) {
        return Err(format!(
            "the prefix \"{prefix}\" can never match: it is the start of a path, with no wildcard and no variable but $HOME"
        ));
    }
    // Its last part may be only the start of a name, such as the dot of `~/.`.
    let Some((folder, start)) = plain.rsplit_once('/').filter(|(folder, _)| !matches!(*folder, "" | ".."))
    else {
        return Ok(plain.to_owned());
    };
    Ok(match paths::resolve("", folder).as_str() {
        "." if !start.is_empty() => start.to_owned(),
        folder => format!("{}/{start}", folder.trim_end_matches('/')),
    })
}
