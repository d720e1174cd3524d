//! Changes the runbook in the editor as one undoable edit, whatever was typed meanwhile.

use std::time::Duration;

use serde_json::json;
use similar::{DiffTag, TextDiff};

use super::Call;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::lsp::job::Job;
use crate::lsp::language::workspace_edit;
use crate::run::{Event, Front};
use crate::text::{Edit, Span};

const MAX_EXPECTATION_BYTES: usize = 64 << 10;
/// An editor refuses an edit to a version that typing has just replaced.
const ATTEMPTS: usize = 5;
const RETRY_PAUSE: Duration = Duration::from_millis(150);
const EDITOR_PATIENCE: Duration = Duration::from_secs(60);
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

pub fn record_expectation(call: &Call) -> Result<()> {
    let step = call.step()?;
    let output = call.runbook.output.printed(&step.id, MAX_EXPECTATION_BYTES).ok_or_else(|| {
        Error::bad_input(
            "There is no output to record: run the step first, and have it print at most 64 KiB.",
        )
    })?;
    let edit = call.snapshot.document.record_expectation(step, &output);
    call.start(
        "Record",
        &step.id,
        |job| async move { apply(&job, "Record the expected output", &[edit]).await },
    )
}

/// `edits` are to the job's version. If they cannot be made, their text goes to the output, so that it is not lost.
pub async fn apply(job: &Job, label: &str, edits: &[Edit]) -> Result<()> {
    if edits.is_empty() || try_apply(job, label, edits).await {
        return Ok(());
    }
    let body: Vec<_> = edits.iter().map(|edit| edit.text.replace("\r\n", "\n")).collect();
    job.report(Event::Details { title: label, body: &body.join("\n") });
    Err(Error::unavailable(
        "The runbook was not edited, as that part of it changed or the editor refused. The new text is in the output.",
    ))
}

/// Adds Markdown as a block of its own at the start of a line, or at the end of the text.
pub fn insertion(document: &Document, offset: usize, markdown: &str) -> Edit {
    let (before, after) = document.text.split_at(offset);
    let line_ends =
        before.bytes().rev().take_while(|byte| b"\r\n".contains(byte)).filter(|&byte| byte == b'\n').count();
    let lead = if before.is_empty() { 0 } else { 2 - line_ends.min(2) };
    let trail = if after.is_empty() || after.starts_with(['\r', '\n']) { 1 } else { 2 };
    let text = format!("{}{}{}", "\n".repeat(lead), markdown.trim_matches('\n'), "\n".repeat(trail));
    Edit { span: offset..offset, text: with_line_ends_of(document, &text) }
}

/// The edits that turn the document into `text`, sparing the lines that stay.
pub fn rewriting(document: &Document, text: &str) -> Vec<Edit> {
    let text = with_line_ends_of(document, text);
    let changed = pieces(&document.text, &text).into_iter().filter(|piece| !piece.is_same);
    changed.map(|piece| Edit { span: piece.old, text: text[piece.new].to_owned() }).collect()
}

fn with_line_ends_of(document: &Document, text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if document.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}

async fn try_apply(job: &Job, label: &str, edits: &[Edit]) -> bool {
    let runbook = &job.runbook;
    for _ in 0..ATTEMPTS {
        let now = runbook.snapshot();
        let pieces = pieces(&job.snapshot.document.text, &now.document.text);
        let moved: Option<Vec<_>> = edits.iter().map(|edit| moved(edit, &pieces)).collect();
        let Some(moved) = moved.filter(|_| now.is_open) else { return false };
        let params = json!({ "label": label, "edit": workspace_edit(runbook, &now, &moved) });
        let request = runbook.workspace.peer.request("workspace/applyEdit", params);
        match tokio::time::timeout(EDITOR_PATIENCE, request).await {
            Ok(Ok(reply)) if reply["applied"] == true => return true,
            Ok(Ok(_)) => tokio::time::sleep(RETRY_PAUSE).await,
            _ => return false,
        }
        if runbook.snapshot().version == now.version {
            return false;
        }
    }
    false
}

/// Whole lines of an old text, and what became of them.
struct Piece {
    old: Span,
    new: Span,
    is_same: bool,
}

fn pieces(old: &str, new: &str) -> Vec<Piece> {
    let starts = |text: &str| {
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect::<Vec<_>>()
    };
    let (old_starts, new_starts) = (starts(old), starts(new));
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(&old, &new);
    let piece = |(tag, old, new): (DiffTag, Span, Span)| Piece {
        old: old_starts[old.start]..old_starts[old.end],
        new: new_starts[new.start]..new_starts[new.end],
        is_same: tag == DiffTag::Equal,
    };
    diff.ops().iter().map(|operation| piece(operation.as_tag_tuple())).collect()
}

/// The same edit in the new text. An insertion always finds a place; a replacement needs its text untouched.
fn moved(edit: &Edit, pieces: &[Piece]) -> Option<Edit> {
    let Span { start, end } = edit.span;
    let around = |piece: &&Piece| piece.old.start <= start && end <= piece.old.end;
    let span = match pieces.iter().filter(around).rfind(|piece| piece.is_same) {
        Some(piece) => start - piece.old.start + piece.new.start..end - piece.old.start + piece.new.start,
        None if start == end => {
            let offset = pieces.iter().rfind(around).map_or(0, |piece| piece.new.end);
            // The line before it may have been left unfinished.
            let line_end = if edit.text.contains("\r\n") { "\r\n" } else { "\n" };
            let lead = if offset == 0 || edit.text.starts_with(line_end) { "" } else { line_end };
            return Some(Edit { span: offset..offset, text: format!("{lead}{}", edit.text) });
        }
        None => return None,
    };
    Some(Edit { span, text: edit.text.clone() })
}
