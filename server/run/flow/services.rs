//! Starts a service, waits until it is ready, and stops it when the guide is done with it.

use std::sync::Arc;

use super::Run;
use crate::error::{Error, Exit};
use crate::front::{Detail, Outcome, StepResult};
use crate::gate::Approved;
use crate::run::agenda::Visit;
use crate::run::background::Launch;
use crate::run::halt::{Flow, Halt};
use crate::run::readiness::{Readied, Readiness};
use crate::run::task::Task;
use crate::shell::Controls;

impl Run<'_> {
    pub(super) async fn start_service(&mut self, task: &Task, approved: Approved) -> Flow {
        let service = task.source(&self.guide.document).and_then(|step| step.service()).unwrap_or_default();
        let (controls, login) = (Controls::default(), self.listener(""));
        let shell = self.shells.on(&task.target)?.shell.sibling(controls.clone(), login.observer()).await?;
        let (result, lingers) = (self.announce(task, &approved), self.request.selection.is_single());
        let is_glimpse = service.follows_log && !lingers && !self.is_attended();
        if lingers {
            let notes = vec!["It was started in the background.".to_owned()];
            self.record.log(&mut StepResult { notes, ..result.clone() });
        } else if !self.agenda.has_steps() && !self.is_attended() && !is_glimpse {
            self.front.warn(&format!("No step follows {}, so it ends with the run.", task.step));
        }
        let (listener, readiness) = (self.listener(&task.step.id), Readiness::new(service, shell.activity()));
        let observer = readiness.overhear(listener.observer());
        let (front, masker) = (Arc::clone(&self.front), self.engine.masker().clone());
        let background = self.engine.background();
        let launch = Launch { shell, controls, approved, result, listener, observer, front, masker, lingers };
        let ended = background.start(task, launch).await;

        // Nothing follows one that was asked for by itself, and its run must not hold up the next.
        let waiting = ended.run_until_cancelled(readiness.wait(task.attributes.timeout.is_none()));
        let readied = if lingers {
            None
        } else {
            self.cancel.run_until_cancelled(waiting).await.ok_or_else(Halt::quit)?
        };
        match readied {
            Some(Readied::Never(ready)) => {
                let reason = format!(
                    "Stopped: {} was not ready in time: \"{ready}\" never came. Give it a longer `timeout`.",
                    task.step.with_line()
                );
                return Err(Error::new(Exit::Timeout, reason).into());
            }
            Some(Readied::Ready(_)) if is_glimpse => background.end_one(&task.step.id).await,
            Some(Readied::Ready(ports)) => {
                let ports: String = ports.iter().map(|port| format!(", on port {port}")).collect();
                self.front.info(&format!("Ready: {}{ports}.", task.step));
            }
            None => background.failure().map_or(Ok(()), Err)?,
        }
        self.settle(task, Outcome::Unknown);
        Ok(())
    }

    /// Those that the prose says to stop, somewhere before this task.
    pub(super) async fn stop_services_before(&self, task: &Task) {
        let (document, running) = (&self.guide.document, self.engine.background().steps());
        let Some(next) =
            task.source(document).filter(|_| !running.is_empty() && !self.request.selection.is_single())
        else {
            return;
        };
        for step in document.steps.iter().filter(|step| running.contains(&step.id)) {
            if step.service().and_then(|service| service.stops_at).is_some_and(|at| at < next.span.start) {
                self.engine.background().end_one(&step.id).await;
            }
        }
    }

    /// A guide that ends by starting a server means it to be used.
    pub(super) async fn hold_for_last_service(&self) -> Flow {
        let last = self.agenda.last().map(|index| self.task_of(&Visit::of(index)).step);
        let is_held = self.is_attended() && !self.request.selection.is_single();
        if let Some(last) = last.filter(|last| is_held && self.engine.background().steps().contains(&last.id))
        {
            let title = format!("The last step, {}, is still running.", last.title());
            self.front.choose(&title, Detail::None, &["Stop it and end the run"]).await;
        }
        Ok(())
    }
}
