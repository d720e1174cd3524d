//! Types a block into the program that is waiting for input, such as SQL into psql.

use super::Engine;
use crate::audit::{Context, Policy};
use crate::error::{Error, Result};
use crate::front::{Approval, Choice, Decision, Front, StepRef};
use crate::gate::{Consent, Origin, Proposal};

impl Engine {
    /// The program may be a shell, so the text is audited as if it were, and it is always shown first.
    pub async fn send_to_program(&self, text: &str, policy: &Policy, front: &dyn Front) -> Result<()> {
        let nobody_waits =
            || Error::bad_input("No program is waiting for input. Run the step that starts it first.");
        let board = self.board();
        let (execution, running) = (board.borrow().foreground(), board.borrow().running().cloned());
        let target = format!("the program that {} is running", running.ok_or_else(nobody_waits)?);
        let (mut script, mut origin) = (text.to_owned(), Origin::Document);
        let approved = loop {
            script = format!("{}\n", script.trim_end());
            let proposal = Proposal { script: script.clone(), origin, ..Proposal::default() };
            let audited = proposal.audit(policy, &mut Context::default());
            let step =
                StepRef { id: "input".to_owned(), name: "Send as input".to_owned(), ..StepRef::default() };
            let run = audited.forbidden().is_none().then_some(Choice::Run);
            let request = Approval {
                choices: run.into_iter().chain([Choice::Edit, Choice::Quit]).collect(),
                folder: self.shell_state().map(|state| state.cwd.clone()).unwrap_or_default(),
                target: target.clone(),
                ..Approval::of(step, &audited, self.masker())
            };
            match front.decide(&request).await {
                Decision::Run(hash) => {
                    let approved = audited.approve(Consent::Person { hash: &hash });
                    break approved
                        .map_err(|refusal| Error::policy(format!("Nothing was sent: {refusal}.")))?;
                }
                Decision::Edit(edited) => (script, origin) = (edited, Origin::Edit),
                _ => return Ok(()),
            }
        };
        let is_same_program = board.borrow().foreground() == execution;
        if is_same_program && self.type_keys(approved.proposal().script.as_bytes()) {
            Ok(())
        } else {
            Err(nobody_waits())
        }
    }
}
