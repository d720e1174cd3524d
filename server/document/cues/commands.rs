//! The kinds of command and the lists of words in `config/cues/commands.toml`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use foldhash::fast::FixedState;
use serde::Deserialize;

use super::built_in;
use crate::document::Client;
use crate::syntax::wrappers;
use crate::text::program;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Server,
    Follower,
    Editor,
    Environment,
    Client(Client),
    Silent,
    Brief,
    /// Of another shell than bash.
    Foreign,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum List {
    Sql,
    Redis,
    Subcommands,
    Fillers,
    Ambiguous,
    Shared,
    Outcomes,
    Startup,
    Structured,
    Angled,
}

#[derive(Deserialize)]
struct Source {
    servers: Vec<String>,
    followers: Vec<String>,
    editors: Vec<String>,
    environments: Vec<String>,
    silent: Vec<String>,
    brief: Vec<String>,
    foreign: Vec<String>,
    runners: Vec<String>,
    clients: BTreeMap<Client, Vec<String>>,
    words: BTreeMap<List, String>,
}

static SOURCE: LazyLock<Source> =
    LazyLock::new(|| built_in(include_str!("../../../config/cues/commands.toml")));

static KINDS: LazyLock<Patterns<Kind>> = LazyLock::new(|| {
    let Source { servers, followers, editors, environments, silent, brief, foreign, clients, .. } = &*SOURCE;
    let lists = [
        (servers, Kind::Server),
        (followers, Kind::Follower),
        (editors, Kind::Editor),
        (environments, Kind::Environment),
        (silent, Kind::Silent),
        (brief, Kind::Brief),
        (foreign, Kind::Foreign),
    ];
    let lists = lists.into_iter().chain(clients.iter().map(|(client, list)| (list, Kind::Client(*client))));
    Patterns::new(lists.flat_map(|(list, kind)| list.iter().map(move |pattern| (pattern, kind))))
});

static LISTS: LazyLock<BTreeMap<List, Vec<&str>>> =
    LazyLock::new(|| SOURCE.words.iter().map(|(list, words)| (*list, words.split(' ').collect())).collect());

static PROGRAMS: LazyLock<HashSet<&str, FixedState>> =
    LazyLock::new(|| include_str!("../../../config/cues/programs.txt").split_ascii_whitespace().collect());

impl Kind {
    pub fn of(words: &[&str]) -> Option<Self> {
        KINDS.find(words)
    }
}

impl List {
    pub fn has(self, word: &str) -> bool {
        self.position(word).is_some()
    }

    pub fn position(self, word: &str) -> Option<usize> {
        LISTS.get(&self)?.iter().position(|listed| *listed == word)
    }
}

/// Whether guides commonly run a program of this name.
pub fn is_program(word: &str) -> bool {
    let unversioned = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    PROGRAMS.contains(word)
        || matches!(unversioned, "python" | "pip" | "php" | "ruby" | "perl" | "gcc-" | "clang-" | "lua")
        || word.starts_with("mkfs.")
        || (word.len() > 3
            && word.ends_with("ctl")
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))
}

/// A command without the assignments, wrappers and runners, such as `sudo -u app` or `npx`, that come before it.
pub fn unwrapped<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let words = &words[wrappers::unwrap(words).program..];
    let starts_with =
        |runner: &&String| runner.split(' ').enumerate().all(|(at, word)| words.get(at) == Some(&word));
    SOURCE.runners.iter().find(starts_with).map_or(words, |runner| &words[runner.split(' ').count()..])
}

/// Patterns of commands, each with what it stands for.
pub struct Patterns<T>(HashMap<&'static str, Vec<(&'static str, T)>, FixedState>);

impl<T: Copy> Patterns<T> {
    pub fn new(patterns: impl Iterator<Item = (&'static String, T)>) -> Self {
        let mut by_program: HashMap<_, Vec<_>, FixedState> = HashMap::default();
        for (pattern, value) in patterns {
            let (programs, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
            programs
                .split('|')
                .for_each(|program| by_program.entry(program).or_default().push((rest, value)));
        }
        Self(by_program)
    }

    pub fn find(&self, words: &[&str]) -> Option<T> {
        let (first, arguments) = unwrapped(words).split_first()?;
        let has = |either: &str| either.split('|').any(|word| arguments.contains(&word));
        let holds = |pattern: &str| {
            pattern.split_ascii_whitespace().all(|term| match term.strip_prefix('!') {
                Some(absent) => !has(absent),
                None if term == "$" => {
                    operands(arguments).all(|word| pattern.split([' ', '|']).any(|named| named == word))
                }
                None => has(term),
            })
        };
        let patterns = self.0.get(program(first.trim_matches('"')))?;
        patterns.iter().find(|(pattern, _)| holds(pattern)).map(|(_, value)| *value)
    }
}

/// The words that are neither options nor, as far as can be told, their values.
fn operands<'a>(arguments: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    let is_value =
        |at: usize| at > 0 && matches!(arguments[at - 1], "-h" | "-p" | "-a" | "-n" | "-u" | "-s" | "--user");
    (0..arguments.len())
        .filter(move |at| !arguments[*at].starts_with('-') && !is_value(*at))
        .map(|at| arguments[at])
}
