//! A copy-on-write view of this machine, made of the kernel's overlays and namespaces.
//!
//! The view's root is a scratch folder. Each subtree that holds no mount is overlaid on it, and everything else is hidden.
//! No folder is ever bound: a Unix socket refuses connections through an overlay, but accepts them through a bind.

mod changes;
#[cfg(target_os = "linux")]
pub(super) mod helper;
mod layout;
mod plan;
mod sightings;
mod stamps;

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::layout::Layout;
use self::plan::Plan;
use self::sightings::Sighting;
use super::keeper::Keeper;
use super::replica::{Change, Needs, Survey};
use super::scratch::Scratch;
use super::{Invocation, Launch, last_line, obstacle, sudo};
use crate::error::{Error, Result};

const SCRATCH_PREFIX: &str = "mdstep-rehearsal-";
const USE_A_CONTAINER: &str =
    "To rehearse on a copy in a container instead, add --sandbox docker or --sandbox podman.";
/// Folders and mounts may come and go between the look at the machine and the mounting.
const TRIES: usize = 5;
const ENDING_TIME: Duration = Duration::from_secs(10);

/// How to enter an [`Overlay`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entrance {
    holder: u32,
    scratch: PathBuf,
}

pub struct Overlay {
    /// Before the scratch folder, so that it is let go first.
    keeper: Option<Keeper>,
    _scratch: Scratch,
    layout: Layout,
    entrance: Entrance,
    network: bool,
    /// The owners and groups that steps gave to files, where that could only be pretended.
    owners: BTreeMap<PathBuf, (Option<u32>, Option<u32>)>,
    is_watched: bool,
}

impl Entrance {
    /// Up to and including bash; its arguments follow.
    pub(super) fn launch(&self, bash: &Invocation<'_>) -> Result<Launch> {
        let mut launch = Launch::new(own_program()).with([plan::ENTER, &self.holder.to_string()]);
        launch.set("PATH", sudo::path_with_tools());
        let folder = std::path::absolute(bash.folder).unwrap_or_else(|_| bash.folder.to_owned());
        launch.set("PWD", &folder);
        Ok(launch.with([&self.scratch, &folder, &bash.local_bash()?]))
    }
}

impl Overlay {
    pub async fn create(needs: &Needs) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::unavailable(format!(
                "Only Linux has the overlays that rehearse this machine. {USE_A_CONTAINER}"
            )));
        }
        let mut attempt = Self::try_create(needs).await;
        for _ in 1..TRIES {
            if attempt.is_err() {
                attempt = Self::try_create(needs).await;
            }
        }
        attempt.map_err(|reason| {
            let cause =
                obstacle::to_namespaces(&own_program(), &reason).or_else(|| obstacle::to_overlays(&reason));
            let cause = cause.map(|cause| cause + "\n").unwrap_or_default();
            Error::unavailable(format!(
                "This machine cannot be rehearsed: {}.\n{cause}{USE_A_CONTAINER}",
                last_line(&reason)
            ))
        })
    }

    async fn try_create(needs: &Needs) -> Result<Self, String> {
        let failed = |error: std::io::Error| format!("cannot fill a temporary folder: {error}");
        let mounts = layout::read_mounts().map_err(|error| format!("cannot read /proc: {error}"))?;
        let scratch = Scratch::create(&layout::scratch_place(&mounts), SCRATCH_PREFIX).map_err(failed)?;
        let usual = [
            Some(needs.folder.clone()),
            std::env::home_dir(),
            Some("/var/tmp".into()),
            Some(std::env::temp_dir()),
        ];
        // Programs on PATH must be found even where most of the temporary folder is hidden.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let programs = std::env::split_paths(&path).filter(|folder| folder.starts_with("/tmp"));
        let wanted: Vec<PathBuf> =
            usual.into_iter().flatten().chain(needs.also.clone()).chain(programs).collect();
        let layout = Layout::build(scratch.path(), mounts, &wanted).map_err(failed)?;
        let act_as_root = needs.root && !rustix::process::geteuid().is_root();
        if act_as_root {
            let ended = |folder: &PathBuf| [folder.as_os_str().as_bytes(), b"\0"].concat();
            let list: Vec<u8> = layout.closed.iter().flat_map(ended).collect();
            std::fs::write(plan::closed_list(scratch.path()), list).map_err(failed)?;
        }
        let plan = Plan {
            scratch: layout.scratch.clone(),
            network: needs.network,
            act_as_root,
            layers: layout.layers.clone(),
        };
        let keeper = Keeper::start(&Launch::new(own_program()).with(plan.arguments())).await?;
        Ok(Self {
            entrance: Entrance { holder: keeper.pid, scratch: plan.scratch },
            keeper: Some(keeper),
            _scratch: scratch,
            layout,
            network: needs.network,
            owners: BTreeMap::new(),
            is_watched: true,
        })
    }

    pub fn entrance(&self) -> Entrance {
        self.entrance.clone()
    }

    /// What is not in view, because it is a mount that cannot be overlaid or lies beside one.
    pub fn hidden(&self) -> Vec<PathBuf> {
        self.layout.hidden.iter().cloned().collect()
    }

    pub fn is_watched(&self) -> bool {
        self.is_watched
    }

    /// Whether a step called `sudo` in a view that was not made ready for it.
    pub fn lacks_root(&self) -> bool {
        let root = PathBuf::from(format!("/proc/{}/root", self.entrance.holder));
        plan::below(&root, Path::new(sudo::USED)).exists()
            && !plan::closed_list(&self.layout.scratch).exists()
    }

    pub(super) fn survey(&mut self) -> Survey {
        let mut gaps = Vec::new();
        for sighting in sightings::take(&plan::log(&self.layout.scratch)) {
            gaps.extend(sighting.gap(self.network));
            match sighting {
                Sighting::Owner { path, user, group } => {
                    let owner = self.owners.entry(path.into()).or_default();
                    *owner = (user.or(owner.0), group.or(owner.1));
                }
                Sighting::Unwatched => self.is_watched = false,
                _ => {}
            }
        }
        Survey { stamps: stamps::take(&self.layout, &self.owners), gaps }
    }

    /// Ends all that runs in the view, and says how it differs from the machine.
    pub(super) async fn changes(&mut self) -> Vec<Change> {
        if let Some(keeper) = self.keeper.take() {
            keeper.release(ENDING_TIME).await;
        }
        changes::find(&self.layout, &self.owners)
    }
}

/// The second name still works after an upgrade has replaced the file.
fn own_program() -> PathBuf {
    let named = std::env::current_exe().ok().filter(|path| path.exists());
    named.unwrap_or_else(|| format!("/proc/{}/exe", std::process::id()).into())
}
