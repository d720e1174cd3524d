//! A rough measure of nesting, taken before parsing. On some deep text the parser takes quadratic time, or
//! recurses without counting.

use std::borrow::Cow;

/// Twice the real limit, since brackets in data are counted too.
const MAX_ROUGH_DEPTH: usize = 2 * super::MAX_NESTING;
/// The parser searches the rest of a word from each open brace in it.
const MAX_OPEN_BRACES: usize = 256;
/// With more openers than this, the text could nest deeper than a small stack allows.
const MAX_SHALLOW_OPENERS: usize = 24;
/// The parser takes quadratic time on the subscript of an assignment.
const MAX_SUBSCRIPT_BYTES: usize = 1024;

pub(super) fn may_be_deep(text: &str) -> bool {
    let text = joined(text);
    let brackets = memchr::memchr3_iter(b'(', b'{', b'[', text.as_bytes()).count();
    brackets + text.matches("time").count() + text.matches("coproc").count() > MAX_SHALLOW_OPENERS
}

/// Whether parsing it could exhaust the stack or the time.
pub(super) fn is_too_complex(text: &str) -> bool {
    text.len() > super::MAX_SCRIPT_BYTES
        || has_long_subscript(text)
        || (may_be_deep(text) && is_too_deep(&joined(text)))
}

/// Without line continuations, which may stand inside a keyword or between two.
fn joined(text: &str) -> Cow<'_, str> {
    if text.contains("\\\n") { text.replace("\\\n", "").into() } else { text.into() }
}

fn has_long_subscript(text: &str) -> bool {
    let mut open = Vec::new();
    memchr::memchr2_iter(b'[', b']', text.as_bytes()).any(|at| {
        if text.as_bytes()[at] == b'[' {
            open.push(at);
            return false;
        }
        let is_long = open.pop().is_some_and(|start| at - start > MAX_SUBSCRIPT_BYTES);
        is_long && (text[at..].starts_with("]=") || text[at..].starts_with("]+="))
    })
}

fn is_too_deep(text: &str) -> bool {
    let is_prefix = |word: &str| matches!(word, "time" | "-p" | "!" | "coproc");
    let mut runs = text.split_ascii_whitespace().scan(0, |run, word| {
        *run = if is_prefix(word) { *run + 1 } else { 0 };
        Some(*run)
    });
    // A name may stand between one `coproc` and the next.
    text.matches("coproc").count() > MAX_ROUGH_DEPTH
        || runs.any(|run| run > MAX_ROUGH_DEPTH)
        || [None, Some(b'\''), Some(b'"')].into_iter().any(|quote| expands_too_deep(text, quote))
}

/// Text between each pair of `quote` is passed over. A stray quote misleads that way of counting, and a quoted
/// bracket the other.
fn expands_too_deep(text: &str, quote: Option<u8>) -> bool {
    let (mut open, mut expansions, mut braces) = (Vec::new(), 0, 0_usize);
    let (mut previous, mut in_quotes) = (b' ', false);
    for byte in text.bytes() {
        match byte {
            _ if previous == b'\\' => {}
            _ if Some(byte) == quote => in_quotes = !in_quotes,
            _ if in_quotes => {}
            b'(' | b'{' | b'[' => {
                let expands = matches!(previous, b'$' | b'<' | b'>' | b'(');
                expansions += usize::from(expands);
                braces += usize::from(byte == b'{');
                open.push(expands);
            }
            b')' | b'}' | b']' => {
                expansions -= usize::from(open.pop().unwrap_or(false));
                braces = braces.saturating_sub(usize::from(byte == b'}'));
            }
            _ => {}
        }
        if expansions > MAX_ROUGH_DEPTH || braces > MAX_OPEN_BRACES {
            return true;
        }
        previous = if previous == b'\\' { b' ' } else { byte };
    }
    false
}
