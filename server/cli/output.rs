//! Writing to standard output and error, either of which may be a closed pipe or a full disk.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use parking_lot::Mutex;

use crate::error::{Error, Exit, Result};
use crate::text::visible;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Writes a command's result as it is. A reader that has left, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(Exit::Unavailable, format!("Cannot write to standard output: {error}.")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).map_err(|error| Error::unavailable(error.to_string()))?;
    print(&(json + "\n"))
}

/// A line that GitHub Actions shows at `place` in the file, such as `line=3`.
pub fn annotation(level: &str, path: &str, place: &str, title: &str, message: &str) -> String {
    let data = |text: &str| {
        visible(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    format!("::{level} file={},{place},title={}::{}\n", property(path), property(title), data(message))
}

/// One line of status on standard error.
pub fn note(message: &str) {
    status(&visible(message));
}

pub fn warning(message: &str) {
    status(&format!("{} {}", paint(YELLOW, "warning:"), visible(message)));
}

/// A warning about the settings, which is shown only once.
pub fn notice(message: &str) {
    static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SHOWN.lock().insert(message.to_owned()) {
        warning(message);
    }
}

pub fn error(message: &str) {
    status(&format!("{} {}", paint(RED, "error:"), visible(message)));
}

/// Like [`note`], for a line whose outside text is already escaped.
pub fn status(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Styles text that is bound for standard error.
pub fn paint(style: Style, text: &str) -> String {
    if wants_colour(&io::stderr()) { format!("{style}{text}{style:#}") } else { text.to_owned() }
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn risk_style(risk: crate::audit::Risk) -> Style {
    use crate::audit::Risk;
    match risk {
        Risk::Low => GREEN,
        Risk::Medium => Style::new(),
        Risk::High => YELLOW.bold(),
        Risk::Blocked => RED.bold(),
    }
}
