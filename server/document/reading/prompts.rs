//! Recognises the prompt at the start of a line of a session.

use super::lines::{Line, is_command_like, judge};
use crate::document::cues::commands::{List, is_program};
use crate::document::excerpt::span_in;
use crate::syntax::scan::assigned_name;

/// No prompt is longer than this.
const MAX_PROMPT_BYTES: usize = 160;

#[derive(Debug, Clone, Copy)]
pub struct Prompt<'a> {
    pub kind: Kind,
    /// Up to the command.
    pub length: usize,
    pub host: Option<&'a str>,
    /// Its one character, if that is all of it and programs print it too, as they do `%` and `❯`.
    pub symbol: Option<char>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Shell,
    /// A bare `#` before what looks like a command. It may be a comment.
    Root,
    /// A bare `>` before what looks like a command. It may be another program's.
    Angle,
    /// A `$` with no space before a program's name. It may be a variable.
    Glued,
    /// Of a REPL or of Windows.
    Other,
}

pub fn parse(line: &str) -> Option<Prompt<'_>> {
    let start = line.trim_start();
    if let Some(rest) = start.strip_prefix('➜') {
        let command = after_arrow(rest);
        let is_prompt =
            judge(command) != Line::NotShell && !rest[..rest.len() - command.len()].contains(": ");
        return is_prompt.then_some(Prompt {
            kind: Kind::Shell,
            length: line.len() - command.len(),
            host: None,
            symbol: Some('➜'),
        });
    }
    if let Some(prompt) = glued(line).or_else(|| numbered(line)) {
        return Some(prompt);
    }
    let (at, sign) =
        start.char_indices().take_while(|(at, _)| *at < MAX_PROMPT_BYTES).find(|&(at, sign)| {
            matches!(sign, '$' | '#' | '%' | '>' | '❯' | '›' | 'λ' | '＄' | '»')
                && start[at + sign.len_utf8()..].chars().next().is_none_or(char::is_whitespace)
        })?;
    let command = start[at + sign.len_utf8()..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    let (kind, host) = match without_environment(&start[..at]) {
        "" if at > 0 && sign == '#' && judge(command) == Line::Command => (Kind::Shell, None),
        before => classify(before, sign, command.trim_end())?,
    };
    let symbol = Some(sign).filter(|sign| at == 0 && !matches!(sign, '$' | '＄' | '#' | '>'));
    Some(Prompt { kind, length: line.len() - command.len(), host, symbol })
}

/// `$2 ls`, in a guide that numbers its terminals.
fn numbered(line: &str) -> Option<Prompt<'_>> {
    let command = line.strip_prefix('$')?.strip_prefix(|c: char| c.is_ascii_digit())?.strip_prefix(' ')?;
    let prompt = Prompt { kind: Kind::Shell, length: line.len() - command.len(), host: None, symbol: None };
    (judge(command) == Line::Command).then_some(prompt)
}

/// `$ls` or `me@box:~$ls`.
fn glued(line: &str) -> Option<Prompt<'_>> {
    let start = line.trim_start();
    let (before, command) =
        start[..start.floor_char_boundary(MAX_PROMPT_BYTES)].split_once(['$', '#', '＄'])?;
    let host = user_at_host(before)
        .filter(|_| before.ends_with(']') || (before.contains(':') && !before.contains(' ')));
    let kind = match host {
        Some(_) => Kind::Shell,
        None if before.is_empty() && !start.starts_with('#') => Kind::Glued,
        None => return None,
    };
    let program = command.split(char::is_whitespace).next()?;
    (program.len() > 1 && is_program(program) && judge(command) == Line::Command).then(|| Prompt {
        kind,
        length: span_in(line, command).start,
        host,
        symbol: None,
    })
}

/// `before` is what precedes the prompt's last character.
fn classify<'a>(before: &'a str, sign: char, command: &str) -> Option<(Kind, Option<&'a str>)> {
    let name = before.trim_end();
    let is_spaced = name.len() < before.len();
    let shell = |host: Option<&'a str>| Some((Kind::Shell, host));
    match (name, sign) {
        ("", '#') => is_command_like(command).then_some((Kind::Root, None)),
        ("", '>') if is_shell_only(command) => Some((Kind::Angle, None)),
        ("", '>') => (!is_redirection(command)).then_some((Kind::Other, None)),
        ("", '%' | '❯' | '›' | '»' | 'λ') if judge(command) == Line::NotShell || command.contains("    ") => {
            None
        }
        ("$", '$') if !is_spaced && judge(command) == Line::Command => shell(None),
        ("", _) | ("$" | "shell" | "bash" | "sh" | "~" | "%", '>') => shell(None),
        _ if name.starts_with('#') || assigned_name(name).is_some_and(|_| !name.ends_with('=')) => None,
        _ if name.ends_with('=') => (!is_spaced
            && matches!(sign, '#' | '>')
            && name.starts_with(char::is_alphabetic)
            && !name.contains([' ', '\'', '"'])
            && !command.is_empty())
        .then_some((Kind::Other, None)),
        (_, '>') if name.contains('@') && !name.contains(':') => None,
        _ if user_at_host(name).is_some() => shell(user_at_host(name)),
        (_, '>') => is_other_prompt(name, is_spaced).then_some((Kind::Other, None)),
        (_, '$' | '#') if !is_spaced && is_user_and_folder(name) => shell(None),
        (_, '$' | '#') if !is_spaced && labelled_host(name).is_some() => shell(labelled_host(name)),
        (_, '$' | '#') if name.chars().all(|c| ('─'..='╿').contains(&c)) => shell(None),
        (_, '$') if is_folder_and_branch(name) && judge(command) != Line::NotShell => shell(None),
        _ if name.contains(' ') => mac_host(name).filter(|_| sign == '$').and_then(|host| shell(Some(host))),
        _ if !name.chars().all(|c| c.is_alphanumeric() || "-_.:~/[]".contains(c)) => None,
        _ if is_spaced && is_program(name) && !matches!(name, "host" | "local" | "node") => None,
        // `program # a comment` and `50% done` are not prompts.
        (_, '#') if is_spaced && !(is_command_like(command) || assigned_name(command).is_some()) => None,
        (_, '#') if is_spaced && name.len() > 1 && name.contains('/') => None,
        (_, '%')
            if !name.contains(|c: char| c.is_alphabetic() || c == '~') || judge(command) != Line::Command =>
        {
            None
        }
        _ if judge(command) == Line::NotShell || (name.len() < 3 && name.contains(char::is_uppercase)) => {
            None
        }
        _ => shell(bare_host(name)),
    }
}

/// Whether what follows `> ` is a file to empty.
fn is_redirection(command: &str) -> bool {
    let target = command.split([' ', ';']).next().unwrap_or_default();
    let is_alone =
        command[target.len()..].trim_start().chars().next().is_none_or(|next| ";&#2".contains(next));
    target.contains(['/', '$']) && !target.contains(['(', '@'])
        || (target.contains('.') && is_alone && !target.contains('('))
}

/// Without `(venv) `.
fn without_environment(before: &str) -> &str {
    let inside = before.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    inside.filter(|(name, _)| !name.contains(' ')).map_or(before, |(_, rest)| rest.trim_start())
}

/// `user@host`, `user@host:~/dir`, `[user@host dir]` or `user@host dir`.
fn user_at_host(name: &str) -> Option<&str> {
    let (user, rest) = name.trim_start_matches('[').split_once('@')?;
    let is_plain =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let host = rest.split([':', ' ', ']']).next()?;
    (is_plain(user) && is_plain(host) && rest.split(' ').count() <= 3).then_some(host)
}

/// `[prod] user@host:~`, with whatever a site puts first.
fn labelled_host(name: &str) -> Option<&str> {
    let (label, last) = name.rsplit_once(' ')?;
    let is_label = label.starts_with(['[', '(']) || !label.contains(char::is_lowercase);
    user_at_host(last).filter(|_| is_label && (last.contains(":~") || last.contains(":/")))
}

/// `~/app (main)`, `app git:(main)` or `(my env)`.
fn is_folder_and_branch(name: &str) -> bool {
    let words: Vec<&str> = name.split(' ').collect();
    matches!(words[..], [first, last] if last.ends_with(')') && !is_program(first) && !name.contains('$') && name.contains('('))
}

/// `[ec2-user ~]`
fn is_user_and_folder(name: &str) -> bool {
    let inside = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|inside| inside.split(' ').count() == 2)
}

/// `host:dir user`, as older macOS has it.
fn mac_host(name: &str) -> Option<&str> {
    let (place, user) = name.split_once(' ')?;
    let (host, folder) = place.split_once(':')?;
    (!folder.is_empty() && !host.is_empty() && user.chars().all(char::is_alphanumeric)).then_some(host)
}

/// A word before the sign names a host, unless it is a folder, a user or a shell's version.
fn bare_host(name: &str) -> Option<&str> {
    let host = name.trim_matches(['[', ']']).split(':').next()?;
    let is_shell = ["bash-", "sh-", "-bash-", "zsh-"].iter().any(|shell| host.starts_with(shell));
    let is_role = matches!(host, "" | "root" | "user" | "shell" | "bash" | "sh" | "prompt" | "venv");
    (!is_shell && !is_role && !host.contains(['/', '~'])).then_some(host)
}

/// `mysql>`, `>>>`, `irb(main):001:0>`, `MariaDB [db]>`, `PS C:\>`; but not `make > log` or `make 2> log`.
fn is_other_prompt(name: &str, is_spaced: bool) -> bool {
    if name == "PS" || name.starts_with("PS ") || name.get(1..3) == Some(":\\") || name == ">>" {
        return true;
    }
    let is_one_word =
        !name.contains(' ') || (name.ends_with(']') && !name.starts_with('[')) || name.starts_with("redis ");
    let is_redirection =
        name.contains(['<', '&', '"', '\'', '$', '}']) || name.ends_with('>') || name.len() < 2;
    let is_client = matches!(name, "mysql" | "mariadb" | "mongo" | "sftp" | "node" | "julia" | "psql");
    !is_spaced && is_one_word && !is_redirection && (is_client || !is_program(name))
}

/// A command that no common REPL has as well.
fn is_shell_only(command: &str) -> bool {
    let first = command.split(' ').next().unwrap_or_default();
    (!List::Shared.has(first) || command.contains(" | "))
        && ((is_program(first) && judge(command) == Line::Command)
            || (first.starts_with("./") && first.len() < command.len())
            || (command.contains(" -") && judge(command) == Line::Command && !List::Redis.has(first)))
}

/// Oh My Zsh: `➜  folder git:(main) ✗ command`.
fn after_arrow(rest: &str) -> &str {
    let mut rest = rest.trim_start_matches(' ');
    let mut is_first = true;
    while let Some((word, after)) = rest.split_once(' ') {
        let next = after.split_whitespace().next().unwrap_or_default();
        let is_folder =
            is_first && (!is_program(word) && !word.starts_with("./") || next.starts_with("git:("));
        if !(is_folder || word.starts_with("git:(") || word == "✗") {
            break;
        }
        (rest, is_first) = (after.trim_start_matches(' '), false);
    }
    rest
}
