//! Finds the headings, code blocks and tabs of a page, in CommonMark and its common dialects.

mod comments;
mod dialects;
mod fences;
mod notes;
mod preformatted;
mod tags;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

pub use comments::Directive;
pub use fences::Fence;

use super::excerpt::{Excerpt, indent_of, span_in};
use super::step::Form;
use crate::text::Span;
use notes::Notes;

#[derive(Default)]
pub struct Page {
    pub headings: Vec<Heading>,
    pub blocks: Vec<CodeBlock>,
    pub paragraphs: Vec<Span>,
    pub items: Vec<Span>,
    pub tabs: Vec<Tab>,
    /// Each `<details>`.
    pub disclosures: Vec<Span>,
    pub directives: Vec<(Span, Directive)>,
    pub inline_code: Vec<Span>,
    /// Thematic breaks, which end a group of Azure tabs.
    pub rules: Vec<usize>,
}

pub struct Heading {
    pub title: String,
    pub level: u8,
    pub span: Span,
    /// It links to `#tab/...`.
    pub is_tab: bool,
}

#[derive(Clone, Default)]
pub struct CodeBlock {
    pub span: Span,
    pub form: Form,
    /// The info string, or a shortcode's language.
    pub info: Span,
    pub body: Excerpt,
    pub hidden: bool,
}

pub struct Tab {
    pub label: String,
    pub span: Span,
    pub grouping: Grouping,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// With the tab that it touches.
    Adjacent,
    StartsGroup,
    /// With every other such tab of the page.
    Page,
}

/// Reads `text` from `start`, where its front matter ends.
pub fn read(text: &str, start: usize) -> Page {
    let (plain, notes) = dialects::to_commonmark(text, start);
    let mut reader = Reader { text, notes, page: Page::default(), open: Open::Nothing, lists: 0 };
    for (event, span) in Parser::new(&plain).into_offset_iter() {
        reader.event(event, span);
    }
    let Reader { mut page, notes, .. } = reader;
    notes.finish(&mut page, text);
    page
}

struct Reader<'a> {
    text: &'a str,
    notes: Notes,
    page: Page,
    open: Open,
    lists: usize,
}

enum Open {
    Nothing,
    Paragraph,
    Heading(Heading),
    Code(CodeBlock),
    Html(Excerpt),
}

impl Reader<'_> {
    fn event(&mut self, event: Event, span: Span) {
        if let Event::Code(_) = event {
            self.page.inline_code.push(span_in(self.text, self.text[span.clone()].trim_matches('`').trim()));
        }
        match (event, &mut self.open) {
            (Event::Text(piece), Open::Code(CodeBlock { body, .. }))
            | (Event::Html(piece) | Event::Text(piece), Open::Html(body)) => {
                append(body, self.text, &piece, span)
            }
            (Event::Text(piece) | Event::Code(piece), Open::Heading(heading)) => {
                heading.title.push_str(&piece)
            }
            (Event::SoftBreak, Open::Heading(heading)) => heading.title.push(' '),
            (Event::Start(Tag::Link { dest_url, .. }), Open::Heading(heading)) => {
                heading.is_tab |= dest_url.starts_with("#tab/");
            }
            (
                Event::Text(_)
                | Event::Code(_)
                | Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Link),
                Open::Paragraph,
            ) => {
                self.page.paragraphs.last_mut().into_iter().for_each(|last| last.end = span.end);
            }
            (
                Event::Text(_)
                | Event::Code(_)
                | Event::Start(Tag::Strong | Tag::Emphasis | Tag::Link { .. }),
                Open::Nothing,
            ) => {
                self.page.paragraphs.push(span);
                self.open = Open::Paragraph;
            }
            (Event::Start(tag), _) => self.start(tag, span),
            (Event::End(tag), _) => self.end(tag),
            (Event::Rule, _) => self.page.rules.push(span.start),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, span: Span) {
        match tag {
            Tag::Heading { level, .. } => {
                let span = span_in(self.text, self.text[span].trim_end());
                self.open =
                    Open::Heading(Heading { title: String::new(), level: level as u8, span, is_tab: false });
            }
            Tag::CodeBlock(kind) => {
                let form = if kind == CodeBlockKind::Indented { Form::Indented } else { Form::Fenced };
                self.open = Open::Code(CodeBlock { span, form, ..CodeBlock::default() });
            }
            Tag::HtmlBlock => self.open = Open::Html(Excerpt::default()),
            Tag::List(_) => self.lists += 1,
            Tag::Item => {
                self.page.items.push(span);
                self.open = Open::Nothing;
            }
            Tag::Paragraph => self.open = Open::Nothing,
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::List(_) => self.lists -= 1,
            TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::HtmlBlock => {
                match std::mem::replace(&mut self.open, Open::Nothing) {
                    Open::Heading(heading) => self.page.headings.push(heading),
                    Open::Code(block) if block.form == Form::Indented => self.end_indented(block),
                    Open::Code(block) => self.end_fenced(block),
                    Open::Html(html) => self.end_html(&html),
                    Open::Nothing | Open::Paragraph => {}
                }
            }
            _ => {}
        }
    }

    fn end_fenced(&mut self, mut block: CodeBlock) {
        let moved = self.notes.moved_at(block.span.start);
        block.span.start += indent_of(&self.text[block.span.clone()]);
        let source = &self.text[block.span.clone()];
        let opening = source.split(['\n', '\r']).next().unwrap_or_default();
        let body_end =
            block.body.map.span(0..block.body.text.len()).end.max(block.span.start + opening.len());
        let closing = self.text.get(body_end..block.span.end).unwrap_or_default();
        if let Some(fence) = Fence::opening(opening) {
            block.info = span_in(self.text, opening[fence.length..].trim());
            if !fence.is_closed_by(closing.trim_start_matches([' ', '\t', '>', '\r', '\n'])) {
                block.form = Form::Unclosed;
            }
        }
        if let Some(moved) = moved {
            block.body = fences::dedent(&block.body, 0..block.body.text.len(), moved.by);
            if let Some(language) = moved.language {
                let is_closed = closing.contains('{');
                (block.info, block.form) =
                    (language, if is_closed { Form::Shortcode } else { Form::Unclosed });
            }
        }
        self.push(block);
    }

    /// Python-Markdown wants a fence in a list indented further than CommonMark allows.
    fn end_indented(&mut self, block: CodeBlock) {
        let form = if self.lists > 0 { Form::Fenced } else { Form::Unrendered };
        let inner = fences::within(&block.body, form);
        if inner.iter().all(|inner| inner.info.is_empty()) {
            return self.push(block);
        }
        inner.into_iter().for_each(|inner| self.push(inner));
    }

    fn end_html(&mut self, html: &Excerpt) {
        self.notes.note_comments(self.text, html);
        let fenced = fences::within(html, Form::Unrendered);
        if fenced.is_empty() {
            let preformatted = preformatted::within(html);
            let is_prose = preformatted.is_empty()
                && !html.text.trim_start().starts_with("<!--")
                && has_text(&html.text);
            self.page.paragraphs.extend(is_prose.then(|| html.map.span(0..html.text.trim_end().len())));
            preformatted.into_iter().for_each(|block| self.push(block));
        }
        fenced.into_iter().for_each(|block| self.push(block));
    }

    fn push(&mut self, mut block: CodeBlock) {
        block.body.end_line();
        block.span.end =
            block.span.start + self.text[block.span.clone()].trim_end_matches(['\r', '\n']).len();
        self.page.blocks.push(block);
    }
}

/// Whether anything stands between the tags.
fn has_text(html: &str) -> bool {
    html.split('<')
        .any(|part| part.split_once('>').is_some_and(|(_, text)| text.contains(char::is_alphabetic)))
}

/// Takes the bytes from the document itself, since the parser saw a rewritten copy.
fn append(body: &mut Excerpt, text: &str, piece: &str, span: Span) {
    match text.get(span.clone()) {
        Some(source) if source.contains('\r') => body.push(&source.replace('\r', "\n"), span.start),
        Some(source) if !source.is_empty() => body.push(source, span.start),
        // What is left of a tab that served partly as indentation.
        _ => piece.bytes().for_each(|_| body.push(" ", span.start.saturating_sub(1))),
    }
}
