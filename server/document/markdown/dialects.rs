//! Rewrites MkDocs, MDX, Hugo, Liquid and Azure syntax as CommonMark of the same length.
//!
//! Every offset therefore still holds. An indented body becomes a list item, a code shortcode
//! becomes a fence, and a component's tag becomes a blank line.

use std::borrow::Cow;

use super::comments;
use super::notes::{Moved, Notes};
use super::tags::{Tag, leading_value, value_of};
use super::{Fence, Grouping, Tab};
use crate::document::excerpt::{indent_of, lines, span_in, with_line_feeds};
use crate::document::info::Info;
use crate::document::reading::Language;
use crate::text::Span;

/// Containers nested deeper than this are read as plain text.
const MAX_NESTING: usize = 32;
const MAX_LOOKAHEAD_BYTES: usize = 8 << 10;

pub fn to_commonmark(text: &str, start: usize) -> (Cow<'_, str>, Notes) {
    let plain = with_line_feeds(text);
    let mut rewriter = Rewriter {
        text: &plain,
        patches: Vec::new(),
        found: Notes::default(),
        open: Vec::new(),
        code: None,
        read_to: 0,
    };
    for (at, line) in lines(&plain[start..]) {
        if start + at >= rewriter.read_to {
            rewriter.line(line);
        }
    }
    rewriter.close_from(0, text.len());
    let Rewriter { patches, found, .. } = rewriter;
    if patches.is_empty() && start == 0 {
        return (plain, found);
    }
    let mut bytes = plain.into_owned().into_bytes();
    bytes[..start].fill(b'\n');
    for (span, replacement) in patches {
        let padded = replacement.bytes().chain(std::iter::repeat(b' '));
        bytes[span].iter_mut().zip(padded).for_each(|(byte, new)| *byte = new);
    }
    (Cow::Owned(String::from_utf8(bytes).unwrap_or_default()), found)
}

struct Rewriter<'a> {
    text: &'a str,
    /// Each is padded with spaces to the length of its span.
    patches: Vec<(Span, String)>,
    found: Notes,
    open: Vec<Container<'a>>,
    code: Option<Code<'a>>,
    read_to: usize,
}

struct Container<'a> {
    end: End<'a>,
    role: Role<'a>,
    start: usize,
    indent: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End<'a> {
    /// The first line that is indented no further than its header.
    Outdent,
    Tag(&'a str),
    Line(&'a str),
    Suffix(&'a str),
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Plain,
    /// Indentation means nothing inside.
    Component,
    Tab(&'a str, Grouping),
    FenceGroup,
    Disclosure,
    Hidden,
}

/// The code that is being passed over, and the column that its fence was moved to.
enum Code<'a> {
    Fence { fence: Fence, opening: &'a str, indent: usize, moved_to: Option<usize> },
    Shortcode { name: &'a str, column: usize },
}

impl<'a> Rewriter<'a> {
    fn line(&mut self, line: &'a str) {
        let line = line.trim_end();
        let line = if self.code.is_none() { self.long_tag(line).unwrap_or(line) } else { line };
        self.read_to = span_in(self.text, line).end;
        let indent = indent_of(line);
        let content = &line[indent..];
        if content.is_empty() || self.passes_over_code(line, indent) {
            return;
        }
        let span = span_in(self.text, content);
        let width = width_of(line);
        if let Some(first) =
            self.open.iter().position(|open| open.end == End::Outdent && width <= open.indent)
        {
            self.close_from(first, span.start - indent);
        }
        let ends = |open: &Container| match open.end {
            End::Line(last) => content == last,
            End::Suffix(suffix) => content.ends_with(suffix),
            End::Outdent | End::Tag(_) => false,
        };
        if let Some(index) = self.open.iter().rposition(ends) {
            return self.close_from(index, span.end);
        }
        if let Some(fence) = Fence::opening(without_list_marker(content)) {
            self.open_fence(line, fence);
        } else if let Some(directive) = comments::directive(self.text, content) {
            self.found.directives.push((span, directive));
        } else if let Some(tag) = Tag::parse(content) {
            self.tag(line, &tag);
        } else if let Some((end, role)) = container(content) {
            if end == End::Outdent {
                self.patches.push((span.clone(), format!("+   {}", "x".repeat(content.len() - 4))));
            }
            self.enter(Container { end, role, start: span.start, indent: width });
        }
    }

    fn passes_over_code(&mut self, line: &'a str, indent: usize) -> bool {
        let content = &line[indent..];
        match self.code {
            None => return false,
            Some(Code::Fence { fence, opening, indent: opened, moved_to }) => {
                if width_of(line) == opened && moved_to.is_none() && self.runs_into(opening, fence, content) {
                    let span = span_in(self.text, opening);
                    self.patches.push((span.clone(), "x".repeat(opening.len())));
                    self.found.unclosed.push(span);
                    self.code = None;
                    return false;
                }
                if width_of(line) < opened + 4 && fence.is_closed_by(content) {
                    self.code = None;
                    moved_to.inspect(|column| self.rewrite(line, *column, content));
                }
            }
            Some(Code::Shortcode { name, column }) => {
                if let Some(tag) = Tag::parse(content).filter(|tag| tag.closes && tag.name == name) {
                    self.code = None;
                    self.rewrite(line, column, SHORTCODE_FENCE);
                    self.close_tag(&tag, span_in(self.text, line).end);
                }
            }
        }
        true
    }

    /// A shell fence that lacks its end would take the prose and the next block for commands.
    fn runs_into(&self, opening: &str, fence: Fence, line: &str) -> bool {
        let Some(next) = Fence::opening(line).filter(|next| *next == fence) else { return false };
        let (start, end) = (span_in(self.text, opening).end, span_in(self.text, line).start);
        line[next.length..].starts_with(|c: char| c.is_ascii_alphabetic())
            && end - start < MAX_LOOKAHEAD_BYTES
            && Language::of(&Info::parse(opening[fence.length..].trim()).language).is_shell()
            && !self.text[start..end].contains("<<")
    }

    /// A component whose attributes take several lines, from `line` to its `>`.
    fn long_tag(&self, line: &'a str) -> Option<&'a str> {
        line.trim_start()
            .strip_prefix('<')
            .filter(|name| name.starts_with(char::is_uppercase) && !name.contains('>'))?;
        let rest = &self.text[span_in(self.text, line).start..];
        let mut further = lines(&rest[..rest.floor_char_boundary(MAX_LOOKAHEAD_BYTES)]).take(32);
        let (at, last) = further.find(|(_, line)| {
            line.trim_end().ends_with('>') || line.trim().is_empty() || line.contains("```")
        })?;
        Some(rest[..at + last.len()].trim_end()).filter(|tag| tag.ends_with('>'))
    }

    fn open_fence(&mut self, line: &'a str, fence: Fence) {
        let indent = indent_of(line);
        let marker = line.len() - indent - without_list_marker(&line[indent..]).len();
        let moved_to = self.component_column().filter(|column| marker == 0 && width_of(line) > *column);
        if let Some(column) = moved_to {
            self.move_fence(line, column, &line[indent..indent + fence.length], None);
        }
        self.code = Some(Code::Fence {
            fence,
            opening: &line[indent + marker..],
            indent: width_of(line) + marker,
            moved_to,
        });
    }

    fn tag(&mut self, line: &'a str, tag: &Tag<'a>) {
        let span = span_in(self.text, line.trim_start());
        let language = tag.code_language().filter(|_| !tag.closes && !self.is_before_fence(span.end));
        if let Some(language) = language {
            let column = self.component_column().unwrap_or(usize::MAX).min(indent_of(line));
            self.move_fence(line, column, SHORTCODE_FENCE, Some(span_in(self.text, language)));
            self.code = Some(Code::Shortcode { name: tag.name, column });
        } else if tag.holds_markdown() {
            self.patches.push((span.clone(), String::new()));
            self.found.captions.extend(tag.caption().map(|caption| span_in(self.text, caption)));
        }
        let role = match tag.tab_label() {
            _ if tag.closes => return self.close_tag(tag, span.end),
            _ if tag.name == "details" && !line.contains("</details") => Role::Disclosure,
            _ if tag.is_whole => return,
            _ if tag.hides() => Role::Hidden,
            Some(label) => Role::Tab(label, Grouping::Adjacent),
            None if tag.groups_fences() => Role::FenceGroup,
            None if tag.holds_markdown() && (tag.is_html || tag.name.starts_with("tab")) => Role::Component,
            None if tag.name == "div" => Role::Plain,
            None => return,
        };
        self.enter(Container { end: End::Tag(tag.name), role, start: span.start, indent: width_of(line) });
    }

    /// Some themes wrap an ordinary fence in their code shortcode.
    fn is_before_fence(&self, offset: usize) -> bool {
        let next = self.text[offset..].trim_start();
        next.starts_with("```") || next.starts_with("~~~")
    }

    /// Where the outermost component starts, within which a fence may be indented at will.
    fn component_column(&self) -> Option<usize> {
        let is_component =
            |open: &&Container| matches!(open.end, End::Tag(_)) && !matches!(open.role, Role::Plain);
        self.open.iter().find(is_component).map(|open| open.indent)
    }

    fn move_fence(&mut self, line: &'a str, column: usize, fence: &str, language: Option<Span>) {
        let column = column.min(indent_of(line));
        let at = span_in(self.text, line).start + column;
        self.found.moved.push(Moved { at, by: indent_of(line) - column, language });
        self.rewrite(line, column, fence);
    }

    /// Replaces the line with `fence` at `column`, padded so that the parser still takes all of it.
    fn rewrite(&mut self, line: &'a str, column: usize, fence: &str) {
        let span = span_in(self.text, line);
        self.patches.push((span.start + column.min(indent_of(line))..span.end, fence.to_owned()));
    }

    fn enter(&mut self, container: Container<'a>) {
        if self.open.len() < MAX_NESTING {
            self.open.push(container);
        }
    }

    fn close_tag(&mut self, tag: &Tag, end: usize) {
        if let Some(index) = self.open.iter().rposition(|open| open.end == End::Tag(tag.name)) {
            self.close_from(index, end);
        }
    }

    fn close_from(&mut self, index: usize, end: usize) {
        for Container { role, start, .. } in self.open.drain(index..) {
            let span = start..end;
            match role {
                Role::Tab(label, grouping) => {
                    self.found.tabs.push(Tab { label: label.to_owned(), span, grouping })
                }
                Role::FenceGroup => self.found.fence_groups.push(span),
                Role::Disclosure => self.found.disclosures.push(span),
                Role::Hidden => self.found.hidden.push(span),
                Role::Plain | Role::Component => {}
            }
        }
    }
}

const SHORTCODE_FENCE: &str = "~~~~~~~";

/// A container that opens with punctuation rather than a tag.
fn container(line: &str) -> Option<(End<'_>, Role<'_>)> {
    let first = line.chars().next().filter(|first| "=!?:/{".contains(*first))?;
    if line.starts_with("{/*") && !line.contains("*/}") {
        return Some((End::Suffix("*/}"), Role::Hidden));
    }
    let (marker, rest) = line.split_at(line.len() - line.trim_start_matches(first).len());
    let words = rest.trim_start_matches(['+', '!']).trim_start();
    let tab = |label| Role::Tab(label, Grouping::Adjacent);
    Some(match marker {
        _ if marker.len() < 3 || words.is_empty() => return None,
        "===" if words.starts_with(['"', '\'']) => {
            let grouping = if rest.starts_with('!') { Grouping::StartsGroup } else { Grouping::Adjacent };
            (End::Outdent, Role::Tab(leading_value(words), grouping))
        }
        "!!!" | "???" if line.len() > 4 && words.starts_with(char::is_alphabetic) => {
            (End::Outdent, Role::Plain)
        }
        ":::" if words.starts_with("zone ") => {
            let end = End::Suffix("zone-end");
            (end, value_of(words, "pivot").map_or(Role::Plain, |pivot| Role::Tab(pivot, Grouping::Page)))
        }
        _ if first == ':' && words.starts_with("code-group") => (End::Line(marker), Role::FenceGroup),
        _ if first == ':' => (End::Line(marker), tab(words.strip_prefix("{tab-item}")?.trim())),
        _ if first == '/' => {
            (End::Line(marker), tab(words.strip_prefix("tab")?.trim().strip_prefix('|')?.trim()))
        }
        _ => return None,
    })
}

fn without_list_marker(line: &str) -> &str {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if rest.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
    rest.strip_prefix(marks).filter(|rest| rest.starts_with(' ')).map_or(line, str::trim_start)
}

fn width_of(line: &str) -> usize {
    line.bytes()
        .take(indent_of(line))
        .fold(0, |width, byte| if byte == b'\t' { width / 4 * 4 + 4 } else { width + 1 })
}
