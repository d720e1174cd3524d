//! Reads a formatted man page as sections of options and paragraphs, going by indentation.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::squeeze;

/// Body text is indented by 5 to 8 columns. Subheadings are indented less.
const BODY_INDENT: usize = 4;
/// Where a description starts beside its tag, until the page shows otherwise.
const USUAL_TAG_WIDTH: usize = 7;
/// How far the first line of an option, with its arguments, plausibly runs.
const MAX_TAG_CHARS: usize = 120;
/// Only the header and the footer are padded with this many spaces.
const FOOTER_GAP: usize = 30;
/// Under these headings a shell lists the operators of `test`, which look like options of its own.
const CONDITIONS: [&str; 2] = ["CONDITIONAL EXPRESSIONS", "条件式"];

#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static OPTION_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[,|/、] ?| )(--?[[:alnum:]?#@][[:alnum:]_-]*)").unwrap());

/// `read [-ers] [name ...]`
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static SYNOPSIS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^([a-z][a-z0-9_-]*) (?:-\w+ )*\[").unwrap());

/// `INTEGER1 -eq INTEGER2`
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static OPERATOR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\w+1 -[a-z]{1,2} \w+2$").unwrap());

pub struct Section {
    pub title: String,
    pub items: Vec<Item>,
}

/// An option with its description or, when `tag` is empty, a paragraph.
#[derive(Clone, Default)]
pub struct Item {
    /// Such as `-k, --key=KEYDEF`.
    pub tag: String,
    pub text: String,
    /// The command under which it is listed, in a page about several: `read`, in bash's.
    pub owner: Option<String>,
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
    let lines: Vec<Line> = without_footer(&page)
        .lines()
        .map(|line| Line { indent: line.len() - line.trim_start_matches(' ').len(), text: line.trim() })
        .collect();
    let is_heading = |line: &Line| line.indent == 0 && !line.text.is_empty();
    let sections = lines.chunk_by(|_, next| !is_heading(next)).filter_map(|lines| {
        let (heading, body) = lines.split_first()?;
        let mut section = Section { title: squeeze(heading.text), items: items(body) };
        if CONDITIONS.contains(&section.title.as_str()) {
            section.items.iter_mut().for_each(|item| item.owner = Some("test".to_owned()));
        }
        // The page's header has no body.
        Some(section).filter(|section| !section.items.is_empty())
    });
    sections.collect()
}

/// It is indented, and would pass for body text, when the page names no source.
fn without_footer(page: &str) -> &str {
    let is_footer = |line: &str| line.ends_with(')') && line.contains(&" ".repeat(FOOTER_GAP));
    page.trim_end().rsplit_once('\n').filter(|(_, last)| is_footer(last)).map_or(page, |(body, _)| body)
}

fn items(mut lines: &[Line]) -> Vec<Item> {
    let mut items = Vec::new();
    let mut column = USUAL_TAG_WIDTH;
    let mut command: Option<(usize, &str)> = None;
    while let Some(first) = lines.first() {
        if !first.text.is_empty() && command.is_none_or(|(indent, _)| first.indent <= indent) {
            command = command_in(first.text).map(|name| (first.indent, name));
        }
        if let Some((_, beside)) = tag_of(first, column).filter(|(_, beside)| !beside.is_empty()) {
            column = first.text.len() - beside.len();
        }
        let (mut item, length) = option(lines, column).unwrap_or_else(|| paragraph(lines, column));
        // `-M` after `N-M`, and `-n` after `+n`, are forms of an argument.
        if items.last().is_some_and(|last| is_form_of_argument(&item.tag, last)) {
            item = Item { text: format!("{} {}", item.tag, item.text), ..Item::default() };
        }
        item.owner = command.map(|(_, name)| name.to_owned());
        items.extend(Some(item).filter(|item| !item.text.is_empty()));
        lines = &lines[length..];
    }
    items
}

/// The command whose synopsis this line is.
fn command_in(line: &str) -> Option<&str> {
    if line.starts_with("[ expr") { Some("test") } else { Some(SYNOPSIS.captures(line)?.get(1)?.as_str()) }
}

fn is_form_of_argument(tag: &str, before: &Item) -> bool {
    let form = before.text.split(' ').next().unwrap_or_default();
    tag.len() == 2
        && before.tag.is_empty()
        && form.len() <= 3
        && form != tag
        && (form.ends_with(tag) || form == tag.replace('-', "+"))
}

fn paragraph(lines: &[Line], column: usize) -> (Item, usize) {
    let is_prose = |line: &&Line| !line.text.is_empty() && tag_of(line, column).is_none();
    let length = lines.iter().take_while(is_prose).count().max(1);
    (Item { text: joined("", &lines[..length]), ..Item::default() }, length)
}

/// The option that starts at the first line, and how many lines it takes.
fn option(lines: &[Line], column: usize) -> Option<(Item, usize)> {
    let indent = lines.first()?.indent;
    let (mut tags, mut beside) = (Vec::new(), "");
    // Spellings may be stacked, one on each line, above one description.
    for (tag, rest) in lines.iter().take_while(|line| line.indent == indent).map_while(|l| tag_of(l, column))
    {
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
    let mut item = Item { tag: tags.join(", "), text: joined(beside, &below[..depth]), owner: None };
    if item.text.is_empty() {
        // Some pages describe an option in the next paragraph, at its own indentation.
        let next = below.get(depth).filter(|line| line.indent == indent && tag_of(line, column).is_none());
        item.text = next.map_or_else(String::new, |line| squeeze(line.text));
    }
    Some((item, tags.len() + depth))
}

/// Splits an option's first line into its spellings and any description beside them, which is likely at `column`.
fn tag_of<'a>(line: &Line<'a>, column: usize) -> Option<(&'a str, &'a str)> {
    let text = line.text.trim_start_matches(['•', '○', '·']).trim_start();
    if line.indent >= BODY_INDENT && OPERATOR.is_match(text) {
        return Some((text, ""));
    }
    if line.indent < BODY_INDENT || !text.starts_with('-') || OPTION_NAME.find(text)?.start() > 0 {
        return None;
    }
    let is_bulleted = text.len() < line.text.len();
    let at_colon = text.strip_suffix(':').filter(|_| !text.contains(": ")).map(|tag| (tag, ""));
    let mut gaps = text.match_indices("  ").map(|(at, _)| text.split_at(at)).take(MAX_TAG_CHARS);
    // A tag that fills its column leaves a single space: `--help display this help`.
    let at_column = text.split_at_checked(column.saturating_sub(1));
    let (tag, rest) = (at_colon.or_else(|| text.split_once(": ")).filter(|_| is_bulleted))
        .or_else(|| text.split_at_checked(USUAL_TAG_WIDTH - 1).filter(|(tag, rest)| fills_column(tag, rest)))
        .or_else(|| gaps.find(|(_, rest)| !rest.trim_start().starts_with('-')).filter(|(tag, _)| is_tag(tag)))
        .or_else(|| at_column.filter(|(tag, rest)| !tag.ends_with(',') && is_description(rest)))
        .unwrap_or((text, ""));
    is_tag(tag).then(|| (tag, rest.trim()))
}

/// Whether no spelling is followed by more than its arguments.
fn is_tag(text: &str) -> bool {
    let is_plain_word =
        |word: &&str| word.len() > 1 && word.trim_end_matches(['.', ',']).chars().all(char::is_lowercase);
    let is_prose = |spelling: &str| spelling.split(' ').filter(is_plain_word).count() > 2;
    text.chars().count() <= MAX_TAG_CHARS && !text.split(" -").any(is_prose) && !is_japanese_prose(text)
}

/// `--norc Do not read`, where the list before it had a wider column.
fn fills_column(tag: &str, rest: &str) -> bool {
    let mut letters = rest.strip_prefix(' ').unwrap_or_default().chars();
    let opens_a_sentence =
        letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase);
    !tag.contains([' ', ',']) && opens_a_sentence && is_description(rest)
}

fn is_description(text: &str) -> bool {
    let opens_with_a_word = text.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let words = text.split_whitespace().take_while(|word| !word.starts_with('-')).count();
    opens_with_a_word && (words > 2 || is_japanese_prose(text))
}

fn is_japanese_prose(text: &str) -> bool {
    text.ends_with('。') || text.chars().filter(|c| ('ぁ'..='ん').contains(c)).count() > 2
}

fn joined(start: &str, lines: &[Line]) -> String {
    squeeze(&std::iter::once(start).chain(lines.iter().map(|line| line.text)).collect::<Vec<_>>().join(" "))
}

/// Undoes overstriking and typographic dashes, and puts a comma between spellings.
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
    text.replace("  |  -", ", -").replace("  or  -", ", -").replace("  または  -", ", -")
}
