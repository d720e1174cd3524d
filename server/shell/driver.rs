//! The text that is sent to bash: the driver itself, and the requests that it obeys.

use std::fmt::Write;

use crate::error::{Error, Result};
use crate::gate::Proposal;
use crate::text::{is_variable_name, shell_quote};

pub const BASH_ARGUMENTS: [&str; 4] = ["--noprofile", "--norc", "--noediting", "-i"];

/// Whichever profile a login would read, then the file of an interactive shell.
pub const LOAD_RC_FILES: &str = r#"
__mdstep_from=$PWD
for __mdstep_file in ~/.bash_profile ~/.bash_login ~/.profile; do
  if [[ -r $__mdstep_file ]]; then . "$__mdstep_file"; break; fi
done
if [[ -r ~/.bashrc ]]; then . ~/.bashrc; fi
\builtin cd -- "$__mdstep_from"
__mdstep_hooks_due=1
\builtin set +eu +o history +H
"#;

pub const PAGERS_OFF: [(&str, &str); 8] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("PSQL_PAGER", "cat"),
    ("BAT_PAGER", "cat"),
    ("SYSTEMD_PAGER", "cat"),
    ("AWS_PAGER", ""),
];

const DRIVER: [&str; 5] = [
    include_str!("bash/driver/protocol.bash"),
    include_str!("bash/driver/step.bash"),
    include_str!("bash/driver/failure.bash"),
    include_str!("bash/driver/traps.bash"),
    include_str!("bash/driver/serve.bash"),
];
const BOOTSTRAP: &str = r#"builtin unset PROMPT_COMMAND; builtin printf -v __mdstep_driver %b "$MDSTEP_DRIVER"; builtin eval "$__mdstep_driver"; builtin eval "$__mdstep_serve""#;

/// For a shell that is not bash, whose environment bash then inherits. A leading space keeps a line out of the history.
pub const START_BASH: &str = " exec bash --noprofile --norc --noediting -i\n";

/// A terminal cuts a line at 1,024 bytes on macOS.
const LINE_BYTES: usize = 900;

/// Digits only, which no terminal setting translates.
pub fn nonce() -> Result<String> {
    let random =
        getrandom::u64().map_err(|error| Error::unavailable(format!("No random numbers: {error}.")))?;
    Ok(format!("{random:020}"))
}

/// The variables that make bash load the driver at its first prompt. Unless `swept`, it ends its own jobs.
pub fn environment(nonce: &str, swept: bool, attended: bool) -> Vec<(&'static str, String)> {
    let driver = text(nonce, 0, swept);
    let mut variables = vec![
        ("MDSTEP_DRIVER", escape(&driver)),
        ("PROMPT_COMMAND", BOOTSTRAP.to_owned()),
        // Bash would cut the user's history file to its default length.
        ("HISTFILE", String::new()),
    ];
    variables.extend(PAGERS_OFF.map(|(name, value)| (name, value.to_owned())));
    variables.extend((!attended).then(|| (super::UNATTENDED_VARIABLE, "1".to_owned())));
    variables
}

pub fn without_comments(source: &str) -> String {
    let lines = source.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn text(nonce: &str, depth: usize, swept: bool) -> String {
    let swept = if swept { "1" } else { "" };
    let source = without_comments(&DRIVER.concat());
    format!("__mdstep_nonce={nonce} __mdstep_level={depth} __mdstep_swept={swept}\n{source}")
}

/// A line that any shell answers with a frame that holds its version of bash. Its echo is no frame.
pub fn greeting(nonce: &str) -> String {
    format!("\x15 printf '\\033]7770;%s;0P%s\\033]7770;%s.' {nonce} \"$BASH_VERSION\" {nonce}\n")
}

/// Lines that load the driver in a bash that is at its prompt, each to be typed when the last was acknowledged.
/// `folder` is the guide's, which that shell may not have.
pub fn loading_lines(nonce: &str, depth: usize, folder: &str) -> Vec<String> {
    let loader = format!(
        r#" \builtin set +o posix +o history +o emacs +o vi; __mdstep_driver=; while IFS= \builtin read -rs -p $'\033]7770;'{nonce}$';0B\033]7770;'{nonce}. __mdstep_part && [[ $__mdstep_part != *'#.' ]]; do [[ $__mdstep_part != '#+'* ]] || __mdstep_driver+=${{__mdstep_part:2:${{#__mdstep_part}}-3}}; done; \builtin printf -v __mdstep_driver %b "$__mdstep_driver"; \builtin eval "$__mdstep_driver""#
    );
    let guide = format!("[[ ! -d {0} ]] || __mdstep_guide={0}/guide\n", shell_quote(folder));
    let driver = escape(&format!("{}{guide}{}", text(nonce, depth, false), pagers_off()));
    let parts =
        driver.as_bytes().chunks(LINE_BYTES).map(|part| format!("#+{}+", String::from_utf8_lossy(part)));
    std::iter::once(loader).chain(parts).chain(["#.".to_owned()]).map(|line| line + "\n").collect()
}

pub fn pagers_off() -> String {
    let pagers = PAGERS_OFF.map(|(name, value)| format!("{name}={}", shell_quote(value)));
    format!("\\builtin export {}", pagers.join(" "))
}

/// The request that silently runs text of our own at the top level, and reports the state.
pub fn evaluate(text: &str) -> String {
    let silent = format!("\\builtin eval {} </dev/null >/dev/null 2>&1", shell_quote(text));
    format!("\\__mdstep_evaluate {}", shell_quote(&silent))
}

pub fn reset_terminal(echo: bool) -> String {
    format!("\\__mdstep_reset_terminal {}echo", if echo { "" } else { "-" })
}

/// A step's EXIT trap replaces the driver's, so the jobs are ended here too.
pub fn close(swept: bool) -> String {
    let hang_up = if swept { "" } else { "\\__mdstep_hang_up; " };
    format!("{hang_up}\\__mdstep_evaluate '\\builtin exit 0'")
}

/// A request as lines to type, each after the last was acknowledged. Ctrl-U first drops any half-typed input.
pub fn lines(key: &str, request: &str) -> Vec<String> {
    let escaped = escape(request);
    let (mut rest, mut lines) = (escaped.as_str(), Vec::new());
    while rest.len() > LINE_BYTES {
        // Each line is decoded by itself, so an escape such as `\x0a` must not be split.
        let end = rest[LINE_BYTES - 3..LINE_BYTES].find('\\').map_or(LINE_BYTES, |at| LINE_BYTES - 3 + at);
        lines.push(format!("\x15#{key}+{}\n", &rest[..end]));
        rest = &rest[end..];
    }
    lines.push(format!("\x15#{key}={rest}\n"));
    lines
}

/// Commands that export the proposal's secrets, each ending in `; `.
pub fn exports(proposal: &Proposal) -> Result<String> {
    let export = |(name, value): &(String, String)| {
        if !is_variable_name(name) || value.contains('\0') {
            return Err(Error::bad_input(format!("The input {name} cannot be held in a shell variable.")));
        }
        Ok(format!("\\builtin export {name}={}; ", shell_quote(value)))
    };
    proposal.secrets.iter().map(export).collect()
}

/// Quotes a folder, leaving only a leading `~` to the shell.
pub fn folder_word(folder: &str) -> String {
    match folder.strip_prefix('~') {
        Some("") => "~".to_owned(),
        Some(rest) if rest.starts_with('/') => format!("~/{}", shell_quote(&rest[1..])),
        _ => shell_quote(folder).into_owned(),
    }
}

/// For `printf %b`: printable ASCII, without what any login shell treats specially between single quotes.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + text.len() / 8);
    for byte in text.bytes() {
        if (b' '..=b'~').contains(&byte) && !b"\\'!".contains(&byte) {
            escaped.push(char::from(byte));
        } else {
            let _ = write!(escaped, "\\x{byte:02x}");
        }
    }
    escaped
}
