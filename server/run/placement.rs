//! Decides where each step runs. A step for another host never runs here by accident.

use super::agenda::Item;
use super::flow::Run;
use super::task::Task;
use crate::error::{Error, Result};
use crate::target::Target;

const LOCAL: &str = "local";

impl Run<'_> {
    pub(super) async fn place_tasks(&mut self) -> Result<()> {
        self.session.memory.lock().hosts.extend(self.request.options.hosts.clone());
        if let Target::Sandbox(sandbox) = &mut self.target {
            sandbox.network |= !sandbox.network_forbidden && self.session.memory.lock().network_granted;
        }
        let mut items = std::mem::take(&mut self.agenda.items);
        for item in &mut items {
            if let Item::Task(task) = item {
                self.place(task).await?;
            }
        }
        self.agenda.items = items;
        Ok(())
    }

    pub(super) async fn place(&self, task: &mut Task) -> Result<()> {
        let label = task.source(self.document).and_then(|step| step.host.as_ref());
        let Some(name) = task.attributes.ssh.as_ref().or(label) else {
            task.target = self.target.clone();
            return Ok(());
        };
        let mapped = self.session.memory.lock().hosts.get(name).cloned();
        let destination = match mapped {
            Some(destination) => destination,
            None if task.attributes.ssh.is_some() && matches!(self.target, Target::Sandbox(_)) => {
                self.front.warn(&format!(
                    "Ignored ssh={name} on {}: a document cannot leave a sandbox.",
                    task.step
                ));
                LOCAL.to_owned()
            }
            None if task.attributes.ssh.is_some() || self.request.options.dry_run => name.clone(),
            // A rehearsal leaves such steps out, so there is nothing to ask.
            None if matches!(self.target, Target::Overlay(_)) => name.clone(),
            None => self.ask_for_host(name, task).await?,
        };
        task.target = match &self.target {
            _ if destination != LOCAL => Target::ssh(&destination)?,
            Target::Ssh(_) => Target::Local,
            here => here.clone(),
        };
        Ok(())
    }

    async fn ask_for_host(&self, label: &str, task: &Task) -> Result<String> {
        if !self.front.attended() {
            return Err(Error::bad_input(format!(
                "Line {}: {} belongs to the host \"{label}\". Say where it runs with --host {label}=DESTINATION or \
                 --host {label}={LOCAL}.",
                task.step.line, task.step
            )));
        }
        let title = format!(
            "Steps for the host \"{label}\" follow. Where do they run (an ssh destination, or {LOCAL})?"
        );
        let answer = self.front.line(&title, Some(label), false).await.ok_or_else(Error::interrupted)?;
        let destination = if answer.trim().is_empty() { label } else { answer.trim() }.to_owned();
        self.session.memory.lock().hosts.insert(label.to_owned(), destination.clone());
        Ok(destination)
    }
}
