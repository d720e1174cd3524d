//! Reads what `declare` and `alias` print into a [`ShellState`], and writes the script that makes it again.

use std::collections::BTreeMap;

use crate::syntax::{ShellState, Variable};
use crate::text::shell_quote;

/// A larger value is reported as not known.
const MAX_VALUE_BYTES: usize = 64 << 10;
const DRIVER_PREFIX: &str = "__mdstep";
const VOLATILE: &str = "_ BASHOPTS BASHPID COMP_WORDBREAKS DIRSTACK EPOCHREALTIME EPOCHSECONDS FUNCNAME GROUPS HISTCMD \
    LINENO PIPESTATUS PPID PROMPT_COMMAND RANDOM SECONDS SHELLOPTS SRANDOM";
/// These describe one shell process, so another keeps its own.
const PER_SHELL: &str = "BASH BASH_VERSINFO BASH_VERSION COLUMNS EUID LINES PWD SHLVL UID";

pub fn variables(listing: &str) -> impl Iterator<Item = (String, Variable)> {
    commands(listing).filter_map(variable).filter(|(name, _)| !is_volatile(name))
}

pub fn aliases(listing: &str) -> BTreeMap<String, String> {
    let alias = |command: &str| {
        let words = shlex::split(command)?;
        let (name, text) = words.last()?.split_once('=')?;
        Some((name.to_owned(), text.to_owned()))
    };
    commands(listing).filter_map(alias).collect()
}

pub fn functions(listing: &str) -> impl Iterator<Item = (String, String)> + use<> {
    let mut found: Vec<(String, String)> = Vec::new();
    let mut lines = listing.split_inclusive('\n').peekable();
    let mut between_definitions = true;
    while let Some(line) = lines.next() {
        if between_definitions
            && let Some(name) = line.strip_suffix(" () \n")
            && lines.peek() == Some(&"{ \n")
        {
            found.push((name.trim_start_matches("function ").to_owned(), String::new()));
        }
        if let Some((_, definition)) = found.last_mut() {
            definition.push_str(line);
        }
        between_definitions = !line.starts_with(' ');
    }
    let is_ours = |name: &str, definition: &str| {
        name.starts_with(DRIVER_PREFIX) || (name == "trap" && definition.contains(DRIVER_PREFIX))
    };
    found.into_iter().filter(move |(name, definition)| !is_ours(name, definition))
}

/// `functions` stand in for the state's. Each declaration is evaluated by itself, so that one that fails does not
/// take the others with it.
pub fn restoring_script(state: &ShellState, functions: Vec<String>) -> String {
    let variables = state.variables.iter().filter(|(name, _)| !is_listed(PER_SHELL, name));
    let declarations = variables.map(|(_, variable)| variable.declaration.clone());
    let aliases = state
        .aliases
        .iter()
        .map(|(name, text)| format!("\\builtin alias -- {}", shell_quote(&format!("{name}={text}"))));
    let commands = std::iter::once(format!("\\builtin cd -- {}", shell_quote(&state.cwd)))
        .chain(state.umask.iter().map(|mask| format!("\\builtin umask {}", shell_quote(mask))))
        .chain(declarations)
        .chain(functions)
        .chain(aliases);
    commands.map(|command| format!("\\builtin eval {}\n", shell_quote(&command))).collect()
}

fn is_volatile(name: &str) -> bool {
    let is_bashs_own =
        name.starts_with("BASH_") && !matches!(name, "BASH_ENV" | "BASH_VERSION" | "BASH_VERSINFO");
    is_bashs_own || name.starts_with(DRIVER_PREFIX) || is_listed(VOLATILE, name)
}

fn is_listed(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// Splits at the line ends outside quotes.
fn commands(mut listing: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = listing.as_bytes();
        let (mut at, mut quote) = (0, None);
        while let Some(&byte) = bytes.get(at) {
            match (quote, byte) {
                (None, b'\n') => break,
                (None, b'$') if bytes.get(at + 1) == Some(&b'\'') => (at, quote) = (at + 1, Some(b'$')),
                (None, b'"' | b'\'') => quote = Some(byte),
                (Some(b'"'), b'"') | (Some(b'\'' | b'$'), b'\'') => quote = None,
                (None | Some(b'"' | b'$'), b'\\') => at += 1,
                _ => {}
            }
            at += 1;
        }
        let command = listing.get(..at)?;
        listing = listing.get(at + 1..)?;
        Some(command)
    })
}

fn variable(declaration: &str) -> Option<(String, Variable)> {
    let (flags, assignment) = declaration.strip_prefix("declare -")?.split_once(' ')?;
    let (name, quoted) = assignment.split_once('=')?;
    let value = if quoted.len() > MAX_VALUE_BYTES || flags.contains(['A', 'n']) {
        None
    } else if flags.contains('a') {
        quoted.strip_prefix("([0]=").and_then(unquote).or_else(|| (quoted == "()").then(String::new))
    } else {
        unquote(quoted)
    };
    Some((name.to_owned(), Variable { value, declaration: declaration.to_owned() }))
}

/// The value of the `"…"` or `$'…'` that `quoted` starts with.
fn unquote(quoted: &str) -> Option<String> {
    let (ansi, body) = match quoted.strip_prefix("$'") {
        Some(body) => (true, body),
        None => (false, quoted.strip_prefix('"')?),
    };
    let mut bytes = body.bytes().peekable();
    let mut value = Vec::new();
    loop {
        let byte = match bytes.next()? {
            end if end == if ansi { b'\'' } else { b'"' } => return String::from_utf8(value).ok(),
            b'\\' => match bytes.next()? {
                digit @ b'0'..=b'7' if ansi => {
                    let more =
                        std::iter::from_fn(|| bytes.next_if(|next| (b'0'..=b'7').contains(next))).take(2);
                    more.fold(digit - b'0', |number, next| number.wrapping_mul(8) | (next - b'0'))
                }
                letter if ansi => b"abEefnrtv"
                    .iter()
                    .position(|&known| known == letter)
                    .map_or(letter, |index| b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b"[index]),
                escaped => escaped,
            },
            plain => plain,
        };
        value.push(byte);
    }
}
