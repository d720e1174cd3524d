//! Where a script assigns and uses variables.

use crate::document::excerpt::span_in;
use crate::syntax::scan::{Quoting, Scan, assigned_name};
use crate::text::{Span, is_variable_name, leading_name};

#[derive(Debug)]
pub struct Mention {
    /// Of the name.
    pub span: Span,
    pub role: Role,
    /// When it takes effect: `A=$A` uses before it assigns.
    order: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Assignment,
    Use,
    /// A use that allows for it being unset: `${NAME:-x}`, `[ -z "$NAME" ]`.
    Guard,
    /// `export NAME`, `unset NAME`, or a name in arithmetic.
    Other,
}

impl Mention {
    pub fn assigns(&self) -> bool {
        self.role == Role::Assignment
    }
}

/// In the order in which they take effect.
pub fn mentions(script: &str, scan: &Scan) -> Vec<Mention> {
    let mut found: Vec<Mention> =
        script.match_indices('$').filter_map(|(at, _)| expansion(script, scan, at)).collect();
    found.extend(in_arithmetic(script, scan));
    for command in &scan.commands {
        let words: Vec<&str> = command.iter().map(|word| &script[word.clone()]).collect();
        in_command(&words, |name, word, role| {
            found.push(Mention { span: span_in(script, name), role, order: span_in(script, word).end });
        });
    }
    found.sort_by_key(|mention| mention.order);
    found
}

fn expansion(script: &str, scan: &Scan, at: usize) -> Option<Mention> {
    let before = &script[..at];
    match scan.marks.get(at)? {
        Quoting::Single | Quoting::Ansi | Quoting::Escaped | Quoting::Comment | Quoting::QuotedHeredoc => {
            return None;
        }
        Quoting::Heredoc if before.ends_with('\\') => return None,
        _ if before.ends_with('$') => return None,
        _ => {}
    }
    let braced = script[at + 1..].strip_prefix('{').map(|rest| rest.strip_prefix(['#', '!']).unwrap_or(rest));
    let name = Some(leading_name(braced.unwrap_or(&script[at + 1..]))).filter(|name| !name.is_empty())?;
    let operator = braced.map_or("", |rest| rest[name.len()..].trim_start_matches(':'));
    let tested = before.trim_end_matches('"');
    let is_tested =
        ["[ -z ", "[ -n ", "test -z ", "test -n ", "! -z "].iter().any(|test| tested.ends_with(test));
    let role = match operator.chars().next() {
        Some('=') => Role::Assignment,
        Some('-' | '+') => Role::Guard,
        _ if is_tested => Role::Guard,
        _ => Role::Use,
    };
    Some(Mention { span: span_in(script, name), role, order: at })
}

fn in_arithmetic<'a>(script: &'a str, scan: &'a Scan) -> impl Iterator<Item = Mention> + 'a {
    let starts = (1..scan.marks.len()).filter(|at| {
        let previous = script.as_bytes()[at - 1];
        scan.marks[*at] == Quoting::Arithmetic
            && !previous.is_ascii_alphanumeric()
            && !matches!(previous, b'_' | b'$' | b'#')
    });
    starts.filter_map(|at| {
        let name = Some(leading_name(script.get(at..)?)).filter(|name| !name.is_empty())?;
        let after = script[at + name.len()..].trim_start();
        let assigns = (after.starts_with('=') && !after.starts_with("=="))
            || after.starts_with("++")
            || after.starts_with("+=");
        Some(Mention {
            span: at..at + name.len(),
            role: if assigns { Role::Assignment } else { Role::Other },
            order: at,
        })
    })
}

/// Calls `note` with each name, the word it is in, and its role.
fn in_command<'a>(words: &[&'a str], mut note: impl FnMut(&'a str, &'a str, Role)) {
    let leading = words.iter().take_while(|word| assigned_name(word).is_some()).count();
    let Some((command, arguments)) = words[leading..].split_first() else {
        return words.iter().for_each(|word| note(leading_name(word), word, Role::Assignment));
    };
    let mut note_name = |word: &'a str, role| is_variable_name(word).then(|| note(word, word, role));
    match (*command, arguments) {
        ("for" | "select", [name, ..])
        | ("printf", ["-v", name, ..])
        | ("getopts", [_, name, ..])
        | ("mapfile" | "readarray", [.., name]) => {
            note_name(name, Role::Assignment);
        }
        ("read", _) => {
            let mut is_value = false;
            for word in arguments {
                if !std::mem::replace(
                    &mut is_value,
                    word.starts_with('-') && word.ends_with(['p', 'd', 'n', 'N', 't', 'u', 'i']),
                ) {
                    note_name(word, Role::Assignment);
                }
            }
        }
        ("export" | "declare" | "typeset" | "local" | "readonly" | "let" | "unset", _) => {
            for word in arguments {
                let unquoted = word.trim_start_matches('"');
                match assigned_name(unquoted) {
                    Some(name) => note(name, word, Role::Assignment),
                    None if !is_variable_name(word) => {}
                    None => note(
                        word,
                        word,
                        if matches!(*command, "export" | "unset" | "readonly") {
                            Role::Other
                        } else {
                            Role::Assignment
                        },
                    ),
                }
            }
        }
        _ => {}
    }
}

/// Variables that bash or a login sets, which no guide needs to.
pub fn is_ambient(name: &str) -> bool {
    name.starts_with("BASH")
        || matches!(
            name,
            "_" | "__"
                | "HOME"
                | "PATH"
                | "PWD"
                | "OLDPWD"
                | "USER"
                | "LOGNAME"
                | "SHELL"
                | "UID"
                | "EUID"
                | "PPID"
                | "GROUPS"
                | "HOSTNAME"
                | "HOSTTYPE"
                | "OSTYPE"
                | "MACHTYPE"
                | "RANDOM"
                | "SRANDOM"
                | "SECONDS"
                | "EPOCHSECONDS"
                | "EPOCHREALTIME"
                | "LINENO"
                | "REPLY"
                | "OPTARG"
                | "OPTIND"
                | "IFS"
                | "PIPESTATUS"
                | "FUNCNAME"
                | "SHLVL"
                | "SHELLOPTS"
                | "COLUMNS"
                | "LINES"
                | "TERM"
                | "LANG"
                | "MAPFILE"
                | "COPROC"
                | "DIRSTACK"
                | "PS1"
                | "PS2"
                | "PS4"
        )
}
