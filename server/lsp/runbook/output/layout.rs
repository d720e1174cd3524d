//! How the output document sets out headings, scripts, notes and long output.

use std::borrow::Cow;

use crate::front::StepRef;
use crate::lsp::wire::remedies;
use crate::text::visible;

/// What [`ends`] keeps of each end.
pub const END_LINES: usize = 2_500;
const END_BYTES: usize = 256 << 10;

pub fn title(step: &StepRef) -> String {
    visible(&step.title()).replace('\n', " ")
}

pub fn head(step: &StepRef, script: &str) -> String {
    let line = if step.line == 0 { String::new() } else { format!(" (line {})", step.line) };
    format!("## {}{line}\n{}", title(step), prefixed("$ ", "> ", script))
}

pub fn noted(note: &str) -> String {
    prefixed("! ", "! ", &remedies::for_editor(note))
}

pub fn prefixed(first: &str, rest: &str, text: &str) -> String {
    let prefixes = std::iter::once(first).chain(std::iter::repeat(rest));
    prefixes.zip(visible(text).lines()).flat_map(|(prefix, line)| [prefix, line, "\n"]).collect()
}

/// Where the last `lines` lines start, or the last `bytes` bytes if that is later.
pub fn tail_start(text: &str, lines: usize, bytes: usize) -> usize {
    let earliest = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    let line_start = memchr::memrchr_iter(b'\n', &text.as_bytes()[earliest..]).nth(lines - 1);
    earliest + line_start.map_or(0, |at| at + 1)
}

/// The head and tail of a long text. A shim holds it in a live buffer, which must stay quick.
pub fn ends(text: &str) -> Cow<'_, str> {
    let line_end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(END_LINES - 1);
    let head = text.floor_char_boundary(line_end.map_or(text.len(), |at| at + 1).min(END_BYTES));
    let tail = tail_start(text.trim_end_matches('\n'), END_LINES, END_BYTES);
    if tail <= head {
        return Cow::Borrowed(text);
    }
    let notice = format!("! Output truncated: {} bytes are not shown here.", tail - head);
    Cow::Owned(format!("{}\n{notice}\n{}", text[..head].trim_end_matches('\n'), &text[tail..]))
}
