//! A guide's prose as styled lines of a given width.

use anstyle::Style;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::visible;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Without its markup, and with a line for each paragraph, for a window that wraps by itself. Code keeps its backticks.
pub fn plain(markdown: &str) -> String {
    render(markdown, usize::MAX, |_, word| word.to_owned())
}

pub fn render(markdown: &str, width: usize, paint: fn(Style, &str) -> String) -> String {
    let mut page = Page { width, paint: Some(paint), ..Page::default() };
    Parser::new(markdown).for_each(|event| page.take(event));
    page.end_line();
    page.lines.join("\n").trim_matches('\n').to_owned()
}

#[derive(Default)]
struct Page {
    width: usize,
    paint: Option<fn(Style, &str) -> String>,
    lines: Vec<String>,
    line: String,
    column: usize,
    /// What each open quote and list item puts before a line.
    margins: Vec<String>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    styles: Vec<Style>,
    addresses: Vec<String>,
    has_gap: bool,
    is_code: bool,
}

impl Page {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::Strong) => self.styles.push(BOLD),
            Event::Start(Tag::Emphasis) => self.styles.push(Style::new().italic()),
            Event::End(TagEnd::Strong | TagEnd::Emphasis) => drop(self.styles.pop()),
            Event::End(TagEnd::Heading(_)) => {
                self.styles.pop();
                self.end_paragraph();
            }
            Event::Start(Tag::BlockQuote(_)) => self.margins.push("> ".to_owned()),
            Event::Start(Tag::List(first)) => self.lists.push(first),
            Event::Start(Tag::Item) => self.start_item(),
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => {
                self.end_line();
                self.margins.pop();
            }
            Event::End(TagEnd::List(_)) => {
                self.lists.pop();
                self.end_paragraph();
            }
            Event::Start(Tag::CodeBlock(_)) => self.is_code = true,
            Event::End(TagEnd::Paragraph | TagEnd::CodeBlock) => {
                self.is_code = false;
                self.end_paragraph();
            }
            Event::Start(Tag::Link { dest_url, .. }) => self.addresses.push(dest_url.into_string()),
            Event::End(TagEnd::Link) => {
                let address = self
                    .addresses
                    .pop()
                    .filter(|address| address.contains("://") && !self.line.contains(address));
                address.inspect(|address| self.write(&format!(" ({address})"), DIM));
            }
            Event::Text(text) if self.is_code => {
                self.end_line();
                let margin = self.margins.concat();
                self.lines.extend(visible(&text).lines().map(|line| format!("{margin}    {line}")));
            }
            Event::Text(text) => self.write(&text, self.styles.last().copied().unwrap_or_default()),
            Event::Code(code) => self.write(&format!("`{code}`"), BOLD),
            // A placeholder in angle brackets reads as a tag.
            Event::InlineHtml(html) if !html.starts_with("<!--") => self.write(&html, DIM),
            Event::Html(html) if !html.trim_start().starts_with('<') => self.write(&html, Style::new()),
            Event::SoftBreak => self.has_gap = true,
            Event::HardBreak => self.end_line(),
            _ => {}
        }
    }

    fn start_item(&mut self) {
        self.end_line();
        let number =
            self.lists.last_mut().and_then(Option::as_mut).map(|next| std::mem::replace(next, *next + 1));
        let marker = number.map_or("• ".to_owned(), |number| format!("{number}. "));
        self.line = self.margins.concat() + &marker;
        self.column = self.line.width();
        self.margins.push(" ".repeat(marker.width()));
    }

    /// A line may break at a space, and after any wide character, since Chinese and Japanese have no spaces.
    fn write(&mut self, text: &str, style: Style) {
        for piece in visible(text).split_inclusive(|c: char| c.is_whitespace() || c.width() == Some(2)) {
            let word = piece.trim_end();
            let is_wide = word.ends_with(|c: char| c.width() == Some(2));
            if !word.is_empty() {
                if (self.has_gap || is_wide)
                    && self.column + usize::from(self.has_gap) + word.width() > self.width
                {
                    self.end_line();
                }
                if self.column == 0 {
                    self.line = self.margins.concat();
                    self.column = self.line.width();
                } else if self.has_gap {
                    self.line.push(' ');
                    self.column += 1;
                }
                self.line.extend(self.paint.map(|paint| paint(style, word)));
                (self.column, self.has_gap) = (self.column + word.width(), false);
            }
            self.has_gap |= word.len() < piece.len();
        }
    }

    fn end_line(&mut self) {
        if self.column > 0 {
            self.lines.push(std::mem::take(&mut self.line));
        }
        (self.column, self.has_gap) = (0, false);
    }

    fn end_paragraph(&mut self) {
        self.end_line();
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }
}
