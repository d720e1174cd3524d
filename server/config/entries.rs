//! Turns each source of settings into entries of one shape, weakest first.

use std::path::{Path, PathBuf};

use super::dotenv::{self, Variable};
use super::table::{self, PREFIX, Setting, Spelling};
use super::value::Value;
use super::{PolicyFile, toml_file};
use crate::error::{Error, Result};
use crate::text::nearest;

pub const COMMAND_LINE: &str = "the command line";

/// The flags that take free text, so that a message can name what was typed.
const FLAGS: [(&str, &str); 6] = [
    ("LLM_MODEL", "--model"),
    ("LLM_PROVIDER", "--provider"),
    ("SANDBOX_IMAGE", "--image"),
    ("SANDBOX_PORTS", "--ports"),
    ("SSH_DESTINATION", "--ssh"),
    ("STEP_TIMEOUT", "--timeout"),
];

/// One place where a setting is given.
pub struct Entry {
    pub setting: &'static Setting,
    /// As it was spelled there.
    pub name: String,
    pub place: String,
    /// `None` if its line could not be read.
    pub text: Option<String>,
    /// Where a relative path starts.
    pub base: Option<PathBuf>,
    pub trusted: bool,
    /// Whether it may be meant for another program.
    pub shared: bool,
}

impl Entry {
    pub fn value(&self) -> Option<Value> {
        self.setting.kind.parse(self.text.as_ref()?, self.base.as_deref())
    }

    pub fn is_empty(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.trim().is_empty())
    }

    fn new(setting: &'static Setting, name: &str, place: &str, text: Option<String>) -> Self {
        Self {
            setting,
            name: name.into(),
            place: place.into(),
            text,
            base: None,
            trusted: true,
            shared: false,
        }
    }

    fn of_variable(name: &str, place: &str, text: Option<String>) -> Option<Self> {
        let bare = name.strip_prefix(PREFIX);
        let setting = table::find(bare.unwrap_or(name)).filter(|_| !name.contains(char::is_lowercase))?;
        let spelling = if bare.is_some() { Spelling::Own } else { setting.spelling };
        let entry = Self { shared: spelling == Spelling::Shared, ..Self::new(setting, name, place, text) };
        (spelling != Spelling::Prefixed).then_some(entry)
    }

    fn in_file(self, file: &PolicyFile) -> Self {
        Self { base: file.path.parent().map(Path::to_owned), trusted: file.trusted, ..self }
    }
}

pub fn of_environment() -> Vec<Entry> {
    let entries = std::env::vars_os().filter_map(|(name, value)| {
        Entry::of_variable(name.to_str()?, "the environment", value.into_string().ok())
    });
    prefixed_last(entries.collect())
}

/// An untrusted file may not read the environment, whose secrets it could send off as a model's name.
pub fn of_env_file(file: &PolicyFile, warnings: &mut Vec<String>) -> Vec<Entry> {
    let entries = dotenv::parse(&file.text, file.trusted).into_iter().filter_map(|variable| {
        let place = place_of(file, &variable);
        let name = variable.name.to_uppercase();
        let entry = Entry::of_variable(&name, &place, variable.value);
        if entry.is_none() && name.starts_with(PREFIX) {
            warnings.push(unknown(&variable.name, &place, Setting::prefixed));
        }
        Some(entry?.in_file(file))
    });
    prefixed_last(entries.collect())
}

pub fn of_toml_file(file: &PolicyFile, warnings: &mut Vec<String>) -> Result<Vec<Entry>> {
    let entries = toml_file::parse(file)?.into_iter().filter_map(|variable| {
        let place = place_of(file, &variable);
        Some(named(&variable.name, &place, variable.value, warnings)?.in_file(file))
    });
    Ok(entries.collect())
}

pub fn of_pairs(pairs: &[(impl AsRef<str>, String)], place: &str, warnings: &mut Vec<String>) -> Vec<Entry> {
    pairs
        .iter()
        .filter_map(|(name, text)| named(name.as_ref(), place, Some(text.clone()), warnings))
        .collect()
}

/// An empty flag is not unset: `--ssh "$HOST"` with no HOST must not run here.
pub fn of_flags(flags: &[(String, String)], warnings: &mut Vec<String>) -> Result<Vec<Entry>> {
    let mut entries = of_pairs(flags, COMMAND_LINE, warnings);
    for entry in &mut entries {
        if let Some((_, flag)) = FLAGS.iter().find(|(variable, _)| *variable == entry.name) {
            entry.name = (*flag).to_owned();
        }
        if entry.is_empty() {
            return Err(Error::bad_input(format!(
                "{} is empty. Give it a value, or leave it out.",
                entry.name
            )));
        }
    }
    Ok(entries)
}

/// For a place that holds nothing but our settings, where any spelling will do.
fn named(name: &str, place: &str, text: Option<String>, warnings: &mut Vec<String>) -> Option<Entry> {
    let setting = table::find(name.strip_prefix(PREFIX).unwrap_or(name));
    if setting.is_none() {
        warnings.push(unknown(name, place, |setting| setting.key.to_owned()));
    }
    Some(Entry::new(setting?, name, place, text))
}

fn prefixed_last(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by_key(|entry| entry.name.starts_with(PREFIX));
    entries
}

fn place_of(file: &PolicyFile, variable: &Variable) -> String {
    format!("{}:{}", file.path.display(), variable.line)
}

fn unknown(name: &str, place: &str, spell: fn(&Setting) -> String) -> String {
    let name: String = name.chars().take(64).collect();
    let hint = nearest(&name, table::all().map(spell)).map(|meant| format!(" Did you mean {meant}?"));
    format!("{place}: {name} is not a setting, and is ignored.{}", hint.unwrap_or_default())
}
