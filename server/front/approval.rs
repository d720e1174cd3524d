//! What a person is shown before a script runs, and what they can decide.

use serde::{Deserialize, Serialize};

use super::{Front, StepRef};
use crate::audit::Risk;
use crate::gate::{Audited, Origin};
use crate::secrets::Masker;
use crate::text::LineIndex;

/// Everything a person needs to decide. Fronts show its texts through [`crate::text::visible`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    /// The name of the file, page or task; empty for a script that belongs to none.
    pub runbook: String,
    pub step: StepRef,
    pub prose: String,
    pub script: String,
    /// Of the script, such as `bash` or `python`.
    pub language: String,
    pub hash: String,
    pub origin: Origin,
    /// For `high`, neither Enter nor one letter may run it.
    pub risk: Risk,
    pub reasons: Vec<Reason>,
    /// Why it cannot run as it is; `choices` then holds no way to run it.
    pub forbidden: Option<String>,
    pub folder: String,
    pub target: String,
    /// Further (label, value) rows: the interpreter, the Kubernetes context, the cloud profile, a diagnosis.
    pub details: Vec<(String, String)>,
    /// The script that this one would replace, to show as a diff.
    pub replaces: Option<String>,
    pub choices: Vec<Choice>,
    /// A model wrote the script, and would try again if told what is wrong with it.
    pub takes_feedback: bool,
}

/// A finding of the audit, masked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reason {
    pub rule: String,
    pub risk: Risk,
    pub message: String,
    /// In the script, starting at 0.
    pub line: usize,
    /// It tells little, so it is shown only on request.
    pub is_routine: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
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
    RunUntilChange,
    Branch,
    Note,
}

/// A front's answer, with the hash of what it showed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chosen {
    pub choice: Choice,
    pub hash: String,
}

/// A choice, with the answers to the questions that follow it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    /// With the hash of what was shown.
    Run(String),
    ApproveRest(String),
    RunUntilChange(String),
    Branch,
    Note,
    /// The edited script, which is audited and shown again.
    Edit(String),
    Skip,
    /// With feedback for the model, perhaps empty.
    Reject(String),
    Rehearse,
    Finish,
    Quit,
}

impl Choice {
    pub fn title(self) -> &'static str {
        self.described().0
    }

    pub fn key(self) -> &'static str {
        self.described().1
    }

    /// What it does. Those that need no explanation are offered first, and the rest on request.
    pub fn meaning(self) -> Option<&'static str> {
        Some(self.described().2).filter(|meaning| !meaning.is_empty())
    }

    /// Whether it approves the script that is shown.
    pub fn runs(self) -> bool {
        matches!(self, Self::Run | Self::ApproveRest | Self::RunUntilChange)
    }

    fn described(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Run => ("Run", "y", ""),
            Self::Skip => ("Skip", "s", ""),
            Self::Quit => ("Quit", "q", ""),
            Self::RunUntilChange => {
                ("Run until something changes", "u", "run this, and go on while steps only read")
            }
            Self::ApproveRest => ("Approve the rest", "!", "run this and the later steps without asking"),
            Self::Edit => ("Edit", "e", "change the script, then see it again"),
            Self::Rehearse => ("Rehearse", "r", "see which files it would change"),
            Self::Branch => {
                ("Go elsewhere", "g", "roll back, go back, skip or repeat this section, or follow a link")
            }
            Self::Note => ("Add a note", "a", "write something down for the transcript"),
            Self::Reject => ("Reject", "n", "do not run it, and stop or have the model try again"),
            Self::Finish => ("Finish", "f", "end here, and count the run as done"),
        }
    }
}

impl Approval {
    /// The text before the step, without the heading that the approval's title repeats.
    pub fn prose_below_title(&self) -> String {
        let is_title = |line: &str| line.starts_with('#') && line.trim_matches(['#', ' ']) == self.step.name;
        let lines: Vec<_> = self.prose.lines().filter(|line| !is_title(line)).collect();
        lines.join("\n").replace("\n\n\n", "\n\n").trim().to_owned()
    }

    /// With what the gate knows. The caller adds the prose, the folder and the choices.
    pub fn of(step: StepRef, audited: &Audited, masker: &Masker) -> Self {
        let (proposal, audit) = (audited.proposal(), audited.audit());
        let lines = LineIndex::new(&proposal.script);
        let reasons = audit.reasons().into_iter().map(|finding| Reason {
            rule: finding.rule.to_string(),
            risk: finding.risk,
            message: masker.mask(&finding.message),
            line: lines.line_of(finding.span.start),
            is_routine: finding.is_routine(),
        });
        Self {
            runbook: String::new(),
            step,
            prose: String::new(),
            script: proposal.script.clone(),
            language: "bash".to_owned(),
            hash: audited.hash().to_owned(),
            origin: proposal.origin,
            risk: audit.risk,
            reasons: reasons.collect(),
            forbidden: audited.forbidden().map(|reason| masker.mask(&reason)),
            folder: String::new(),
            target: proposal.placement.to_string(),
            details: Vec::new(),
            replaces: None,
            choices: Vec::new(),
            takes_feedback: false,
        }
    }
}

impl dyn Front + '_ {
    /// Silence, or a choice that was not on offer, is [`Decision::Quit`]. Backing out of an edit or of feedback
    /// returns to the approval.
    pub async fn decide(&self, request: &Approval) -> Decision {
        loop {
            let chosen =
                self.approve(request).await.filter(|chosen| request.choices.contains(&chosen.choice));
            let Some(Chosen { choice, hash }) = chosen else { return Decision::Quit };
            let decision = match choice {
                Choice::Run => Some(Decision::Run(hash)),
                Choice::ApproveRest => Some(Decision::ApproveRest(hash)),
                Choice::RunUntilChange => Some(Decision::RunUntilChange(hash)),
                Choice::Branch => Some(Decision::Branch),
                Choice::Note => Some(Decision::Note),
                Choice::Edit => {
                    let title = format!("Edit {}", request.step.title());
                    self.edit(&title, &request.script, &request.language).await.map(Decision::Edit)
                }
                Choice::Reject if request.takes_feedback => {
                    let title = "What should the model do differently? (empty stops)";
                    self.line(title, None, false).await.map(Decision::Reject)
                }
                Choice::Reject => Some(Decision::Reject(String::new())),
                Choice::Skip => Some(Decision::Skip),
                Choice::Rehearse => Some(Decision::Rehearse),
                Choice::Finish => Some(Decision::Finish),
                Choice::Quit => Some(Decision::Quit),
            };
            if let Some(decision) = decision {
                return decision;
            }
        }
    }
}
