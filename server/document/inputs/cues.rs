//! The phrases by which prose asks its reader to replace a code span. config/inputs/en.toml explains the format.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::Regex;
use serde::Deserialize;

/// Stands for the code span in question, in the sentences that cues are matched against.
pub const SUBJECT: char = '§';
/// Stands for any other code span.
pub const OTHER: char = '¤';
/// Parts the sentence that introduces a list from one of its items.
pub const ITEM: char = '•';

static LANGUAGES: LazyLock<[Language; 3]> = LazyLock::new(|| {
    [
        include_str!("../../../config/inputs/en.toml"),
        include_str!("../../../config/inputs/ja.toml"),
        include_str!("../../../config/inputs/zh.toml"),
    ]
    .map(|text| toml::from_str(text).expect("a test checks the built-in cues"))
});

static REQUEST_WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(cues(Meaning::Request).flat_map(|cue| &cue.words))
        .expect("a test checks the built-in cues")
});

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    /// The reader is to replace the span.
    Request,
    /// They may also keep it.
    Optional,
    /// What replaces it is a secret.
    Secret,
}

#[derive(Deserialize)]
struct Language {
    joiners: Vec<String>,
    #[serde(default)]
    everyday: Vec<String>,
    #[serde(default)]
    back_references: Vec<String>,
    cue: Vec<Cue>,
}

#[derive(Deserialize)]
struct Cue {
    means: Meaning,
    words: Vec<String>,
    pattern: Pattern,
    unless: Option<Pattern>,
    #[serde(default)]
    spares_files: bool,
}

/// Compiled at its first use, which most guides never reach.
#[derive(Deserialize)]
#[serde(transparent)]
struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Pattern {
    fn is_match(&self, text: &str) -> bool {
        let compile = || Regex::new(&self.source.replace('\n', "")).expect("a test checks the built-in cues");
        self.compiled.get_or_init(compile).is_match(text)
    }
}

/// A quick test that rules out most prose.
pub fn may_request(prose: &str) -> bool {
    REQUEST_WORDS.is_match(prose)
}

/// `sentence` is in lower case and marked, and `subject` is the text of the span in question.
pub fn says(meaning: Meaning, sentence: &str, subject: &str) -> bool {
    cues(meaning).any(|cue| {
        cue.words.iter().any(|word| sentence.contains(word))
            && !(cue.spares_files && names_a_file(subject))
            && cue.pattern.is_match(sentence)
            && !cue.unless.as_ref().is_some_and(|unless| unless.is_match(sentence))
    })
}

/// Whether `gap` only joins the code spans around it into a list.
pub fn joins(gap: &str) -> bool {
    let word = gap.trim_matches(|c: char| c.is_whitespace() || ",、，/*>".contains(c));
    word.is_empty() || LANGUAGES.iter().flat_map(|language| &language.joiners).any(|joiner| joiner == word)
}

/// Whether a sentence asks to replace what the one before it named.
pub fn refers_back(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    LANGUAGES.iter().flat_map(|language| &language.back_references).any(|phrase| sentence.contains(phrase))
}

/// Whether commands use `word` in too many senses for one sentence to speak of them all.
pub fn is_everyday(word: &str) -> bool {
    word.chars().count() < 3
        || word.bytes().all(|byte| byte.is_ascii_digit())
        || LANGUAGES.iter().flat_map(|language| &language.everyday).any(|known| known == word)
}

fn cues(meaning: Meaning) -> impl Iterator<Item = &'static Cue> {
    LANGUAGES.iter().flat_map(|language| &language.cue).filter(move |cue| cue.means == meaning)
}

fn names_a_file(text: &str) -> bool {
    const EXTENSIONS: &str =
        "cfg cnf conf env ini js json php properties py rb service sh tf toml ts txt xml yaml yml";
    text.starts_with(['.', '/', '~'])
        || text.ends_with("file")
        || text.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.split(' ').any(|known| known == end))
}
