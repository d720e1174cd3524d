//! Changes the runbook in the editor as one undoable edit, whatever was typed meanwhile.

use std::time::Duration;

use super::rebase::rebased;
use super::{Call, notice};
use crate::app::given_or_asked;
use crate::audit;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::front::Front;
use crate::lsp::job::Job;
use crate::lsp::language::workspace_edit;
use crate::lsp::types::{ApplyWorkspaceEditParams, ApplyWorkspaceEditRequest};
use crate::text::Edit;

const MAX_EXPECTATION_BYTES: usize = 64 << 10;
/// An editor refuses an edit to a version that typing has just replaced.
const ATTEMPTS: usize = 5;
const RETRY_PAUSE: Duration = Duration::from_millis(150);
const EDITOR_PATIENCE: Duration = Duration::from_secs(60);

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

/// The offer's `hash` is the rule's name, since several findings can be at one place.
pub(super) fn silence(call: &Call) -> Result<()> {
    let (span, snapshot) = (call.span()?, &call.snapshot);
    let line = snapshot.line_at(span.start);
    let is_meant = |finding: &&audit::Finding| match &call.argument.hash {
        Some(rule) => finding.rule == *rule && finding.span == span,
        None => {
            finding.risk >= audit::Risk::High
                && finding.span.start <= line.end
                && line.start < finding.span.end
        }
    };
    let mut findings = snapshot.audit.findings.iter().filter(is_meant);
    let finding = findings.find(|finding| audit::can_silence(&snapshot.document, finding)).cloned();
    let found =
        finding.zip(snapshot.configuration.as_ref().map(|configuration| configuration.policy.clone()));
    let (finding, policy) = found.ok_or_else(|| notice("There is no finding here that can be silenced."))?;
    let given = call.argument.text.clone();
    call.start("Silence", "", |job| async move {
        let reason = given_or_asked(&*job, given, &format!("Why is {} acceptable here?", finding.rule)).await?;
        let edit = audit::silence(&job.snapshot.document, &policy, &finding, &reason).ok_or_else(|| {
            Error::bad_input("No comment fits here. Put the commands in a fence, or change the rule's level in .mdstep.toml.")
        })?;
        apply(&job, "Silence the finding", &[edit]).await
    })
}

/// `edits` are to the job's version. If they cannot be made, their text goes to the output, so that it is not lost.
pub async fn apply(job: &Job, label: &str, edits: &[Edit]) -> Result<()> {
    apply_to(job, &job.snapshot.document.text, label, edits).await
}

/// As [`apply`], for edits to `base`.
pub async fn apply_to(job: &Job, base: &str, label: &str, edits: &[Edit]) -> Result<()> {
    if edits.is_empty() || try_apply(job, base, label, edits).await {
        return Ok(());
    }
    let body: Vec<_> = edits.iter().map(|edit| edit.text.replace("\r\n", "\n")).collect();
    (job as &dyn Front).details(label, &body.join("\n"));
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
    Edit { span: offset..offset, text: document.with_line_ends(&text) }
}

async fn try_apply(job: &Job, base: &str, label: &str, edits: &[Edit]) -> bool {
    let runbook = &job.runbook;
    for _ in 0..ATTEMPTS {
        let now = runbook.snapshot();
        let moved = rebased(edits, base, &now.document.text);
        let Some(moved) = moved.filter(|_| now.is_open) else { return false };
        let edit = workspace_edit(runbook, &now, &moved);
        let params = ApplyWorkspaceEditParams { label: Some(label.to_owned()), edit, metadata: None };
        let request = runbook.workspace.peer.request::<ApplyWorkspaceEditRequest>(params);
        match tokio::time::timeout(EDITOR_PATIENCE, request).await {
            Ok(Ok(reply)) if reply.applied => return true,
            Ok(Ok(_)) => tokio::time::sleep(RETRY_PAUSE).await,
            _ => return false,
        }
        if runbook.snapshot().version == now.version {
            return false;
        }
    }
    false
}
