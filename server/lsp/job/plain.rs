//! Approvals and questions in standard LSP: a dialog where the editor has one, and code actions everywhere.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use tower_lsp_server::jsonrpc::ErrorCode;

use super::prompts::{Prompt, Reply, details, prose};
use crate::audit::Risk;
use crate::front::{Answer, Approval, Choice, Detail, Question, QuestionKind};
use crate::lsp::runbook::{Runbook, title};
use crate::lsp::types::{MessageActionItem, MessageType, ShowMessageRequest, ShowMessageRequestParams};
use crate::lsp::workspace::uri_of;
use crate::text::{self, visible};

pub async fn approve(runbook: &Runbook, request: &Approval) -> Option<Choice> {
    let mut choices = request.choices.clone();
    if request.risk >= Risk::High {
        // Enter takes the first option, and must not run this.
        choices.sort_by_key(|&choice| choice != Choice::Skip && choice != Choice::Quit);
    }
    let name = title(&request.step);
    let buttons: Vec<_> = choices.iter().map(|&choice| choice.title().to_owned()).collect();
    let actions = choices.iter().map(|&choice| match choice {
        Choice::Run => format!("Approve and run: {name}"),
        Choice::Edit | Choice::Skip | Choice::Reject | Choice::Rehearse => {
            format!("{}: {name}", choice.title())
        }
        _ => choice.title().to_owned(),
    });
    let mut prompt = prompt(runbook, describe(request), actions.collect());
    prompt.hash.clone_from(&request.hash);
    prompt.step = Some(request.step.id.clone());
    let kind = if request.risk >= Risk::High { MessageType::Warning } else { MessageType::Info };
    choices.get(put(runbook, prompt, Some((kind, &buttons))).await?.option).copied()
}

pub async fn ask(runbook: &Runbook, question: &Question) -> Option<Answer> {
    let message = match &question.detail {
        Detail::None => question.title.clone(),
        Detail::Text(text) => format!("{}\n\n{text}", question.title),
        Detail::Diff { before, after } => format!("{}\n\n{}", question.title, text::diff(before, after)),
    };
    let message = visible(&message.replace("\r\n", "\n")).into_owned();
    match &question.kind {
        QuestionKind::Choose { options } => choose(runbook, message, options).await.map(Answer::Choice),
        QuestionKind::Edit { text, language } => {
            let extension = if language == "markdown" { "md" } else { "sh" };
            write_in_file(runbook, &message, text, extension).await.map(Answer::Text)
        }
        QuestionKind::Line { default, secret } => {
            if let Some(default) = default {
                let keep =
                    if *secret { "Use the default".to_owned() } else { format!("Use “{default}”") };
                if choose(runbook, message.clone(), &[keep, "Type another value".to_owned()]).await? == 0 {
                    return Some(Answer::Text(default.clone()));
                }
            }
            let text = write_in_file(runbook, &message, "", "txt").await?;
            Some(Answer::Text(text.lines().next().unwrap_or_default().to_owned()))
        }
    }
}

fn describe(request: &Approval) -> String {
    let script = visible(&request.script);
    let mut message = match &request.forbidden {
        Some(reason) => format!("{} cannot run: {}", title(&request.step), visible(reason)),
        None => format!("Run {}? Its risk is {}.", title(&request.step), request.risk),
    };
    let _ = write!(message, "\n\n{}\n", script.trim_end());
    if let Some(old) = &request.replaces {
        let _ = write!(message, "\nWhat changes:\n{}", text::diff(&visible(old), &script));
    }
    for finding in request.reasons.iter().filter(|reason| !reason.is_routine) {
        let _ = write!(message, "\n{}: {} ({})", finding.risk, visible(&finding.message), finding.rule);
    }
    for (label, value) in details(request) {
        let _ = write!(message, "\n{label}: {value}");
    }
    let prose = prose(request);
    if !prose.is_empty() {
        let _ = write!(message, "\n\nThe runbook says:\n{prose}");
    }
    message
}

async fn choose(runbook: &Runbook, message: String, options: &[String]) -> Option<usize> {
    let mut buttons: Vec<String> = Vec::new();
    for option in options.iter().map(|option| visible(option)) {
        // A dialog's answer is only a title, so no two may be the same.
        let is_taken = buttons.iter().any(|button| *button == option);
        buttons.push(if is_taken {
            format!("{option} ({})", buttons.len() + 1)
        } else {
            option.into_owned()
        });
    }
    let actions = buttons.iter().map(|button| format!("Answer: {button}")).collect();
    Some(put(runbook, prompt(runbook, message, actions), Some((MessageType::Info, &buttons))).await?.option)
}

/// Standard LSP cannot ask for text, so the user types it into a private file.
async fn write_in_file(runbook: &Runbook, message: &str, text: &str, extension: &str) -> Option<String> {
    struct Removal(PathBuf);
    impl Drop for Removal {
        fn drop(&mut self) {
            let _ = std::fs::remove_file(&self.0);
        }
    }
    let workspace = &runbook.workspace;
    let file =
        workspace.scratch.create("answer", extension, text).inspect_err(|error| runbook.complain(error));
    let file = Removal(file.ok()?);
    let message =
        format!("{message}\nWrite it in {} and save, then return to the runbook.", file.0.display());
    workspace.show_document(&uri_of(&file.0), false, None);
    let actions = vec!["Answer: use the saved text".to_owned(), "Answer: cancel".to_owned()];
    // No dialog: some editors let nothing be edited while one is open.
    let reply =
        put(runbook, prompt(runbook, message, actions), None).await.filter(|reply| reply.option == 0)?;
    reply.text.or_else(|| Some(crate::document::decode(&std::fs::read(&file.0).ok()?).ok()?.text))
}

fn prompt(runbook: &Runbook, message: String, options: Vec<String>) -> Prompt {
    let id = runbook.workspace.peer.new_id();
    Prompt { id, hash: text::sha256(&message), message, options, step: None, needs_diagnostic: false }
}

/// Waits for a code action or the dialog, whichever answers first.
async fn put(runbook: &Runbook, prompt: Prompt, dialog: Option<(MessageType, &[String])>) -> Option<Reply> {
    struct Withdrawal<'a> {
        runbook: &'a Runbook,
        id: i64,
        was_published: bool,
    }
    impl Drop for Withdrawal<'_> {
        fn drop(&mut self) {
            self.runbook.prompts.remove(self.id);
            if self.was_published {
                self.runbook.publish_diagnostics();
            }
        }
    }
    let workspace = &runbook.workspace;
    let (id, message) = (prompt.id, prompt.message.clone());
    let mut replied = runbook.prompts.add(prompt);
    let mut withdrawal = Withdrawal { runbook, id, was_published: false };
    if let Some((kind, buttons)) = dialog.filter(|_| !workspace.lacks_dialogs.load(Relaxed)) {
        let item =
            |title: &String| MessageActionItem { title: title.clone(), ..MessageActionItem::default() };
        let actions = Some(buttons.iter().map(item).collect());
        let params = ShowMessageRequestParams { kind, message: message.clone(), actions };
        let answer = tokio::select! {
            reply = &mut replied => return reply.ok(),
            answer = workspace.peer.request::<ShowMessageRequest>(params) => answer,
        };
        match answer {
            Err(error) if error.code == ErrorCode::MethodNotFound => {
                workspace.lacks_dialogs.store(true, Relaxed)
            }
            answer => {
                let answer = answer.ok()??;
                let option = buttons.iter().position(|title| answer.title == *title)?;
                return Some(Reply { option, text: None });
            }
        }
    }
    runbook.prompts.show_as_diagnostic(id);
    withdrawal.was_published = true;
    runbook.publish_diagnostics();
    let headline = message.lines().next().unwrap_or_default();
    let stop = if headline.ends_with(['.', '?']) { "" } else { "." };
    workspace
        .peer
        .show(MessageType::Info, &format!("{headline}{stop} Answer with a code action in the runbook."));
    replied.await.ok()
}
