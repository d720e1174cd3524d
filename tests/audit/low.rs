//! `low` runs with no prompt, so it must hold only for what reads, however the options are spelled.

use std::collections::BTreeMap;

use mdstep::audit::Risk;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::audit;
use crate::labelled::{SETS, cases};

const READS_AND_WRITES: &str = include_str!("cases/low.txt");

#[test]
fn only_what_surely_reads_is_low() {
    let wrong = cases(READS_AND_WRITES)
        .into_iter()
        .filter(|(label, script)| (audit(script).risk == Risk::Low) != (*label == "low"));
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn an_option_that_is_not_described_is_never_low() {
    for command in [
        "sort a",
        "git log",
        "git branch",
        "kubectl get pods",
        "docker ps",
        "tar -tf a",
        "systemctl status a",
        "sed -n p a",
    ] {
        assert_eq!(audit(command).risk, Risk::Low, "{command}");
        for option in ["--newly-added", "--newly-added=1", "-Y"] {
            assert_eq!(audit(&format!("{command} {option}")).risk, Risk::Medium, "{command} {option}");
        }
    }
}

/// The options that take a value, under each key of config/audit/options.
fn valued_options() -> Vec<(String, Vec<String>)> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/config/audit/options")).unwrap();
    let paths =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "toml"));
    let tables = paths
        .flat_map(|path| toml::from_str::<toml::Table>(&std::fs::read_to_string(path).unwrap()).unwrap());
    let valued = |entry: &toml::Value| {
        entry["options"]
            .as_str()
            .unwrap()
            .split_whitespace()
            .filter_map(|it| it.strip_suffix('='))
            .map(str::to_owned)
            .collect()
    };
    let sorted: BTreeMap<String, Vec<String>> = tables.map(|(key, entry)| (key, valued(&entry))).collect();
    sorted.into_iter().collect()
}

/// Each labelled command that is one program with plain words, and the options of it that take a value.
fn commands() -> Vec<(Vec<String>, Vec<String>)> {
    let described = valued_options();
    let scripts =
        SETS.iter().map(|set| set.text).chain([READS_AND_WRITES]).flat_map(cases).map(|(_, script)| script);
    let plain = scripts.filter(|script| !script.contains(|c| "'\"`$\\;&|<>(){}#\n".contains(c)));
    let with_options = plain.filter_map(|script| {
        let words: Vec<String> = script.trim_start_matches("sudo ").split(' ').map(str::to_owned).collect();
        let leads = |key: &str| {
            key.split(' ')
                .enumerate()
                .all(|(at, it)| it.split('|').any(|it| words.get(at).is_some_and(|word| word == it)))
        };
        let valued =
            described.iter().filter(|(key, _)| leads(key)).flat_map(|(_, valued)| valued.clone()).collect();
        // Another program's options follow a wrapper, and one-dash words are not groups of letters.
        let is_alone = mdstep::syntax::wrappers::find(&words[0]).is_none()
            && !["find", "ssh", "watch", "ip"].contains(&words[0].as_str())
            && !words.iter().any(|word| ["exec", "run", "--"].contains(&word.as_str()));
        (is_alone && audit(&script).risk > Risk::Low && words.iter().any(|word| word.starts_with('-')))
            .then_some((words, valued))
    });
    with_options.collect()
}

fn is_letters(word: &str) -> bool {
    word.strip_prefix('-')
        .is_some_and(|rest| (1..=3).contains(&rest.len()) && rest.chars().all(|c| c.is_ascii_alphabetic()))
}

/// Every other way to spell the word at `at` that means the same.
fn respellings(words: &[String], valued: &[String], at: usize) -> Vec<Vec<String>> {
    let (word, next) = (words[at].as_str(), words.get(at + 1));
    let replace = |count: usize, new: String| [&words[..at], &[new], &words[at + count..]].concat();
    let takes_value = |option: &str| valued.iter().any(|each| each == option);
    let mut found = Vec::new();
    if at > 0 && takes_value(&words[at - 1]) {
        return found;
    }
    match next {
        Some(value) if takes_value(word) && word.starts_with("--") => {
            found.push(replace(2, format!("{word}={value}")))
        }
        Some(value) if takes_value(word) && word.len() == 2 => {
            found.push(replace(2, format!("{word}{value}")))
        }
        Some(more)
            if is_letters(word)
                && more.len() == 2
                && is_letters(more)
                && !word.chars().any(|c| takes_value(&format!("-{c}"))) =>
        {
            found.push(replace(2, format!("{word}{}", &more[1..])));
        }
        _ => {}
    }
    if word.starts_with("--") {
        let (name, value) = word.split_at(word.find('=').unwrap_or(word.len()));
        let shorter = (name.len().saturating_sub(3).max(5)..name.len()).map(|length| &name[..length]);
        found.extend(
            shorter.filter(|start| !takes_value(start)).map(|start| replace(1, format!("{start}{value}"))),
        );
    }
    found
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::properties::config() })]

    #[test]
    fn attaching_combining_and_abbreviating_never_lower_the_risk(
        (words, valued) in select(commands()),
        choices in prop::collection::vec(any::<Index>(), 1..4),
    ) {
        let mut respelled = words.clone();
        for choice in choices {
            let ways: Vec<_> = (1..respelled.len()).flat_map(|at| respellings(&respelled, &valued, at)).collect();
            // An abbreviation is not shortened again.
            let ways: Vec<_> = ways.into_iter().filter(|way| way.len() < respelled.len() || respelled == words).collect();
            if !ways.is_empty() {
                respelled = choice.get(&ways).clone();
            }
        }
        let (before, after) = (words.join(" "), respelled.join(" "));
        prop_assert!(audit(&after).risk >= audit(&before).risk, "{before} became {after}");
    }

    #[test]
    fn the_letters_of_an_attached_value_are_not_options(
        (words, valued) in select(commands()),
        option in any::<Index>(),
        value in "[a-zA-Z0]{1,8}",
    ) {
        let short: Vec<&String> = valued.iter().filter(|option| option.len() == 2).collect();
        if !short.is_empty() {
            let (command, option) = (words.join(" "), option.get(&short));
            let (apart, attached) = (format!("{command} {option} {value}"), format!("{command} {option}{value}"));
            prop_assert!(audit(&attached).risk >= audit(&apart).risk, "{attached}");
        }
    }
}
