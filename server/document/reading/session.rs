//! A block's commands, apart from its prompts and sample output, and how sure that reading is.

use super::prompts::{self, Kind};
use super::reader::Reader;
use crate::document::Problem;
use crate::document::excerpt::Excerpt;
use crate::syntax::scan::{Scan, assigned_name};
use crate::text::Span;

pub const MIXED: &str = "it seems to mix commands with their output, and no prompt tells them apart";
pub const ROOT: &str = "its `#` lines may be commands for root, or comments";

#[derive(Debug, Default)]
pub struct Session {
    pub commands: Commands,
    pub opening: Opening,
    /// Why the reading may be wrong.
    pub doubt: Option<&'static str>,
    /// A later line is one bare word, which could be output as well as a command.
    pub has_bare_word: bool,
    /// With no prompt to tell them apart, output follows a command that prints some.
    pub shows_own_output: bool,
}

#[derive(Debug, Default)]
pub struct Commands {
    pub script: Excerpt,
    pub scan: Scan,
    /// The first prompt.
    pub prompt: Option<String>,
    /// Where in the script the host that the prompts name changes.
    pub hosts: Vec<(usize, Option<String>)>,
    /// Where in the document a `#` stands before what looks like a command.
    pub root_prompts: Vec<Span>,
    /// Where in the document a prompt was taken for output, being indented.
    pub indented_prompts: Vec<Span>,
    /// The first line that the last command is shown to print.
    pub sample: Option<String>,
}

/// What the block starts with, comments aside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Opening {
    #[default]
    Nothing,
    Prompt,
    RootPrompt,
    OtherPrompt,
    Command,
    Word,
    NotShell,
}

pub fn starts_with_prompt(text: &str) -> bool {
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    prompts::parse(first).is_some_and(|prompt| prompt.kind != Kind::Root)
}

impl Session {
    /// `promises_prompts` is for tags such as `console`, where `#` is more often root's prompt.
    pub fn read(body: &Excerpt, promises_prompts: bool) -> Self {
        let plain = Reader::new(body, false).promising_prompts(promises_prompts).read();
        let has_only_roots = !plain.commands.root_prompts.is_empty() && plain.commands.prompt.is_none();
        let is_roots = |prompt: &String| prompt.trim_end().ends_with(") #");
        match plain.opening {
            // `(venv) #` shows what the bare `#` before it was.
            Opening::Prompt
                if !plain.commands.root_prompts.is_empty()
                    && plain.commands.prompt.as_ref().is_some_and(is_roots) =>
            {
                Reader::new(body, true).read()
            }
            Opening::NotShell if has_only_roots => Reader::new(body, true).read(),
            Opening::Nothing | Opening::Word if has_only_roots && promises_prompts => {
                Reader::new(body, true).read()
            }
            Opening::Nothing if has_only_roots => Self { doubt: Some(ROOT), ..plain },
            Opening::Word
                if has_only_roots
                    && plain.commands.scan.commands.first().is_some_and(|words| words.len() == 1)
                    && plain.commands.programs().next().is_some() =>
            {
                Self { doubt: Some(ROOT), ..plain }
            }
            _ => plain,
        }
    }
}

impl Commands {
    pub fn verbatim(body: &Excerpt) -> Self {
        Self { script: body.clone(), scan: Scan::of(&body.text), ..Self::default() }
    }

    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let first_words = self.scan.commands.iter().map(|words| &self.script.text[words[0].clone()]);
        first_words.filter(|word| assigned_name(word).is_none())
    }

    /// The words of each simple command.
    pub fn words(&self) -> impl DoubleEndedIterator<Item = Vec<&str>> {
        self.scan
            .commands
            .iter()
            .map(|words| words.iter().map(|word| &self.script.text[word.clone()]).collect())
    }

    /// For the lines that may be commands, but are not in the script.
    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        let roots = self.root_prompts.iter().map(|span| {
            let message =
                "This looks like a command for root, but is read as a comment. Write `$` to run it.";
            Problem::hint("root-prompt", span.clone(), message).fixed_by(
                "Make it a command",
                span.clone(),
                "$",
            )
        });
        roots.chain(self.indented_prompts.iter().map(|span| {
            let message = "This indented prompt is read as output, so it does not run. Align it with the first to run it.";
            Problem::warning("indented-prompt", span.clone(), message)
        }))
    }

    pub fn is_elided(&self) -> bool {
        let text = |word: &Span| &self.script.text[word.clone()];
        let stands_in = |word: &str| {
            let is_synopsis = |name: &str| {
                name.starts_with('-') && name.len() > 1
                    || ["sudo", "options", "flags", "args", "option", "arguments", "command"]
                        .iter()
                        .any(|known| name.trim_end_matches('.').eq_ignore_ascii_case(known))
            };
            matches!(word, "..." | "…" | "[...]")
                || ["]...", "...]", "=...", "=\"...\""].iter().any(|end| word.ends_with(end))
                || word.strip_prefix('[').is_some_and(|rest| is_synopsis(rest.trim_end_matches(['.', ']'])))
        };
        let prints = |words: &[Span]| matches!(text(&words[0]), "echo" | "printf");
        let repeats =
            |word: &Span| text(word).starts_with('[') && text(word).ends_with("...]") && text(word).len() > 5;
        let is_synopsis = |words: &Vec<Span>| {
            words.iter().any(|word| if prints(words) { repeats(word) } else { stands_in(text(word)) })
        };
        let offers = |words: &Vec<Span>| {
            let last = &words[words.len() - 1];
            let is_open = text(last)
                .strip_prefix(['{', '['])
                .is_some_and(|name| name.chars().all(|c| c.is_alphabetic() || c == '-') && !name.is_empty());
            is_open && self.script.text[last.end..].starts_with('|')
        };
        self.scan.commands.iter().any(|words| is_synopsis(words) || offers(words))
    }
}
