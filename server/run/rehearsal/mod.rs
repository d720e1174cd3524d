//! Runs steps on a copy-on-write view of this machine, and says which files they would change.

mod gaps;
mod outcome;
mod stage;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub use outcome::Rehearsal;

use super::consents::Consents;
use super::flow::{Run, Terms};
use super::inputs::Answers;
use super::task::Task;
use super::{Engine, RunRequest, Turn};
use crate::error::Result;
use crate::front::SharedFront;
use crate::store::journal::StateChange;
use crate::target::Target;
use crate::target::overlay::Overlay;
use stage::Stage;

pub(super) const ELSEWHERE: &str = "it runs on another host";

/// What a rehearsal takes from the real runs.
pub(super) struct Rehearser<'a> {
    pub engine: &'a Engine,
    pub turn: &'a Turn,
    pub request: &'a RunRequest,
    /// The state of the real shell on this machine.
    pub start: StateChange,
    pub answers: Answers,
}

impl Engine {
    /// Asking for a rehearsal is its approval. Reports the steps as they run, and leaves the conclusion to the caller.
    pub async fn rehearse(
        &self,
        turn: &Turn,
        request: &RunRequest,
        front: &SharedFront,
    ) -> Result<Rehearsal> {
        turn.wait(&**front).await?;
        let holdings = self.holdings().await;
        let (start, answers) =
            (holdings.shells.way_to_state_on(&Target::Local), holdings.memory.answers.clone());
        let stage = Arc::new(Stage { front: self.watch(turn, front), is_whole_run: true });
        Rehearser { engine: self, turn, request, start, answers }.rehearse(None, stage).await
    }
}

impl<'a> Rehearser<'a> {
    /// Of a task that has its values and is waiting for approval.
    pub async fn rehearse_task(self, task: &Task, front: &SharedFront) -> Result<Rehearsal> {
        let stage = Arc::new(Stage { front: Arc::clone(front), is_whole_run: false });
        self.rehearse(Some(task.detached()), stage).await
    }

    /// A run of its own, in an engine of its own. Boxed, because a run can start a rehearsal.
    fn rehearse(self, task: Option<Task>, front: SharedFront) -> BoxFuture<'a, Result<Rehearsal>> {
        Box::pin(async move {
            let Self { engine: real, turn, request, start, answers } = self;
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
                Overlay::create(real.folder(), &wanted.into_iter().flatten().collect::<Vec<_>>(), network)?;
            let usual_target =
                Target::choose(&request.settings, &request.document.front_matter, real.folder())?;
            let cwd = start.cwd.clone().map_or_else(|| real.folder().to_owned(), PathBuf::from);
            let mut request = RunRequest { live: None, assistant: None, ..request.clone() };
            (request.options.resume, request.options.keep_output) = (false, true);

            let engine = Engine::sharing(real.folder().to_owned(), real.controls(), real.masker().fork());
            let (target, consents) = (Target::Overlay(overlay.view()), Consents::of_rehearsal());
            let terms = Terms { target, consents, is_stored: false, start: Some(start), task };
            let summary = {
                let mut holdings = engine.holdings().await;
                holdings.memory.answers = answers;
                Run::new(&engine, &mut holdings, turn, &request, engine.watch(turn, &front), terms)
                    .perform()
                    .await
            };
            let never_started = engine.shell_state().is_none();
            engine.reset().await;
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
            let not_rehearsed = [summary.unset.clone(), limits.find_gaps(&summary, &changes)].concat();
            Ok(Rehearsal::new(not_rehearsed, summary, &changes, engine.masker()))
        })
    }
}
