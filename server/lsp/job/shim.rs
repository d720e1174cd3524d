//! Approvals and questions through a shim's own views.

use super::prompts::{details, prose};
use crate::audit::Risk;
use crate::front::{Answer, Approval, Choice, Detail, Question, QuestionKind};
use crate::lsp::protocol::{self, Approve, Ask, Button, Diff, Dismiss, Form, Reason, Row};
use crate::lsp::runbook::{Runbook, title};
use crate::lsp::types::Request;
use crate::lsp::wire::Peer;
use crate::text;

pub async fn approve(runbook: &Runbook, request: &Approval, more: bool) -> Option<Choice> {
    let findings = request.reasons.iter().map(|finding| Reason {
        rule: finding.rule.to_string(),
        risk: finding.risk,
        message: visible(&finding.message),
        line: finding.line,
        routine: finding.is_routine,
    });
    let choices = request.choices.iter().map(|&choice| {
        let (title, key) = (choice.title(), choice.key());
        let guarded = request.risk >= Risk::High && choice.runs();
        Button {
            choice,
            title: title.to_owned(),
            key: key.to_owned(),
            guarded,
            meaning: choice.meaning().map(str::to_owned),
        }
    });
    let (script, replaces) = (visible(&request.script), request.replaces.as_deref().map(visible));
    let params = Approve {
        id: runbook.workspace.peer.new_id(),
        uri: runbook.uri.clone(),
        runbook: visible(&runbook.name()),
        title: title(&request.step),
        prose: prose(request),
        hash: request.hash.clone(),
        language: request.language.clone(),
        risk: request.risk,
        findings: findings.collect(),
        forbidden: request.forbidden.as_deref().map(visible),
        details: details(request).into_iter().map(|(label, value)| Row { label, value }).collect(),
        diff: replaces.as_ref().map(|old| text::diff(old, &script)),
        choices: choices.collect(),
        script,
        replaces,
        more,
    };
    let reply = prompt::<protocol::ApproveRequest>(runbook, params.id, params).await??;
    (reply.hash == request.hash && request.choices.contains(&reply.choice)).then_some(reply.choice)
}

pub async fn ask(runbook: &Runbook, question: &Question, after_failure: bool) -> Option<Answer> {
    let form = match question.kind.clone() {
        QuestionKind::Choose { options } => {
            Form::Choose { options: options.iter().map(|option| visible(option)).collect() }
        }
        QuestionKind::Line { default, secret } => Form::Line { default, secret },
        QuestionKind::Edit { text, language } => Form::Edit { text, language },
    };
    let (detail, diff) = match &question.detail {
        Detail::None => (None, None),
        Detail::Text(text) => (Some(visible(text)), None),
        Detail::Diff { before, after } => {
            let [before, after] = [before, after].map(|text| visible(&text.replace("\r\n", "\n")));
            (None, Some(Diff { unified: text::diff(&before, &after), before, after }))
        }
    };
    let (id, uri) = (runbook.workspace.peer.new_id(), runbook.is_document().then(|| runbook.uri.clone()));
    let params = Ask {
        id,
        uri,
        title: visible(&question.title),
        detail,
        diff,
        after_failure,
        guarded: question.is_grave,
        form,
    };
    let reply = prompt::<protocol::AskRequest>(runbook, id, params).await??;
    match &question.kind {
        QuestionKind::Choose { options } => {
            reply.choice.filter(|&index| index < options.len()).map(Answer::Choice)
        }
        _ => reply.text.map(Answer::Text),
    }
}

async fn prompt<R: Request>(runbook: &Runbook, id: i64, params: R::Params) -> Option<R::Result> {
    struct Dismissal<'a>(&'a Peer, Option<i64>);
    impl Drop for Dismissal<'_> {
        fn drop(&mut self) {
            if let Some(id) = self.1 {
                self.0.notify::<protocol::DismissNotification>(Dismiss { id });
            }
        }
    }
    let peer = &runbook.workspace.peer;
    // The user decides on what the last step printed, so that goes first.
    runbook.update_editor();
    let mut dismissal = Dismissal(peer, Some(id));
    let reply = peer.request::<R>(params).await;
    dismissal.1.take();
    reply.ok()
}

fn visible(text: &str) -> String {
    text::visible(text).into_owned()
}
