//! The text that is sent to bash: the driver itself, and the requests that it obeys.

use std::fmt::Write;

use super::script::{self, Reach};
use crate::error::{Error, Result};
use crate::gate::Proposal;
use crate::syntax::ShellState;
use crate::text::{is_variable_name, shell_quote};

pub const BASH_ARGUMENTS: [&str; 4] = ["--noprofile", "--norc", "--noediting", "-i"];

/// Whichever profile a login would read, then the file of an interactive shell.
pub const LOAD_RC_FILES: &str = r#"
for __mdstep_file in ~/.bash_profile ~/.bash_login ~/.profile; do
  if [[ -r $__mdstep_file ]]; then . "$__mdstep_file"; break; fi
done
if [[ -r ~/.bashrc ]]; then . ~/.bashrc; fi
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

const DRIVER: &str = include_str!("bash/driver.bash");
const BOOTSTRAP: &str = r#"builtin printf -v __mdstep_driver %b "$MDSTEP_DRIVER"; builtin eval "$__mdstep_driver"; builtin eval "$__mdstep_serve""#;

const REPORT_EVERYTHING: &str = "-";

/// A terminal cuts a line at 1,024 bytes on macOS.
const LINE_BYTES: usize = 900;

/// Digits only, which no terminal setting translates.
pub fn nonce() -> Result<String> {
    let random =
        getrandom::u64().map_err(|error| Error::unavailable(format!("No random numbers: {error}.")))?;
    Ok(format!("{random:020}"))
}

/// The variables that make bash load the driver at its first prompt. Unless `swept`, it ends its own jobs.
pub fn environment(nonce: &str, swept: bool) -> Vec<(&'static str, String)> {
    let swept = if swept { "1" } else { "" };
    let driver = format!("__mdstep_nonce={nonce} __mdstep_swept={swept}\n{}", without_comments(DRIVER));
    let mut variables = vec![
        ("MDSTEP_DRIVER", escape(&driver)),
        ("PROMPT_COMMAND", BOOTSTRAP.to_owned()),
        // Bash would cut the user's history file to its default length.
        ("HISTFILE", String::new()),
    ];
    variables.extend(PAGERS_OFF.map(|(name, value)| (name, value.to_owned())));
    variables
}

pub fn without_comments(source: &str) -> String {
    let lines = source.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The request that runs a step.
pub fn step(proposal: &Proposal, state: &ShellState) -> Result<String> {
    let mut request = exports(proposal)?;
    if let Some(cwd) = &proposal.placement.folder {
        let _ = write!(request, "\\__mdstep_visit {} && ", folder_word(cwd));
    }
    let mut text = proposal.script.clone();
    if let Some(interpreter) = &proposal.placement.interpreter {
        let _ = write!(request, "\\__mdstep_save {} && ", shell_quote(&text));
        text = format!("{interpreter} \"$__mdstep_scratch/step\"\n");
    }
    let (report, is_simple) = match script::reach(&text, state) {
        Reach::Variables(names) if request.is_empty() => (names.join(" "), script::is_one_command(&text)),
        _ => (REPORT_EVERYTHING.to_owned(), false),
    };
    let preparer = if is_simple { "\\__mdstep_prepare_simple".to_owned() } else { preparer(&text, state) };
    let pieces = if is_simple { vec![text.as_str()] } else { script::pieces(&text) };
    let pieces: Vec<_> = pieces.into_iter().map(shell_quote).collect();
    Ok(format!("{request}{preparer} {} {}", shell_quote(&report), pieces.join(" ")))
}

/// With the mode, and the traps that are needed: `j` forgets finished jobs, and `p` watches pipelines.
fn preparer(text: &str, state: &ShellState) -> String {
    let mode = if script::needs_literal_reading(text, state) { "literal" } else { "guarded" };
    let wanted = [('j', script::has_jobs(text)), ('p', text.replace("||", "").contains('|'))];
    let traps: String = wanted
        .iter()
        .filter(|(_, needed)| *needed && !script::is_verbose(text))
        .map(|(trap, _)| trap)
        .collect();
    format!("\\__mdstep_prepare {mode} -{traps}")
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
pub fn lines(nonce: &str, request: &str) -> Vec<String> {
    let escaped = escape(request);
    let (mut rest, mut lines) = (escaped.as_str(), Vec::new());
    while rest.len() > LINE_BYTES {
        // Each line is decoded by itself, so an escape such as `\x0a` must not be split.
        let end = rest[LINE_BYTES - 3..LINE_BYTES].find('\\').map_or(LINE_BYTES, |at| LINE_BYTES - 3 + at);
        lines.push(format!("\x15#{nonce}+{}\n", &rest[..end]));
        rest = &rest[end..];
    }
    lines.push(format!("\x15#{nonce}={rest}\n"));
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
