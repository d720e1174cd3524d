//! Steps that keep running, each in a shell of its own, while the run goes on.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::flow::{judge, run_until};
use super::halt::Halt;
use super::listener::Listener;
use super::task::Task;
use crate::front::{Event, SharedFront, StepResult};
use crate::gate::Approved;
use crate::secrets::Masker;
use crate::shell::{Controls, Ending, Observer, Shell, StepOptions};

#[derive(Default)]
pub struct Background(Mutex<Vec<Running>>);

/// All that a step needs to run by itself.
pub(super) struct Launch {
    pub shell: Shell,
    pub controls: Controls,
    pub approved: Approved,
    pub result: StepResult,
    pub listener: Arc<Listener>,
    /// The listener's, and whatever else overhears the step.
    pub observer: Observer,
    pub front: SharedFront,
    pub masker: Masker,
    /// Asked for by itself in an editor, so it outlives that run.
    pub lingers: bool,
}

struct Running {
    id: String,
    lingers: bool,
    stop: CancellationToken,
    ended: CancellationToken,
    /// Its exit code, once it has failed by itself.
    failure: Arc<OnceLock<u8>>,
    work: JoinHandle<StepResult>,
    _stop_on_drop: DropGuard,
}

impl Background {
    /// The ids that the running steps had when they started.
    pub fn steps(&self) -> Vec<String> {
        self.0.lock().iter().filter(|step| !step.ended.is_cancelled()).map(|step| step.id.clone()).collect()
    }

    pub fn stop(&self, id: &str) {
        self.0.lock().iter().filter(|step| step.id == id).for_each(|step| step.stop.cancel());
    }

    /// The token is cancelled when the step ends.
    pub(super) async fn start(&self, task: &Task, launch: Launch) -> CancellationToken {
        let (id, lingers) = (task.step.id.clone(), launch.lingers);
        self.end(|step| step.id == id && step.lingers).await;
        let (stop, ended, failure) =
            (CancellationToken::new(), CancellationToken::new(), Arc::new(OnceLock::new()));
        let failing = (!task.attributes.allow_failure).then(|| Arc::clone(&failure));
        let work = tokio::spawn(launch.run(task.attributes.timeout, stop.clone(), ended.clone(), failing));
        let _stop_on_drop = stop.clone().drop_guard();
        self.0.lock().push(Running { id, lingers, stop, ended: ended.clone(), failure, work, _stop_on_drop });
        ended
    }

    /// A background step that has failed stops the run as any other does.
    pub(super) fn failure(&self) -> Option<Halt> {
        let code = *self
            .0
            .lock()
            .iter()
            .filter(|step| !step.lingers)
            .find_map(|step| step.failure.get().copied())
            .as_ref()?;
        Some(Halt::failure(code, "Stopped: a background step failed.".to_owned()))
    }

    /// Ends the steps of the run in hand. Returns their results, and the first failure among them.
    pub(super) async fn collect(&self) -> (Vec<StepResult>, Option<Halt>) {
        let own: Vec<CancellationToken> = {
            let steps = self.0.lock();
            let own = || steps.iter().filter(|step| !step.lingers);
            own().for_each(|step| step.stop.cancel());
            own().map(|step| step.ended.clone()).collect()
        };
        futures_util::future::join_all(own.iter().map(CancellationToken::cancelled)).await;
        let failure = self.failure();
        (self.end(|step| !step.lingers).await, failure)
    }

    /// Stops it and waits for that. Its result is still collected with the others.
    pub(super) async fn end_one(&self, id: &str) {
        self.stop(id);
        let ended: Vec<_> =
            self.0.lock().iter().filter(|step| step.id == id).map(|step| step.ended.clone()).collect();
        futures_util::future::join_all(ended.iter().map(CancellationToken::cancelled)).await;
    }

    pub(super) async fn end_all(&self) {
        self.end(|_| true).await;
    }

    async fn end(&self, which: impl Fn(&Running) -> bool) -> Vec<StepResult> {
        let ending: Vec<Running> = self.0.lock().extract_if(.., |step| which(step)).collect();
        ending.iter().for_each(|step| step.stop.cancel());
        let mut results = Vec::new();
        for step in ending {
            results.extend(step.work.await);
        }
        results
    }
}

impl Launch {
    async fn run(
        self,
        timeout: Option<Duration>,
        stop: CancellationToken,
        ended: CancellationToken,
        failure: Option<Arc<OnceLock<u8>>>,
    ) -> StepResult {
        let Self { mut shell, controls, approved, mut result, listener, observer, front, masker, .. } = self;
        let (start, ended) = (Instant::now(), ended.drop_guard());
        let watched = masker.learn_script(&approved.proposal().script);
        let options = StepOptions { timeout, watched, ..StepOptions::default() };
        let end = run_until(&stop, &controls, shell.run_with(&approved, &options, observer)).await;
        result.duration = start.elapsed();
        let code = match end {
            Ok(end) if stop.is_cancelled() && end.ending == Ending::Interrupted => {
                result.stopped = true;
                0
            }
            Ok(end) => judge(&mut result, &end, timeout),
            Err(error) => {
                result.notes.push(error.message);
                error.exit.code()
            }
        };
        for (name, variable) in shell.state().variables.iter() {
            masker.learn_variable(name, variable);
        }
        result.output = masker.into_masked(listener.finish());
        failure.filter(|_| code != 0).inspect(|failure| _ = failure.set(code));
        front.report(&Event::StepFinished(Box::new(result.clone())));
        drop(ended);
        // Jobs that it started with `&` live as long as its shell.
        stop.cancelled().await;
        shell.close().await;
        result
    }
}
