//! Approvals and questions through a shim's own views.

use serde_json::{Value, json};

use super::prompts::{details, label, prose};
use crate::lsp::runbook::{Runbook, title};
use crate::lsp::wire::Peer;
use crate::run::{Answer, Approval, Choice, Detail, Question, QuestionKind};
use crate::text::{self, LineIndex, visible};

pub async fn approve(runbook: &Runbook, request: &Approval, language: &str) -> Option<Choice> {
    let lines = LineIndex::new(&request.script);
    let findings = request.findings.iter().map(|finding| {
        let line = lines.line_of(finding.span.start);
        json!({ "rule": finding.rule, "risk": finding.risk, "message": visible(&finding.message), "line": line })
    });
    let choices = request.choices.iter().map(|&choice| {
        let (title, key) = label(choice);
        json!({ "choice": choice, "title": title, "key": key })
    });
    let details =
        details(request).into_iter().map(|(label, value)| json!({ "label": label, "value": value }));
    let replaces = request.replaces.as_deref().map(visible);
    let script = visible(&request.script);
    let params = json!({
        "title": title(&request.step), "prose": prose(request), "script": script, "hash": request.hash,
        "language": language, "risk": request.risk, "findings": findings.collect::<Vec<_>>(),
        "forbidden": request.forbidden.as_deref().map(visible), "details": details.collect::<Vec<_>>(),
        "diff": replaces.as_ref().map(|old| text::diff(old, &script)), "replaces": replaces,
        "choices": choices.collect::<Vec<_>>(),
    });
    let reply = prompt(runbook, "mdstep/approve", params).await?;
    let choice = serde_json::from_value(reply["choice"].clone()).ok()?;
    (reply["hash"] == request.hash && request.choices.contains(&choice)).then_some(choice)
}

pub async fn ask(runbook: &Runbook, question: &Question) -> Option<Answer> {
    let mut params = match &question.kind {
        QuestionKind::Choose { options } => {
            json!({ "kind": "choose", "options": options.iter().map(|option| visible(option)).collect::<Vec<_>>() })
        }
        QuestionKind::Line { default, secret } => {
            json!({ "kind": "line", "default": default, "secret": secret })
        }
        QuestionKind::Edit { text, language } => {
            json!({ "kind": "edit", "text": text, "language": language })
        }
    };
    params["title"] = json!(visible(&question.title));
    (params["detail"], params["diff"]) = match &question.detail {
        Detail::None => (Value::Null, Value::Null),
        Detail::Text(text) => (json!(visible(text)), Value::Null),
        Detail::Diff { before, after } => {
            let [before, after] =
                [before, after].map(|text| visible(&text.replace("\r\n", "\n")).into_owned());
            (Value::Null, json!({ "unified": text::diff(&before, &after), "before": before, "after": after }))
        }
    };
    let reply = prompt(runbook, "mdstep/ask", params).await?;
    match &question.kind {
        QuestionKind::Choose { options } => {
            let index = usize::try_from(reply["choice"].as_u64()?).ok()?;
            (index < options.len()).then_some(Answer::Choice(index))
        }
        _ => Some(Answer::Text(reply["text"].as_str()?.to_owned())),
    }
}

async fn prompt(runbook: &Runbook, method: &str, mut params: Value) -> Option<Value> {
    struct Dismissal<'a>(&'a Peer, Option<i64>);
    impl Drop for Dismissal<'_> {
        fn drop(&mut self) {
            if let Some(id) = self.1 {
                self.0.notify("mdstep/dismiss", json!({ "id": id }));
            }
        }
    }
    let peer = &runbook.workspace.peer;
    let id = peer.new_id();
    params["id"] = json!(id);
    params["uri"] = json!(runbook.is_document().then_some(&runbook.uri));
    // The user decides on what the last step printed, so that goes first.
    runbook.update_editor();
    let mut dismissal = Dismissal(peer, Some(id));
    let reply = peer.request(method, params).await;
    dismissal.1.take();
    reply.ok()
}
