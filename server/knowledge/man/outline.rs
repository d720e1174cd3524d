//! Reads a formatted man page as sections of options and paragraphs, going by indentation.

use std::sync::LazyLock;

use regex::Regex;

/// Body text is indented by 5 to 8 columns. Subheadings are indented less.
const BODY_INDENT: usize = 4;
/// How far the first line of an option, with its arguments, plausibly runs.
const MAX_TAG_CHARS: usize = 120;

#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static OPTION_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[,|/、] ?| )(--?[[:alnum:]?#@][[:alnum:]_-]*)").unwrap());

pub struct Section {
    pub title: String,
    pub items: Vec<Item>,
}

/// An option with its description or, when `tag` is empty, a paragraph.
#[derive(Default)]
pub struct Item {
    /// Such as `-k, --key=KEYDEF`.
    pub tag: String,
    pub text: String,
}

struct Line<'a> {
    indent: usize,
    text: &'a str,
}

impl Item {
    /// Such as `-k` and `--key`.
    pub fn names(&self) -> Vec<&str> {
        OPTION_NAME.captures_iter(&self.tag).filter_map(|found| Some(found.get(1)?.as_str())).collect()
    }
}

pub fn outline(page: &str) -> Vec<Section> {
    let page = plain(page);
    let lines: Vec<Line> = page
        .lines()
        .map(|line| Line { indent: line.len() - line.trim_start_matches(' ').len(), text: line.trim() })
        .collect();
    let is_heading = |line: &Line| line.indent == 0 && !line.text.is_empty();
    let sections = lines.chunk_by(|_, next| !is_heading(next)).filter_map(|lines| {
        let (heading, body) = lines.split_first()?;
        // The page's header and footer have no body.
        Some(Section { title: squeezed(heading.text), items: items(body) }).filter(|s| !s.items.is_empty())
    });
    sections.collect()
}

fn items(mut lines: &[Line]) -> Vec<Item> {
    let mut items = Vec::new();
    while let Some(first) = lines.first() {
        let (item, length) = option(lines).unwrap_or_else(|| {
            let continues = |at: &usize| {
                !first.text.is_empty() && !lines[*at].text.is_empty() && tag_of(&lines[*at]).is_none()
            };
            let length = 1 + (1..lines.len()).take_while(continues).count();
            (Item { tag: String::new(), text: joined("", &lines[..length]) }, length)
        });
        items.extend(Some(item).filter(|item| !item.text.is_empty()));
        lines = &lines[length..];
    }
    items
}

/// The option that starts at the first line, and how many lines it takes.
fn option(lines: &[Line]) -> Option<(Item, usize)> {
    let indent = lines.first()?.indent;
    let (mut tags, mut beside) = (Vec::new(), "");
    // Spellings may be stacked, one on each line, above one description.
    for (tag, rest) in lines.iter().take_while(|line| line.indent == indent).map_while(tag_of) {
        tags.push(tag.trim_end_matches(','));
        beside = rest;
        if !rest.is_empty() {
            break;
        }
    }
    if tags.is_empty() {
        return None;
    }
    let below = &lines[tags.len()..];
    let depth = below.iter().take_while(|line| line.text.is_empty() || line.indent > indent).count();
    let mut item = Item { tag: tags.join(", "), text: joined(beside, &below[..depth]) };
    if item.text.is_empty() {
        // Some pages describe an option in the next paragraph, at its own indentation.
        let next = below.get(depth).filter(|line| line.indent == indent && !line.text.starts_with('-'));
        item.text = next.map_or_else(String::new, |line| squeezed(line.text));
    }
    Some((item, tags.len() + depth))
}

/// Splits an option's first line into its spellings and any description beside them.
fn tag_of<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let first =
        OPTION_NAME.find(line.text).filter(|found| found.start() == 0 && line.text.starts_with('-'))?;
    let gap = line
        .text
        .match_indices("  ")
        .map(|(at, _)| at)
        .find(|&at| !line.text[at..].trim_start().starts_with('-'));
    let head = &line.text[..gap.unwrap_or(line.text.len())];
    if line.indent < BODY_INDENT {
        return None;
    }
    if head.chars().count() <= MAX_TAG_CHARS && !reads_as_prose(head) {
        return Some((head, line.text[head.len()..].trim()));
    }
    // A tag of six characters leaves one space before its description: `--help display this help`.
    let (tag, rest) = line.text.split_at_checked(6).filter(|_| first.end() <= 6)?;
    rest.starts_with(' ').then(|| (tag, rest.trim()))
}

/// Whether one spelling is followed by more than its arguments.
fn reads_as_prose(head: &str) -> bool {
    let is_plain_word = |word: &&str| word.trim_end_matches(['.', ',']).chars().all(char::is_lowercase);
    let has_words =
        |spelling: &str| spelling.split(' ').filter(|word| word.len() > 1).filter(is_plain_word).count() > 2;
    head.split(" -").any(has_words)
        || head.ends_with('。')
        || head.chars().filter(|c| ('ぁ'..='ん').contains(c)).count() > 2
}

fn joined(start: &str, lines: &[Line]) -> String {
    squeezed(&std::iter::once(start).chain(lines.iter().map(|line| line.text)).collect::<Vec<_>>().join(" "))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Undoes overstriking, and the typographic dashes that nobody could type as an option.
fn plain(page: &str) -> String {
    let mut text = String::with_capacity(page.len());
    for c in page.chars() {
        match c {
            '\u{8}' => drop(text.pop()),
            '\u{2010}' | '\u{2011}' | '\u{2212}' => text.push('-'),
            '\t' => text.push_str("        "),
            '\u{a0}' => text.push(' '),
            _ => text.push(c),
        }
    }
    text
}
