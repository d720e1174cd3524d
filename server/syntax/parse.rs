//! Runs the parser within limits, and salvages what it can from broken text.

use shuck_parser::parser::{Parser, ShellDialect, ShellProfile};

use super::depth;
use super::lower::Lowering;
use super::tree::{Gap, GapKind, Script, Statement};

/// The largest script that is parsed.
pub const MAX_SCRIPT_BYTES: usize = 8 << 20;
/// How deep groups, substitutions and expansions may nest.
pub const MAX_NESTING: usize = 32;
/// Only the part that is used takes memory.
const LARGE_STACK_BYTES: usize = 256 << 20;
const MAX_PARSER_OPERATIONS: usize = 1_000_000;
/// How many lines of code are still read after a syntax error, or in a script that is too complex.
const MAX_SALVAGED_LINES: usize = 200;
const MAX_SALVAGED_LINE_BYTES: usize = 2048;
/// Salvage parses a line several times, so doing it within itself would take exponential time. It starts at
/// this depth, and happens only above it.
const SALVAGE_DEPTH: usize = MAX_NESTING / 2;

/// What a half-typed line most often lacks.
const CLOSERS: [&str; 7] = ["", "\"", "'", ")", ")\"", "}", " :"];
const OPENERS: [&str; 8] = ["if ", "then ", "elif ", "else ", "while ", "until ", "do ", "{ "];

/// Keeps the parser's own panics, which only make a syntax error, off standard error.
pub fn silence_parser_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("shuck-parser")) {
            report(panic);
        }
    }));
}

/// Never fails: what could not be read is in [`Script::gaps`].
pub fn parse(text: &str) -> Script {
    parse_at(text, 0)
}

/// Parses text that starts `offset` bytes into a larger one.
pub fn parse_at(text: &str, offset: usize) -> Script {
    let given_up = |statements| {
        let span = offset..offset + text.lines().next().map_or(0, str::len);
        Script { statements, gaps: vec![Gap { kind: GapKind::TooComplex, span }] }
    };
    let read = || {
        if depth::is_too_complex(text) {
            return given_up(salvage(text, offset, |_| false));
        }
        let mut gaps = Vec::new();
        let statements = statements(text, offset, 0, &mut gaps);
        Script { statements, gaps }
    };
    if !depth::may_be_deep(text) {
        return read();
    }
    let on_large_stack = || {
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .stack_size(LARGE_STACK_BYTES)
                .spawn_scoped(scope, read)
                .ok()?
                .join()
                .ok()
        })
    };
    on_large_stack().unwrap_or_else(|| given_up(salvage(text, offset, depth::may_be_deep)))
}

pub(super) fn statements(text: &str, offset: usize, depth: usize, gaps: &mut Vec<Gap>) -> Vec<Statement> {
    if depth > MAX_NESTING {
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
    if depth < SALVAGE_DEPTH && (kind == GapKind::Syntax || depth == 0) {
        found.extend(salvage(rest, offset + start, |_| false));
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
    let mut lowering = Lowering { source: &source[..length], offset, depth, gaps, heredocs_end: 0 };
    (lowering.sequence(&parsed.file.body), failure)
}

/// Reads each line by itself, or failing that each clause, so that one half-typed line does not hide the others.
fn salvage(text: &str, offset: usize, outgrows_stack: fn(&str) -> bool) -> Vec<Statement> {
    let is_code = |line: &str| line.trim_start().starts_with(|first| first != '#');
    let lines = pieces(text, offset, '\n').filter(|(line, _)| is_code(line)).take(MAX_SALVAGED_LINES);
    let is_simple = |line: &str| {
        line.len() <= MAX_SALVAGED_LINE_BYTES && !depth::is_too_complex(line) && !outgrows_stack(line)
    };
    let salvaged = lines.filter(|(line, _)| is_simple(line)).flat_map(|(line, start)| {
        mend(line, start).unwrap_or_else(|| {
            pieces(line, start, ';').filter_map(|(clause, start)| mend(clause, start)).flatten().collect()
        })
    });
    salvaged.collect()
}

fn pieces(text: &str, offset: usize, separator: char) -> impl Iterator<Item = (&str, usize)> {
    text.split(separator)
        .scan(offset, |next, piece| Some((piece, std::mem::replace(next, *next + piece.len() + 1))))
}

fn mend(piece: &str, offset: usize) -> Option<Vec<Statement>> {
    let text = piece.trim_start();
    let text = OPENERS.iter().find_map(|opener| text.strip_prefix(opener)).unwrap_or(text);
    let start = offset + piece.len() - text.len();
    let text = text.trim_end();
    CLOSERS.iter().find_map(|closer| {
        let (read, failure) =
            attempt(&format!("{text}{closer}"), text.len(), start, SALVAGE_DEPTH, &mut Vec::new());
        failure.is_none().then_some(read)
    })
}
