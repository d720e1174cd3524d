//! Splits Markdown prose into words. A code span or a path is one word, and so is each Chinese or Japanese character.

use super::systems::Name;
use crate::text::Span;

#[derive(Debug, Clone)]
pub struct Word {
    pub span: Span,
    /// The system or tool that it names, or helps to name.
    pub name: Option<Name>,
    classes: u16,
}

/// What a pattern can ask of a word, apart from its spelling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Anything but a mark.
    Word,
    Code,
    File,
    Host,
    Ordinal,
    Number,
    System,
    Tool,
    /// `Ctrl+C` as a code span.
    Interrupt,
    Wide,
    /// A comma, a colon, or the end of a sentence.
    Mark,
    Colon,
    FullStop,
}

impl Word {
    fn new(span: Span, classes: &[Class]) -> Self {
        Self { span, name: None, classes: classes.iter().fold(0, |bits, class| bits | 1 << *class as u16) }
    }

    pub fn is(&self, class: Class) -> bool {
        self.classes & 1 << class as u16 != 0
    }

    pub fn set(&mut self, class: Class, holds: bool) {
        self.classes = self.classes & !(1 << class as u16) | u16::from(holds) << class as u16;
    }

    pub fn ends_sentence(&self) -> bool {
        self.is(Class::FullStop)
    }

    /// As patterns spell it. `lower` is the prose in lower case.
    pub fn spelling<'a>(&self, lower: &'a str) -> &'a str {
        match (self.is(Class::Mark), self.is(Class::Colon)) {
            (true, true) => ":",
            (true, false) => ",",
            (false, _) => &lower[self.span.clone()],
        }
    }
}

pub fn split(text: &str) -> Vec<Word> {
    let mut words = Vec::with_capacity(text.len() / 4);
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let (rest, here) = (&text[at..], at..at + c.len_utf8());
        let mut push = |classes: &[Class]| {
            words.push(Word::new(here.clone(), classes));
            here.len()
        };
        at += match c {
            ' ' => 1,
            '`' => code(text, at, &mut words),
            // A link's destination, and an HTML tag, say nothing.
            ']' if rest.starts_with("](") => rest.find(')').unwrap_or(1),
            '<' if rest[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '/') => {
                rest.bytes().take(200).position(|byte| byte == b'>').unwrap_or(1)
            }
            ',' | '、' | '，' | ';' | '；' => push(&[Class::Mark]),
            ':' | '：' => push(&[Class::Mark, Class::Colon]),
            '。' | '！' | '？' => push(&[Class::Mark, Class::FullStop]),
            '.' | '!' | '?' if ends_sentence(&text[..at], &rest[1..]) => {
                push(&[Class::Mark, Class::FullStop])
            }
            _ if c.is_ascii_alphanumeric() || "~/.$".contains(c) => run(text, at, &mut words),
            '①'..='⑳' | '０'..='９' => push(&[Class::Word, Class::Ordinal, Class::Number]),
            '一' | '二' | '三' | '四' | '五' | '六' => {
                push(&[Class::Word, Class::Wide, Class::Ordinal])
            }
            _ if c.is_alphabetic() => push(&[Class::Word, Class::Wide]),
            _ => here.len(),
        };
    }
    words
}

fn ends_sentence(before: &str, after: &str) -> bool {
    let next = after.trim_start_matches(['*', '_', ')']);
    let is_abbreviation = ["e.g", "i.e", "etc", " vs"].iter().any(|end| before.ends_with(end));
    next.starts_with(char::is_whitespace)
        && !next.trim_start().starts_with(char::is_lowercase)
        && !is_abbreviation
        && before.contains(char::is_alphabetic)
}

fn code(text: &str, at: usize, words: &mut Vec<Word>) -> usize {
    let inside = text[at..].trim_start_matches('`');
    let start = text.len() - inside.len();
    let Some(length) = inside.find('`') else { return start - at };
    let content = &inside[..length];
    let mut word = Word::new(start..start + length, &[Class::Word, Class::Code]);
    word.set(Class::File, is_file_name(content));
    word.set(Class::Host, is_host_name(content));
    word.set(
        Class::Interrupt,
        ["ctrl+c", "ctrl-c", "ctrl + c", "^c"].iter().any(|keys| content.eq_ignore_ascii_case(keys)),
    );
    words.push(word);
    text.len() - inside[length..].trim_start_matches('`').len() - at
}

/// A stretch of the characters of paths: one word if it is a file or a host, and otherwise its parts.
fn run(text: &str, at: usize, words: &mut Vec<Word>) -> usize {
    let rest = &text[at..];
    if rest.starts_with("http://") || rest.starts_with("https://") {
        return rest.find(|c: char| !c.is_ascii_graphic()).unwrap_or(rest.len());
    }
    let length =
        rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"~/.$_-".contains(byte)).count();
    let whole = rest[..length].trim_end_matches(['.', '_', '-']);
    let is_plain = whole.bytes().all(|byte| byte.is_ascii_lowercase());
    if !is_plain && is_file_name(whole) {
        words.push(Word::new(at..at + whole.len(), &[Class::Word, Class::File]));
    } else if !is_plain && is_host_name(whole) {
        words.push(Word::new(at..at + whole.len(), &[Class::Word, Class::Host]));
    } else {
        let mut start = at;
        for part in whole.split(|c: char| !c.is_ascii_alphanumeric()) {
            let mut word = Word::new(start..start + part.len(), &[Class::Word]);
            word.set(Class::Number, part.bytes().all(|byte| byte.is_ascii_digit()));
            word.set(Class::Ordinal, word.is(Class::Number) || part.len() == 1);
            words.extend((!part.is_empty()).then_some(word));
            start += part.len() + 1;
        }
    }
    whole.len().max(1)
}

/// `web1`, `db-01`.
fn is_host_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.ends_with(|c: char| c.is_ascii_digit())
        && word.bytes().filter(u8::is_ascii_alphabetic).count() > 1
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

pub fn is_file_name(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_product = extension == "js"
            && ["node", "next", "vue", "nuxt"].iter().any(|name| stem.eq_ignore_ascii_case(name));
        extension.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte))
            && (extension.len() > 1 || (matches!(extension, "c" | "h") && stem.len() > 1))
            && (stem.is_empty() || extension.len() <= 10)
            && !matches!(extension, "com" | "org" | "io" | "net" | "exe" | "dev" | "ai")
            && !is_product
    });
    let is_placed = ["/etc/", "~/."].iter().any(|start| word.starts_with(start))
        && !name.is_empty()
        && !name.ends_with(".d");
    !word.contains([' ', '=', '(', '*', ':'])
        && !word.contains("//")
        && (has_extension
            || is_placed
            || (name.ends_with("file") && name.len() > 5 && name.starts_with(char::is_uppercase)))
}
