//! Runs steps on a copy-on-write view of this machine, and says which files they would change.

mod gaps;
mod outcome;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

pub use outcome::Rehearsal;

use super::agenda::Item;
use super::flow::Run;
use super::shells::LiveShell;
use super::task::Task;
use super::{
    Answer, Approval, Decision, Event, Front, Question, RunRequest, Session, SharedFront, StepRef, StepResult,
};
use crate::error::Result;
use crate::gate::Approver;
use crate::store::journal::StateChange;
use crate::target::Target;
use crate::target::overlay::Overlay;

const ELSEWHERE: &str = "it runs on another host";

impl Session {
    /// Asking for a rehearsal is its approval. It is reported through `front` as well.
    pub async fn rehearse(&self, request: RunRequest, front: SharedFront) -> Result<Rehearsal> {
        let rehearsal = self.rehearse_quietly(request, Arc::clone(&front)).await?;
        front.report(Event::Details { title: "Rehearsal", body: &rehearsal.describe() });
        front.report(Event::RunFinished(&rehearsal.summary));
        Ok(rehearsal)
    }

    /// Reports the steps as they run, and leaves the conclusion to the caller.
    pub async fn rehearse_quietly(&self, request: RunRequest, front: SharedFront) -> Result<Rehearsal> {
        let turn = self.take_turn()?;
        let start = live_state(&self.shells.lock().await);
        let stage = Arc::new(Stage { front: turn.watch(&front), is_whole_run: true });
        rehearse(self, &request, None, start, stage, turn.cancel.clone()).await
    }
}

impl Run<'_> {
    /// The Rehearse choice at an approval, which is then asked again.
    pub(super) async fn rehearse_task(&mut self, task: &Task) {
        // Its inputs are in place already.
        let task = Task { index: None, ..task.clone() };
        let stage = Arc::new(Stage { front: Arc::clone(&self.front), is_whole_run: false });
        let title = format!("Rehearsal of {}", task.step);
        match rehearse(
            self.session,
            self.request,
            Some(task),
            live_state(&self.shells),
            stage,
            self.cancel.clone(),
        )
        .await
        {
            Ok(rehearsal) => self.front.report(Event::Details { title: &title, body: &rehearsal.describe() }),
            Err(error) => self.front.warn(&error.message),
        }
    }

    pub(super) fn is_beyond_rehearsal(&self, task: &Task) -> bool {
        self.standing == Some(Approver::Rehearsal) && !matches!(task.target, Target::Overlay(_))
    }

    pub(super) fn leave_out_of_rehearsal(&mut self, task: &Task) -> bool {
        let is_beyond = self.is_beyond_rehearsal(task);
        if is_beyond {
            self.skip(task, ELSEWHERE);
        }
        is_beyond
    }
}

fn live_state(shells: &[LiveShell]) -> StateChange {
    let local = shells.iter().find(|live| live.target == Target::Local);
    local.map(|live| live.way_to(&live.shell.state())).unwrap_or_default()
}

/// A run of its own, in a session of its own. Boxed, because a run can start a rehearsal.
fn rehearse<'a>(
    parent: &'a Session,
    request: &'a RunRequest,
    task: Option<Task>,
    start: StateChange,
    front: SharedFront,
    cancel: CancellationToken,
) -> BoxFuture<'a, Result<Rehearsal>> {
    Box::pin(async move {
        let network = request.settings.rehearsal_network();
        if network {
            front.warn("This rehearsal can use the network. What it does to other machines and to local servers is real.");
        }
        let wanted = [
            start.cwd.clone().map(PathBuf::from),
            std::env::home_dir(),
            Some("/var/tmp".into()),
            Some(std::env::temp_dir()),
        ];
        let overlay =
            Overlay::create(&parent.folder, &wanted.into_iter().flatten().collect::<Vec<_>>(), network)?;
        let session = Session::sharing(parent.folder.clone(), parent.controls(), parent.masker());
        session.memory.lock().outputs = parent.memory.lock().outputs.clone();
        let mut request = request.clone();
        (request.options.resume, request.options.keep_output) = (false, true);
        let cwd = start.cwd.clone().map_or_else(|| parent.folder.clone(), PathBuf::from);

        let mut run = Run::new(&session, &request, front, cancel).await?;
        let usual_target = std::mem::replace(&mut run.target, Target::Overlay(overlay.view()));
        run.standing = Some(Approver::Rehearsal);
        run.restore.insert(run.target.label(), start);
        run.agenda.items.extend(task.map(|task| Item::Task(Box::new(task))));
        let summary = run.perform().await;
        let never_started = session.shell_state().is_none();
        let mut not_rehearsed = std::mem::take(&mut session.memory.lock().unset);
        session.reset().await;
        let summary = summary?;
        if never_started && summary.exit_code != 0 {
            overlay.probe().await?;
        }
        let changes = overlay.changes();
        let limits = gaps::Limits {
            overlay: &overlay,
            cwd: &cwd,
            network,
            policy: &request.policy,
            usual_target: &usual_target,
        };
        not_rehearsed.extend(limits.find_gaps(&summary, &changes));
        Ok(Rehearsal::new(not_rehearsed, summary, &changes, &parent.masker))
    })
}

/// Renames a rehearsal's steps, so that no front takes their results for those of the real ones.
struct Stage {
    front: SharedFront,
    is_whole_run: bool,
}

#[async_trait::async_trait]
impl Front for Stage {
    fn attended(&self) -> bool {
        self.front.attended()
    }

    fn has_failed(&self) -> bool {
        self.front.has_failed()
    }

    async fn approve(&self, request: &Approval) -> Decision {
        self.front.approve(request).await
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        self.front.ask(question).await
    }

    fn report(&self, event: Event<'_>) {
        let id = |id: &str| if id.is_empty() { String::new() } else { format!("rehearsal:{id}") };
        let renamed = |step: &StepRef| StepRef {
            id: id(&step.id),
            name: format!("{} (rehearsal)", step.name),
            ..step.clone()
        };
        let front = &self.front;
        match event {
            Event::RunStarted { .. } if !self.is_whole_run => {}
            Event::RunStarted { steps, target } => {
                front.report(Event::RunStarted {
                    steps: &steps.iter().map(renamed).collect::<Vec<_>>(),
                    target,
                });
            }
            Event::StepStarted { step, script, background, .. } => {
                let target = &Target::Local.label();
                front.report(Event::StepStarted { step: &renamed(step), script, target, background });
            }
            Event::Output { step, bytes } => front.report(Event::Output { step: &id(step), bytes }),
            Event::WaitingForInput { step, hidden } => {
                front.report(Event::WaitingForInput { step: &id(step), hidden })
            }
            Event::StepFinished(result) => {
                front.report(Event::StepFinished(&StepResult {
                    step: renamed(&result.step),
                    ..result.clone()
                }));
            }
            other => front.report(other),
        }
    }
}
