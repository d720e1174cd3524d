//! Keeps a value text through every layer of quoting around the place where it lands.

use super::literals::{self, Interpreter, Literal};
use crate::document::reading::ssh_destination;
use crate::syntax::scan::{Heredoc, Quoting, Role, Scan, assigned_name, unquote};
use crate::syntax::wrappers;
use crate::text::{backslashed, is_name_char, program, shell_quote};

/// Of shells started by shells. Each level can double the length of a value.
const MAX_DEPTH: usize = 6;

/// A place in a script.
#[derive(Debug)]
pub struct Place {
    quoting: Quoting,
    backticks: usize,
    /// It follows `$name`, which a letter would lengthen.
    follows_name: bool,
    /// The delimiter of the heredoc around it.
    delimiter: Option<String>,
    /// Where it lies in the text that another program then reads as code.
    inner: Option<Inner>,
}

#[derive(Debug)]
enum Inner {
    Shell(Box<Place>),
    Program(Interpreter, Literal),
    TooDeep,
}

/// What reads a piece of text as code.
enum Reader {
    Shell,
    Program(Interpreter),
}

impl Place {
    /// The place that follows `before`.
    pub fn after(before: &str) -> Self {
        Self::at_end(before, &Scan::of(before), 0)
    }

    pub fn is_bare(&self) -> bool {
        self.quoting == Quoting::Bare
    }

    /// As it will be once the heredoc's delimiter has lost its quotes.
    pub fn unquote_heredoc(&mut self) {
        if self.quoting == Quoting::QuotedHeredoc {
            self.quoting = Quoting::Heredoc;
        }
    }

    /// What to write here for `value`, or `None` if nothing can keep it text.
    pub fn write(&self, value: &str) -> Option<String> {
        let value = self.for_inner_code(value)?;
        let apart = |separator: &'static str| if self.follows_name { separator } else { "" };
        let text = match self.quoting {
            Quoting::Bare if !self.follows_name && !value.contains(',') => shell_quote(&value).into_owned(),
            Quoting::Bare => format!("{}'{}'", apart("\"\""), value.replace('\'', r"'\''")),
            Quoting::Single => value.replace('\'', r"'\''"),
            Quoting::Double => format!("{}{}", apart("\"\""), backslashed(&value, "\\\"$`")),
            Quoting::Ansi => backslashed(&value, "\\'"),
            // Bash expands braces in quotes that are nested this way.
            Quoting::Parameter => {
                format!("\"{}\"", backslashed(&value, "\\\"$`").replace('{', r"$(echo \{)"))
            }
            Quoting::Arithmetic => value.parse::<i64>().ok().map(|_| value)?,
            Quoting::Heredoc => format!("{}{}", apart("${MDSTEP_NOTHING-}"), backslashed(&value, "\\$`")),
            Quoting::QuotedHeredoc => value,
            Quoting::Escaped | Quoting::Comment => value.replace(['\n', '\r'], " "),
        };
        Some(self.in_backticks(text))
    }

    /// What a variable must hold so that [`Place::refer`] gives `value`.
    pub fn for_inner_code(&self, value: &str) -> Option<String> {
        match &self.inner {
            None => Some(value.to_owned()),
            Some(Inner::Shell(place)) => {
                let ends_heredoc = |text: &String| {
                    text.lines().any(|line| Some(line.trim_start_matches('\t')) == place.delimiter.as_deref())
                };
                place.write(value).filter(|text| !ends_heredoc(text))
            }
            Some(Inner::Program(interpreter, literal)) => literal.escape(value, *interpreter),
            Some(Inner::TooDeep) => None,
        }
    }

    /// What to write here for the value of a variable.
    pub fn refer(&self, variable: &str) -> Option<String> {
        let text = match self.quoting {
            Quoting::Bare | Quoting::Parameter | Quoting::Comment => format!("\"${{{variable}}}\""),
            Quoting::Single => format!("'\"${{{variable}}}\"'"),
            Quoting::Ansi => format!("'\"${{{variable}}}\"$'"),
            Quoting::Double | Quoting::Heredoc => format!("${{{variable}}}"),
            Quoting::Arithmetic | Quoting::QuotedHeredoc | Quoting::Escaped => return None,
        };
        Some(self.in_backticks(text))
    }

    fn in_backticks(&self, text: String) -> String {
        (0..self.backticks.min(MAX_DEPTH)).fold(text, |text, _| backslashed(&text, "\\`"))
    }

    fn at_end(before: &str, scan: &Scan, depth: usize) -> Self {
        let name_start = before.trim_end_matches(is_name_char);
        let mut place = Self {
            quoting: scan.quoting(),
            backticks: scan.open_backticks(),
            follows_name: name_start.ends_with('$'),
            delimiter: None,
            inner: None,
        };
        let code = match scan.open_heredoc() {
            _ if depth > MAX_DEPTH => return Self { inner: Some(Inner::TooDeep), ..place },
            Some(heredoc) => {
                let body = &before[heredoc.body.start..];
                let expansions = Scan::of_heredoc_body(body);
                place.delimiter = Some(heredoc.delimiter.clone());
                if !heredoc.quoted && expansions.quoting() != Quoting::Heredoc {
                    return Self { delimiter: place.delimiter, ..Self::at_end(body, &expansions, depth + 1) };
                }
                place.quoting = if heredoc.quoted { Quoting::QuotedHeredoc } else { Quoting::Heredoc };
                let code = if heredoc.quoted { body.to_owned() } else { without_backslashes(body) };
                heredoc_reader(before, scan, heredoc).map(|reader| (reader, code))
            }
            None if scan.marks.last() == Some(&Quoting::Comment) => {
                return Self { quoting: Quoting::Comment, ..place };
            }
            None => code_argument(before, scan),
        };
        place.inner = code.and_then(|(reader, code)| match reader {
            Reader::Shell => Some(Inner::Shell(Box::new(Self::at_end(&code, &Scan::of(&code), depth + 1)))),
            Reader::Program(interpreter) => {
                literals::open_string(&code).map(|literal| Inner::Program(interpreter, literal))
            }
        });
        place
    }
}

fn without_backslashes(body: &str) -> String {
    let pieces: Vec<String> =
        body.split("\\\\").map(|piece| piece.replace("\\$", "$").replace("\\`", "`")).collect();
    pieces.join("\\")
}

fn is_shell(word: &str) -> bool {
    matches!(program(word), "sh" | "bash" | "zsh" | "dash" | "ash" | "ksh" | "su" | "runuser" | "$SHELL")
}

/// If the unfinished word is code for another program: that program, and the code so far.
fn code_argument(before: &str, scan: &Scan) -> Option<(Reader, String)> {
    let words: Vec<&str> = scan.command.words.iter().map(|word| &before[word.clone()]).collect();
    let word = &before[scan.command.word.unwrap_or(before.len())..];
    let joined = |from: usize| {
        words[from..].iter().chain([&word]).map(|word| unquote(word)).collect::<Vec<_>>().join(" ")
    };
    if scan.command.role != Role::Argument {
        let is_here_string = before[..before.len() - word.len()].trim_end().ends_with("<<<");
        return input_reader(&words).filter(|_| is_here_string).map(|reader| (reader, unquote(word)));
    }
    if let Some(first) = joined_code(&words) {
        return Some((Reader::Shell, joined(first)));
    }
    let (flag, others) = words.split_last()?;
    let has_flag = |letter: char| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with(letter);
    let is_remote = others.iter().any(|word| matches!(*word, "ssh" | "flock" | "script" | "sg"));
    let takes_code =
        (has_flag('c') || *flag == "--command") && (is_remote || others.iter().any(|word| is_shell(word)));
    if takes_code
        || *flag == "trap"
        || (is_remote && word.starts_with("--command="))
        || (*flag == "alias" && word.contains('='))
    {
        return Some((Reader::Shell, unquote(word)));
    }
    let interpreter = Interpreter::of(others.last()?);
    (interpreter != Interpreter::Unknown && (has_flag('c') || has_flag('e')))
        .then(|| (Reader::Program(interpreter), unquote(word)))
}

/// The index from which a command joins its arguments and hands them to a shell.
fn joined_code(words: &[&str]) -> Option<usize> {
    let is_wrapper = |word: &str| {
        assigned_name(word).is_some()
            || word.starts_with('-')
            || word.starts_with(|c: char| c.is_ascii_digit())
            || wrappers::find(word).is_some()
            // These have an `ssh` subcommand.
            || matches!(word, "bundle" | "knife" | "tsh")
    };
    let is_option_value = |at: usize| {
        at > 0
            && words[at - 1].len() == 2
            && words[at - 1].starts_with('-')
            && !matches!(words[at], "ssh" | "eval" | "watch")
    };
    let at = (0..words.len()).find(|at| !is_wrapper(words[*at]) && !is_option_value(*at))?;
    let arguments = &words[at + 1..];
    // A stand-in for the unfinished word shows whether that is an option's value.
    let with_word = |from: usize| [&arguments[from..], &["word"]].concat();
    match program(words[at]) {
        "eval" => Some(at + 1),
        "watch" => Some(at + 1 + ssh_destination(&with_word(0))?).filter(|_| arguments.last() != Some(&"-n")),
        "ssh" => {
            let command = ssh_destination(arguments)? + 1;
            Some(at + 1 + command + ssh_destination(&with_word(command))?)
        }
        _ => None,
    }
}

fn heredoc_reader(before: &str, scan: &Scan, heredoc: &Heredoc) -> Option<Reader> {
    scan.commands[heredoc.readers.clone()]
        .iter()
        .find_map(|words| input_reader(&words.iter().map(|word| &before[word.clone()]).collect::<Vec<_>>()))
}

/// What reads this command's standard input as code.
fn input_reader(words: &[&str]) -> Option<Reader> {
    let last =
        words.iter().map(|word| word.trim_matches(['"', '\''])).rfind(|word| !word.starts_with('-'))?;
    let takes_input =
        |at: usize| words[at + 1..].contains(&"-s") || (program(words[at]) == "su" && !words.contains(&"-c"));
    let is_login = joined_code(words) == Some(words.len())
        || (words[0] == "sudo" && matches!(words.last(), Some(&"-i" | &"-s")));
    if is_login
        || last.split(' ').rfind(|word| !word.starts_with('-')).is_some_and(is_shell)
        || words.iter().position(|word| is_shell(word)).is_some_and(takes_input)
    {
        return Some(Reader::Shell);
    }
    Some(Interpreter::of(last))
        .filter(|interpreter| *interpreter != Interpreter::Unknown)
        .map(Reader::Program)
}
