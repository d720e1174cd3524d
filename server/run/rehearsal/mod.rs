//! Runs steps on a replica of this machine or of an image, and says which files they would change.

mod gaps;
mod outcome;
mod packages;
mod stage;
mod text;
mod witness;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub use outcome::Rehearsal;
pub(super) use witness::Witness;

use self::gaps::Limits;
use self::stage::Stage;
use super::consents::Consents;
use super::flow::{Run, Terms};
use super::inputs::Answers;
use super::task::Task;
use super::{Engine, RunRequest, Selection, Turn};
use crate::error::{Error, Result};
use crate::front::{Event, SharedFront};
use crate::store::journal::StateChange;
use crate::target::Target;
use crate::target::replica::{Needs, Replica};

/// The note on a step that a rehearsal leaves to another host.
pub(super) const ELSEWHERE: &str = "it runs on another host";

/// What a rehearsal takes from the real runs.
pub(super) struct Rehearser<'a> {
    pub engine: &'a Engine,
    pub turn: &'a Turn,
    pub request: &'a RunRequest,
    /// The state of the real shell.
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
        // The guide's first step was written for a fresh shell, wherever the live one has got to.
        let live = (!request.selection.is_all()).then(|| holdings.shells.way_to_state_on(&Target::Local));
        let (start, answers) = (live.unwrap_or_default(), holdings.memory.answers.clone());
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

    /// Boxed, because a run can start a rehearsal.
    fn rehearse(self, task: Option<Task>, front: SharedFront) -> BoxFuture<'a, Result<Rehearsal>> {
        Box::pin(async move {
            let RunRequest { settings, document, selection, .. } = self.request;
            let mut needs = Needs {
                folder: self.engine.folder().to_owned(),
                also: self.start.cwd.clone().map(PathBuf::from),
                network: settings.rehearsal_network(),
                root: match (&task, selection) {
                    (Some(task), _) => gaps::calls_sudo(&task.script),
                    (None, Selection::Script { script, .. }) => gaps::calls_sudo(script),
                    (None, _) => document.steps.iter().any(|step| gaps::calls_sudo(&step.script)),
                },
            };
            if needs.network {
                front.warn("This rehearsal can use the network. What it does to other machines and to local servers is real.");
            }
            loop {
                if let Some(rehearsal) = self.attempt(task.clone(), &needs, &front).await? {
                    return Ok(rehearsal);
                }
                front.info("A script called sudo, so the rehearsal starts again, ready for that.");
                needs.root = true;
            }
        })
    }

    /// A run of its own, in an engine of its own. `None` if it must be repeated with [`Needs::root`].
    async fn attempt(
        &self,
        task: Option<Task>,
        needs: &Needs,
        front: &SharedFront,
    ) -> Result<Option<Rehearsal>> {
        let (real, turn) = (self.engine, self.turn);
        let mut request = RunRequest { live: None, assistant: None, ..self.request.clone() };
        (request.options.resume, request.options.keep_output) = (false, true);
        let usual = Target::choose(&request.settings, &request.document.front_matter, real.folder())?;
        let (progress, cancel) = (|stage: &str| front.progress(stage), turn.cancellation());
        let opened = cancel.run_until_cancelled(Replica::open(&usual, needs, &progress)).await;
        front.report(&Event::ProgressDone);
        let replica = opened.ok_or_else(Error::interrupted)??;
        let (target, is_machine) = (Target::Overlay(replica.view()), replica.image().is_none());
        let cwd = needs.also.clone().unwrap_or_else(|| needs.folder.clone());
        let mut witness = Witness::new(
            replica,
            Limits { cwd, network: needs.network, policy: Arc::clone(&request.policy) },
        );
        let skipped = match (&task, &request.selection) {
            (None, Selection::Steps(selectors)) => {
                selectors.skip.iter().filter_map(|name| request.document.find_step(name).ok()).collect()
            }
            _ => Vec::new(),
        };

        let engine = Engine::sharing(real.folder().to_owned(), real.controls(), real.masker().fork());
        // This machine's variables mean nothing in an image.
        let start = is_machine.then(|| self.start.clone());
        let terms = Terms { target, consents: Consents::of_rehearsal(), is_stored: false, start, task };
        let summary = {
            let mut holdings = engine.holdings().await;
            holdings.memory.answers = self.answers.clone();
            let run = Run::new(&engine, &mut holdings, turn, &request, engine.watch(turn, front), terms);
            run.witnessed_by(&mut witness).perform().await
        };
        engine.reset().await;
        let summary = summary?;
        // What went over the network must not happen twice.
        if witness.lacks_root() && !needs.root && !needs.network && !cancel.is_cancelled() {
            return Ok(None);
        }
        let mut rehearsal = witness.conclude(summary, &request.document, &skipped, engine.masker()).await?;
        if is_machine && usual != Target::Local {
            let gap =
                format!("A real run would go to {}, and this rehearsal was of this machine.", usual.label());
            rehearsal.not_rehearsed.insert(0, gap);
        }
        Ok(Some(rehearsal))
    }
}
