//! Recognises what programs print, and the lines of other languages.

use crate::document::cues::commands::List;

/// Whether `line`, which could be a command, is rather what `command` prints.
pub fn answers(command: &str, line: &str) -> bool {
    let (command, line) = (command.trim(), line.trim());
    let words: Vec<&str> = command.split_whitespace().take(8).collect();
    let is_path = line.starts_with('/') && !line.contains(' ');
    match words[..] {
        ["echo", ..] => command["echo".len()..].trim().trim_matches(['"', '\'']) == line,
        ["pwd"] => is_path && !line.contains("bin/") && !line.contains('.'),
        ["which", name] | ["command", "-v", name] => is_path && line.ends_with(name),
        ["whoami"] => matches!(line, "root" | "admin" | "user" | "ubuntu" | "vagrant" | "ec2-user"),
        [.., "is-active" | "is-enabled", _] => matches!(line, "active" | "inactive" | "enabled" | "disabled"),
        [program, "-v" | "-V" | "--version" | "version"] => {
            let rest = line.strip_prefix(program).and_then(|rest| rest.strip_prefix(' '));
            rest.is_some_and(|rest| rest.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()))
        }
        [program, "get" | "list", ..] => line == program,
        _ => false,
    }
}

/// `1.2`, `v1.2.3`, `go1.21`.
pub fn is_version(word: &str) -> bool {
    let digits = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
    digits.starts_with(|c: char| c.is_ascii_digit()) && digits.contains('.')
}

/// A message in the words that programs use for failure or success, outside any quotes.
pub fn is_report(line: &str) -> bool {
    const PHRASES: [&str; 6] = [
        ": permission denied",
        ": no such file",
        ": not found",
        " failed to ",
        " failed on ",
        " is up to date",
    ];
    let plain = line.split(['"', '\'', '#', '|', ';', '&']).next().unwrap_or(line).to_ascii_lowercase();
    PHRASES.iter().any(|phrase| plain.contains(phrase))
}

/// For a line that starts with no known program.
pub fn is_not_shell(line: &str, first: &str, second: &str) -> bool {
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
        '>' if is_version(second)
            && second.rsplit('.').next().is_some_and(|last| last.parse::<u32>().is_ok()) =>
        {
            true
        }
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
    let is_mode = first.len() >= 10
        && first.bytes().take(10).all(|byte| b"dlcbrwxst-".contains(&byte))
        && first.contains('-');
    let is_call = first.find('(').is_some_and(|at| {
        !first[..at].contains(['$', '<', '{']) && !matches!(&first[..at], "for" | "while" | "if")
    });
    let is_outcome = List::Outcomes.has(last);
    let is_data_file = (second.is_empty() || code[first.len()..].starts_with("  "))
        && !first.contains(['/', '$'])
        && first.rsplit_once('.').is_some_and(|(stem, extension)| {
            !stem.is_empty()
                && extension.chars().all(char::is_alphanumeric)
                && extension.starts_with(char::is_alphabetic)
                && !matches!(extension, "sh" | "bash" | "py" | "rb" | "pl" | "exe" | "cmd" | "bat" | "js")
        });
    (first.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        && is_version(first))
        || is_report(code)
        || is_record(code, first, second)
        || first.split_once('@').is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
        || is_data_file
        || is_mode
        || is_call
        || second.find('(').is_some_and(|at| {
            second[..at].bytes().all(|byte| byte.is_ascii_lowercase()) && at > 0 && !second.ends_with("()")
        })
        || is_hash(first)
        || has_columns(code)
        || (is_outcome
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

/// Lines of well-known files and listings, counts, and SQL.
fn is_record(code: &str, first: &str, second: &str) -> bool {
    let is_count = second.parse::<u32>().is_ok();
    match first {
        "ssh-rsa" | "ssh-ed25519" | "ecdsa-sha2-nistp256" => true,
        "added" | "removed" | "changed" | "audited" | "found" | "tcp" | "tcp6" | "udp" => is_count,
        "select" | "create" | "drop" | "alter" | "grant" | "insert" | "show" | "use" | "flush" => {
            code.ends_with(';') && !code.contains(" in ")
        }
        _ => {
            first.starts_with("/dev/")
                || second.starts_with("ALL=")
                || matches!((first, second), ("default", "via") | ("nothing", "to"))
                || [" (fetch)", " (push)", " successfully rolled out"].iter().any(|end| code.ends_with(end))
        }
    }
}
