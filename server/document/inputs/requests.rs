//! What the prose asks its reader to replace, as in "Replace `acme` with your team", and where steps hold it.

use std::collections::{HashMap, HashSet};

use aho_corasick::{AhoCorasick, MatchKind};

use super::Placeholder;
use super::cues::{self, ITEM, Meaning};
use super::placeholders::MAX_NAME_BYTES;
use super::sentences::{self, Sentence};
use crate::document::markdown::Page;
use crate::syntax::scan::{Quoting, Scan};
use crate::syntax::wrappers;
use crate::text::{Span, is_variable_name, program};

/// Each code span of a sentence costs a pass over it.
const MAX_SENTENCE_BYTES: usize = 1000;

#[derive(Default)]
pub struct Requests {
    /// For the text of a code span, in order of their reach.
    by_text: HashMap<String, Vec<Request>>,
    finder: Option<AhoCorasick>,
}

pub struct Request {
    pub sentence: String,
    pub is_secret: bool,
    is_optional: bool,
    /// The part of the document whose steps it speaks of.
    reach: Span,
}

/// A run of prose between two code blocks or headings.
struct Passage {
    span: Span,
    section_start: usize,
    /// From the start of the block before it to the end of the block after, where no heading lies between.
    with_neighbours: Span,
}

impl Requests {
    pub fn read(text: &str, page: &Page) -> Self {
        let mut requests = Self::default();
        if page.inline_code.is_empty() {
            return requests;
        }
        for passage in passages(text, page) {
            let prose = &text[passage.span.clone()];
            if prose.contains('`') && cues::may_request(prose) {
                requests.read_passage(text, &passage, &page.inline_code);
            }
        }
        requests.by_text.values_mut().for_each(|all| all.sort_by_key(|request| request.reach.start));
        let literals: Vec<&String> = requests.by_text.keys().filter(|text| is_literal(text)).collect();
        if !literals.is_empty() {
            requests.finder =
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(literals).ok();
        }
        requests
    }

    /// The request about `text` that reaches the step at `offset`.
    pub fn about(&self, text: &str, offset: usize) -> Option<&Request> {
        let all = self.by_text.get(text)?;
        let begun = &all[..all.partition_point(|request| request.reach.start <= offset)];
        begun.last().filter(|request| offset < request.reach.end)
    }

    /// The requested texts in the script of the step at `offset`. Only a shell's script has a `scan`.
    pub fn find(&self, script: &str, scan: Option<&Scan>, offset: usize) -> Vec<Placeholder> {
        let Some(finder) = &self.finder else { return Vec::new() };
        let spared = scan.map(|scan| programs_and_edited_files(script, scan)).unwrap_or_default();
        let placeholder = |span: Span| {
            let name = &script[span.clone()];
            let request = self.about(name, offset)?;
            let (before, after) = (&script[..span.start], &script[span.end..]);
            let in_heredoc = scan
                .and_then(|scan| scan.marks.get(span.start))
                .is_some_and(|mark| matches!(mark, Quoting::Heredoc | Quoting::QuotedHeredoc));
            if !stands_apart(before, name, after) || (spared.contains(&span.start) && !after.starts_with('/'))
            {
                return None;
            }
            let span = match after.strip_prefix('=') {
                Some(value) if is_variable_name(name) => literal_value(value, span.end + 1)?,
                _ if in_heredoc && is_key(before, after) => return None,
                _ => span,
            };
            let is_example = request.is_optional && could_work(&script[span.clone()]);
            Some(Placeholder { name: name.to_owned(), span, is_example })
        };
        finder.find_iter(script).filter_map(|found| placeholder(found.range())).collect()
    }

    fn read_passage(&mut self, text: &str, passage: &Passage, code: &[Span]) {
        let mut introduction = String::new();
        let mut sentences = sentences::split(text, passage.span.clone(), code);
        // "We use `example.com`. Replace it with your own domain."
        sentences.dedup_by(|next, kept| {
            let refers_back =
                kept.code.len() == 1 && next.code.is_empty() && cues::refers_back(next.source());
            if refers_back {
                kept.span.end = next.span.end;
            }
            refers_back
        });
        for sentence in sentences.iter().filter(|sentence| sentence.span.len() <= MAX_SENTENCE_BYTES) {
            let lead = if sentence.is_entry() { introduction.as_str() } else { "" };
            if cues::may_request(lead) || cues::may_request(sentence.source()) {
                for span in sentence.code {
                    let subject = text[span.clone()].trim_matches(['"', '\'']);
                    self.note(subject, &format!("{lead}{}", sentence.marked(Some(span))), sentence, passage);
                }
            }
            if sentence.introduces() && !sentence.is_entry() {
                introduction = format!("{} {ITEM} ", sentence.marked(None));
            }
        }
    }

    fn note(&mut self, subject: &str, marked: &str, sentence: &Sentence, passage: &Passage) {
        if subject.is_empty() || !cues::says(Meaning::Request, marked, subject) {
            return;
        }
        let reach = match cues::is_everyday(subject) {
            true if sentence.introduces() => passage.span.end..passage.with_neighbours.end,
            true => passage.with_neighbours.clone(),
            // Later steps must use the same value, or they would miss what an earlier one made.
            false => passage.section_start..usize::MAX,
        };
        self.by_text.entry(subject.to_owned()).or_default().push(Request {
            sentence: sentence.description(),
            is_secret: cues::says(Meaning::Secret, marked, subject),
            is_optional: cues::says(Meaning::Optional, marked, subject),
            reach,
        });
    }
}

fn passages(text: &str, page: &Page) -> Vec<Passage> {
    let blocks = page.blocks.iter().map(|block| (block.span.clone(), true));
    let headings = page.headings.iter().map(|heading| (heading.span.clone(), false));
    let mut breaks: Vec<(Span, bool)> = blocks.chain(headings).collect();
    breaks.sort_by_key(|(span, _)| span.start);
    breaks.push((text.len()..text.len(), false));
    let (mut start, mut section_start, mut neighbour_start) = (0, 0, 0);
    let mut passages = Vec::with_capacity(breaks.len());
    for (span, is_block) in breaks {
        if text.get(start..span.start).is_some() {
            let with_neighbours = neighbour_start..span.end;
            passages.push(Passage { span: start..span.start, section_start, with_neighbours });
        }
        (start, neighbour_start) = (start.max(span.end), span.start);
        if !is_block {
            section_start = span.start;
        }
    }
    passages
}

/// Whether a value can take its place: it is no option, variable, assignment or piece of shell syntax.
fn is_literal(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES
        && text.contains(char::is_alphanumeric)
        && !text.starts_with('-')
        && !text.contains(|c| "<>$`\"'\\;|&()=#\n".contains(c))
}

/// Whether the text is a whole word, or a whole part of a path or address, and names no variable.
fn stands_apart(before: &str, text: &str, after: &str) -> bool {
    let is_word_char = |c: char| c.is_ascii_alphanumeric() || c == '_';
    // A name such as MY_APP is made to be built into others; a word such as `app` is not.
    let is_stem = text.starts_with(['[', '{'])
        || (text.len() > 3 && !text.contains(char::is_lowercase) && text.contains(char::is_uppercase));
    let extends = |c: char| is_word_char(c) || (c == '-' && !is_stem);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_in_number = (text.starts_with(is_digit) && before.ends_with(['.', '&']))
        || (text.ends_with(is_digit)
            && (after.starts_with('>')
                || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_digit))));
    let is_variable = before.ends_with('$') || before.ends_with("${");
    !(before.ends_with(extends) || after.starts_with(extends) || is_in_number || is_variable)
}

/// `name: value` or `name value`, at the start of a line of some file.
fn is_key(before: &str, after: &str) -> bool {
    before.trim_end_matches([' ', '\t']).ends_with('\n')
        && (after.starts_with([' ', '\t']) || after.starts_with(": "))
}

/// Prose that names a variable means its value. `rest` is the script from `start`, just after the `=`.
fn literal_value(rest: &str, start: usize) -> Option<Span> {
    let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''));
    let inside = &rest[usize::from(quote.is_some())..];
    let near = &inside[..inside.floor_char_boundary(MAX_SENTENCE_BYTES)];
    let length = near.find(|c: char| quote.map_or(c.is_whitespace() || c == ';', |quote| c == quote))?;
    let start = start + rest.len() - inside.len();
    is_literal(&inside[..length]).then_some(start..start + length)
}

/// `PROJECT_ID` and `{name}` are no values to fall back on.
fn could_work(text: &str) -> bool {
    !text.starts_with(['[', '{'])
        && (text.contains(char::is_lowercase) || !text.contains(char::is_alphabetic))
}

/// Where the words start that "replace" cannot mean as a value.
fn programs_and_edited_files(script: &str, scan: &Scan) -> HashSet<usize> {
    let mut starts = HashSet::new();
    for words in &scan.commands {
        let texts: Vec<&str> = words.iter().map(|word| &script[word.clone()]).collect();
        let at = wrappers::unwrap(&texts).program;
        let Some(name) = texts.get(at).map(|path| program(path)) else { continue };
        let is_editor =
            matches!(name, "vi" | "vim" | "nvim" | "nano" | "emacs" | "code" | "sudoedit" | "$EDITOR");
        starts.extend(words[at..if is_editor { words.len() } else { at + 1 }].iter().map(|word| word.start));
    }
    starts
}
