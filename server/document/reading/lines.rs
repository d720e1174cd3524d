//! Judges whether a line with no prompt starts a command.

use super::programs::is_program;
use crate::document::scan::assigned_name;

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
    let has_shell_word =
        rest.iter().any(|word| word.starts_with(['-', '/', '~', '|', '$']) && word.len() > 1);
    let is_english = is_english_word(first) && !(has_shell_word && rest.len() <= 4);
    (is_program(first) || first.starts_with("./"))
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
    let is_version = |word: &str| {
        let digits = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
        digits.starts_with(|c: char| c.is_ascii_digit()) && digits.contains('.')
    };
    match (first, second) {
        ("echo" | "printf" | ":" | "[" | "[[" | "sleep" | "timeout" | "test", _) => Line::Command,
        (_, "version" | "version:")
            if is_version(third) && !matches!(first, "npm" | "yarn" | "poetry" | "uv" | "hatch" | "pnpm") =>
        {
            Line::NotShell
        }
        (_, "=" | ":" | "=>" | "ERR!" | "WARN") => Line::NotShell,
        _ if second.starts_with(|c: char| c.is_ascii_digit())
            && is_version(second)
            && third.starts_with('(') =>
        {
            Line::NotShell
        }
        ("pip", _) if third == "from" => Line::NotShell,
        (_, "is" | "was" | "has") if !third.is_empty() => Line::NotShell,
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
    (is_path && !first.ends_with('/') && (is_script || !second.is_empty() || !first[2..].contains('.')))
        || (is_script && first.contains('/'))
        || (first.starts_with(|c: char| c.is_ascii_lowercase())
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
    const VERBS: [&str; 32] = [
        "install",
        "uninstall",
        "init",
        "build",
        "run",
        "start",
        "stop",
        "restart",
        "add",
        "remove",
        "create",
        "delete",
        "new",
        "list",
        "get",
        "login",
        "update",
        "upgrade",
        "config",
        "configure",
        "deploy",
        "apply",
        "serve",
        "up",
        "generate",
        "migrate",
        "setup",
        "sync",
        "pull",
        "push",
        "exec",
        "enable",
    ];
    VERBS.contains(&word)
        || ["./", "../", "~/", "$", "\"$", "http://", "https://"].iter().any(|start| word.starts_with(start))
}

/// For a line that starts with no known program.
fn is_not_shell(line: &str, first: &str, second: &str) -> bool {
    let code = line.split(" #").next().unwrap_or(line).trim_end();
    let is_label = |word: &str| word.len() > 1 && word.ends_with(':');
    match first.chars().next().unwrap_or_default() {
        '$' | '\\' | '`' | '!' | '&' | ';' | ')' | '}' => {
            is_label(first) || first.to_lowercase().starts_with("$env:")
        }
        '(' => {
            first.ends_with(')') && !first.is_ascii() || first[1..].starts_with(|c: char| c.is_ascii_digit())
        }
        '{' => first.starts_with("{\"") || (first == "{" && is_label(second)),
        '"' | '\'' => {
            is_label(first)
                || code.ends_with(',')
                || (code.ends_with(['"', '\'']) && !code.contains('$') && second.is_empty())
        }
        '<' => first.starts_with("<!") || first.starts_with("<?") || line.contains("</"),
        '>' => !(first.len() > 1 || second.contains(['/', '.', '$'])) || first.starts_with(">>>"),
        '[' | '|' | '+' | '*' | '-' | '=' | '@' | '%' | '^' | '?' | ']' | ',' => true,
        '0'..='9' => {
            !first.contains(['>', '<'])
                && (!first.contains(char::is_alphabetic)
                    || first.contains([':', '.', '-'])
                    || is_hash(first)
                    || has_columns(code))
        }
        c if !c.is_ascii() => !(first.contains('/') || matches!(c, '“' | '‘')),
        _ if is_label(first) || first.contains("://") || first == "//" => true,
        'A'..='Z' => {
            !first.contains('/') && !second.starts_with('-') && !code.contains('$') && !first.contains(".sh")
                || is_cmdlet(first)
        }
        _ => is_lower_case_output(code, first, second) || (is_label(second) && !first.contains('/')),
    }
}

fn is_lower_case_output(code: &str, first: &str, second: &str) -> bool {
    let last = code.rsplit(' ').next().unwrap_or(code);
    let is_version = first
        .strip_prefix('v')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.'));
    let is_mode = first.len() >= 10
        && first.bytes().take(10).all(|byte| b"dlcbrwxst-".contains(&byte))
        && first.contains('-');
    let is_call = first.find('(').is_some_and(|at| {
        !first[..at].contains(['$', '<', '{']) && !matches!(&first[..at], "for" | "while" | "if")
    });
    let is_report = matches!(
        last,
        "created"
            | "configured"
            | "unchanged"
            | "deleted"
            | "patched"
            | "labeled"
            | "scaled"
            | "restarted"
            | "exposed"
    );
    let is_data_file = second.is_empty()
        && !first.contains(['/', '$'])
        && first.rsplit_once('.').is_some_and(|(stem, extension)| {
            !stem.is_empty()
                && extension.chars().all(char::is_alphanumeric)
                && extension.starts_with(char::is_alphabetic)
                && !matches!(extension, "sh" | "bash" | "py" | "rb" | "pl" | "exe" | "cmd" | "bat" | "js")
        });
    is_version
        || first.split_once('@').is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
        || is_data_file
        || is_mode
        || is_call
        || is_hash(first)
        || has_columns(code)
        || (is_report
            && code.contains(['/', '"'])
            && code.split(' ').count() <= 3
            && !first.starts_with(['.', '/']))
        || matches!(second, "=" | ":" | "|-" | "=>" | "->" | ":=" | "is" | "was" | "has" | "are")
        || (second == "version" && last.contains(|c: char| c.is_ascii_digit()))
        || (first == "total" && second.starts_with(|c: char| c.is_ascii_digit()))
        || matches!(
            first,
            "nameserver" | "deb" | "deb-src" | "import" | "const" | "var" | "def" | "class" | "package"
        )
        || (code.ends_with(" {")
            && !code.contains(['|', '&', ';'])
            && !matches!(first, "coproc" | "then" | "do" | "else"))
        || (first.contains(['=', ':']) && second.is_empty() && !first.contains(['$', '|', '&', ';', '>']))
}

/// Words set apart by runs of spaces, as in a table.
fn has_columns(code: &str) -> bool {
    let cells = code.split("  ").flat_map(|cell| cell.split('\t')).filter(|cell| !cell.trim().is_empty());
    !code.contains(['|', '\\', '"', '\''])
        && !code.contains(" -")
        && cells.count() > 2
        && (code.contains("     ")
            || code.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase() || c == '\t'))
}

fn is_hash(word: &str) -> bool {
    let word = word.trim_start_matches("sha256:").trim_end_matches([',', ':']);
    word.len() >= 7
        && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && word.contains(|c: char| c.is_ascii_digit())
}

fn is_cmdlet(word: &str) -> bool {
    word.split_once('-')
        .is_some_and(|(verb, noun)| verb.contains(char::is_lowercase) && noun.starts_with(char::is_uppercase))
}

fn is_filler(word: &str) -> bool {
    matches!(
        word,
        "the"
            | "a"
            | "an"
            | "sure"
            | "your"
            | "this"
            | "that"
            | "these"
            | "to"
            | "for"
            | "of"
            | "is"
            | "are"
            | "it"
            | "and"
            | "or"
            | "with"
            | "if"
            | "you"
            | "we"
            | "will"
            | "should"
            | "only"
            | "users"
            | "example"
            | "command"
    )
}

/// Programs whose names also start sentences.
fn is_english_word(word: &str) -> bool {
    matches!(
        word,
        "install"
            | "make"
            | "find"
            | "set"
            | "test"
            | "open"
            | "export"
            | "wait"
            | "source"
            | "read"
            | "file"
            | "local"
            | "if"
            | "for"
            | "while"
            | "until"
            | "case"
            | "function"
            | "service"
            | "host"
            | "time"
            | "type"
            | "code"
            | "go"
            | "clear"
            | "watch"
            | "sort"
            | "kill"
            | "exit"
            | "return"
            | "command"
            | "just"
            | "which"
            | "let"
            | "port"
            | "patch"
            | "sync"
            | "task"
            | "pod"
            | "node"
            | "route"
            | "free"
            | "top"
            | "head"
            | "defaults"
            | "continue"
            | "break"
            | "yes"
            | "true"
            | "false"
            | "id"
            | "date"
            | "alias"
            | "mount"
            | "env"
            | "bash"
            | "zsh"
            | "arch"
            | "."
            | ":"
            | "["
    )
}
