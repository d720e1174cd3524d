//! A quick look at a script's words, to choose how the driver runs it. Every doubt takes the thorough way.

use crate::syntax::ShellState;
use crate::text::{has_word, is_variable_name};

/// The builtins and keywords that can change the folder, a variable, a function, an alias or the flow, or list jobs.
const STATEFUL: &str = ". alias bind break builtin case cd command compgen continue coproc declare do elif else enable eval exec export \
    fc for function getopts if jobs let local mapfile popd printf pushd read readarray readonly select set shopt source then \
    time trap typeset unalias unset until wait while";

const CHANGES_PARSING: [&str; 6] = ["source", ".", "eval", "alias", "unalias", "shopt"];
/// Each cut costs bash a parse, and perhaps a fork.
const MAX_CUTS: usize = 64;

/// What a script may change, and so what the shell reports after it.
#[derive(Debug, PartialEq, Eq)]
pub enum Reach<'a> {
    /// It is only plain commands, and plain assignments to these.
    Variables(Vec<&'a str>),
    Anything,
}

pub fn reach<'a>(script: &'a str, state: &ShellState) -> Reach<'a> {
    let mut assigned = Vec::new();
    for line in script.lines().map(|line| line.trim_matches([' ', '\t'])).filter(|line| !line.is_empty()) {
        if line.contains([';', '&', '|', '(', ')', '{', '}', '[', '`', '\\']) {
            return Reach::Anything;
        }
        let first = line.split([' ', '\t']).next().unwrap_or(line);
        if state.functions.contains_key(first) || state.aliases.contains_key(first) {
            return Reach::Anything;
        }
        match plain_assignment(line, state) {
            Some(name) => assigned.push(name),
            None if first.starts_with('#') || is_plain_command(first) => {}
            None => return Reach::Anything,
        }
    }
    Reach::Variables(assigned)
}

/// Whether a script whose reach is known to be narrow is also a single command that leaves the driver alone.
pub fn is_one_command(script: &str) -> bool {
    let mut lines = script.lines().filter(|line| !line.trim_ascii().is_empty());
    lines.next().is_some_and(|line| !line.contains("<<") && !line.contains("PROMPT_COMMAND"))
        && lines.next().is_none()
}

/// Whether the script needs bash's own reading, line by line under a real `set -e`. The price is that an expansion
/// error such as `${NAME:?}` then ends the shell.
pub fn needs_literal_reading(script: &str, state: &ShellState) -> bool {
    let mut called = state.functions.iter().filter(|(name, _)| script.contains(name.as_str()));
    is_verbose(script)
        || state.functions.contains_key("command")
        || escapes_the_trap(script)
        || called.any(|(_, definition)| escapes_the_trap(definition))
}

/// Cuts after each line that may change how later ones are parsed, or may end a command that does. Bash joins again
/// the pieces that are not whole.
pub fn pieces(script: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
    let (mut changed, mut due) = (false, false);
    for line in script.split_inclusive('\n') {
        end += line.len();
        let first_words = || commands(line).filter_map(|mut words| words.find(|&word| word != "if"));
        let changes = first_words().any(|word| CHANGES_PARSING.contains(&word.trim_start_matches('\\')));
        changed |= changes;
        due |= changes || (changed && first_words().any(|word| matches!(word, "fi" | "done" | "esac" | "}")));
        let goes_on = line.ends_with("\\\n") || line.trim_end().ends_with(['&', '|']);
        if due && !goes_on && end < script.len() && pieces.len() < MAX_CUTS {
            pieces.push(&script[start..end]);
            (start, due) = (end, false);
        }
    }
    pieces.push(&script[start..]);
    pieces
}

/// Under `set -v` bash prints the text of traps, so the driver sets as few as it can.
pub fn is_verbose(script: &str) -> bool {
    sets_option(script, 'v', "verbose")
}

/// Whether it may start or list background jobs.
pub fn has_jobs(script: &str) -> bool {
    let rest =
        ["&&", ">&", "<&", "&>"].iter().fold(script.to_owned(), |text, operator| text.replace(operator, ""));
    rest.contains('&') || ["jobs", "wait", "setsid", "coproc"].iter().any(|word| has_word(script, word))
}

/// Only a real `set -e` knows of `!`, and it alone is left when the ERR trap is taken away.
fn escapes_the_trap(script: &str) -> bool {
    commands(script).any(|mut words| match words.next() {
        Some("!") => !matches!(words.next(), Some("[" | "[[" | "test" | "command" | "grep")),
        Some("builtin" | "command") => words.next() == Some("trap"),
        Some("set") => words.any(|word| word == "errtrace" || (word.starts_with('+') && word.contains('E'))),
        _ => false,
    })
}

fn sets_option(script: &str, letter: char, name: &str) -> bool {
    commands(script).any(|mut words| {
        words.next() == Some("set")
            && words.any(|word| word == name || (word.starts_with('-') && word.contains(letter)))
    })
}

/// The words of everything that looks like a command, with quotes ignored.
fn commands(script: &str) -> impl Iterator<Item = impl Iterator<Item = &str>> {
    script.split(['\n', ';', '&', '|', '(', ')']).map(|command| {
        command.split_ascii_whitespace().skip_while(|&word| matches!(word, "{" | "then" | "else" | "do"))
    })
}

fn plain_assignment<'a>(line: &'a str, state: &ShellState) -> Option<&'a str> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    // An integer or a reference can assign to other names.
    let is_ordinary = state.variables.get(name).is_none_or(|variable| {
        variable.declaration.starts_with("declare -- ") || variable.declaration.starts_with("declare -x ")
    });
    (is_variable_name(name) && is_ordinary && !name.starts_with("BASH") && !value.contains([' ', '\t']))
        .then_some(name)
}

fn is_plain_command(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:".contains(c))
        && !STATEFUL.split(' ').any(|stateful| stateful == word)
}
