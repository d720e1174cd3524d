//! Which rules apply, and at what level.

use std::collections::HashMap;

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::rules::{BUILTIN, Catalog, PROGRAMS, Rule};
use super::{Finding, Profile, Risk, unknown};
use crate::text::{Span, nearest_or_overlapping};

/// The most memory that one of the user's regular expressions may compile to.
const MAX_REGEX_BYTES: usize = 1 << 20;

/// The base rules, what a profile adds to them, and the user's own changes.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub(super) additions: CommandPolicy,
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
        Self { additions: CommandPolicy::of(profile), ..Self::default() }
    }

    /// The rule's explanation as Markdown, for hovers and `mdstep explain`.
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

    pub fn add_rule(&mut self, rule: Rule) -> Result<(), String> {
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
        rule.commands.iter().try_for_each(|pattern| check_pattern(pattern))?;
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

fn check_pattern(pattern: &str) -> Result<(), String> {
    /// Matching tries each way in which the words could line up, which grows fast with their number.
    const MAX_WORDS_IN_SEQUENCE: usize = 7;
    if pattern.split_whitespace().filter(|term| !term.starts_with(['-', '~', '!'])).count()
        > MAX_WORDS_IN_SEQUENCE
    {
        return Err(format!(
            "the pattern \"{pattern}\" has more than {MAX_WORDS_IN_SEQUENCE} words in sequence"
        ));
    }
    let mut classes = pattern.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    match classes
        .find(|class| !PROGRAMS.paths.contains_key(*class) && !matches!(*class, "variable" | "output"))
    {
        Some(class) => {
            Err(format!("there is no class of paths named <{class}>; use <disk>, <secret> or <system>"))
        }
        None => Ok(()),
    }
}
