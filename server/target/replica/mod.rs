//! What a rehearsal runs on: an overlay of this machine, or a copy of the working folder in a container.

mod change;
mod copy;
mod history;

use std::path::PathBuf;

pub use change::{Change, Form, Kind};
pub(super) use history::{Stamps, stamp};

use self::copy::Copy;
use self::history::History;
use super::container::Running;
use super::overlay::{Entrance, Overlay};
use super::{Engine, Invocation, Launch, Sandbox, Target};
use crate::error::Result;

#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// Where shells start.
    pub folder: PathBuf,
    /// Another folder that should be in view if at all possible.
    pub also: Option<PathBuf>,
    pub network: bool,
    /// Whether a step is expected to call `sudo`.
    pub root: bool,
}

/// How to enter a [`Replica`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum View {
    Machine(Entrance),
    Container(Box<Running>),
}

pub struct Replica {
    body: Body,
    history: History,
}

enum Body {
    Machine(Box<Overlay>),
    Container(Box<Copy>),
}

/// A look at a replica between two steps.
pub(super) struct Survey {
    pub stamps: Stamps,
    /// What was refused since the last look that a real run would have been allowed.
    pub gaps: Vec<String>,
}

impl View {
    pub(super) fn launch(&self, bash: &Invocation<'_>) -> Result<Launch> {
        match self {
            Self::Machine(entrance) => Ok(entrance.launch(bash)?.with_invocation(bash)),
            Self::Container(container) => container.launch(bash),
        }
    }
}

impl Replica {
    /// Of the container that a real run would use, if it would use one, and else of this machine.
    pub async fn open(usual: &Target, needs: &Needs, progress: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        let body = match usual {
            Target::Sandbox(sandbox) if sandbox.engine != Engine::Bwrap => {
                // A setting that opens a sandbox's network does not open a rehearsal's.
                let sandbox = Sandbox { network: needs.network, ports: Vec::new(), ..sandbox.clone() };
                Body::Container(Box::new(Copy::start(&sandbox, progress).await?))
            }
            _ => Body::Machine(Box::new(Overlay::create(needs).await?)),
        };
        let mut replica = Self { body, history: History::default() };
        replica.history = History::starting_from(replica.survey().await?.stamps);
        Ok(replica)
    }

    /// Whether this machine can be rehearsed, and if not, the cause and the remedy.
    pub async fn probe(folder: PathBuf) -> Result<()> {
        Overlay::create(&Needs { folder, ..Needs::default() }).await?.changes().await;
        Ok(())
    }

    pub fn view(&self) -> View {
        match &self.body {
            Body::Machine(overlay) => View::Machine(overlay.entrance()),
            Body::Container(copy) => View::Container(Box::new(copy.running())),
        }
    }

    /// The image that it shows, if not this machine.
    pub fn image(&self) -> Option<String> {
        match &self.body {
            Body::Machine(_) => None,
            Body::Container(copy) => Some(copy.running().sandbox.image),
        }
    }

    /// This machine's folders and files that are not in view.
    pub fn hidden(&self) -> Vec<PathBuf> {
        self.overlay().map(Overlay::hidden).unwrap_or_default()
    }

    /// Whether every attempt to connect was seen.
    pub fn sees_connections(&self) -> bool {
        self.overlay().is_none_or(Overlay::is_watched)
    }

    /// Whether a step called `sudo` although [`Needs::root`] was false. Ask before [`Replica::changes`].
    pub fn lacks_root(&self) -> bool {
        self.overlay().is_some_and(Overlay::lacks_root)
    }

    /// Puts what has changed since the last call down to `step`, and says what that step was refused.
    pub async fn step_ended(&mut self, step: usize) -> Result<Vec<String>> {
        let Survey { stamps, mut gaps } = self.survey().await?;
        self.history.record(step, stamps);
        gaps.sort();
        gaps.dedup();
        Ok(gaps)
    }

    /// Ends the replica. The files that the changes point to last until it is dropped.
    pub async fn changes(&mut self) -> Result<Vec<Change>> {
        let mut changes = match &mut self.body {
            Body::Machine(overlay) => overlay.changes().await,
            Body::Container(copy) => copy.changes().await?,
        };
        changes.iter_mut().for_each(|change| change.steps = self.history.steps_of(change));
        changes.sort_by(|a, b| (a.path.parent(), &a.path).cmp(&(b.path.parent(), &b.path)));
        Ok(changes)
    }

    async fn survey(&mut self) -> Result<Survey> {
        match &mut self.body {
            Body::Machine(overlay) => Ok(overlay.survey()),
            Body::Container(copy) => copy.survey().await,
        }
    }

    fn overlay(&self) -> Option<&Overlay> {
        match &self.body {
            Body::Machine(overlay) => Some(overlay),
            Body::Container(_) => None,
        }
    }
}
