//! Decides where each step runs. A step for another host never runs here by accident.

use std::collections::BTreeMap;
use std::path::Path;

use super::task::Task;
use crate::config::{Engine, Settings};
use crate::document::{Document, FrontMatter};
use crate::error::{Error, Result};
use crate::front::{Detail, Front};
use crate::gate::{Origin, Placement, Site};
use crate::target::Target;

const LOCAL: &str = "local";

/// What the user has said about places, which outlasts a run.
#[derive(Default)]
pub(super) struct Hosts {
    /// Labels and their destinations, or `local`.
    destinations: BTreeMap<String, String>,
    is_network_granted: bool,
}

pub(super) struct Places<'a> {
    /// Where steps run unless they belong to another host.
    usual: Target,
    hosts: &'a mut Hosts,
}

impl<'a> Places<'a> {
    pub fn new(usual: Target, hosts: &'a mut Hosts) -> Self {
        let mut places = Self { usual, hosts };
        places.open_network_if_granted();
        places
    }

    pub fn usual(&self) -> &Target {
        &self.usual
    }

    pub fn destinations(&self) -> &BTreeMap<String, String> {
        &self.hosts.destinations
    }

    pub fn map(&mut self, destinations: &BTreeMap<String, String>) {
        self.hosts.destinations.extend(destinations.clone());
    }

    pub fn grant_network(&mut self) {
        self.hosts.is_network_granted = true;
        self.open_network_if_granted();
    }

    /// A rehearsal reaches no other host, and leaves its steps out.
    pub fn is_out_of_reach(&self, task: &Task) -> bool {
        self.usual.site() == Site::Rehearsal && task.target != self.usual
    }

    /// As far as that is known with no question: a label that is not mapped stands for itself.
    pub fn foresee(&self, task: &mut Task) -> Result<()> {
        if let Some(doubt) = &task.attributes.place_doubt {
            return Err(Error::bad_input(format!(
                "Line {}: {} does not run. {doubt}",
                task.step.line, task.step
            )));
        }
        let follows_logins = matches!(self.usual, Target::Local | Target::Ssh(_));
        if let Some(label) = task.nesting.shorten(&self.hosts.destinations, follows_logins) {
            task.label = Some(label);
        }
        let destination = match task.host() {
            None => task
                .presumed
                .as_ref()
                .and_then(|label| self.hosts.destinations.get(label))
                .map(String::as_str)
                .filter(|to| *to != LOCAL),
            Some(name) => match self.hosts.destinations.get(name) {
                Some(destination) => Some(destination.as_str()),
                None if self.is_kept_in_sandbox(task) => None,
                None => Some(name),
            },
        };
        task.target = match (destination, &self.usual) {
            (Some(LOCAL), Target::Ssh(_)) => Target::Local,
            (None | Some(LOCAL), usual) => usual.clone(),
            (Some(destination), _) => Target::ssh(destination)?,
        };
        // A click showed the script, but not where the document sends it.
        task.is_requested &= task.placement() == Placement::at(self.usual.site());
        Ok(())
    }

    /// Asks about a label that is not mapped yet.
    pub async fn settle(&mut self, task: &mut Task, front: &dyn Front) -> Result<()> {
        if let Some(label) = self.unmapped_label(task) {
            let destination = ask_for_host(&label, task, front).await?;
            self.hosts.destinations.insert(label, destination);
        }
        self.foresee(task)
    }

    /// Asks a person, once, whether the one machine that a guide speaks of is this one.
    pub async fn confirm(&mut self, task: &Task, front: &dyn Front) -> Result<()> {
        let is_open =
            |label: &&String| self.usual == Target::Local && !self.hosts.destinations.contains_key(*label);
        let Some(label) = task.presumed.as_ref().filter(is_open) else { return Ok(()) };
        let title = format!("The guide's steps are meant for \"{label}\". Is that this machine?");
        let is_here =
            front.choose(&title, Detail::None, &["Yes", "No"]).await.ok_or_else(Error::interrupted)? == 0;
        let destination = if is_here { LOCAL.to_owned() } else { ask_for_host(label, task, front).await? };
        self.hosts.destinations.insert(label.clone(), destination);
        Ok(())
    }

    /// The places of the guide's steps, as far as they are known.
    pub fn every_target(&self, document: &Document) -> Vec<Target> {
        let mut targets = vec![self.usual.clone()];
        for index in 0..document.steps.len() {
            let mut task = Task::of_step(document, index, Origin::Document);
            if self.foresee(&mut task).is_ok() && !targets.contains(&task.target) {
                targets.push(task.target);
            }
        }
        targets
    }

    pub fn warning(&self, task: &Task) -> Option<String> {
        let name =
            task.attributes.ssh.as_ref().filter(|name| !self.hosts.destinations.contains_key(*name))?;
        self.is_kept_in_sandbox(task)
            .then(|| format!("Ignored ssh={name} on {}: a document cannot leave a sandbox.", task.step))
    }

    /// Goes back to where the run that is resumed was. Settings that name another place are an error.
    pub fn return_to(
        &mut self,
        site: &Site,
        settings: &Settings,
        front_matter: &FrontMatter,
        folder: &Path,
    ) -> Result<()> {
        let now = self.usual.site();
        let mut settings = settings.clone();
        if now == Site::Local || matches!((&now, site), (Site::Sandbox(_), Site::Sandbox(_))) {
            settle_on(site, &mut settings)?;
        }
        self.usual = Target::choose(&settings, front_matter, folder)?;
        if self.usual.site().id() == site.id() {
            return Ok(());
        }
        Err(Error::bad_input(format!(
            "The last run was on {site}, and this one would be on {}. Resume it where it was, or run without --resume.",
            self.usual.label()
        )))
    }

    fn unmapped_label(&self, task: &Task) -> Option<String> {
        let is_askable = task.attributes.ssh.is_none() && self.usual.site() != Site::Rehearsal;
        task.nesting
            .login()
            .or(task.host())
            .filter(|label| is_askable && !self.hosts.destinations.contains_key(*label))
            .map(str::to_owned)
    }

    fn is_kept_in_sandbox(&self, task: &Task) -> bool {
        task.attributes.ssh.is_some() && matches!(self.usual, Target::Sandbox(_))
    }

    fn open_network_if_granted(&mut self) {
        if let Target::Sandbox(sandbox) = &mut self.usual {
            sandbox.network |= self.hosts.is_network_granted && !sandbox.network_forbidden;
        }
    }
}

async fn ask_for_host(label: &str, task: &Task, front: &dyn Front) -> Result<String> {
    if !front.attended() {
        return Err(Error::bad_input(format!(
            "Line {}: {} belongs to the host \"{label}\". Say where it runs with --host {flag}=DESTINATION or \
             --host {flag}={LOCAL}.",
            task.step.line,
            task.step,
            flag = crate::text::shell_quote(label)
        )));
    }
    let title =
        format!("Steps for the host \"{label}\" follow. Where do they run (an ssh destination, or {LOCAL})?");
    let answer = front.line(&title, Some(label), false).await.ok_or_else(Error::interrupted)?;
    Ok(if answer.trim().is_empty() { label } else { answer.trim() }.to_owned())
}

/// Makes the settings lead to `site`, as far as they say nothing else.
pub fn settle_on(site: &Site, settings: &mut Settings) -> Result<()> {
    match site {
        Site::Ssh(destination) => settings.ssh_destination = Some(destination.clone()),
        Site::Sandbox(was) => {
            settings.sandbox_type = settings.sandbox_type.or(Engine::named(&was.engine)?);
            settings.sandbox_image = settings.sandbox_image.take().or_else(|| was.image.clone());
            settings.sandbox_workdir = settings.sandbox_workdir.take().or_else(|| was.workdir.clone());
            settings.sandbox_network |= was.network;
            settings.sandbox_writable_workdir |= was.writable;
            if settings.sandbox_ports.is_empty() {
                settings.sandbox_ports.clone_from(&was.ports);
            }
        }
        Site::Local | Site::Rehearsal => {}
    }
    Ok(())
}
