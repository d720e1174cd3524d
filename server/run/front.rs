//! How the flows talk to people. The terminal and the language server each implement [`Front`].

use std::sync::Arc;

use super::{RunSummary, StepRef, StepResult};
use crate::audit::{Finding, Risk};
use crate::gate::{Audited, Origin};
use crate::knowledge::Progress;

pub type SharedFront = Arc<dyn Front>;

#[async_trait::async_trait]
pub trait Front: Send + Sync {
    /// Whether anyone can answer. If not, `approve` and `ask` are never called.
    fn attended(&self) -> bool;

    /// Silence, an error or a closed prompt is [`Decision::Quit`]. The future may be dropped.
    async fn approve(&self, request: &Approval) -> Decision;

    /// `None` if the question was dismissed. The future may be dropped.
    async fn ask(&self, question: &Question) -> Option<Answer>;

    /// Called from any thread.
    fn report(&self, event: Event<'_>);

    /// Whether output could not be shown. The front then cancels the run, and says why itself.
    fn has_failed(&self) -> bool {
        false
    }
}

/// Everything a person needs to decide. Fronts show its texts through [`crate::text::visible`].
#[derive(Debug, Clone)]
pub struct Approval {
    pub step: StepRef,
    pub prose: String,
    pub script: String,
    pub hash: String,
    pub origin: Origin,
    /// For `high`, Enter alone must not run it.
    pub risk: Risk,
    /// Spans are in `script`.
    pub findings: Vec<Finding>,
    /// Why it cannot run as it is; `choices` then holds no way to run it.
    pub forbidden: Option<String>,
    pub folder: String,
    pub target: String,
    /// Further (label, value) rows: the interpreter, the Kubernetes context, the cloud profile, a diagnosis.
    pub details: Vec<(String, String)>,
    /// The script that this one would replace, to show as a diff.
    pub replaces: Option<String>,
    pub choices: Vec<Choice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Choice {
    Run,
    Edit,
    Skip,
    Reject,
    ApproveRest,
    Rehearse,
    Finish,
    Quit,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    /// With the hash of what was shown.
    Run(String),
    ApproveRest(String),
    /// The edited script, which is audited and shown again.
    Edit(String),
    Skip,
    /// With feedback for the model, perhaps empty.
    Reject(String),
    Rehearse,
    Finish,
    Quit,
}

#[derive(Debug, Clone)]
pub struct Question {
    pub title: String,
    pub detail: Detail,
    pub kind: QuestionKind,
}

#[derive(Debug, Clone)]
pub enum Detail {
    None,
    Text(String),
    Diff { before: String, after: String },
}

#[derive(Debug, Clone)]
pub enum QuestionKind {
    /// Answered by [`Answer::Choice`].
    Choose { options: Vec<String> },
    /// Answered by [`Answer::Text`].
    Line { default: Option<String>, secret: bool },
    /// Opens `text` in an editor; answered by [`Answer::Text`].
    Edit { text: String, language: String },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Choice(usize),
    Text(String),
}

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    RunStarted {
        steps: &'a [StepRef],
        target: &'a str,
    },
    StepStarted {
        step: &'a StepRef,
        script: &'a str,
        target: &'a str,
        background: bool,
    },
    /// Masked terminal bytes. `step` is a step's id, and empty for login prompts.
    Output {
        step: &'a str,
        bytes: &'a [u8],
    },
    WaitingForInput {
        step: &'a str,
        hidden: bool,
    },
    /// Also sent, with no `StepStarted`, for a step that was skipped or refused.
    StepFinished(&'a StepResult),
    RunFinished(&'a RunSummary),
    /// Slow work such as a model call or a download. It lasts until the next `Progress` or `ProgressDone`.
    Progress(&'a str),
    ProgressDone,
    Info(&'a str),
    Warning(&'a str),
    /// Several lines of plain text, such as a rehearsal's changes.
    Details {
        title: &'a str,
        body: &'a str,
    },
}

impl Approval {
    /// With what the gate knows. The caller adds the prose, the folder and the choices.
    pub fn of(step: StepRef, audited: &Audited) -> Self {
        let (proposal, audit) = (audited.proposal(), audited.audit());
        Self {
            step,
            prose: String::new(),
            script: proposal.script.clone(),
            hash: audited.hash().to_owned(),
            origin: proposal.origin,
            risk: audit.risk,
            findings: audit.findings.clone(),
            forbidden: audited.forbidden(),
            folder: String::new(),
            target: proposal.placement.to_string(),
            details: Vec::new(),
            replaces: None,
            choices: Vec::new(),
        }
    }
}

impl dyn Front + '_ {
    pub async fn choose(&self, title: &str, detail: Detail, options: &[&str]) -> Option<usize> {
        let kind =
            QuestionKind::Choose { options: options.iter().map(|&option| option.to_owned()).collect() };
        match self.ask_if_attended(title, detail, kind).await? {
            Answer::Choice(index) if index < options.len() => Some(index),
            _ => None,
        }
    }

    pub async fn confirm(&self, title: &str, detail: Detail) -> bool {
        self.choose(title, detail, &["Yes", "No"]).await == Some(0)
    }

    pub async fn line(&self, title: &str, default: Option<&str>, secret: bool) -> Option<String> {
        self.text(title, QuestionKind::Line { default: default.map(str::to_owned), secret }).await
    }

    pub async fn edit(&self, title: &str, text: &str, language: &str) -> Option<String> {
        self.text(title, QuestionKind::Edit { text: text.to_owned(), language: language.to_owned() }).await
    }

    pub fn info(&self, message: &str) {
        self.report(Event::Info(message));
    }

    pub fn warn(&self, message: &str) {
        self.report(Event::Warning(message));
    }

    /// Shows `message` until `work` ends or is dropped.
    pub async fn working<T>(&self, message: &str, work: impl Future<Output = T>) -> T {
        struct Done<'a>(&'a dyn Front);
        impl Drop for Done<'_> {
            fn drop(&mut self) {
                self.0.report(Event::ProgressDone);
            }
        }
        self.report(Event::Progress(message));
        let _done = Done(self);
        work.await
    }

    async fn text(&self, title: &str, kind: QuestionKind) -> Option<String> {
        match self.ask_if_attended(title, Detail::None, kind).await? {
            Answer::Text(text) => Some(text),
            Answer::Choice(_) => None,
        }
    }

    async fn ask_if_attended(&self, title: &str, detail: Detail, kind: QuestionKind) -> Option<Answer> {
        if !self.attended() {
            return None;
        }
        self.ask(&Question { title: title.to_owned(), detail, kind }).await
    }
}

/// Tells a front of each stage of slow work, once.
pub fn narration(front: &SharedFront) -> Progress {
    let (front, shown) = (front.clone(), parking_lot::Mutex::new(String::new()));
    Arc::new(move |stage, _, _| {
        if std::mem::replace(&mut *shown.lock(), stage.to_owned()) != stage {
            front.report(Event::Progress(stage));
        }
    })
}
