//! Names that tell which mdstep made a container, so that a later one can clear up after it.

use std::os::unix::fs::MetadataExt;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use crate::text;

/// Tells apart the places whose process ids mean different things.
pub fn machine() -> String {
    let namespace = std::fs::metadata("/proc/self/ns/pid").map_or(0, |metadata| metadata.ino());
    let machine = format!("{:?} {namespace}", rustix::system::uname().nodename());
    text::sha256(machine)[..16].to_owned()
}

/// `PREFIX-PID-`, to which something random is added.
pub fn name_start(prefix: &str) -> String {
    format!("{prefix}-{}-", std::process::id())
}

/// Whether a name was made from `prefix` by a process that no longer runs.
pub fn is_orphan(name: &str, prefix: &str) -> bool {
    let owner = || name.strip_prefix(prefix)?.strip_prefix('-')?.split_once('-')?.0.parse().ok();
    owner().and_then(Pid::from_raw).is_some_and(|owner| test_kill_process(owner) == Err(Errno::SRCH))
}
