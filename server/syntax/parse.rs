//! Runs the parser within limits, and salvages what it can from broken text.

use shuck_parser::parser::{Parser, ShellDialect, ShellProfile};

use super::lower::Lowering;
use super::tree::{Gap, GapKind, Script, Statement};

/// The largest script that is parsed.
pub const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// How deep groups, substitutions and expansions may nest.
pub const MAX_NESTING: usize = 32;
const MAX_PARSER_OPERATIONS: usize = 1_000_000;
/// How many lines after a syntax error are still read.
const MAX_SALVAGED_LINES: usize = 200;

/// What a half-typed line most often lacks.
const CLOSERS: [&str; 7] = ["", "\"", "'", ")", ")\"", "}", " :"];
const OPENERS: [&str; 8] = ["if ", "then ", "elif ", "else ", "while ", "until ", "do ", "{ "];

/// Never fails: what could not be read is in [`Script::gaps`].
pub fn parse(text: &str) -> Script {
    parse_at(text, 0)
}

/// Parses text that starts `offset` bytes into a larger one.
pub fn parse_at(text: &str, offset: usize) -> Script {
    let mut gaps = Vec::new();
    let statements = statements(text, offset, 0, &mut gaps);
    Script { statements, gaps }
}

pub(super) fn statements(text: &str, offset: usize, depth: usize, gaps: &mut Vec<Gap>) -> Vec<Statement> {
    if depth > MAX_NESTING || text.len() > MAX_SCRIPT_BYTES {
        gaps.push(Gap { kind: GapKind::TooComplex, span: offset..offset + text.len() });
        return Vec::new();
    }
    let (mut found, failure) = attempt(text, text.len(), offset, depth, gaps);
    let Some(kind) = failure else { return found };
    let read = found.last().map_or(0, |last| last.span.end.saturating_sub(offset));
    let rest = text.get(read..).unwrap_or_default().trim_start_matches([';', ' ', '\t', '\n']);
    let start = if rest.is_empty() { 0 } else { text.len() - rest.len() };
    let first_line = text[start..].lines().next().unwrap_or_default();
    gaps.push(Gap { kind, span: offset + start..offset + start + first_line.len() });
    // Salvage parses a line several times, so repeating it at each level would take exponential time.
    if kind == GapKind::Syntax && depth == 0 {
        found.extend(salvage(rest, offset + start));
    }
    found
}

/// `length` leaves out a closer that was added to `source`.
fn attempt(
    source: &str,
    length: usize,
    offset: usize,
    depth: usize,
    gaps: &mut Vec<Gap>,
) -> (Vec<Statement>, Option<GapKind>) {
    let parsed = std::panic::catch_unwind(|| {
        let bash = ShellProfile::native(ShellDialect::Bash);
        Parser::with_limits_and_profile(source, MAX_NESTING, MAX_PARSER_OPERATIONS, bash).parse()
    });
    let Ok(parsed) = parsed else { return (Vec::new(), Some(GapKind::Syntax)) };
    let failure = parsed.is_err().then(|| {
        let error = parsed.strict_error().to_string();
        let past_limit = ["too deep", "fuel", "too long"].iter().any(|sign| error.contains(sign));
        if past_limit { GapKind::TooComplex } else { GapKind::Syntax }
    });
    let mut lowering = Lowering { source: &source[..length], offset, depth, gaps };
    (lowering.sequence(&parsed.file.body), failure)
}

/// Reads each line by itself, so that one half-typed line does not hide the others.
fn salvage(text: &str, mut offset: usize) -> Vec<Statement> {
    let mut found = Vec::new();
    for line in text.split_inclusive('\n').take(MAX_SALVAGED_LINES) {
        offset += line.len();
        let line = line.trim_start();
        let line = OPENERS.iter().find_map(|opener| line.strip_prefix(opener)).unwrap_or(line);
        let start = offset - line.len();
        let line = line.trim_end().trim_end_matches("; then").trim_end_matches("; do");
        let mut attempts = CLOSERS
            .iter()
            .map(|closer| attempt(&format!("{line}{closer}"), line.len(), start, 1, &mut Vec::new()));
        found.extend(attempts.find(|(_, failure)| failure.is_none()).into_iter().flat_map(|(read, _)| read));
    }
    found
}
