//! Follows bash's quoting through text that need not be valid, or finished.
//!
//! A parser cannot say whether the next line of a session continues a command, nor how the place of
//! a `<placeholder>` is quoted. This can, in one pass and without recursion.

use std::collections::VecDeque;
use std::mem::{replace, take};

use crate::text::{Span, leading_name};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Quoting {
    #[default]
    Bare,
    Single,
    Double,
    /// `$'...'`
    Ansi,
    /// `${...}`
    Parameter,
    Arithmetic,
    Escaped,
    Comment,
    Heredoc,
    QuotedHeredoc,
}

#[derive(Debug, Default)]
pub struct Scan {
    /// One for each byte read so far.
    pub marks: Vec<Quoting>,
    /// The words of each simple command, without leading keywords and redirections.
    pub commands: Vec<Vec<Span>>,
    pub heredocs: Vec<Heredoc>,
    /// The innermost command, which has not ended yet.
    pub command: OpenCommand,
    frames: Vec<Frame>,
    /// Heredocs whose end is still to come.
    waiting: VecDeque<usize>,
    in_heredoc: bool,
    compounds: usize,
    continued: bool,
    first_command_of_line: usize,
}

#[derive(Debug, Clone)]
pub struct Heredoc {
    /// The delimiter as written after `<<`.
    pub word: Span,
    pub delimiter: String,
    pub quoted: bool,
    pub body: Span,
    /// Indices of the commands on the line that opens it.
    pub readers: Span,
    pub strips_tabs: bool,
}

#[derive(Debug, Default)]
pub struct OpenCommand {
    pub words: Vec<Span>,
    /// Where the unfinished word starts.
    pub word: Option<usize>,
    pub role: Role,
    cases: usize,
}

/// What the next word is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Argument,
    Target,
    Delimiter(bool),
}

#[derive(Debug)]
enum Frame {
    Quote(Quoting),
    /// The inside of `$(`, `(` or backticks, with the command that it interrupts.
    Nested(u8, OpenCommand),
}

impl Scan {
    pub fn of(text: &str) -> Self {
        let mut scan = Self::default();
        scan.advance(text);
        scan
    }

    /// Of the body of an unquoted heredoc, in which only expansions count.
    pub fn of_heredoc_body(text: &str) -> Self {
        let mut scan = Self { frames: vec![Frame::Quote(Quoting::Heredoc)], ..Self::default() };
        scan.advance(text);
        scan
    }

    /// Reads on to the end of `text`, which starts with the whole lines that were read before.
    pub fn advance(&mut self, text: &str) {
        self.marks.reserve(text.len().saturating_sub(self.marks.len()));
        while self.marks.len() < text.len() {
            let at = self.marks.len();
            let (length, mark) = match self.quoting() {
                _ if self.in_heredoc => self.heredoc_line(text, at),
                Quoting::Bare => self.bare(text, at),
                quoting => self.quoted(&text.as_bytes()[at..], quoting),
            };
            self.marks.resize(text.len().min(at + length), mark);
        }
    }

    /// Whether bash would run what it has, rather than ask for another line.
    pub fn is_complete(&self) -> bool {
        self.frames.is_empty() && self.waiting.is_empty() && self.compounds == 0 && !self.continued
    }

    /// At the end of the text, leaving heredocs aside.
    pub fn quoting(&self) -> Quoting {
        match self.frames.last() {
            Some(Frame::Quote(quoting)) => *quoting,
            _ => Quoting::Bare,
        }
    }

    pub fn open_heredoc(&self) -> Option<&Heredoc> {
        self.waiting.front().filter(|_| self.in_heredoc).map(|&index| &self.heredocs[index])
    }

    pub fn open_backticks(&self) -> usize {
        self.frames.iter().filter(|frame| matches!(frame, Frame::Nested(b'`', _))).count()
    }

    fn heredoc_line(&mut self, text: &str, at: usize) -> (usize, Quoting) {
        let line = text[at..].split_inclusive('\n').next().unwrap_or_default();
        let heredoc = &mut self.heredocs[self.waiting[0]];
        let content = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
        if content.strip_suffix('\n') == Some(heredoc.delimiter.as_str()) {
            self.waiting.pop_front();
            self.start_heredoc(at + line.len());
            return (line.len(), Quoting::Escaped);
        }
        heredoc.body.end = at + line.len();
        (line.len(), if heredoc.quoted { Quoting::QuotedHeredoc } else { Quoting::Heredoc })
    }

    fn start_heredoc(&mut self, at: usize) {
        self.in_heredoc = !self.waiting.is_empty();
        if let Some(&index) = self.waiting.front() {
            self.heredocs[index].body = at..at;
        }
    }

    fn quoted(&mut self, rest: &[u8], quoting: Quoting) -> (usize, Quoting) {
        use Quoting::*;
        match (quoting, rest[0]) {
            (Single | Ansi, b'\'') | (Double, b'"') | (Parameter, b'}') | (Arithmetic, b')') => {
                self.frames.pop();
            }
            (Single, _) => {}
            (_, b'\\') => return (2, Escaped),
            (Ansi, _) => {}
            (Arithmetic, b'(') => self.frames.push(Frame::Quote(Arithmetic)),
            (Parameter, b'"') => self.frames.push(Frame::Quote(Double)),
            _ => return (self.expansion(rest).unwrap_or(1), quoting),
        }
        (1, quoting)
    }

    fn expansion(&mut self, rest: &[u8]) -> Option<usize> {
        match rest {
            [b'$', b'(', b'(', ..] => return Some(self.open_arithmetic() + 1),
            [b'$', b'(', ..] => self.nest(b')'),
            [b'$', b'{', ..] => self.frames.push(Frame::Quote(Quoting::Parameter)),
            [b'$', b'$' | b'#', ..] => {}
            [b'`', ..] => {
                self.nest(b'`');
                return Some(1);
            }
            _ => return None,
        }
        Some(2)
    }

    fn open_arithmetic(&mut self) -> usize {
        self.frames.extend([Frame::Quote(Quoting::Arithmetic), Frame::Quote(Quoting::Arithmetic)]);
        2
    }

    fn bare(&mut self, text: &str, at: usize) -> (usize, Quoting) {
        let rest = &text.as_bytes()[at..];
        let mut length = 1;
        match rest {
            [b' ' | b'\t', ..] => self.end_word(text, at),
            [b'\n', ..] => self.end_line(text, at),
            [b'\\', b'\n', ..] => {
                self.continued = true;
                return (2, Quoting::Escaped);
            }
            [b'#', ..] if self.command.word.is_none() => {
                return (memchr::memchr(b'\n', rest).unwrap_or(rest.len()), Quoting::Comment);
            }
            [b'<' | b'>', b'(', ..] => return self.word_part(text, at),
            [b'<' | b'>', ..] | [b'&', b'>', ..] => length = self.redirection(text, at),
            [operator @ (b';' | b'|' | b'&'), after @ ..] => {
                self.end_command(text, at);
                length += usize::from(after.first() == Some(operator));
                self.continued = *operator == b'|' || rest.starts_with(b"&&");
            }
            [b')', ..] if self.command.cases > 0 && !text[..at].trim_end().ends_with("esac") => {
                self.command = OpenCommand { cases: self.command.cases, ..OpenCommand::default() };
            }
            [closer @ (b')' | b'`'), ..] if self.is_closed_by(*closer) => {
                self.end_command(text, at);
                if let Some(Frame::Nested(_, outer)) = self.frames.pop() {
                    self.command = outer;
                }
            }
            _ => return self.word_part(text, at),
        }
        (length, Quoting::Bare)
    }

    fn word_part(&mut self, text: &str, at: usize) -> (usize, Quoting) {
        let rest = &text.as_bytes()[at..];
        self.continued = false;
        self.command.word.get_or_insert(at);
        let (length, quoting) = match rest {
            [b'\\', ..] => return (2, Quoting::Escaped),
            [b'\'', ..] => (1, Quoting::Single),
            [b'"', ..] => (1, Quoting::Double),
            [b'$', b'\'', ..] => (2, Quoting::Ansi),
            [b'(', b'(', ..] => return (self.open_arithmetic(), Quoting::Bare),
            [b'(', ..] | [b'<' | b'>', b'(', ..] => {
                self.nest(b')');
                return (if rest[0] == b'(' { 1 } else { 2 }, Quoting::Bare);
            }
            _ => {
                let plain = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-'..=b'/' | b'_');
                let length = self.expansion(rest).unwrap_or_else(|| rest.iter().take_while(plain).count());
                return (length.max(1), Quoting::Bare);
            }
        };
        self.frames.push(Frame::Quote(quoting));
        (length, quoting)
    }

    fn redirection(&mut self, text: &str, at: usize) -> usize {
        self.command.word.take_if(|start| text.as_bytes()[*start..at].iter().all(u8::is_ascii_digit));
        self.end_word(text, at);
        self.continued = false;
        let (length, role) = match &text.as_bytes()[at..] {
            [b'<', b'<', b'<', ..] => (3, Role::Target),
            [b'<', b'<', b'-', ..] => (3, Role::Delimiter(true)),
            [b'<', b'<', ..] => (2, Role::Delimiter(false)),
            [_, b'>' | b'&', ..] => (2, Role::Target),
            _ => (1, Role::Target),
        };
        self.command.role = role;
        length
    }

    fn is_closed_by(&self, byte: u8) -> bool {
        matches!(self.frames.last(), Some(Frame::Nested(closer, _)) if *closer == byte)
    }

    fn nest(&mut self, closer: u8) {
        self.frames.push(Frame::Nested(closer, take(&mut self.command)));
    }

    fn end_line(&mut self, text: &str, at: usize) {
        // A blank line after a backslash ends the command; after an operator it does not.
        self.continued &= self.command.words.is_empty() && self.command.word.is_none();
        self.end_command(text, at);
        let readers = replace(&mut self.first_command_of_line, self.commands.len())..self.commands.len();
        for &index in &self.waiting {
            self.heredocs[index].readers = readers.clone();
        }
        self.start_heredoc(at + 1);
    }

    fn end_command(&mut self, text: &str, at: usize) {
        self.end_word(text, at);
        self.command.role = Role::Argument;
        if !self.command.words.is_empty() {
            self.commands.push(take(&mut self.command.words));
        }
    }

    fn end_word(&mut self, text: &str, at: usize) {
        let Some(start) = self.command.word.take() else { return };
        let word = &text[start..at];
        match take(&mut self.command.role) {
            Role::Argument if self.takes_keyword(text, word) => {}
            Role::Argument => self.command.words.push(start..at),
            Role::Target => {}
            Role::Delimiter(strips_tabs) => {
                self.waiting.push_back(self.heredocs.len());
                let (delimiter, word) = (unquote(word), start..at);
                let quoted = delimiter.len() != word.len();
                let (body, readers) = (at..at, 0..0);
                self.heredocs.push(Heredoc { word, delimiter, quoted, body, readers, strips_tabs });
            }
        }
    }

    /// Counts compound commands, and returns whether the word is no part of a simple one.
    fn takes_keyword(&mut self, text: &str, word: &str) -> bool {
        let first = self.command.words.first().map(|first| &text[first.clone()]);
        let opens_function = word.ends_with("(){") || (word == "{" && first == Some("function"));
        if opens_function || (word.ends_with("()") && !word.contains('=')) {
            self.compounds += usize::from(opens_function);
            self.continued = !opens_function;
            self.command.words.clear();
            return true;
        }
        match word {
            _ if first.is_some() => return false,
            "if" | "while" | "until" | "{" => self.compounds += 1,
            "for" | "select" | "case" => {
                self.compounds += 1;
                self.command.cases += usize::from(word == "case");
                return false;
            }
            "fi" | "done" | "}" | "esac" => {
                self.compounds = self.compounds.saturating_sub(1);
                self.command.cases = self.command.cases.saturating_sub(usize::from(word == "esac"));
            }
            "then" | "else" | "elif" | "do" | "!" | "time" => {}
            _ => return false,
        }
        true
    }
}

/// Each line of a script, together with the lines that continue it.
pub fn whole_commands(script: &str) -> Vec<Span> {
    let mut scan = Scan::default();
    let mut found = Vec::new();
    let (mut start, mut end) = (0, 0);
    for line in script.split_inclusive('\n') {
        end += line.len();
        scan.advance(&script[..end]);
        if scan.is_complete() || end == script.len() {
            found.push(replace(&mut start, end)..end);
        }
    }
    found
}

/// A word, or the start of one, without its quotes. Expansions stay as written.
pub fn unquote(word: &str) -> String {
    let mut text = String::with_capacity(word.len());
    let mut quote = None;
    let mut chars = word.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None | Some('"'), '\\') => match chars.next() {
                Some('\n') | None => {}
                Some(next) if quote.is_none() || "$`\"\\".contains(next) => text.push(next),
                Some(next) => text.extend([c, next]),
            },
            _ => text.push(c),
        }
    }
    text
}

/// The name that a word such as `NAME=value`, `NAME+=value` or `NAME[1]=value` assigns.
pub fn assigned_name(word: &str) -> Option<&str> {
    let name = leading_name(word);
    let rest = &word[name.len()..];
    let assigns =
        rest.starts_with('=') || rest.starts_with("+=") || (rest.starts_with('[') && rest.contains("]="));
    (assigns && !name.is_empty()).then_some(name)
}
