//! What mdstep and its helper agree on: the helper's arguments, and where things are in the scratch folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// First arguments that make the binary a helper.
pub const HOLD: &str = "--hold-rehearsal";
pub const ENTER: &str = "--enter-rehearsal";

pub struct Plan {
    pub scratch: PathBuf,
    pub network: bool,
    /// Whether an ordinary user's view is made ready for `sudo`, which takes a walk through the system's folders.
    pub act_as_root: bool,
    pub layers: Vec<Layer>,
}

#[derive(Clone)]
pub struct Layer {
    pub host: PathBuf,
    pub upper: PathBuf,
    pub work: PathBuf,
}

impl Layer {
    pub fn new(scratch: &Path, number: usize, host: &Path) -> Self {
        let [upper, work] = ["upper", "work"].map(|name| scratch.join(format!("{name}{number}")));
        Self { host: host.to_owned(), upper, work }
    }
}

impl Plan {
    pub fn arguments(&self) -> Vec<OsString> {
        let start = [HOLD.into(), self.scratch.clone().into()];
        let switches = [self.network, self.act_as_root].map(|is_on| is_on.to_string().into());
        start
            .into_iter()
            .chain(switches)
            .chain(self.layers.iter().map(|layer| layer.host.clone().into()))
            .collect()
    }

    #[cfg(target_os = "linux")]
    pub fn from_arguments(arguments: &[OsString]) -> Option<Self> {
        let [scratch, network, act_as_root, hosts @ ..] = arguments else { return None };
        let layer = |(number, host): (usize, &OsString)| Layer::new(scratch.as_ref(), number, host.as_ref());
        Some(Self {
            scratch: scratch.into(),
            network: network == "true",
            act_as_root: act_as_root == "true",
            layers: hosts.iter().enumerate().map(layer).collect(),
        })
    }
}

/// Whether this process may mount without a user namespace. Root in a container often may not.
#[cfg(target_os = "linux")]
pub fn is_privileged() -> bool {
    use rustix::thread::{CapabilitySet, capabilities};
    let may_mount = capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::SYS_ADMIN));
    may_mount && rustix::process::geteuid().is_root()
}

/// The view's `/`.
pub fn root(scratch: &Path) -> PathBuf {
    scratch.join("root")
}

/// The watcher's sightings, one a line.
pub fn log(scratch: &Path) -> PathBuf {
    scratch.join("sightings")
}

/// The folders that this user cannot enter, each ended by a NUL. It exists in a view that is ready for `sudo`.
pub fn closed_list(scratch: &Path) -> PathBuf {
    scratch.join("closed")
}

/// Where an absolute `path` is, if `root` is taken for `/`.
pub fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}
