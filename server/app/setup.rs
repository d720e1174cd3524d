//! Where a command's settings come from, and what is made of them.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::audit::{Policy, Profile};
use crate::config::{Engine, Settings, Sources};
use crate::document::FrontMatter;
use crate::error::Result;
use crate::front::{Event, Front, SharedFront};
use crate::gate::Site;
use crate::plan::Assistant;
use crate::secrets::Masker;
use crate::target::{Target, inventory};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    sources: Sources,
    picked: Option<PickedTarget>,
    /// Read once, since a settings file may be a pipe.
    #[serde(skip)]
    loaded: OnceLock<Arc<Settings>>,
}

/// A target that was chosen from a menu, which beats the settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum PickedTarget {
    Sandbox(Engine),
    Ssh(String),
    /// That of a run which is being taken up again.
    Earlier(Site),
}

impl Setup {
    pub fn new(sources: Sources, picked: Option<PickedTarget>) -> Self {
        Self { sources, picked, loaded: OnceLock::new() }
    }

    pub fn folder(&self) -> &Path {
        &self.sources.folder
    }

    pub fn picked(&self) -> Option<&PickedTarget> {
        self.picked.as_ref()
    }

    pub fn has_flags(&self) -> bool {
        !self.sources.flags.is_empty()
    }

    /// Takes over the flags of an `earlier` command unless it has its own, and the target that was picked.
    pub fn follow(&mut self, earlier: Option<&Self>, picked: Option<PickedTarget>) {
        let mut sources = self.sources.clone();
        if let Some(earlier) = earlier {
            sources.env_file = sources.env_file.or_else(|| earlier.sources.env_file.clone());
            if !self.has_flags() {
                sources.flags.clone_from(&earlier.sources.flags);
            }
        }
        *self = Self::new(sources, picked);
    }

    pub fn forget_flags(&mut self) {
        *self = Self::new(Sources { flags: Vec::new(), ..self.sources.clone() }, None);
    }

    /// Their warnings are the caller's to show.
    pub fn settings(&self) -> Result<Arc<Settings>> {
        if let Some(settings) = self.loaded.get() {
            return Ok(Arc::clone(settings));
        }
        let mut settings = Settings::load(&self.sources)?;
        match self.picked.clone() {
            Some(PickedTarget::Sandbox(engine)) => {
                (settings.sandbox_type, settings.ssh_destination) = (Some(engine), None)
            }
            Some(PickedTarget::Ssh(host)) => {
                (settings.sandbox_type, settings.ssh_destination) = (None, Some(host))
            }
            Some(PickedTarget::Earlier(site)) => crate::run::settle_on(&site, &mut settings)?,
            None => {}
        }
        Ok(Arc::clone(self.loaded.get_or_init(|| Arc::new(settings))))
    }

    /// Also tells `front` what was ignored in it and in the settings.
    pub fn policy(&self, default: Profile, front: &dyn Front) -> Result<Arc<Policy>> {
        let settings = self.settings()?;
        let (policy, warnings) = settings.policy(default)?;
        for warning in settings.warnings.iter().cloned().chain(warnings) {
            front.report(&Event::Notice(warning));
        }
        Ok(Arc::new(policy))
    }

    /// Of several hosts, the first stands for all.
    pub fn target(&self, front_matter: &FrontMatter) -> Result<Target> {
        let mut settings = self.settings()?;
        if let Some(hosts) = settings.ssh_destination.clone().filter(|hosts| inventory::names_several(hosts))
        {
            let first = hosts.split(',').find(|host| !host.starts_with('@'));
            Arc::make_mut(&mut settings).ssh_destination = first.map(str::to_owned);
        }
        Target::choose(&settings, front_matter, self.folder())
    }

    /// It needs a provider only once it is asked something that the cache does not know.
    pub fn assistant(
        &self,
        front_matter: &FrontMatter,
        masker: Masker,
        front: SharedFront,
    ) -> Result<Assistant> {
        Ok(Assistant::new(self.settings()?, self.target(front_matter)?, masker, front))
    }
}
