//! Finds the phrases of each language's cues among words, in time linear in their number.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::fast::FixedState;
use serde::Deserialize;

use super::words::{self, Class, Word};
use super::{Cue, Hit, built_in};

/// How many words a `*` passes over at most. A character of Chinese or Japanese is a word.
const MAX_GAP: usize = 14;
const CLASSES: [(&str, Class); 8] = [
    ("<word>", Class::Word),
    ("<code>", Class::Code),
    ("<file>", Class::File),
    ("<host>", Class::Host),
    ("<ordinal>", Class::Ordinal),
    ("<system>", Class::System),
    ("<tool>", Class::Tool),
    ("<interrupt>", Class::Interrupt),
];

static ENGLISH: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::new(include_str!("../../../config/cues/en.toml")));
static JAPANESE: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::new(include_str!("../../../config/cues/ja.toml")));
static CHINESE: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::new(include_str!("../../../config/cues/zh.toml")));

/// English counts everywhere, since guides in other languages borrow its headings.
pub fn find(words: &[Word], lower: &str, is_title: bool) -> Vec<Hit> {
    let has = |range: std::ops::RangeInclusive<char>| {
        !lower.is_ascii() && lower.chars().any(|c| range.contains(&c))
    };
    let (has_kana, has_han) = (has('ぁ'..='ヺ'), has('一'..='鿿'));
    let languages = [(true, &ENGLISH), (has_kana || has_han, &JAPANESE), (has_han && !has_kana, &CHINESE)];
    let mut found = Vec::new();
    for (_, phrases) in languages.into_iter().filter(|(applies, _)| *applies) {
        phrases.search(words, lower, is_title, &mut found);
    }
    let sentence = |hit: &Hit| words[..hit.words.start].iter().filter(|word| word.ends_sentence()).count();
    let is_vetoed = |hit: &Hit| {
        found.iter().any(|(kind, veto)| {
            *kind == Kind::Unless && veto.cue == hit.cue && sentence(veto) == sentence(hit)
        })
    };
    found
        .iter()
        .filter(|(kind, hit)| *kind != Kind::Unless && !is_vetoed(hit))
        .map(|(_, hit)| hit.clone())
        .collect()
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Entry {
    phrases: Vec<String>,
    titles: Vec<String>,
    unless: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Phrase,
    Title,
    Unless,
}

struct Pattern {
    cue: Cue,
    kind: Kind,
    elements: Vec<Element>,
}

enum Element {
    /// Any of these runs of words. An empty run makes it optional.
    Either(Vec<Vec<Token>>),
    Gap,
    CaptureStart,
    CaptureEnd,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// An index into the vocabulary.
    Spelt(usize),
    Class(Class),
    End,
}

#[derive(Default)]
struct Phrases {
    vocabulary: HashMap<String, usize, FixedState>,
    patterns: Vec<Pattern>,
    /// The patterns that can start with each word of the vocabulary, and whether only at a sentence's start.
    by_word: Vec<Vec<(usize, bool)>>,
    by_class: Vec<(Class, usize, bool)>,
    /// Those that start a sentence with a gap or an optional word.
    openers: Vec<usize>,
}

impl Phrases {
    fn new(source: &str) -> Self {
        let mut phrases = Self::default();
        for (cue, entry) in built_in::<BTreeMap<Cue, Entry>>(source) {
            for (kind, list) in
                [(Kind::Phrase, entry.phrases), (Kind::Title, entry.titles), (Kind::Unless, entry.unless)]
            {
                list.iter().for_each(|pattern| phrases.add(cue, kind, pattern));
            }
        }
        phrases
    }

    fn add(&mut self, cue: Cue, kind: Kind, source: &str) {
        let (index, is_anchored) = (self.patterns.len(), source.starts_with('^'));
        let elements: Vec<Element> = source
            .trim_start_matches('^')
            .split_ascii_whitespace()
            .map(|element| self.element(element))
            .collect();
        match elements.iter().find(|element| !matches!(element, Element::CaptureStart)) {
            Some(Element::Either(runs)) if runs.iter().all(|run| !run.is_empty()) => {
                for run in runs {
                    match run[0] {
                        Token::Spelt(word) if self.by_word[word].last() == Some(&(index, is_anchored)) => {}
                        Token::Spelt(word) => self.by_word[word].push((index, is_anchored)),
                        Token::Class(class) => self.by_class.push((class, index, is_anchored)),
                        Token::End => {}
                    }
                }
            }
            _ => self.openers.push(index),
        }
        self.patterns.push(Pattern { cue, kind, elements });
    }

    fn element(&mut self, source: &str) -> Element {
        match source {
            "*" => Element::Gap,
            "[" => Element::CaptureStart,
            "]" => Element::CaptureEnd,
            _ => {
                let mut runs: Vec<_> =
                    source.trim_end_matches('?').split('|').map(|run| self.tokens(run)).collect();
                runs.extend(source.ends_with('?').then(Vec::new));
                Element::Either(runs)
            }
        }
    }

    fn tokens(&mut self, run: &str) -> Vec<Token> {
        if let Some((_, class)) = CLASSES.iter().find(|(name, _)| *name == run) {
            return vec![Token::Class(*class)];
        }
        if run == "$" {
            return vec![Token::End];
        }
        let run = run.replace('_', " ");
        let spelt = |word: &Word| {
            let index = *self.vocabulary.entry(word.spelling(&run).to_owned()).or_insert(self.by_word.len());
            self.by_word.resize_with(self.vocabulary.len(), Vec::new);
            Token::Spelt(index)
        };
        words::split(&run).iter().map(spelt).collect()
    }

    fn search(&self, words: &[Word], lower: &str, is_title: bool, found: &mut Vec<(Kind, Hit)>) {
        let known = |word: &Word| {
            self.vocabulary.get(word.spelling(lower)).copied().filter(|_| !word.is(Class::Code))
        };
        let spellings: Vec<Option<usize>> = words.iter().map(known).collect();
        let mut start = 0;
        for words in words.split(Word::ends_sentence) {
            let sentence = Sentence { words, spellings: &spellings[start..start + words.len()] };
            // A number such as "2.1" is not the start of what a title says.
            let opening = words.iter().position(|word| !word.is(Class::Number) && !word.is(Class::Mark));
            for (at, word) in words.iter().enumerate() {
                let spelt =
                    sentence.spellings[at].iter().flat_map(|word| self.by_word[*word].iter().copied());
                let classed = self.by_class.iter().filter(|(class, ..)| word.is(*class));
                let openers = if opening == Some(at) { &self.openers[..] } else { &[] };
                let candidates = spelt
                    .chain(classed.map(|(_, index, is_anchored)| (*index, *is_anchored)))
                    .filter_map(|(index, is_anchored)| (!is_anchored || opening == Some(at)).then_some(index))
                    .chain(openers.iter().copied());
                for Pattern { cue, kind, elements } in candidates.map(|index| &self.patterns[index]) {
                    let mut captured = 0..0;
                    if (is_title || *kind != Kind::Title)
                        && let Some(end) = sentence.matches(elements, at, &mut captured)
                    {
                        let Range { start: from, end: to } =
                            if captured.is_empty() { at..end } else { captured };
                        found.push((*kind, Hit { cue: *cue, words: start + from..start + to }));
                    }
                }
            }
            start += words.len() + 1;
        }
    }
}

struct Sentence<'a> {
    words: &'a [Word],
    spellings: &'a [Option<usize>],
}

impl Sentence<'_> {
    /// Where a match that starts at `at` ends.
    fn matches(&self, elements: &[Element], at: usize, captured: &mut Range<usize>) -> Option<usize> {
        let Some((element, rest)) = elements.split_first() else { return Some(at) };
        match element {
            Element::Either(runs) => {
                runs.iter().find_map(|run| self.matches(rest, self.after(run, at)?, captured))
            }
            Element::Gap => {
                (at..=self.words.len().min(at + MAX_GAP)).find_map(|at| self.matches(rest, at, captured))
            }
            Element::CaptureStart => self.matches(rest, at, captured).inspect(|_| captured.start = at),
            Element::CaptureEnd => self.matches(rest, at, captured).inspect(|_| captured.end = at),
        }
    }

    fn after(&self, run: &[Token], at: usize) -> Option<usize> {
        run.iter().try_fold(at, |at, token| match token {
            Token::Spelt(word) => (*self.spellings.get(at)? == Some(*word)).then_some(at + 1),
            Token::Class(class) => self.words.get(at)?.is(*class).then_some(at + 1),
            Token::End => self.words[at..].iter().all(|word| word.is(Class::Mark)).then_some(at),
        })
    }
}
