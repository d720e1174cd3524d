//! Separates a block's commands from its prompts and sample output.

use super::lines::{Line, judge};
use super::prompts::{self, Kind, Prompt};
use crate::document::excerpt::{Excerpt, indent_of, lines};
use crate::document::scan::{Quoting, Scan, assigned_name};
use crate::text::Span;

pub const MIXED: &str = "it seems to mix commands with their output, and no prompt tells them apart";
const ROOT: &str = "its `#` lines may be commands for root, or comments";
const ELIDED: &str = "it is incomplete: `...` or `[options]` stands for something left out";
const UNFINISHED: &str = "a command in it never ends, so its output cannot be told from it";
const PARTLY_PROMPTED: &str = "only some of its commands have a prompt";
const AFTER_OTHER: &str = "it starts at another program's prompt";
const AFTER_OUTPUT: &str = "it starts with output, which its prompts may be part of";
const ANGLE: &str = "its `>` prompt may be another program's";

#[derive(Debug, Default)]
pub struct Session {
    pub commands: Commands,
    pub opening: Opening,
    /// Why the reading may be wrong.
    pub doubt: Option<&'static str>,
    pub stray: Stray,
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

/// A later line that could be output as well as a command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stray {
    #[default]
    None,
    BareWord,
}

pub fn starts_with_prompt(text: &str) -> bool {
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    prompts::parse(first).is_some_and(|prompt| prompt.kind != Kind::Root)
}

impl Session {
    /// `promises_prompts` is for tags such as `console`, where `#` is more often root's prompt.
    pub fn read(body: &Excerpt, promises_prompts: bool) -> Self {
        let plain = Reader { promises_prompts, ..Reader::new(body, false) }.read();
        let has_only_roots = !plain.commands.root_prompts.is_empty() && plain.commands.prompt.is_none();
        match plain.opening {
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

    fn is_elided(&self) -> bool {
        let text = |word: &Span| &self.script.text[word.clone()];
        let stands_in = |word: &str| {
            let is_synopsis = |name: &str| {
                name.starts_with("--")
                    || ["sudo", "options", "flags", "args", "option", "arguments", "command"]
                        .iter()
                        .any(|known| name.trim_end_matches('.').eq_ignore_ascii_case(known))
            };
            matches!(word, "..." | "…" | "[...]")
                || word.strip_prefix('[').is_some_and(|rest| is_synopsis(rest.trim_end_matches(['.', ']'])))
        };
        let prints = |words: &[Span]| matches!(text(&words[0]), "echo" | "printf");
        self.scan
            .commands
            .iter()
            .any(|words| !prints(words) && words.iter().any(|word| stands_in(text(word))))
    }
}

struct Reader<'a> {
    body: &'a Excerpt,
    session: Session,
    /// Whether `#` counts as a prompt.
    takes_root: bool,
    /// The kind of the first prompt, once there has been one.
    prompted: Option<Kind>,
    /// The indentation of the latest prompt, which its continuation lines share.
    indent: usize,
    /// Whether the open command's further lines start with `> `; `None` until one has been seen.
    has_secondary_prompts: Option<bool>,
    /// Where the first line of the latest command ends in the script.
    first_line_end: usize,
    promises_prompts: bool,
    in_output: bool,
}

impl<'a> Reader<'a> {
    fn new(body: &'a Excerpt, takes_root: bool) -> Self {
        let session = Session::default();
        Self {
            body,
            session,
            takes_root,
            prompted: None,
            indent: 0,
            has_secondary_prompts: None,
            first_line_end: 0,
            promises_prompts: false,
            in_output: false,
        }
    }

    fn read(mut self) -> Session {
        for (start, line) in lines(&self.body.text) {
            let span = start..start + line.len();
            if self.session.commands.scan.is_complete() {
                self.new_line(span, line)
            } else {
                self.continuation(span, line)
            }
        }
        let commands = &mut self.session.commands;
        if self.prompted.is_some()
            && !commands.scan.is_complete()
            && commands.script.text.len() > self.first_line_end
        {
            commands.script.truncate(self.first_line_end);
            commands.scan = Scan::of(&commands.script.text);
            self.session.doubt = Some(UNFINISHED);
        }
        if self.session.commands.is_elided() {
            self.session.doubt.get_or_insert(ELIDED);
        }
        if self.session.opening != Opening::OtherPrompt && self.session.commands.script.text.trim().is_empty()
        {
            self.session.opening = Opening::NotShell;
        }
        self.session
    }

    fn new_line(&mut self, span: Span, line: &str) {
        let prompt = prompts::parse(line).filter(|prompt| self.believes(prompt, line));
        let kind = prompt.map(|prompt| prompt.kind);
        let is_first = self.session.opening == Opening::Nothing;
        match prompt {
            Some(prompt) if prompt.kind == Kind::Shell => {
                return self.prompted_line(span, line, prompt);
            }
            Some(prompt) if prompt.kind == Kind::Root && self.takes_root => {
                return self.prompted_line(span, line, prompt);
            }
            Some(prompt) if prompt.kind == Kind::Angle && (is_first || self.prompted == kind) => {
                return self.prompted_line(span, line, prompt);
            }
            Some(_) if kind == Some(Kind::Root) && (is_first || self.prompted.is_some()) => {
                let at = span.start + line.find('#').unwrap_or_default();
                self.session.commands.root_prompts.push(self.body.map.span(at..at + 1));
            }
            Some(_) if kind == Some(Kind::Other) && is_first => self.session.opening = Opening::OtherPrompt,
            _ => {}
        }
        if self.prompted.is_none() {
            let is_foreign =
                matches!(kind, Some(Kind::Other | Kind::Angle)) || line.trim_start().starts_with("$ ");
            self.plain_line(span, line, if is_foreign { Line::NotShell } else { judge(line) });
        }
    }

    /// Programs print prompts too: indented in advice, and as bullets in menus.
    fn believes(&self, prompt: &Prompt, line: &str) -> bool {
        match (&self.session.commands.prompt, self.session.opening) {
            _ if prompt.kind != Kind::Shell => true,
            (Some(first), _) => {
                indent_of(line) <= indent_of(first) + 1
                    && prompt.symbol.is_none_or(|symbol| first.contains(symbol))
            }
            (None, Opening::Nothing) => true,
            (None, _) => indent_of(line) == 0 && prompt.symbol.is_none(),
        }
    }

    fn prompted_line(&mut self, span: Span, line: &str, prompt: Prompt) {
        if self.prompted.is_none() {
            self.start_prompts(&line[..prompt.length], prompt.kind, span.start);
        }
        let command = &line[prompt.length..];
        if command.trim().is_empty() || command.starts_with('^') {
            return;
        }
        let commands = &mut self.session.commands;
        if commands.hosts.last().is_none_or(|(_, host)| host.as_deref() != prompt.host) {
            commands.hosts.push((commands.script.text.len(), prompt.host.map(str::to_owned)));
        }
        (self.indent, self.has_secondary_prompts) = (indent_of(line), None);
        self.take(span.start + prompt.length..span.end);
        self.first_line_end = self.session.commands.script.text.len();
    }

    /// What came before the first prompt was not typed at one, so it is dropped.
    fn start_prompts(&mut self, prompt: &str, kind: Kind, at: usize) {
        let follows_output =
            self.session.opening == Opening::NotShell && self.body.text[..at].lines().nth(2).is_some();
        let doubt = match kind {
            Kind::Root => Some(ROOT),
            Kind::Angle => Some(ANGLE),
            _ if self.session.opening == Opening::OtherPrompt => Some(AFTER_OTHER),
            _ if follows_output => Some(AFTER_OUTPUT),
            _ => (self.session.opening == Opening::Command).then_some(PARTLY_PROMPTED),
        };
        let earlier = std::mem::take(&mut self.session.commands);
        let kept = if doubt == Some(PARTLY_PROMPTED) {
            earlier
        } else {
            Commands { root_prompts: earlier.root_prompts, ..Commands::default() }
        };
        let commands = Commands { prompt: Some(prompt.to_owned()), ..kept };
        let opening = if kind == Kind::Root { Opening::RootPrompt } else { Opening::Prompt };
        self.session = Session { commands, opening, doubt, stray: Stray::None };
        self.prompted = Some(kind);
    }

    fn plain_line(&mut self, span: Span, line: &str, verdict: Line) {
        let session = &mut self.session;
        match (verdict, session.opening) {
            (_, Opening::NotShell | Opening::OtherPrompt) => return,
            (Line::Blank | Line::Comment, _) if self.in_output => return,
            (Line::Blank | Line::Comment, _) => {}
            (Line::Elision, Opening::Nothing) => return session.doubt = Some(ELIDED),
            (Line::NotShell, Opening::Nothing) => return session.opening = Opening::NotShell,
            (Line::Word, Opening::Nothing) if self.opens_data(&span, line) => {
                return self.session.opening = Opening::NotShell;
            }
            (Line::Word, Opening::Nothing) => self.session.opening = Opening::Word,
            (Line::Command, Opening::Nothing) => self.session.opening = Opening::Command,
            (Line::NotShell, _) if self.calls_own_function(line) => {}
            (Line::NotShell, Opening::Word) if self.has_only_bare_words() => {
                return self.session.opening = Opening::NotShell;
            }
            (Line::Word, _) if self.in_output || self.opens_data(&span, line) => return self.start_output(),
            (Line::NotShell, _) => return self.start_output(),
            (Line::Word, _) if self.is_echoed(line) || (self.promises_prompts && is_bare_word(line)) => {
                return self.start_output();
            }
            (Line::Elision, _) => _ = self.session.doubt.get_or_insert(ELIDED),
            (Line::Word, _) if is_bare_word(line) => self.session.stray = Stray::BareWord,
            (Line::Word, _) => {}
            (Line::Command, opening) => {
                self.in_output = false;
                // Settings followed by a command are a script.
                if opening == Opening::Word && self.session.commands.programs().next().is_none() {
                    self.session.opening = Opening::Command;
                }
            }
        }
        if !(self.in_output && verdict == Line::Elision) {
            self.take(span);
        }
    }

    fn start_output(&mut self) {
        self.in_output = true;
        self.session.doubt = Some(MIXED);
    }

    /// A `{` that opens JSON rather than a group of commands.
    fn opens_data(&self, span: &Span, line: &str) -> bool {
        line.trim() == "{"
            && self.body.text[span.end..].lines().next().is_some_and(|next| judge(next) == Line::NotShell)
    }

    fn is_echoed(&self, line: &str) -> bool {
        let previous = self.session.commands.script.text.lines().next_back().unwrap_or_default();
        previous.strip_prefix("echo ").is_some_and(|text| text.trim_matches(['"', '\'']) == line.trim())
    }

    fn calls_own_function(&self, line: &str) -> bool {
        let name = line.split_whitespace().next().unwrap_or_default();
        let script = &self.session.commands.script.text;
        !self.in_output
            && script.len() < 1 << 16
            && [format!("{name}()"), format!("function {name}")].iter().any(|head| script.contains(head))
    }

    fn has_only_bare_words(&self) -> bool {
        !self.in_output
            && self
                .session
                .commands
                .script
                .text
                .lines()
                .all(|line| is_bare_word(line) || line.starts_with('#'))
    }

    fn continuation(&mut self, span: Span, line: &str) {
        let mut skipped = 0;
        if self.prompted.is_some() {
            let scan = &self.session.commands.scan;
            let is_code = scan.open_heredoc().is_none() && scan.quoting() == Quoting::Bare;
            skipped = indent_of(line).min(self.indent);
            let rest = &line[skipped..];
            let secondary = secondary_prompt(rest);
            if *self.has_secondary_prompts.get_or_insert(secondary.is_some()) {
                skipped += secondary.unwrap_or(0);
            } else if is_code && rest.starts_with("$ ") {
                skipped += 2;
            }
        }
        self.take(span.start + skipped..span.end);
    }

    fn take(&mut self, span: Span) {
        let commands = &mut self.session.commands;
        let is_code = commands.scan.open_heredoc().is_none() && commands.scan.quoting() == Quoting::Bare;
        let content = self.body.text[span.clone()].trim_end_matches([' ', '\t', '\n']);
        // Spaces that nobody can see would turn the backslash into an argument, and the next line into a command.
        if is_code && content.ends_with(" \\") && self.body.text[..span.end].ends_with('\n') {
            commands.script.copy(self.body, span.start..span.start + content.len());
            commands.script.copy(self.body, span.end - 1..span.end);
        } else {
            commands.script.copy(self.body, span);
        }
        commands.scan.advance(&commands.script.text);
    }
}

/// The length of bash's `> ` or of zsh's `heredoc> `.
fn secondary_prompt(line: &str) -> Option<usize> {
    let (name, rest) = line.split_once('>')?;
    let is_state = |word| {
        matches!(
            word,
            "" | "heredoc"
                | "quote"
                | "dquote"
                | "for"
                | "while"
                | "if"
                | "then"
                | "else"
                | "pipe"
                | "cmdand"
                | "function"
        )
    };
    (!name.starts_with(' ') && name.split(' ').all(is_state) && rest.starts_with([' ', '\n']))
        .then(|| name.len() + 1 + usize::from(rest.starts_with(' ')))
}

fn is_bare_word(line: &str) -> bool {
    let line = line.trim();
    !line.contains([' ', '=', '$', '{', '}', '(', ')'])
}
