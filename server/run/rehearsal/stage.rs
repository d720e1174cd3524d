//! Renames a rehearsal's steps, so that no front takes their results for those of the real ones.

use crate::front::{Answer, Approval, Chosen, Event, Front, Question, SharedFront, StepRef};
use crate::gate::Site;

pub(super) struct Stage {
    pub front: SharedFront,
    pub is_whole_run: bool,
}

#[async_trait::async_trait]
impl Front for Stage {
    fn attended(&self) -> bool {
        self.front.attended()
    }

    async fn approve(&self, request: &Approval) -> Option<Chosen> {
        self.front.approve(request).await
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        self.front.ask(question).await
    }

    fn report(&self, event: &Event) {
        let mut event = event.clone();
        match &mut event {
            Event::Reading(_) | Event::ShellEnded(_) | Event::ShellRestored(_) => return,
            Event::RunStarted { .. } if !self.is_whole_run => return,
            Event::RunStarted { steps, .. } => steps.iter_mut().for_each(rename),
            Event::StepStarted { step, target, .. } => {
                // Its name says already that it is rehearsed.
                *target = Site::Local.to_string();
                rename(step);
            }
            Event::StepFinished(result) => rename(&mut result.step),
            Event::Output { step, .. } | Event::WaitingForInput { step, .. } => rename_id(step),
            _ => {}
        }
        self.front.report(&event);
    }
}

pub(super) fn rename(step: &mut StepRef) {
    rename_id(&mut step.id);
    step.name.push_str(" (rehearsal)");
}

fn rename_id(id: &mut String) {
    if !id.is_empty() {
        id.insert_str(0, "rehearsal:");
    }
}
