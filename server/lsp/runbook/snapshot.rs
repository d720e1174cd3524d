//! One version of a runbook with its analysis, and its positions as the editor counts them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::Counting;
use crate::audit::{DocumentAudit, Policy, Risk};
use crate::config::{Settings, Stamp};
use crate::document::{Block, Document, Outline, Section, Sketch, Step, Symbol};
use crate::front::StepRef;
use crate::lsp::types::{Position, Range, TextEdit};
use crate::text::{self, Edit, LineIndex, Span};

pub struct Snapshot {
    pub is_open: bool,
    pub version: Option<i32>,
    pub document: Arc<Document>,
    pub audit: DocumentAudit,
    /// `None` while the document has nothing to audit.
    pub configuration: Option<Arc<Configuration>>,
    /// Why the analysis is missing or not what the user set up.
    pub trouble: Option<String>,
    counting: Counting,
    /// Only if the editor's lines are not the document's.
    own_grid: Option<(String, LineIndex)>,
    identities: OnceLock<Identities>,
    symbols: OnceLock<Vec<Symbol>>,
}

pub struct Configuration {
    /// `None` if they cannot be read.
    pub settings: Option<Settings>,
    pub policy: Arc<Policy>,
    pub error: Option<String>,
    pub stamp: Stamp,
}

struct Identities {
    by_id: HashMap<String, usize>,
    hashes: Vec<String>,
    onward_hashes: Vec<String>,
    outline: Outline,
}

impl Snapshot {
    pub fn new(document: Document, counting: Counting) -> Self {
        let own_grid = match counting.grid(&document.text) {
            Cow::Owned(grid) => Some((grid.clone(), LineIndex::new(&grid))),
            Cow::Borrowed(_) => None,
        };
        Self {
            is_open: false,
            version: None,
            document: Arc::new(document),
            audit: DocumentAudit::default(),
            configuration: None,
            trouble: None,
            counting,
            own_grid,
            identities: OnceLock::new(),
            symbols: OnceLock::new(),
        }
    }

    pub fn empty(counting: Counting) -> Self {
        Self::new(Document::parse(""), counting)
    }

    pub fn settings(&self) -> Option<&Settings> {
        self.configuration.as_ref()?.settings.as_ref()
    }

    pub fn offset(&self, position: Position) -> usize {
        let (grid, lines) = self.grid();
        self.counting.offset(grid, lines, position)
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn range(&self, span: &Span) -> Range {
        let (grid, lines) = self.grid();
        let position = |offset| self.counting.position(grid, lines, offset);
        Range { start: position(span.start), end: position(span.end) }
    }

    pub fn text_edit(&self, edit: &Edit) -> TextEdit {
        TextEdit { range: self.range(&edit.span), new_text: edit.text.clone() }
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.grid().1.line_of(offset)
    }

    /// The line around an offset, without its line end.
    pub fn line_at(&self, offset: usize) -> Span {
        let Document { text, lines, .. } = &*self.document;
        lines.line_span(text, lines.line_of(offset))
    }

    /// From the start of a span to the end of its first line.
    pub fn first_line(&self, span: &Span) -> Span {
        span.start..self.line_at(span.start).end.max(span.start)
    }

    pub fn last_line_of(&self, span: &Span) -> usize {
        self.line_of(span.end.saturating_sub(1).max(span.start))
    }

    /// Whether an offset is on one of a span's lines.
    pub fn is_beside(&self, span: &Span, offset: usize) -> bool {
        (self.line_of(span.start)..=self.last_line_of(span)).contains(&self.line_of(offset))
    }

    pub fn step_at(&self, offset: usize) -> Option<&Step> {
        let line_end = self.line_at(offset).end;
        let steps = &self.document.steps;
        let started = steps.partition_point(|step| step.span.start <= line_end);
        let last = steps[..started].last().filter(|step| self.is_beside(&step.span, offset))?;
        // A session on several hosts is one block with a step for each.
        let sharing = self.steps_in(&last.span);
        sharing.iter().rfind(|step| step.locate(0..0).start <= line_end).or(sharing.first())
    }

    pub fn block_at(&self, offset: usize) -> Option<&Block> {
        self.document.blocks.iter().find(|block| self.is_beside(&block.span, offset))
    }

    /// The innermost section, with its index.
    pub fn section_at(&self, offset: usize) -> Option<(usize, &Section)> {
        let line_end = self.line_at(offset).end;
        let sections = &self.document.sections;
        let index = sections.partition_point(|section| section.span.start <= line_end).checked_sub(1)?;
        Some((index, &sections[index]))
    }

    pub fn steps_in(&self, span: &Span) -> &[Step] {
        let steps = &self.document.steps;
        let before = |offset| steps.partition_point(|step| step.span.start < offset);
        steps.get(before(span.start)..before(span.end)).unwrap_or_default()
    }

    pub fn step(&self, id: &str) -> Option<&Step> {
        self.document.steps.get(*self.identities().by_id.get(id)?)
    }

    /// Such as "2. Install".
    pub fn title(&self, step: &Step) -> String {
        super::title(&StepRef::of(step, &self.document))
    }

    pub fn risk(&self, step: &Step) -> Risk {
        self.audit.steps.get(step.number - 1).map_or(Risk::High, |audit| audit.risk)
    }

    /// Covers the step's script and everything in the document that decides where and how it runs.
    pub fn hash(&self, step: &Step) -> &str {
        &self.identities().hashes[step.number - 1]
    }

    /// Covers the step and every one after it.
    pub fn hash_onwards(&self, step: &Step) -> &str {
        &self.identities().onward_hashes[step.number - 1]
    }

    pub fn hash_of_all(&self, steps: &[Step]) -> String {
        text::sha256(steps.iter().map(|step| self.hash(step)).collect::<String>())
    }

    pub fn outline(&self) -> &Outline {
        &self.identities().outline
    }

    pub fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| self.document.symbols())
    }

    /// The variable or step name at an offset, and that occurrence of it.
    pub fn symbol_at(&self, offset: usize) -> Option<(&Symbol, &Span)> {
        self.symbols().iter().find_map(|symbol| {
            let mut spans = symbol.definitions.iter().chain(&symbol.references);
            Some((symbol, spans.find(|span| (span.start..=span.end).contains(&offset))?))
        })
    }

    fn grid(&self) -> (&str, &LineIndex) {
        self.own_grid
            .as_ref()
            .map_or((&self.document.text, &self.document.lines), |(grid, lines)| (grid, lines))
    }

    fn identities(&self) -> &Identities {
        self.identities.get_or_init(|| {
            let Document { steps, front_matter, .. } = &*self.document;
            let outline = Outline::of(&self.document);
            let sandbox =
                [&front_matter.sandbox, &front_matter.image].map(|part| part.as_deref().unwrap_or_default());
            // Identical steps trade ids when one is edited, so the name is part of what an offer is bound to.
            let hash = |(step, sketch): (&Step, &Sketch)| {
                let info = self.document.text[self.first_line(&step.span)].trim();
                text::sha256([&sketch.text, &step.name, info, sandbox[0], sandbox[1]].join("\0"))
            };
            let hashes: Vec<_> = steps.iter().zip(&outline.steps).map(hash).collect();
            let mut onward_hashes = hashes.clone();
            for index in (1..hashes.len()).rev() {
                onward_hashes[index - 1] =
                    text::sha256(format!("{}{}", hashes[index - 1], onward_hashes[index]));
            }
            Identities {
                outline,
                by_id: steps.iter().enumerate().map(|(index, step)| (step.id.clone(), index)).collect(),
                hashes,
                onward_hashes,
            }
        })
    }
}
