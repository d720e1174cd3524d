//! Divides a block whose lines are not one run of commands: `# Debian` … `# macOS`, or a client and its statements.

use super::shells::client_of;
use super::statements::{is_last_typed, is_typed_to};
use super::{Commands, Line, judge, prompts};
use crate::document::cues::systems::Tool;
use crate::document::cues::{Cue, Prose};
use crate::document::excerpt::{Excerpt, lines, span_in};
use crate::document::{Client, context};
use crate::syntax::scan::{Quoting, Scan};
use crate::text::Span;

/// A longer block is a script, whatever its comments say.
const MAX_DIVIDED_BYTES: usize = 16 << 10;

pub struct Piece {
    /// In the block's text.
    pub span: Span,
    /// The comment that says whom or what it is for, in the block's text.
    pub caption: Option<Span>,
}

/// What a line does to the piece that it is in.
enum Break {
    /// A comment that heads the lines after it.
    Heads(Span),
    /// A command that stands alone, perhaps with its comment after it.
    Alone(Option<Span>),
    /// A blank line, or a comment about something else.
    Loosens,
    Starts,
}

/// No pieces mean that the block is whole.
pub fn divide(body: &Excerpt, commands: &Commands) -> Vec<Piece> {
    let text = body.text.as_str();
    if text.len() > MAX_DIVIDED_BYTES || text.starts_with("#!") || text.lines().nth(1).is_none() {
        return Vec::new();
    }
    let is_telling = |words: Vec<&str>| client_of(&words).is_some() || Tool::used_by(&words).is_some();
    if !text.contains('#') && !commands.words().any(is_telling) {
        return Vec::new();
    }
    let breaks = breaks(text);
    let captions = breaks.iter().filter(|(_, kind)| matches!(kind, Break::Heads(_))).count();
    let mut pieces = vec![Piece { span: 0..text.len(), caption: None }];
    let (mut seen, mut is_alone) = (0, false);
    for (line, kind) in breaks {
        let is_captioned = pieces.last().is_some_and(|piece| piece.caption.is_some());
        let mut start = |at: usize, caption: Option<Span>| {
            let has_command = |piece: &Piece| text[piece.span.start..at].lines().any(is_command);
            let Some(last) = pieces.last_mut() else { return };
            if has_command(last) {
                last.span.end = at;
                pieces.push(Piece { span: at..text.len(), caption });
            } else if caption.is_some() {
                last.caption = caption;
            }
        };
        match kind {
            Break::Heads(caption) => {
                (seen, is_alone) = (seen + 1, false);
                start(line.start, Some(caption));
            }
            Break::Alone(caption) if caption.is_some() || captions == 0 => {
                start(line.start, caption);
                is_alone = true;
                if text[line.end..].lines().any(is_command) {
                    start_plain(&mut pieces, line.end, text.len());
                }
            }
            // Between captions everything belongs to the one above; the last ends with its paragraph.
            Break::Loosens
                if is_captioned
                    && !is_alone
                    && seen == captions
                    && text[line.start..].lines().any(is_command) =>
            {
                start(line.start, None)
            }
            Break::Starts => start(line.start, None),
            Break::Alone(_) | Break::Loosens => {}
        }
    }
    if pieces.len() == 1 && pieces[0].caption.is_none() { Vec::new() } else { pieces }
}

fn start_plain(pieces: &mut Vec<Piece>, at: usize, end: usize) {
    pieces.last_mut().into_iter().for_each(|last| last.span.end = at);
    pieces.push(Piece { span: at..end, caption: None });
}

fn is_command(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start_matches([' ', '$']).starts_with('#')
}

fn breaks(text: &str) -> Vec<(Span, Break)> {
    let mut found = Vec::new();
    let mut installs = Vec::new();
    let mut typed = String::new();
    let mut scan = Scan::default();
    // The client that the last command opened, and whether anything has been typed to it.
    let mut client: Option<(Client, bool)> = None;
    for (start, line) in lines(text) {
        let span = start..start + line.len();
        let prompt = prompts::parse(line).filter(|prompt| prompt.kind == prompts::Kind::Shell);
        if let Some((open, has_begun)) = &mut client {
            let is_shell = prompt.is_some() && !is_typed_to(line, *open);
            if !*has_begun && !is_shell && (is_typed_to(line, *open) || judge(line) != Line::Command) {
                *has_begun = is_typed_to(line, *open);
                found.extend(has_begun.then(|| (span.clone(), Break::Starts)));
                if !*has_begun {
                    continue;
                }
            }
            if *has_begun && !is_shell {
                if is_last_typed(line, *open) {
                    let is_more = text[span.end..]
                        .lines()
                        .any(|line| judge(line.trim_start_matches("$ ")) == Line::Command);
                    found.extend(is_more.then_some((span.end..span.end, Break::Starts)));
                    client = None;
                }
                continue;
            }
            found.extend(has_begun.then(|| (span.clone(), Break::Starts)));
            client = None;
        }
        let (was_complete, from, before) = (scan.is_complete(), typed.len(), scan.commands.len());
        let command = &line[prompt.map_or(0, |prompt| prompt.length)..];
        typed.push_str(command);
        scan.advance(&typed);
        if !was_complete {
            continue;
        }
        let comment = scan.marks[from..].iter().position(|mark| *mark == Quoting::Comment);
        let comment = comment.map(|at| command[at..].trim_start_matches('#').trim());
        let caption = comment.filter(|comment| is_caption(comment)).map(|comment| span_in(text, comment));
        let words = scan.commands[before..]
            .last()
            .map(|words| Vec::from_iter(words.iter().map(|word| &typed[word.clone()])));
        match (words, caption) {
            (None, Some(caption)) => found.push((span, Break::Heads(caption))),
            (None, None) if !is_command(line) => found.push((span, Break::Loosens)),
            (Some(_), Some(caption)) if scan.is_complete() => found.push((span, Break::Alone(Some(caption)))),
            (Some(words), _) if scan.is_complete() => {
                installs.extend(Tool::used_by(&words).and_then(Tool::home).map(|home| (span, home)));
                client =
                    client_of(&words).filter(|_| !command.contains(['<', '|'])).map(|client| (client, false));
            }
            _ => {}
        }
    }
    // Two systems' package managers in one block are not both meant.
    if installs.iter().any(|(_, home)| *home != installs[0].1) {
        found.extend(installs.into_iter().map(|(span, _)| (span, Break::Alone(None))));
        found.sort_by_key(|(span, _)| span.start);
    }
    found
}

fn is_caption(comment: &str) -> bool {
    let prose = Prose::read(comment, 0, false);
    context::marks_a_way(&prose) || prose.all().has(Cue::Uninstall)
}
