//! Who consents to a candidate: its sandbox, a flag, or a person.

use std::path::Path;

use tokio::sync::Mutex;

use super::runner::Clearance;
use super::{Options, RunnerKind};
use crate::audit::Risk;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::front::{Approval, Choice, Decision, SharedFront, StepRef};
use crate::gate::{Approved, Approver, Audited, Consent, Refusal};
use crate::secrets::Masker;

pub(super) struct Approvals {
    /// Consent given in advance. The lock also keeps workers from asking at the same time.
    standing: Mutex<Option<(Approver, Risk)>>,
    folder: String,
    front: SharedFront,
    masker: Masker,
}

impl Approvals {
    pub fn new(options: &Options, settings: &Settings, folder: &Path, front: &SharedFront) -> Result<Self> {
        let up_to = |by, default| Some((by, settings.max_risk.unwrap_or(default)));
        let standing = if options.runner != Some(RunnerKind::Local) {
            up_to(Approver::Sandbox, Risk::High)
        } else if options.yes {
            up_to(Approver::YesFlag, Risk::Medium)
        } else if settings.auto_approve {
            front.info("AUTO_APPROVE is set, so candidates run on this machine without asking.");
            up_to(Approver::AutoApprove, Risk::Medium)
        } else if front.attended() {
            None
        } else {
            return Err(Error::bad_input(
                "--runner local needs approval for each candidate, and there is no terminal. \
                 Use a sandbox, or pass --yes.",
            ));
        };
        Ok(Self {
            standing: Mutex::new(standing),
            folder: folder.display().to_string(),
            front: front.clone(),
            masker: settings.masker(),
        })
    }

    pub async fn clear(&self, audited: &Audited, name: &str) -> Result<Clearance> {
        if let Some(reason) = audited.forbidden() {
            return Ok(clearance(Err(Refusal::Forbidden(reason))));
        }
        let mut standing = self.standing.lock().await;
        if let Some((by, max_risk)) = *standing {
            let answer = audited.approve(Consent::Standing { by, max_risk });
            // Whoever approved the rest is still there to be asked about a riskier one.
            if answer.is_ok() || by != Approver::ApproveRest {
                return Ok(clearance(answer));
            }
        }
        Ok(match self.front.decide(&self.request(audited, name)).await {
            Decision::Run(hash) => clearance(audited.approve(Consent::Person { hash: &hash })),
            Decision::ApproveRest(hash) => {
                *standing = Some((Approver::ApproveRest, Risk::Medium));
                clearance(audited.approve(Consent::Person { hash: &hash }))
            }
            Decision::Edit(command) => Clearance::Edited(command.trim().to_owned()),
            Decision::Reject(feedback) if !feedback.trim().is_empty() => {
                Clearance::Denied(format!("was rejected by the user: {}", feedback.trim()))
            }
            Decision::Reject(_) | Decision::Skip => Clearance::Denied("was declined by the user".to_owned()),
            _ => return Err(Error::interrupted()),
        })
    }

    fn request(&self, audited: &Audited, name: &str) -> Approval {
        let step = StepRef { id: audited.hash().to_owned(), name: name.to_owned(), ..StepRef::default() };
        Approval {
            prose: "This candidate would run with no sandbox.".to_owned(),
            folder: self.folder.clone(),
            choices: vec![
                Choice::Run,
                Choice::Skip,
                Choice::Quit,
                Choice::ApproveRest,
                Choice::Edit,
                Choice::Reject,
            ],
            takes_feedback: true,
            ..Approval::of(step, audited, &self.masker)
        }
    }
}

fn clearance(answer: Result<Approved, Refusal>) -> Clearance {
    let denied = |refusal: Refusal| format!("was refused: {}", refusal.to_string().trim_end_matches('.'));
    answer.map(Box::new).map_or_else(|refusal| Clearance::Denied(denied(refusal)), Clearance::Granted)
}
