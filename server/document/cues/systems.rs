//! The systems and installers of `config/cues/systems.toml`, and the words that name them.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use foldhash::fast::FixedState;
use serde::Deserialize;

use super::built_in;
use super::commands::Patterns;
use super::words::{self, Class, Word};

/// An operating system, an architecture or a shell.
#[derive(Debug, Deserialize, PartialEq, Eq)]
pub struct Platform {
    #[serde(skip)]
    pub id: String,
    /// The id of the system that it derives from.
    like: Option<String>,
    #[serde(default)]
    pub facet: Facet,
    names: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Facet {
    #[default]
    Os,
    Architecture,
    Shell,
}

/// A way to install things.
#[derive(Debug, Deserialize, PartialEq, Eq)]
pub struct Tool {
    #[serde(skip)]
    pub id: String,
    system: Option<String>,
    /// It can be had on other systems than its own.
    #[serde(default)]
    pub portable: bool,
    names: Vec<String>,
    commands: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Name {
    Platform(&'static Platform),
    Tool(&'static Tool),
}

#[derive(Deserialize)]
struct Catalogue {
    systems: BTreeMap<String, Platform>,
    tools: BTreeMap<String, Tool>,
}

struct Spelling {
    /// The words after the first.
    rest: Vec<String>,
    needs_capital: bool,
    name: Name,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue: Catalogue = built_in(include_str!("../../../config/cues/systems.toml"));
    catalogue.systems.iter_mut().for_each(|(id, platform)| platform.id.clone_from(id));
    catalogue.tools.iter_mut().for_each(|(id, tool)| tool.id.clone_from(id));
    catalogue
});

/// By first word, the longest first.
static SPELLINGS: LazyLock<HashMap<String, Vec<Spelling>, FixedState>> = LazyLock::new(|| {
    let platforms = CATALOGUE.systems.values().map(|platform| (&platform.names, Name::Platform(platform)));
    let mut spellings: HashMap<String, Vec<Spelling>, FixedState> = HashMap::default();
    for (names, name) in platforms.chain(CATALOGUE.tools.values().map(|tool| (&tool.names, Name::Tool(tool))))
    {
        for written in names {
            let lower = written.to_ascii_lowercase();
            let mut rest: Vec<String> =
                words::split(&lower).iter().map(|word| word.spelling(&lower).to_owned()).collect();
            let same = spellings.entry(rest.remove(0)).or_default();
            same.push(Spelling { rest, needs_capital: *written != lower, name });
            same.sort_by_key(|spelling| std::cmp::Reverse(spelling.rest.len()));
        }
    }
    spellings
});

static INSTALLERS: LazyLock<Patterns<&'static Tool>> = LazyLock::new(|| {
    Patterns::new(
        CATALOGUE.tools.values().flat_map(|tool| tool.commands.iter().map(move |command| (command, tool))),
    )
});

impl Platform {
    /// By its id or one of its names, in any case.
    pub fn named(name: &str) -> Option<&'static Self> {
        let all = &CATALOGUE.systems;
        all.get(name).or_else(|| {
            all.values().find(|known| known.names.iter().any(|own| own.eq_ignore_ascii_case(name)))
        })
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        CATALOGUE.systems.values()
    }

    /// Itself, then what it derives from.
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Self> {
        std::iter::successors(Some(self), |platform| CATALOGUE.systems.get(platform.like.as_ref()?))
    }

    pub fn is_os(&self) -> bool {
        self.facet == Facet::Os
    }

    /// Linux or Unix, as against one of their kinds.
    pub fn is_generic(&self) -> bool {
        matches!(self.id.as_str(), "linux" | "unix")
    }
}

impl Tool {
    /// The tool with which this command installs something.
    pub fn used_by(words: &[&str]) -> Option<&'static Self> {
        INSTALLERS.find(words)
    }

    pub fn home(&self) -> Option<&'static Platform> {
        CATALOGUE.systems.get(self.system.as_ref()?)
    }
}

/// Notes which words name a system or a tool.
pub(super) fn mark(words: &mut [Word], text: &str, lower: &str) {
    let mut at = 0;
    while let Some(word) = words.get(at) {
        let spelt = word.spelling(lower);
        // "CentOS7", "WSL2".
        let unversioned = || SPELLINGS.get(spelt.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'));
        let candidates = SPELLINGS.get(spelt).or_else(|| word.is(Class::Host).then(unversioned).flatten());
        let fits = |spelling: &&Spelling| {
            let following = words[at + 1..].iter().map(|word| word.spelling(lower)).take(spelling.rest.len());
            let is_proper = text[word.span.clone()].starts_with(char::is_uppercase)
                || words.iter().filter(|word| !word.is(Class::Mark)).count() == 1;
            (is_proper || !spelling.needs_capital) && following.eq(spelling.rest.iter().map(String::as_str))
        };
        let Some(Spelling { rest, name, .. }) = candidates.into_iter().flatten().find(fits) else {
            at += 1;
            continue;
        };
        for word in &mut words[at..=at + rest.len()] {
            word.name = Some(*name);
            word.set(Class::Host, false);
            word.set(if matches!(name, Name::Tool(_)) { Class::Tool } else { Class::System }, true);
        }
        at += 1 + rest.len();
    }
}
