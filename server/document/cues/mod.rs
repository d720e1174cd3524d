//! What prose and commands say, as the data in `config/cues` tells it. Each table is built on first use.

pub mod commands;
mod phrases;
pub mod systems;
mod words;

use std::ops::Range;

use serde::Deserialize;

pub use words::is_file_name;

use crate::text::Span;
use systems::{Name, Platform, Tool};
use words::{Class, Word};

/// Only this much of the end of a paragraph is read.
const MAX_PROSE_BYTES: usize = 2000;

/// Something that prose can say. `config/cues/en.toml` has examples of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cue {
    Run,
    Forbids,
    Output,
    OutputLabel,
    Synopsis,
    Write,
    Append,
    Change,
    InPart,
    Contents,
    StartupFile,
    OtherTerminal,
    RestartShell,
    Stop,
    Alternative,
    OneOf,
    Option,
    Recommended,
    ForSystem,
    OtherSystem,
    Via,
    FromSource,
    FromBinary,
    FromScript,
    FromPackage,
    Install,
    Prerequisite,
    Stage,
    Then,
    Rejoin,
    Optional,
    CleanUp,
    Uninstall,
    Rollback,
    Upgrade,
    Troubleshooting,
    OnlyIf,
    Condition,
    Development,
    Usage,
    Example,
    Onward,
    Introduces,
    Means,
    About,
    Setup,
    Collection,
    Remedies,
    HowTo,
    Action,
    Build,
    Sequence,
    Adds,
    Removes,
    Machine,
    Each,
    OwnMachine,
    AsUser,
    WayBack,
    LogOut,
}

impl Cue {
    /// Whether `text` has this cue. A text that starts with `# ` is read as a title.
    pub fn is_in(self, text: &str) -> bool {
        let title = text.strip_prefix("# ");
        Prose::read(title.unwrap_or(text), 0, title.is_some()).all().has(self)
    }
}

/// A paragraph, heading, label or comment, with the cues in it.
#[derive(Debug, Default)]
pub struct Prose<'a> {
    pub text: &'a str,
    /// Where `text` starts in the document.
    pub start: usize,
    /// A heading, or a line as short and bare as one.
    pub is_title: bool,
    pub is_heading: bool,
    words: Vec<Word>,
    hits: Vec<Hit>,
}

#[derive(Debug, Clone)]
struct Hit {
    cue: Cue,
    /// The words that the pattern captures, or else all that it matches.
    words: Range<usize>,
}

/// Some sentences of a [`Prose`].
#[derive(Clone, Copy)]
pub struct Sentences<'a> {
    prose: &'a Prose<'a>,
    from: usize,
    to: usize,
}

pub static NO_PROSE: Prose =
    Prose { text: "", start: 0, is_title: false, is_heading: false, words: Vec::new(), hits: Vec::new() };

impl<'a> Prose<'a> {
    pub fn read(text: &'a str, start: usize, is_title: bool) -> Self {
        let skipped = text.ceil_char_boundary(text.len().saturating_sub(MAX_PROSE_BYTES));
        let (text, start) = (&text[skipped..], start + skipped);
        let lower = text.to_ascii_lowercase();
        let mut words = words::split(text);
        systems::mark(&mut words, text, &lower);
        let hits = phrases::find(&words, &lower, is_title);
        Self { text, start, is_title, is_heading: false, words, hits }
    }

    pub fn of_heading(text: &'a str, start: usize) -> Self {
        Self { is_heading: true, ..Self::read(text, start, true) }
    }

    /// Whether its last sentence points at what follows, and is no mere remark.
    pub fn leads_on(&self) -> bool {
        let last = self.last();
        !self.text.trim_end_matches(['*', '_', ')']).ends_with(['.', '。', '!'])
            || last.has(Cue::Run)
            || last.has(Cue::Introduces)
    }

    pub fn span(&self) -> Span {
        self.start..self.start + self.text.len()
    }

    pub fn all(&self) -> Sentences<'_> {
        Sentences { prose: self, from: 0, to: self.words.len() }
    }

    pub fn first(&self) -> Sentences<'_> {
        Sentences {
            to: self.words.iter().position(Word::ends_sentence).unwrap_or(self.words.len()),
            ..self.all()
        }
    }

    /// The last sentence, with the one before it if it is as slight as "For example:".
    pub fn last(&self) -> Sentences<'_> {
        let start_before =
            |end: usize| self.words[..end].iter().rposition(Word::ends_sentence).map_or(0, |at| at + 1);
        let end = self.words.iter().rposition(|word| !word.is(Class::Mark)).unwrap_or(0);
        let last = Sentences { from: start_before(end), ..self.all() };
        let is_slight = last.from > 0 && last.length() <= 2 && last.hits().next().is_none();
        if is_slight { Sentences { from: start_before(last.from - 1), ..last } } else { last }
    }
}

impl<'a> Sentences<'a> {
    pub fn has(self, cue: Cue) -> bool {
        self.hits().any(|hit| hit.cue == cue)
    }

    /// Where in the document the cue last occurs.
    pub fn find(self, cue: Cue) -> Option<Span> {
        let words = &self.prose.words[self.hits().rfind(|hit| hit.cue == cue)?.words.clone()];
        Some(self.prose.start + words.first()?.span.start..self.prose.start + words.last()?.span.end)
    }

    /// The words of the cue's last occurrence.
    pub fn quote(self, cue: Cue) -> Option<&'a str> {
        self.find(cue)
            .map(|span| &self.prose.text[span.start - self.prose.start..span.end - self.prose.start])
    }

    /// In words. Two characters of Chinese or Japanese count as one.
    pub fn length(self) -> usize {
        let halves = |word: &Word| if word.is(Class::Wide) { 1 } else { 2 };
        self.words().iter().filter(|word| !word.is(Class::Mark)).map(halves).sum::<usize>().div_ceil(2)
    }

    pub fn text(self) -> &'a str {
        let end = self.prose.words.get(self.to).map_or(self.prose.text.len(), |word| word.span.start);
        let start = self.from.checked_sub(1).map_or(0, |before| self.prose.words[before].span.end);
        self.prose.text[start..end].trim()
    }

    pub fn files(self) -> impl Iterator<Item = &'a str> {
        self.words()
            .iter()
            .filter(|word| word.is(Class::File))
            .map(move |word| &self.prose.text[word.span.clone()])
    }

    pub fn platforms(self) -> impl Iterator<Item = &'static Platform> {
        self.words()
            .iter()
            .filter_map(|word| if let Some(Name::Platform(found)) = word.name { Some(found) } else { None })
    }

    pub fn tools(self) -> impl Iterator<Item = &'static Tool> {
        self.words()
            .iter()
            .filter_map(|word| if let Some(Name::Tool(found)) = word.name { Some(found) } else { None })
    }

    /// The words that are neither names of systems and tools, nor numbers, nor part of one of `cues`.
    pub fn other_words(self, cues: &'a [Cue]) -> impl Iterator<Item = &'a str> {
        let is_cued =
            move |at: usize| self.hits().any(|hit| cues.contains(&hit.cue) && hit.words.contains(&at));
        let plain = (self.from..self.to).filter(move |at| {
            let word = &self.prose.words[*at];
            word.name.is_none() && !word.is(Class::Mark) && !word.is(Class::Number) && !is_cued(*at)
        });
        plain.map(move |at| &self.prose.text[self.prose.words[at].span.clone()])
    }

    fn words(self) -> &'a [Word] {
        &self.prose.words[self.from..self.to]
    }

    fn hits(self) -> impl DoubleEndedIterator<Item = &'a Hit> {
        self.prose.hits.iter().filter(move |hit| (self.from..self.to).contains(&hit.words.start))
    }
}

/// Reads one of the built-in files, which tests keep valid.
fn built_in<T: serde::de::DeserializeOwned>(source: &str) -> T {
    toml::from_str(source).unwrap_or_else(|error| panic!("a file in config/cues is not valid: {error}"))
}
