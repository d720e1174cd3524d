//! Judges whether a line with no prompt starts a command.

use super::output::{is_not_shell, is_report, is_version};
use crate::document::cues::commands::{List, is_program};
use crate::syntax::scan::assigned_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Line {
    Blank,
    Comment,
    Command,
    /// It could be a command, but nothing shows that it is.
    Word,
    /// `...`
    Elision,
    /// Output, prose, or another language.
    NotShell,
}

pub fn judge(line: &str) -> Line {
    let line = line.trim();
    let line = &line[..line.floor_char_boundary(512)];
    let mut words = line.split_whitespace();
    let Some(first) = words.next() else { return Line::Blank };
    let second = words.next().unwrap_or_default();
    match first {
        _ if first.starts_with('#') => Line::Comment,
        "..." | "…" | "[...]" | "(...)" | "<snip>" | "...." if second.is_empty() => Line::Elision,
        _ if first.starts_with("uid=") && first.ends_with(')') => Line::NotShell,
        _ if assigned_name(first).is_some() => judge_assignment(line),
        _ if is_program(first) => judge_program(line, first, second, words.next().unwrap_or_default()),
        _ if first.contains("()") && !first.contains('.') || second.starts_with("()") => Line::Command,
        "[sudo]" if is_program(second) => Line::Command,
        _ if is_not_shell(line, first, second) => Line::NotShell,
        _ if is_invocation(line, first, second) => Line::Command,
        _ => Line::Word,
    }
}

/// Whether the text after a `#` is more likely a root command than a comment.
pub fn is_command_like(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let Some(first) = words.next() else { return false };
    let rest: Vec<&str> = words.take(32).collect();
    let has_shell_word = rest
        .iter()
        .any(|word| word.starts_with(['-', '/', '~', '|', '$']) && word.len() > 1 || word.contains("bin/"));
    let is_english = is_english_word(first) && !(has_shell_word && rest.len() <= 4);
    let is_script =
        first.starts_with('/') && (first.ends_with(".sh") || first.contains("bin/")) && !rest.is_empty();
    (is_program(first) || first.starts_with("./") || is_script)
        && text.is_ascii()
        && !is_english
        && (has_shell_word || rest.len() <= 3)
        && !rest.iter().any(|word| is_filler(word))
        && !text.trim_end().ends_with([':', '?', '!'])
}

/// A lone `NAME=value` is as likely a line of a settings file.
fn judge_assignment(line: &str) -> Line {
    let runs = |word: &str| is_program(word) || word.starts_with("./") || word.starts_with('/');
    if line.contains("$(") || line.contains('`') || line.split_whitespace().skip(1).any(runs) {
        Line::Command
    } else {
        Line::Word
    }
}

fn judge_program(line: &str, first: &str, second: &str, third: &str) -> Line {
    match (first, second) {
        ("echo" | "printf" | ":" | "[" | "[[" | "sleep" | "timeout" | "test", _) => Line::Command,
        ("trap" | "tr" | "while" | "until" | "if" | "grep", ":" | "=") => Line::Command,
        (_, "version")
            if is_version(third) && !matches!(first, "npm" | "yarn" | "poetry" | "uv" | "hatch" | "pnpm") =>
        {
            Line::NotShell
        }
        (_, "=" | ":" | "=>" | "ERR!" | "WARN" | "version:") | ("npm", "notice" | "warn" | "error") => {
            Line::NotShell
        }
        ("yarn", "run" | "install" | "add") if third.starts_with("v1.") => Line::NotShell,
        _ if !first.contains("grep") && is_report(line) => Line::NotShell,
        _ if second.starts_with(|c: char| c.is_ascii_digit())
            && is_version(second)
            && (third.starts_with('(')
                || (third.is_empty() && second.matches(['.', '-']).count() > 3 && second.contains('-'))) =>
        {
            Line::NotShell
        }
        (_, _) if second.starts_with('"') && List::Outcomes.has(third) => Line::NotShell,
        ("pip", _) if third == "from" => Line::NotShell,
        (_, "is" | "was" | "has" | "by") if !third.is_empty() => Line::NotShell,
        ("if" | "for" | "while" | "function", _)
            if line.ends_with([':', '{']) && !line.contains(['[', '$']) =>
        {
            Line::Word
        }
        (".", "") => Line::Word,
        _ if is_english_word(first) && is_filler(second) => Line::Word,
        _ => Line::Command,
    }
}

fn is_invocation(line: &str, first: &str, second: &str) -> bool {
    let is_flag =
        |word: &str| word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic);
    let is_script = [".sh", ".py", ".rb", ".pl"].iter().any(|end| first.ends_with(end));
    let is_path =
        ["./", "../", "~/", "$HOME/"].iter().any(|start| first.starts_with(start)) || first.contains("bin/");
    let code = line.split(" #").next().unwrap_or(line);
    (is_path
        && !first.ends_with('/')
        && (is_script || !second.is_empty() || !first.chars().skip(2).any(|c| c == '.')))
        || (is_script && first.contains('/'))
        || (first.starts_with(|c: char| c.is_ascii_lowercase() || c == '/')
            && is_argument(second)
            && !code.split(' ').any(is_filler))
        || (first.starts_with(|c: char| c.is_ascii_lowercase() || "/$".contains(c))
            && (code.split_whitespace().take(6).any(is_flag)
                || code.contains(" && ")
                || code.ends_with(" \\")))
        || line.split(" | ").nth(1).and_then(|piped| piped.split(' ').next()).is_some_and(is_program)
        || (first == "(" && is_program(second))
        || first.strip_prefix('(').is_some_and(is_program)
}

/// A subcommand that many tools have, or a path or address.
fn is_argument(word: &str) -> bool {
    List::Subcommands.has(word)
        || ["./", "../", "~/", "$", "\"$", "http://", "https://"].iter().any(|start| word.starts_with(start))
}

fn is_filler(word: &str) -> bool {
    List::Fillers.has(word)
}

fn is_english_word(word: &str) -> bool {
    List::Ambiguous.has(word)
}
