//! The rules and what is known of programs, read from config/audit on first use.

mod arguments;
mod entries;
mod options;
mod pattern;
mod programs;
mod things;

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

use serde::Deserialize;

pub(super) use arguments::{Arguments, Arity, Flag, Meaning, Operand};
pub(super) use entries::matchable;
pub(super) use options::OPTIONS;
pub(super) use pattern::{Index, glob};
pub(super) use programs::{PROGRAMS, Words, Wrapper};
pub(super) use things::THINGS;

use super::Risk;
use crate::text::fenced;

macro_rules! rule_files {
    ($($name:literal),*) => { [$(include_str!(concat!("../../../config/audit/rules/", $name, ".toml"))),*] };
}

const FILES: [&str; 12] = rule_files!(
    "files",
    "disks",
    "access",
    "system",
    "network",
    "packages",
    "code",
    "git",
    "containers",
    "cloud",
    "data",
    "general"
);

/// A fence tag that no guide reader takes for shell, so that examples are never offered to run.
const NOT_A_STEP: &str = "example";

pub(super) static BUILTIN: LazyLock<Catalog> = LazyLock::new(|| {
    let mut catalog = Catalog::default();
    for rule in families().flat_map(|(_, rules)| rules) {
        catalog.add(rule).expect("a test checks the built-in rules");
    }
    catalog
});

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    pub risk: Risk,
    /// What will be lost. `{}` stands for the path or the program concerned.
    pub message: String,
    /// What `{}` stands for where there is no path to name, if not the program.
    #[serde(default)]
    pub subject: String,
    #[serde(default)]
    pub advice: String,
    /// Whether it holds for so many commands that it tells a reader nothing.
    #[serde(default)]
    pub routine: bool,
    /// Command patterns. Without any, the walker reports the rule by name.
    #[serde(default)]
    pub commands: Vec<String>,
    /// Scripts that it must report.
    #[serde(default)]
    pub catches: Vec<String>,
    /// Scripts that it must not.
    #[serde(default)]
    pub ignores: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Catalog {
    pub rules: Vec<Rule>,
    pub patterns: Index<usize>,
    by_name: HashMap<String, usize>,
}

/// The built-in rules, under the title of each family.
pub fn families() -> impl Iterator<Item = (String, Vec<Rule>)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Family {
        title: String,
        rule: Vec<Rule>,
    }
    FILES.into_iter().map(|text| {
        let family: Family = toml::from_str(text).expect("a test checks the built-in rules");
        (family.title, family.rule)
    })
}

impl Rule {
    /// The message, about no command in particular.
    pub fn summary(&self) -> String {
        let usual = if self.message.starts_with("{}") { "The command" } else { "the command" };
        self.message.replace("{}", if self.subject.is_empty() { usual } else { &self.subject })
    }

    /// As Markdown, under a heading or a name that the caller supplies.
    pub fn explanation(&self) -> String {
        let mut text = format!("{} {}", self.summary(), self.advice).trim_end().to_owned() + "\n";
        for (title, examples) in [("Reported", &self.catches), ("Not reported", &self.ignores)] {
            if !examples.is_empty() {
                let _ = write!(
                    text,
                    "\n{title}:\n\n{}",
                    fenced(NOT_A_STEP, &crate::text::visible(&examples.join("\n")))
                );
            }
        }
        text
    }
}

impl Catalog {
    pub fn add(&mut self, rule: Rule) -> Result<(), String> {
        for pattern in &rule.commands {
            self.patterns.add(pattern, self.rules.len())?;
        }
        self.by_name.insert(rule.name.clone(), self.rules.len());
        self.rules.push(rule);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Rule> {
        self.rules.get(*self.by_name.get(name)?)
    }
}
