//! What is known of programs and paths, apart from their dangers. config/audit/programs.toml explains each table.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::pattern::{Index, glob};
use crate::audit::Platform;
use crate::syntax::wrappers::{Effect, WRAPPERS};

pub static PROGRAMS: LazyLock<Programs> = LazyLock::new(|| {
    let programs: Programs = toml::from_str(include_str!("../../../config/audit/programs.toml"))
        .expect("every audit test reads this file");
    programs.with_plain_wrappers()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Programs {
    pub readers: Words,
    pub obeys_help: Words,
    pub ignores_help: Globs,
    pub ordinary: Words,
    pub network: Index<()>,
    pub senders: Words,
    pub sessions: Index<()>,
    pub prints_secret: Index<()>,
    pub prints_decoded: Index<()>,
    pub prints_download: Index<()>,
    pub secret_variables: Words,
    pub steering_variables: Globs,
    pub shells: Words,
    pub routine: Index<()>,
    #[serde(skip, default = "verbs")]
    pub verbs: Verbs,
    pub clients: BTreeMap<String, Words>,
    pub interpreters: HashMap<String, String>,
    pub code: Code,
    pub platforms: BTreeMap<Platform, Selectors>,
    pub synonyms: HashMap<String, String>,
    pub words: HashMap<String, Words>,
    pub paths: HashMap<String, Globs>,
    #[serde(deserialize_with = "wrappers")]
    pub wrappers: (Index<usize>, Vec<Wrapper>),
}

/// config/audit/verbs.toml explains these.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Verbs {
    pub strong: Words,
    pub inflections: Words,
    pub weak: Words,
    pub emptying: Words,
    pub kept: Words,
    pub on_a_disk: Words,
    pub phrases: Globs,
    pub objects: Words,
    pub harmless: Words,
    pub qualifiers: Words,
    pub trifles: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    pub runs: Words,
    pub deletes: Words,
    pub writes: Words,
    pub queries: Words,
}

/// How a command chooses an account of one platform.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Selectors {
    pub programs: Words,
    pub options: String,
    #[serde(default)]
    pub variables: String,
    #[serde(default)]
    pub file_options: String,
    #[serde(default)]
    pub file_variables: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wrapper {
    pub operands: usize,
    pub switches: String,
    pub script: String,
    pub input: String,
    pub dashes: bool,
    pub joined: bool,
    pub elsewhere: bool,
    pub root: bool,
    pub quiet: bool,
}

/// Written as one string, with white space between the words.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Words(HashSet<String>);

/// Like [`Words`], of globs. One that starts with `!` is an exception.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Globs {
    included: Vec<String>,
    excepted: Vec<String>,
}

impl Programs {
    fn with_plain_wrappers(mut self) -> Self {
        let (index, wrappers) = &mut self.wrappers;
        for plain in WRAPPERS {
            index.add(&plain.names.replace(' ', "|"), wrappers.len()).expect("these are names of programs");
            wrappers.push(Wrapper {
                operands: plain.operands,
                script: if plain.names == "env" { "-S --split-string" } else { "" }.to_owned(),
                root: plain.effect == Effect::ChangesUser,
                quiet: plain.effect == Effect::Nothing,
                ..Wrapper::default()
            });
        }
        self
    }

    pub fn is_word_of(&self, class: &str, word: &str) -> bool {
        self.words.get(class).is_some_and(|words| words.has(word))
    }

    pub fn is_in(&self, class: &str, canonical_path: &str) -> bool {
        self.paths.get(class).is_some_and(|globs| globs.matches(canonical_path))
    }
}

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether a list of options, spelled with their dashes, holds this one.
    pub fn lists(options: &str, name: &str, long: bool) -> bool {
        options
            .split_ascii_whitespace()
            .any(|each| each.strip_prefix(if long { "--" } else { "-" }) == Some(name))
    }
}

impl Globs {
    pub fn matches(&self, text: &str) -> bool {
        let any = |globs: &[String]| globs.iter().any(|each| glob(each, text));
        any(&self.included) && !any(&self.excepted)
    }
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_ascii_whitespace().map(str::to_owned).collect())
    }
}

impl From<String> for Globs {
    fn from(text: String) -> Self {
        let globs = text.split_ascii_whitespace();
        Self {
            included: globs.clone().filter(|each| !each.starts_with('!')).map(str::to_owned).collect(),
            excepted: globs.filter_map(|each| each.strip_prefix('!')).map(str::to_owned).collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Index<()> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut index = Self::default();
        for pattern in Vec::<String>::deserialize(deserializer)? {
            index.add(&pattern, ()).map_err(serde::de::Error::custom)?;
        }
        Ok(index)
    }
}

fn verbs() -> Verbs {
    toml::from_str(include_str!("../../../config/audit/verbs.toml"))
        .expect("every audit test reads this file")
}

fn wrappers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(Index<usize>, Vec<Wrapper>), D::Error> {
    let (mut index, mut wrappers) = (Index::default(), Vec::new());
    for (pattern, wrapper) in BTreeMap::<String, Wrapper>::deserialize(deserializer)? {
        index.add(&pattern, wrappers.len()).map_err(serde::de::Error::custom)?;
        wrappers.push(wrapper);
    }
    Ok((index, wrappers))
}
