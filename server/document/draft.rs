//! A code block, or a piece of one, on its way to being a step.

use std::ops::Range;

use super::context::Context;
use super::cues::Prose;
use super::excerpt::Excerpt;
use super::info::Info;
use super::markdown::{CodeBlock, Directive, Page};
use super::reading::{self, Language, Opening, Piece, Session};
use super::roles::Reading;
use super::step::Form;
use super::{Attributes, FrontMatter, Problem, Section};
use crate::cores;
use crate::text::Span;

/// With fewer blocks or paragraphs, waking other cores costs more than it saves.
const MIN_TO_SHARE: usize = 500;
/// A bold line that is longer than this is a warning, not a label.
const MAX_BOLD_LABEL_BYTES: usize = 80;

pub struct Draft<'a> {
    /// Its body is the piece's.
    pub block: CodeBlock,
    /// Of the piece.
    pub span: Span,
    /// The body of a divided block, with its first piece.
    pub whole: Option<Excerpt>,
    pub is_later_piece: bool,
    /// The comment that says whom the piece is for.
    pub caption: Option<Span>,
    pub info: Info,
    pub language: Language,
    pub attributes: Attributes,
    /// With its attributes. They matter only if the block turns out to be a step.
    pub problems: Vec<Problem>,
    /// The headings and paragraphs since the block before it, as indices into the guide's prose.
    pub lead: Range<usize>,
    /// The value of the `expected_similarity` comment before it.
    pub similarity: Option<&'a str>,
    /// Its text read as a shell's, if its tag allows that.
    pub session: Option<Session>,
    pub reading: Reading,
    pub context: Context,
}

/// The headings and paragraphs, in order.
pub fn read_prose<'a>(text: &'a str, page: &Page, sections: &[Section]) -> Vec<Prose<'a>> {
    let headings =
        sections.iter().filter(|section| !section.is_tab).map(|section| (section.heading.clone(), true));
    let mut spans: Vec<(Span, bool)> =
        headings.chain(page.paragraphs.iter().map(|span| (span.clone(), false))).collect();
    spans.sort_by_key(|(span, _)| span.start);
    cores::map(spans, MIN_TO_SHARE, |(span, is_heading)| {
        let source = text.get(span.clone()).unwrap_or_default();
        if is_heading {
            let title = source.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
            let start = span.start + source.len() - source.trim_start_matches(['#', ' ']).len();
            return Prose::of_heading(title.split(" {").next().unwrap_or(title), start);
        }
        let bare = source.trim_end_matches([':', '：', ' ']);
        let is_bold = ["**", "__"]
            .iter()
            .any(|mark| bare.starts_with(mark) && bare.ends_with(mark) && bare.matches(mark).count() == 2);
        let is_summary = source.contains("<summary")
            || text.get(..span.start).is_some_and(|before| before.trim_end().ends_with("<summary>"));
        Prose::read(source, span.start, (is_bold && bare.len() <= MAX_BOLD_LABEL_BYTES) || is_summary)
    })
}

pub fn read_all<'a>(
    text: &'a str,
    blocks: Vec<CodeBlock>,
    front: &FrontMatter,
    directives: &'a [(Span, Directive)],
    prose: &[Prose],
) -> Vec<Draft<'a>> {
    let read = |block: CodeBlock| {
        let draft = Draft::new(text, block, front, directives).with_session();
        let is_plain = draft.attributes.name.is_none() && draft.attributes.file.is_none();
        let session = draft.session.as_ref().filter(|_| is_plain);
        let pieces =
            session.map(|session| reading::divide(&draft.block.body, &session.commands)).unwrap_or_default();
        if pieces.is_empty() {
            return vec![draft];
        }
        let whole = draft.block;
        let of_piece = |Piece { span, caption }: Piece| {
            let mut body = Excerpt::default();
            body.copy(&whole.body, span.clone());
            let (is_later_piece, place) = (span.start > 0, whole.body.map.locate(span, &whole.span));
            let block = CodeBlock {
                span: whole.span.clone(),
                form: whole.form,
                info: whole.info.clone(),
                body,
                hidden: false,
            };
            let caption = caption.map(|caption| whole.body.map.locate(caption, &whole.span));
            let piece = Draft::new(text, block, front, directives);
            Draft {
                span: place,
                is_later_piece,
                caption,
                whole: (!is_later_piece).then(|| whole.body.clone()),
                ..piece
            }
            .with_session()
        };
        pieces.into_iter().map(of_piece).collect()
    };
    let mut drafts: Vec<Draft> = cores::map(blocks, MIN_TO_SHARE, read).into_iter().flatten().collect();
    let mut read = 0;
    for draft in &mut drafts {
        let count = prose[read..].iter().take_while(|prose| prose.start < draft.block.span.start).count();
        draft.lead = read..read + count;
        // A block that nobody sees does not come between a lead-in and the block that it introduces.
        read += if draft.block.hidden { 0 } else { count };
    }
    drafts
}

impl<'a> Draft<'a> {
    fn new(
        text: &'a str,
        block: CodeBlock,
        front: &FrontMatter,
        directives: &'a [(Span, Directive)],
    ) -> Self {
        let info = Info::parse(if block.form == Form::Comment { "sh" } else { &text[block.info.clone()] });
        let mut problems = Vec::new();
        let mut attributes = Attributes::read(&info, block.info.start, &mut problems);
        let mut language = Language::of(&info.language).given(&block.body.text);
        if attributes.inherit(&front.defaults, language.is_shell()) && !language.is_shell() {
            language = Language::Shell;
        }
        let before =
            directives[..directives.partition_point(|(span, _)| span.end <= block.span.start)].last();
        let similarity = match before {
            Some((span, Directive::Similarity(value)))
                if text[span.end..block.span.start]
                    .trim_start_matches([' ', '\t', '\r', '\n', '>'])
                    .is_empty() =>
            {
                Some(value.as_str())
            }
            _ => None,
        };
        Self {
            span: block.span.clone(),
            block,
            whole: None,
            is_later_piece: false,
            caption: None,
            info,
            language,
            attributes,
            problems,
            lead: 0..0,
            similarity,
            session: None,
            reading: Reading::Nothing,
            context: Context::default(),
        }
    }

    pub fn is_expectation(&self) -> bool {
        // A session holds its own commands, and expects its own sample.
        let is_session =
            self.language == Language::Console && super::reading::starts_with_prompt(&self.block.body.text);
        (self.attributes.expect && !is_session) || self.similarity.is_some()
    }

    /// Whether it can have a role at all.
    pub fn is_readable(&self) -> bool {
        let CodeBlock { hidden, form, body, .. } = &self.block;
        !hidden && *form != Form::Unclosed && !self.is_expectation() && !body.text.trim().is_empty()
    }

    /// Whether an attribute says to run it as it is written.
    pub fn is_taken_whole(&self) -> bool {
        self.attributes.interpreter.is_some() || (self.attributes.verbatim && self.language.is_shell())
    }

    fn may_be_shell(&self) -> bool {
        !self.is_taken_whole()
            && (self.language.is_shell()
                || matches!(self.language, Language::Untagged | Language::Text | Language::Misspelt))
    }

    fn with_session(mut self) -> Self {
        if self.is_readable() && self.may_be_shell() {
            let session = Session::read(&self.block.body, self.language == Language::Console);
            // With no tag to say that it is a script, a block of nothing but `# command` is a root session.
            let is_roots = session.opening == Opening::Nothing && self.language == Language::Untagged;
            self.session = Some(if is_roots { Session::read(&self.block.body, true) } else { session });
        }
        self
    }
}
