//! The rules that choose which parts of a page become records.

use std::collections::HashMap;

use super::Profile;
use super::outline::{Item, Section, outline};
use crate::knowledge::Record;

/// Where the `shellgei` profile cuts a description, and the `all` profile starts a new record.
const MAX_TEXT_CHARS: usize = 800;

/// Headings, in lower case, that hold nothing of use for a one-liner contain one of these.
const NOISE_SECTIONS: [&str; 23] = [
    "author",
    "copyright",
    "copying",
    "licen",
    "see also",
    "bugs",
    "history",
    "availability",
    "colophon",
    "translat",
    "acknowledg",
    "作者",
    "著者",
    "著作権",
    "ライセンス",
    "関連項目",
    "バグ",
    "履歴",
    "入手方法",
    "謝辞",
    "翻訳",
    "読者への",
    "この文書について",
];
/// Lines in these may start with an option, but do not define one.
const USAGE_SECTIONS: [&str; 11] = [
    "synopsis",
    "example",
    "return value",
    "exit status",
    "書式",
    "概要",
    "使用法",
    "例",
    "返り値",
    "戻り値",
    "終了ステータス",
];
const NOISE_OPTIONS: [&str; 4] = ["help", "version", "debug", "usage"];
/// Single letters mean other things in other tools (`sort -h`, `sort -V`), so their description decides.
const NOISE_LETTERS: [(&[&str], &[&str]); 3] = [
    (&["-h", "-H", "-?"], &["help", "usage", "summary of the options", "ヘルプ", "使い方", "使用法"]),
    (&["-v", "-V"], &["version", "バージョン"]),
    (&["-d", "-D"], &["debug", "diagnostic", "デバッグ", "診断"]),
];
/// How much of a description says what its option is for.
const GIST_CHARS: usize = 48;

/// The records of one page, as `man` formats it.
pub fn records_of(name: &str, section: &str, page: &str, profile: Profile) -> Vec<Record> {
    let in_full = profile == Profile::All;
    let mut sections = outline(page);
    sections.retain(|section| in_full || !is_titled(section, &NOISE_SECTIONS));
    let mut parts =
        Vec::from_iter(overview(&sections).map(|text| ("command", "summary".to_owned(), None, text)));
    for option in options(&sections, in_full) {
        let key = option.names().first().copied().unwrap_or_default().to_owned();
        parts.push(match option.owner.filter(|owner| owner != name) {
            Some(owner) => {
                ("option", format!("{owner}:{key}"), Some(format!("{owner} {}", option.tag)), option.text)
            }
            None => ("option", key, Some(option.tag), option.text),
        });
    }
    for section in sections.iter().filter(|_| in_full) {
        let key = section.title.to_lowercase().replace(' ', "-");
        let titled = |text| ("section", key.clone(), None, format!("{}: {text}", section.title));
        parts.extend(passages(section).into_iter().map(titled));
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    let record = |(kind, key, option, text): (&str, String, Option<String>, String)| {
        let count = *uses.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
        let suffix = if count > 1 { format!(":{count}") } else { String::new() };
        Record {
            id: format!("man:{name}:{section}:{key}{suffix}"),
            kind: Some(kind.to_owned()),
            command: Some(name.to_owned()),
            option,
            text: if in_full { text } else { text.chars().take(MAX_TEXT_CHARS).collect() },
            source: Some(format!("man {section} {name}")),
            ..Record::default()
        }
    };
    parts.into_iter().map(record).collect()
}

/// The first section says what the tool is for, in every language.
fn overview(sections: &[Section]) -> Option<String> {
    Some(sections.first()?.items.first()?.text.clone())
}

/// One item for each option, with the spellings that the page lists apart brought together.
fn options(sections: &[Section], in_full: bool) -> Vec<Item> {
    let described = sections.iter().filter(|section| !is_titled(section, &USAGE_SECTIONS));
    let mut options: Vec<Item> = Vec::new();
    let mut places: HashMap<(Option<&str>, String), usize> = HashMap::new();
    for item in described.flat_map(|section| &section.items).filter(|item| !item.tag.is_empty()) {
        let keys = Vec::from_iter(identities(item).into_iter().map(|key| (item.owner.as_deref(), key)));
        let known = keys.first().and_then(|key| places.get(key).copied());
        let place = known.unwrap_or(options.len());
        match options.get_mut(place) {
            Some(option) => merge(option, item, keys.iter().any(|key| !places.contains_key(key))),
            None => options.push(item.clone()),
        }
        for key in keys {
            places.entry(key).or_insert(place);
        }
    }
    options.retain(|option| in_full || !is_noise(option));
    options
}

/// Its names, except that awk's `-W dump` and `-W exec` are different options.
fn identities(item: &Item) -> Vec<String> {
    let word = item.tag.strip_prefix("-W ").and_then(|rest| rest.split([' ', ',', '=']).next());
    let identity =
        |name: &str| word.filter(|_| name == "-W").map_or(name.to_owned(), |word| format!("-W {word}"));
    let mut keys: Vec<String> = item.names().into_iter().map(identity).collect();
    // In find's `-perm -mode`, the second word is an argument.
    if !item.tag.contains([',', '|', '/', '、'])
        && keys.len() == 2
        && !keys[1].starts_with("--")
        && keys[0].len() > 2
    {
        keys.pop();
    }
    keys
}

/// A later mention that adds no spelling is a remark or another form, and keeps its tag in the text.
fn merge(option: &mut Item, other: &Item, has_new_spelling: bool) {
    if !has_new_spelling {
        option.text += &format!(" {}:", other.tag);
    } else if option.names().iter().all(|name| other.names().contains(name)) {
        option.tag.clone_from(&other.tag);
    } else {
        option.tag += &format!(", {}", other.tag);
    }
    option.text += &format!(" {}", other.text);
}

fn is_noise(option: &Item) -> bool {
    let names = identities(option);
    let is_named_so = |name: &String| {
        let word = name.trim_start_matches("-W ").trim_start_matches('-');
        NOISE_OPTIONS.contains(&word)
            || word.starts_with("debug")
            || word.starts_with("help-")
            || word.ends_with("-help")
    };
    let gist = option.text.chars().take(GIST_CHARS).collect::<String>().to_lowercase();
    let is_described_so = |(letters, words): &(&[&str], &[&str])| {
        names.iter().all(|name| letters.contains(&name.as_str()))
            && words.iter().any(|word| gist.contains(word))
            // `ls -v` is a "natural sort of (version) numbers".
            && !["sort", "ソート", "並べ"].iter().any(|word| gist.contains(word))
    };
    let is_for_debugging = ["debugging info", "debugging output"].iter().any(|words| gist.contains(words));
    is_for_debugging || names.iter().any(is_named_so) || NOISE_LETTERS.iter().any(is_described_so)
}

/// Everything in a section that no option record holds, in pieces that are short enough to embed.
fn passages(section: &Section) -> Vec<String> {
    let is_usage = is_titled(section, &USAGE_SECTIONS);
    let mut passages: Vec<String> = Vec::new();
    for item in section.items.iter().filter(|item| is_usage || item.tag.is_empty()) {
        let text = format!("{} {}", item.tag, item.text);
        match passages.last_mut() {
            Some(last) if last.len() + text.len() <= MAX_TEXT_CHARS => *last += &format!(" {}", text.trim()),
            _ => passages.push(text.trim().to_owned()),
        }
    }
    passages
}

fn is_titled(section: &Section, titles: &[&str]) -> bool {
    let title = section.title.to_lowercase();
    titles.iter().any(|part| title.contains(part))
}
