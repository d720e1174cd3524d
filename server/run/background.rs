//! Steps that keep running, each in a shell of its own, while the run goes on.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::execution::{judge, run_until};
use super::flow::{Flow, Halt, Run};
use super::task::Task;
use super::{Event, Outcome, Session, StepResult};
use crate::error::Error;
use crate::gate::Approved;
use crate::shell::{Controls, Ending};

/// The next step waits this long, so that a server has begun to start and a typo is seen at once.
const HEAD_START: Duration = Duration::from_millis(150);

pub(super) struct Background {
    id: String,
    /// Asked for by itself in an editor, so it outlives that run.
    lingers: bool,
    stop: CancellationToken,
    ended: CancellationToken,
    /// Its exit code, once it has failed by itself.
    failure: Arc<OnceLock<u8>>,
    /// Its result, and the exit code that it gives the run.
    work: JoinHandle<(StepResult, u8)>,
    _stop_on_drop: DropGuard,
}

impl Session {
    /// The ids of the background steps that are running.
    pub fn background_steps(&self) -> Vec<String> {
        self.background
            .lock()
            .iter()
            .filter(|step| !step.ended.is_cancelled())
            .map(|step| step.id.clone())
            .collect()
    }

    pub fn stop_background(&self, step_id: &str) {
        self.background.lock().iter().filter(|step| step.id == step_id).for_each(|step| step.stop.cancel());
    }

    pub(super) async fn end_background(&self, which: impl Fn(&Background) -> bool) -> Vec<(StepResult, u8)> {
        let ending: Vec<Background> = self.background.lock().extract_if(.., |step| which(step)).collect();
        ending.iter().for_each(|step| step.stop.cancel());
        let mut results = Vec::new();
        for step in ending {
            results.extend(step.work.await);
        }
        results
    }
}

impl Run<'_> {
    pub(super) fn is_in_background(&self, task: &Task) -> bool {
        task.attributes.background && self.session.background_steps().contains(&task.step.id)
    }

    /// A background step that has failed stops the run as any other does, at the next step.
    pub(super) fn check_background(&self) -> Flow {
        let background = self.session.background.lock();
        let mut own = background.iter().filter(|step| !step.lingers);
        let stop = |&code: &u8| Halt::failure(code, "Stopped: a background step failed.".to_owned());
        own.find_map(|step| step.failure.get()).map(stop).map_or(Ok(()), Err)
    }

    pub(super) async fn start_in_background(&mut self, task: &Task, approved: Approved) -> Flow {
        self.session.end_background(|step| step.id == task.step.id && step.lingers).await;
        let live = self
            .live_shell(&task.target)
            .ok_or_else(|| Error::unavailable("The shell has ended. Run the step again."))?;
        let (controls, login) = (Controls::default(), self.recorder(""));
        let mut shell = live.shell.sibling(controls.clone(), login.observer()).await?;

        let mut result = self.announce(task, &approved);
        let (stop, ended) = (CancellationToken::new(), CancellationToken::new());
        let (recorder, front, masker) =
            (self.recorder(&task.step.id), Arc::clone(&self.front), self.session.masker());
        let (timeout, allow_failure) = (task.attributes.timeout, task.attributes.allow_failure);
        if self.is_single() {
            self.log(&mut StepResult {
                notes: vec!["It was started in the background.".to_owned()],
                ..result.clone()
            });
        }
        let (stopping, ending) = (stop.clone(), ended.clone());
        let failure = Arc::new(OnceLock::new());
        let failing = Arc::clone(&failure);
        let work = tokio::spawn(async move {
            let start = Instant::now();
            let end =
                run_until(&stopping, &mut shell, &controls, &approved, timeout, recorder.observer()).await;
            result.duration = start.elapsed();
            let code = match end {
                Ok(end) if stopping.is_cancelled() && end.ending == Ending::Interrupted => {
                    result.stopped = true;
                    0
                }
                Ok(end) => judge(&mut result, &end, timeout),
                Err(error) => {
                    result.notes.push(error.message);
                    error.exit.code()
                }
            };
            for (name, variable) in &shell.state().variables {
                masker.add_variable(name, variable.value.as_deref().unwrap_or_default());
            }
            result.output = masker.into_masked(recorder.finish());
            let code = if allow_failure { 0 } else { code };
            if code != 0 {
                let _ = failing.set(code);
            }
            ending.cancel();
            front.report(Event::StepFinished(&result));
            // Jobs that it started with `&` live as long as its shell.
            stopping.cancelled().await;
            shell.close().await;
            (result, code)
        });
        if !self.is_single() && self.agenda.tasks().next().is_none() {
            self.front.warn(&format!("No step follows {}, so it ends at once with the run.", task.step));
        }
        let _ = tokio::time::timeout(HEAD_START, ended.cancelled()).await;
        let (id, lingers, _stop_on_drop) =
            (task.step.id.clone(), self.is_single(), stop.clone().drop_guard());
        self.session.background.lock().push(Background {
            id,
            lingers,
            stop,
            ended,
            failure,
            work,
            _stop_on_drop,
        });
        self.settle(task, Outcome::Unknown);
        Ok(())
    }

    /// Ends this run's background steps, and returns the exit code of the first that failed by itself.
    pub(super) async fn collect_background(&mut self) -> Option<u8> {
        let mut failure = None;
        for (mut result, code) in self.session.end_background(|step| !step.lingers).await {
            self.log(&mut result);
            self.summary.results.push(result);
            failure = failure.or((code != 0).then_some(code));
        }
        failure
    }
}
