//! Makes the view's namespaces, and is their first process until its input closes. Its end ends all that runs in them.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};

use rustix::process::{self, Signal};
use rustix::thread::UnshareFlags;

use super::skeleton::Skeleton;
use super::{doing, mounts, sys};
use crate::target::overlay::plan::{self, Plan};

pub fn main(arguments: &[OsString]) -> io::Result<u8> {
    let plan = Plan::from_arguments(arguments).ok_or(io::ErrorKind::InvalidInput)?;
    let is_privileged = plan::is_privileged();
    // Read first: inside a user namespace, owners and permissions look different.
    let skeleton = Skeleton::survey(&plan);
    if !is_privileged {
        doing("make a user namespace", become_capable())?;
    }
    let mut namespaces =
        UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC | UnshareFlags::NEWUTS;
    namespaces.set(UnshareFlags::NEWNET, !plan.network);
    namespaces.set(UnshareFlags::NEWCGROUP, fs::exists("/proc/self/ns/cgroup")?);
    doing("make namespaces", sys::unshare(namespaces))?;
    if let Some(first) = sys::fork()? {
        return sys::status_of(first);
    }
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    let outer_id = fs::read_link("/proc/self")?;
    if !plan.network {
        doing("set up a private network", sys::raise_loopback())?;
    }
    mounts::build(&plan, &skeleton, is_privileged)?;
    // Orphans are then reaped by the kernel. This process keeps its capabilities, so no step can trace it.
    sys::ignore(&[libc::SIGCHLD]);
    writeln!(io::stdout(), "{}", outer_id.display())?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(1)
}

/// The capabilities of a user namespace count only for what is made in it, and for the user's own files.
fn become_capable() -> io::Result<()> {
    let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
    sys::unshare(UnshareFlags::NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}
