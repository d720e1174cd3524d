//! Reads each code block, with what the rest of the guide says about it.

use std::collections::HashSet;

use super::info::Info;
use super::markdown::{CodeBlock, Directive};
use super::reading::{self, Clues, Commands, Language, LeadIn, Reading};
use super::step::Form;
use super::{Attributes, FrontMatter, Problem};
use crate::cores;
use crate::text::Span;

/// With fewer blocks, waking other cores costs more than it saves.
const MIN_BLOCKS_TO_SHARE: usize = 500;

/// A block on its way to being a step.
pub struct Draft<'a> {
    pub block: CodeBlock,
    pub info: Info,
    pub language: Language,
    pub attributes: Attributes,
    /// With its attributes. They matter only if the block turns out to be a step.
    pub problems: Vec<Problem>,
    pub lead_in: LeadIn<'a>,
    /// The value of the `expected_similarity` comment before it.
    pub similarity: Option<&'a str>,
    pub reading: Reading,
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
        let lead_in = LeadIn::read(&text[block.lead_in.clone()]);
        Self { block, info, language, attributes, problems, lead_in, similarity, reading: Reading::Nothing }
    }

    pub fn is_expectation(&self) -> bool {
        self.attributes.expect || self.similarity.is_some()
    }

    fn read(&mut self, tags_shell: bool, programs: &HashSet<String>) {
        if self.block.hidden || self.is_expectation() || self.block.form == Form::Unclosed {
            return;
        }
        let Self { block, info, language, attributes, lead_in, .. } = &*self;
        self.reading = match reading::read(&Clues {
            block,
            info,
            language: *language,
            attributes,
            lead_in,
            tags_shell,
            programs,
        }) {
            Reading::Step(..) if block.form == Form::Unrendered => Reading::LeftOut(
                "its fence is inside raw HTML or indented too far, so it is not a code block".to_owned(),
            ),
            reading => reading,
        };
    }

    fn commands(&self) -> Option<&Commands> {
        if let Reading::Step(commands, _) = &self.reading { Some(commands) } else { None }
    }

    pub fn prompted_hosts(&self) -> impl Iterator<Item = &str> {
        self.commands()
            .into_iter()
            .flat_map(|commands| &commands.hosts)
            .filter_map(|(_, host)| host.as_deref())
    }
}

/// Tagged blocks come first, since they say how the others are to be taken.
pub fn read_all<'a>(
    text: &'a str,
    blocks: Vec<CodeBlock>,
    front: &FrontMatter,
    directives: &'a [(Span, Directive)],
    title: Option<&String>,
) -> Vec<Draft<'a>> {
    let no_programs = HashSet::new();
    let begin = |block| {
        let mut draft = Draft::new(text, block, front, directives);
        if draft.language.is_shell() {
            draft.read(true, &no_programs);
        }
        draft
    };
    let mut drafts = cores::map(blocks, MIN_BLOCKS_TO_SHARE, begin);
    read_others(&mut drafts, title);
    drafts
}

fn read_others(drafts: &mut [Draft], title: Option<&String>) {
    let (tagged, mut others): (Vec<_>, Vec<_>) =
        drafts.iter_mut().partition(|draft| draft.language.is_shell());
    let mut programs = HashSet::new();
    let mut steps = tagged.iter().filter_map(|draft| draft.commands()).peekable();
    let tags_shell = steps.peek().is_some();
    if others.iter().any(|draft| matches!(draft.language, Language::Untagged | Language::Text)) {
        programs.extend(steps.flat_map(Commands::programs).map(str::to_owned));
        // A guide is often named after the tool that it runs.
        programs.extend(title.into_iter().flat_map(|title| title.split_whitespace()).map(str::to_lowercase));
    }
    others.iter_mut().for_each(|draft| draft.read(tags_shell, &programs));
    // A program that one untagged block plainly runs vouches for the others.
    let untagged = || others.iter().filter(|draft| draft.language == Language::Untagged);
    let known = programs.len();
    programs.extend(untagged().filter_map(|draft| draft.commands()?.programs().next()).map(str::to_owned));
    if programs.len() > known {
        let unread = others
            .into_iter()
            .filter(|draft| draft.language == Language::Untagged && draft.commands().is_none());
        unread.for_each(|draft| draft.read(tags_shell, &programs));
    }
}
