//! Each program's options, and the forms in which it only reads. config/audit/options/README.md has the notation.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::arguments::{Arguments, Arity, Meaning, Operand};
use super::pattern::{Index, glob};
use crate::syntax::wrappers::WRAPPERS;

const FILES: [&str; 4] = [
    include_str!("../../../config/audit/options/files.toml"),
    include_str!("../../../config/audit/options/system.toml"),
    include_str!("../../../config/audit/options/development.toml"),
    include_str!("../../../config/audit/options/services.toml"),
];

pub static OPTIONS: LazyLock<Options> =
    LazyLock::new(|| Options::load().expect("every audit test reads these"));

#[derive(Default)]
pub struct Options {
    /// Those of the longest subcommand first.
    by_program: HashMap<String, Vec<Arc<Description>>>,
    pub reads: Index<()>,
}

struct Description {
    subcommands: Vec<String>,
    /// Whether it ends at the next operand.
    is_leading: bool,
    /// It stays text, since a run meets few of the programs.
    options: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default)]
    reads: String,
    options: String,
}

impl Options {
    pub fn knows(&self, program: &str) -> bool {
        self.by_program.contains_key(program)
    }

    pub fn parse<'a>(&self, program: &str, words: &'a [String]) -> Arguments<'a> {
        let descriptions = self.by_program.get(program).map_or(&[][..], Vec::as_slice);
        Arguments::parse(words, |before, name, long| {
            let lists = descriptions.iter().filter(|each| each.holds_after(before));
            meaning(lists.flat_map(|each| listed(&each.options, long)), name, long)
        })
    }

    fn load() -> Result<Self, String> {
        let mut options = Self::default();
        for file in FILES {
            for (key, entry) in
                toml::from_str::<BTreeMap<String, Entry>>(file).map_err(|error| error.to_string())?
            {
                for form in entry.reads.replace(";\n", "; ").split("; ").filter(|form| !form.is_empty()) {
                    let terms = match form {
                        "any" => "",
                        "known" => "!~<computed>",
                        terms => terms,
                    };
                    options.reads.add(&format!("{key} {terms}"), ())?;
                }
                options.describe(&key, entry.options);
            }
        }
        for wrapper in WRAPPERS {
            options.describe(&wrapper.names.replace(' ', "|"), wrapper.options.to_owned());
        }
        for descriptions in options.by_program.values_mut() {
            descriptions.sort_by_key(|each| std::cmp::Reverse(each.subcommands.len()));
        }
        Ok(options)
    }

    fn describe(&mut self, key: &str, options: String) {
        let mut words = key.split(' ').filter(|word| *word != "^").map(str::to_owned);
        let programs = words.next().unwrap_or_default();
        let description =
            Arc::new(Description { subcommands: words.collect(), is_leading: key.ends_with('^'), options });
        for program in programs.split('|') {
            self.by_program.entry(program.to_owned()).or_default().push(description.clone());
        }
    }
}

impl Description {
    fn holds_after(&self, operands: &[Operand]) -> bool {
        let depth = self.subcommands.len();
        let is_named =
            |(choices, operand): (&String, &Operand)| choices.split('|').any(|each| glob(each, operand.text));
        (operands.len() == depth || (operands.len() > depth && !self.is_leading))
            && self.subcommands.iter().zip(operands).all(is_named)
    }
}

/// The long or the short options of a list, without their dashes.
fn listed(options: &str, long: bool) -> impl Iterator<Item = (&str, Meaning)> + Clone {
    let mut is_harmless = true;
    options.split_ascii_whitespace().filter_map(move |spelled| {
        is_harmless &= spelled != "!";
        let bare =
            spelled.strip_prefix(if long { "--" } else { "-" }).filter(|bare| !bare.starts_with('-'))?;
        let (name, arity) = match bare.split_once('=') {
            None => (bare, Arity::Switch),
            Some((name, "?")) => (name, Arity::Attached),
            Some((name, _)) => (name, Arity::Value),
        };
        Some((name, Meaning { arity, is_harmless, is_exact: true }))
    })
}

fn meaning<'l>(listed: impl Iterator<Item = (&'l str, Meaning)> + Clone, name: &str, long: bool) -> Meaning {
    let find = |is_it: &dyn Fn(&str) -> bool| listed.clone().find(|(each, _)| is_it(each)).map(|(_, it)| it);
    let is_number = !long && name.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(exact) = find(&|each| each == name).or_else(|| find(&|each| is_number && each == "#")) {
        return exact;
    }
    let completions = listed.clone().filter(|(each, _)| long && each.starts_with(name)).map(|(_, it)| it);
    // A group of letters is not an option of the family `-*`.
    let is_member = |family: &str| {
        family.contains('*') && glob(family, name) && (long || name.len() == 1 || family != "*")
    };
    match find(&is_member) {
        Some(family) if completions.clone().all(|each| each.is_harmless) => {
            let is_switch = find(&|each| each != "*" && is_member(each)).is_some();
            Meaning {
                arity: if is_switch { Arity::Switch } else { Arity::Unknown },
                is_exact: false,
                ..family
            }
        }
        _ if completions.clone().next().is_some()
            && completions.clone().all(|each| each.arity == Arity::Value) =>
        {
            Meaning { arity: Arity::Value, ..Meaning::default() }
        }
        _ => Meaning::default(),
    }
}
