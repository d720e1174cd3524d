//! What the rewriting of dialects took out of a page, and how it is put back.

use super::comments::Directive;
use super::tags::value_of;
use super::{CodeBlock, Grouping, Page, Tab};
use crate::document::excerpt::Excerpt;
use crate::document::step::Form;
use crate::text::Span;

#[derive(Default)]
pub struct Notes {
    pub tabs: Vec<Tab>,
    pub directives: Vec<(Span, Directive)>,
    pub moved: Vec<Moved>,
    pub hidden: Vec<Span>,
    pub disclosures: Vec<Span>,
    /// Lines that a reader sees as a label, but that the parser was not shown.
    pub captions: Vec<Span>,
    /// Containers in which each fence is a tab.
    pub fence_groups: Vec<Span>,
    /// Fences that run into the next one.
    pub unclosed: Vec<Span>,
    comments_end: usize,
}

/// A fence that was written at `at`, for one that stood `by` further right or for a shortcode.
#[derive(Clone)]
pub struct Moved {
    pub at: usize,
    pub by: usize,
    pub language: Option<Span>,
}

impl Notes {
    pub fn moved_at(&self, offset: usize) -> Option<Moved> {
        self.moved.binary_search_by_key(&offset, |moved| moved.at).ok().map(|index| self.moved[index].clone())
    }

    /// A comment that opens in a block of HTML hides all up to its end, wherever that is.
    pub fn note_comments(&mut self, text: &str, html: &Excerpt) {
        for (at, _) in html.text.match_indices("<!--") {
            let start = html.map.source(at);
            if start >= self.comments_end {
                let length = text.get(start..).and_then(|rest| rest.find("-->"));
                self.comments_end = length.map_or(text.len(), |length| start + length);
                self.hidden.push(start..self.comments_end);
            }
        }
    }

    pub fn finish(mut self, page: &mut Page, text: &str) {
        let unclosed = |span| CodeBlock { span, form: Form::Unclosed, ..CodeBlock::default() };
        page.blocks.extend(self.unclosed.into_iter().map(unclosed));
        let code = Cover::new(page.blocks.iter().map(|block| block.span.start + 1..block.span.end).collect());
        let hidden = Cover::new(self.hidden);
        self.tabs.retain(|tab| !code.holds(tab.span.start) && !hidden.holds(tab.span.start));
        self.directives.retain(|(span, _)| !code.holds(span.start));
        page.headings.retain(|heading| !hidden.holds(heading.span.start));
        page.paragraphs.append(&mut self.captions);
        page.paragraphs.retain(|span| !hidden.holds(span.start) && !code.holds(span.start));
        page.paragraphs.sort_by_key(|span| span.start);
        page.disclosures = self.disclosures;
        page.inline_code.retain(|span| !hidden.holds(span.start));
        let groups = Cover::new(self.fence_groups);
        for block in &mut page.blocks {
            block.hidden = hidden.holds(block.span.start);
            let label = fence_label(&text[block.info.clone()], groups.holds(block.span.start));
            let tab = |label: &str| Tab {
                label: label.to_owned(),
                span: block.span.clone(),
                grouping: Grouping::Adjacent,
            };
            self.tabs.extend(label.map(tab));
        }
        for (span, directive) in &self.directives {
            if let Directive::Command(command) = directive {
                let mut body = Excerpt::default();
                body.push(&text[command.clone()], command.start);
                body.end_line();
                let (span, form) = (span.clone(), Form::Comment);
                page.blocks.push(CodeBlock { span, form, body, hidden: true, ..CodeBlock::default() });
            }
        }
        page.blocks.sort_by_key(|block| block.span.start);
        (page.tabs, page.directives) = (self.tabs, self.directives);
    }
}

/// Spans that may overlap, for quick look-up.
struct Cover(Vec<Span>);

impl Cover {
    fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_by_key(|span| span.start);
        let mut end = 0;
        for span in &mut spans {
            end = span.end.max(end);
            span.end = end;
        }
        Self(spans)
    }

    fn holds(&self, offset: usize) -> bool {
        self.0[..self.0.partition_point(|span| span.start <= offset)]
            .last()
            .is_some_and(|span| offset < span.end)
    }
}

/// The tab that a fence is by itself: `sh tab="apt"`, or `sh [apt]` in a group.
fn fence_label(info: &str, is_grouped: bool) -> Option<&str> {
    value_of(info, "tab").or_else(|| {
        let title = info.split_once(' ').filter(|_| is_grouped)?.1.trim();
        Some(value_of(info, "title").unwrap_or(title.trim_matches(['[', ']'])))
    })
}
