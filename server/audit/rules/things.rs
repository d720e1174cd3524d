//! The kinds of named things that a guide can make and later remove. config/audit/things.toml explains them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::arguments::Arguments;
use super::pattern::{Index, Match};
use super::programs::Globs;

pub static THINGS: LazyLock<BTreeMap<String, Kind>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../config/audit/things.toml"))
        .expect("every audit test reads this file")
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kind {
    makes: Index<()>,
    removes: Index<()>,
    within: String,
    suffix: String,
    never: Globs,
    traces: String,
}

impl Kind {
    pub fn made_by(&self, program: &str, arguments: &Arguments) -> Vec<String> {
        self.names(&self.makes, program, arguments)
    }

    pub fn removed_by(&self, program: &str, arguments: &Arguments) -> Vec<String> {
        self.names(&self.removes, program, arguments)
    }

    pub fn can_be_own(&self, name: &str) -> bool {
        !self.never.matches(name)
    }

    /// Paths that exist if the thing does.
    pub fn traces(&self, name: &str) -> Vec<String> {
        self.traces.split_whitespace().map(|trace| trace.replace("{}", name)).collect()
    }

    pub fn plain<'n>(&self, name: &'n str) -> &'n str {
        let name = name.split('=').next().unwrap_or(name);
        name.strip_suffix(&self.suffix).unwrap_or(name)
    }

    fn names(&self, patterns: &Index<()>, program: &str, arguments: &Arguments) -> Vec<String> {
        let is_name = |class: &str, _: &str| class.starts_with("name");
        let Some((_, found)) = patterns.excuses(program, arguments, &is_name).next() else {
            return Vec::new();
        };
        let places = self.within.split(',').filter(|options| !options.is_empty());
        let place: String = places
            .filter_map(|options| arguments.value(options.trim()))
            .filter(|each| *each != "default")
            .map(|each| format!(" in {each}"))
            .collect();
        captured(&found, arguments).into_iter().map(|name| format!("{}{place}", self.plain(name))).collect()
    }
}

fn captured<'a>(found: &Match<'a>, arguments: &Arguments<'a>) -> Vec<&'a str> {
    let Some(first) = found.subject else { return vec!["the default one"] };
    let is_first = |text: &str| std::ptr::eq(text, first);
    if let Some(at) =
        arguments.texts().position(is_first).filter(|&at| arguments.operands[at].index < found.end)
    {
        return arguments.texts().skip(at).take(if found.is_list { usize::MAX } else { 1 }).collect();
    }
    let option = arguments.options.iter().find(|flag| flag.value.is_some_and(is_first));
    let repeats =
        arguments.options.iter().filter(|flag| option.is_some_and(|option| option.name == flag.name));
    repeats.filter_map(|flag| flag.value).collect()
}
