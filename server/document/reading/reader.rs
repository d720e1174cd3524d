//! Goes through a block line by line, keeping commands and dropping prompts and sample output.

use super::heredocs::is_padded_end;
use super::lines::{Line, judge};
use super::output::answers;
use super::prompts::{self, Kind, Prompt};
use super::session::{Commands, MIXED, Opening, ROOT, Session};
use super::shells::switched_user;
use crate::document::cues::commands;
use crate::document::excerpt::{Excerpt, indent_of, lines};
use crate::syntax::scan::{Quoting, Scan, assigned_name};
use crate::text::Span;

const ELIDED: &str = "it is incomplete: `...` or `[options]` stands for something left out";
const UNFINISHED: &str = "a command in it never ends, so its output cannot be told from it";
const AFTER_OTHER: &str = "it starts at another program's prompt";
const AFTER_OUTPUT: &str = "it starts with output, which its prompts may be part of";
const ANGLE: &str = "its `>` prompt may be another program's";
const GLUED: &str = "its `$` may be a prompt, or start a variable";

pub struct Reader<'a> {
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
    /// How many lines have a shell's prompt.
    prompts: usize,
    /// The latest line that was not blank.
    previous: &'a str,
}

impl<'a> Reader<'a> {
    pub fn new(body: &'a Excerpt, takes_root: bool) -> Self {
        let mut session = Session::default();
        session.commands.script.text.reserve(body.text.len());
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
            prompts: body.text.lines().filter(|line| line.trim_start().starts_with("$ ")).count(),
            previous: "",
        }
    }

    pub fn promising_prompts(self, promises_prompts: bool) -> Self {
        Self { promises_prompts, ..self }
    }

    pub fn read(mut self) -> Session {
        for (start, line) in lines(&self.body.text) {
            let span = start..start + line.len();
            if self.session.commands.scan.is_complete() {
                self.new_line(span, line)
            } else {
                self.continuation(span, line)
            }
            if !line.trim().is_empty() {
                self.previous = line;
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
        let prompt = prompt.filter(|prompt| !self.passes_over_advice(prompt, &span, line));
        let kind = prompt.map(|prompt| prompt.kind);
        let is_first = self.session.opening == Opening::Nothing;
        match prompt {
            Some(prompt) if prompt.kind == Kind::Shell => {
                return self.prompted_line(span, line, prompt);
            }
            Some(prompt) if prompt.kind == Kind::Root && self.takes_root => {
                return self.prompted_line(span, line, prompt);
            }
            Some(prompt)
                if matches!(prompt.kind, Kind::Angle | Kind::Glued)
                    && (is_first || self.prompted == kind) =>
            {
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
        } else if self.goes_on_without_prompt(line) {
            self.take(span);
            self.first_line_end = self.session.commands.script.text.len();
        } else if !matches!(judge(line), Line::Blank | Line::Comment) {
            self.start_output(line);
        }
    }

    /// Authors give only the first line a prompt, too. What follows a command that prints nothing is no output.
    fn goes_on_without_prompt(&self, line: &str) -> bool {
        let verdict = judge(line);
        !self.in_output
            && self.prompts == 1
            && !self.is_answer(line)
            && (verdict == Line::Command || (verdict == Line::Word && assigned_name(line).is_some()))
            && (self.is_silent()
                || self.session.commands.script.text.lines().nth(1).is_some()
                || line.starts_with("sudo "))
    }

    /// Whether the latest command prints nothing.
    fn is_silent(&self) -> bool {
        self.session.commands.words().next_back().is_some_and(|words| {
            commands::unwrapped(&words).is_empty()
                || commands::Kind::of(&words) == Some(commands::Kind::Silent)
        })
    }

    /// Programs print prompts too: as bullets in menus, and as Yarn does before a script.
    fn believes(&self, prompt: &Prompt, line: &str) -> bool {
        match (&self.session.commands.prompt, self.session.opening) {
            _ if prompt.kind != Kind::Shell => true,
            _ if self.previous.starts_with("yarn run v") => false,
            (Some(first), _) => prompt.symbol.is_none_or(|symbol| first.contains(symbol)),
            (None, Opening::Nothing) => true,
            (None, _) => indent_of(line) == 0 && (prompt.symbol.is_none() || is_status_line(self.previous)),
        }
    }

    /// An indented prompt amid output is a program's advice. It is noted, since it may be a slip instead.
    fn passes_over_advice(&mut self, prompt: &Prompt, span: &Span, line: &str) -> bool {
        let commands = &mut self.session.commands;
        let is_advice = prompt.kind == Kind::Shell
            && self.in_output
            && commands.prompt.as_ref().is_some_and(|first| indent_of(line) > indent_of(first) + 1);
        if is_advice && prompt.symbol.is_none() {
            let shown = span.start + indent_of(line)..span.start + line.trim_end().len();
            commands.indented_prompts.push(self.body.map.span(shown));
        }
        is_advice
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
        (self.indent, self.has_secondary_prompts, self.in_output) = (indent_of(line), None, false);
        self.session.commands.sample = None;
        self.takes_root |=
            switched_user(&command.split_whitespace().take(8).collect::<Vec<_>>()) == Some("root");
        self.take(span.start + prompt.length..span.end);
        self.first_line_end = self.session.commands.script.text.len();
    }

    /// What came before the first prompt is dropped, unless it is plainly commands.
    fn start_prompts(&mut self, prompt: &str, kind: Kind, at: usize) {
        let follows_output =
            self.session.opening == Opening::NotShell && self.body.text[..at].lines().nth(2).is_some();
        let doubt = match kind {
            Kind::Root => Some(ROOT),
            Kind::Angle => Some(ANGLE),
            Kind::Glued => Some(GLUED),
            _ if self.session.opening == Opening::OtherPrompt => Some(AFTER_OTHER),
            _ if follows_output => Some(AFTER_OUTPUT),
            _ => None,
        };
        let earlier = std::mem::take(&mut self.session.commands);
        let kept = if doubt.is_none() && self.session.opening == Opening::Command {
            earlier
        } else {
            Commands { root_prompts: earlier.root_prompts, ..Commands::default() }
        };
        let commands = Commands { prompt: Some(prompt.to_owned()), ..kept };
        let opening = if kind == Kind::Root { Opening::RootPrompt } else { Opening::Prompt };
        self.session = Session { commands, opening, doubt, ..Session::default() };
        self.prompted = Some(kind);
    }

    /// Moves between the block's start, its commands and their output.
    fn plain_line(&mut self, span: Span, line: &str, alone: Line) {
        if matches!(self.session.opening, Opening::NotShell | Opening::OtherPrompt) {
            return;
        }
        let is_start = self.session.opening == Opening::Nothing;
        let verdict =
            if is_start { self.as_first(&span, line, alone) } else { self.as_later(&span, line, alone) };
        match verdict {
            Line::Elision if !self.in_output => {
                self.session.doubt.get_or_insert(ELIDED);
                if !is_start {
                    self.take(span);
                }
            }
            Line::NotShell if is_start && is_caption(line, &self.body.text[span.end..]) => {
                self.session.doubt = Some(MIXED)
            }
            Line::NotShell if is_start || self.has_only_bare_words() => {
                self.session.opening = Opening::NotShell
            }
            Line::NotShell => self.start_output(line),
            Line::Command => {
                // A command amid output may be a program's advice.
                if std::mem::take(&mut self.in_output) {
                    self.session.doubt = Some(MIXED);
                }
                // Settings followed by a command are a script.
                if self.session.commands.programs().next().is_none() {
                    self.session.opening = Opening::Command;
                }
                self.take(span);
            }
            Line::Word => {
                self.session.has_bare_word |= !is_start && is_bare_word(line);
                if is_start {
                    self.session.opening = Opening::Word;
                }
                self.take(span);
            }
            Line::Blank | Line::Comment if !self.in_output => self.take(span),
            Line::Blank | Line::Comment | Line::Elision => {}
        }
    }

    /// What the first line is, given the one after it.
    fn as_first(&self, span: &Span, line: &str, alone: Line) -> Line {
        let is_prompt_above = is_status_line(line) && self.body.text[span.end..].starts_with('❯');
        if is_prompt_above || self.opens(span, line, Line::NotShell) {
            Line::NotShell
        } else if self.opens(span, line, Line::Command) {
            Line::Command
        } else {
            alone
        }
    }

    /// What a line is, given the commands before it.
    fn as_later(&self, span: &Span, line: &str, alone: Line) -> Line {
        let is_output = match alone {
            Line::NotShell => !self.calls_own_function(line),
            Line::Command => self.is_answer(line) && !self.previous.starts_with("echo "),
            Line::Word => {
                self.in_output
                    || self.is_answer(line)
                    || self.opens(span, line, Line::NotShell)
                    || (self.promises_prompts && is_bare_word(line))
            }
            Line::Blank | Line::Comment | Line::Elision => false,
        };
        match (is_output, alone) {
            (true, _) => Line::NotShell,
            (false, Line::NotShell) => Line::Word,
            (false, verdict) => verdict,
        }
    }

    fn start_output(&mut self, line: &str) {
        if std::mem::replace(&mut self.in_output, true) {
            return;
        }
        self.session.commands.sample = Some(line.trim().to_owned());
        if self.prompted.is_none() {
            // Only a known command that prints something accounts for the lines after it.
            self.session.shows_own_output = self.session.opening == Opening::Command && !self.is_silent();
            if !self.session.shows_own_output {
                self.session.doubt = Some(MIXED);
            }
        }
    }

    /// Whether this is a `{` before such a line: JSON, or a group of commands.
    fn opens(&self, span: &Span, line: &str, inside: Line) -> bool {
        line.trim() == "{" && self.body.text[span.end..].lines().next().map(judge) == Some(inside)
    }

    fn is_answer(&self, line: &str) -> bool {
        !self.in_output && answers(self.previous, line)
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
            && self.session.opening == Opening::Word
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
        let rest = &self.body.text[span.start..];
        let ends_heredoc = commands.scan.open_heredoc().is_some_and(|heredoc| is_padded_end(heredoc, rest));
        // Spaces that nobody can see would turn a backslash into an argument, and a terminator into data.
        if (ends_heredoc || is_code && content.ends_with(" \\")) && self.body.text[..span.end].ends_with('\n')
        {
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

/// `// a note` or `Ubuntu:`, just before a command.
fn is_caption(line: &str, after: &str) -> bool {
    let next = after.lines().next().unwrap_or_default();
    let is_label = line.trim_end().ends_with(':')
        && line.split(' ').count() <= 3
        && line.starts_with(char::is_uppercase);
    (is_label || line.starts_with("// ") || line.starts_with(|c: char| c.is_alphabetic() && !c.is_ascii()))
        && indent_of(next) == 0
        && judge(next) == Line::Command
}

/// The first line of a prompt that has two: `~/app on main`.
fn is_status_line(line: &str) -> bool {
    matches!(line.split(' ').nth(1), Some("on" | "via"))
}

fn is_bare_word(line: &str) -> bool {
    let line = line.trim();
    !line.contains([' ', '=', '$', '{', '}', '(', ')'])
}
