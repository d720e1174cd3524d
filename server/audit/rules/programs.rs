//! What is known of programs and paths, apart from their dangers. config/audit/programs.toml explains each table.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::arguments::Arguments;
use super::pattern::{Index, glob};
use crate::audit::Platform;

pub static PROGRAMS: LazyLock<Programs> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../config/audit/programs.toml"))
        .expect("every audit test reads this file")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Programs {
    pub readers: Words,
    pub reads: Index<()>,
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
    pub destructive_verbs: Globs,
    pub routine: Index<()>,
    pub harmless_verbs: Words,
    pub clients: BTreeMap<String, Words>,
    pub interpreters: HashMap<String, String>,
    pub code: Code,
    pub platforms: BTreeMap<Platform, Selectors>,
    pub synonyms: HashMap<String, String>,
    pub valued: HashMap<String, String>,
    pub paths: HashMap<String, Globs>,
    #[serde(deserialize_with = "wrappers")]
    pub wrappers: (Index<usize>, Vec<Wrapper>),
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
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Globs {
    included: Vec<String>,
    excepted: Vec<String>,
}

impl Programs {
    pub fn arguments<'a>(&self, program: &str, words: &'a [String]) -> Arguments<'a> {
        let valued = self.valued.get(program).map_or("", String::as_str);
        Arguments::parse(words, |name, long| Words::lists(valued, name, long))
    }

    pub fn is_in(&self, class: &str, canonical_path: &str) -> bool {
        self.paths.get(class).is_some_and(|globs| globs.matches(canonical_path))
    }
}

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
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

fn wrappers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(Index<usize>, Vec<Wrapper>), D::Error> {
    let (mut index, mut wrappers) = (Index::default(), Vec::new());
    for (pattern, wrapper) in BTreeMap::<String, Wrapper>::deserialize(deserializer)? {
        index.add(&pattern, wrappers.len()).map_err(serde::de::Error::custom)?;
        wrappers.push(wrapper);
    }
    Ok((index, wrappers))
}
