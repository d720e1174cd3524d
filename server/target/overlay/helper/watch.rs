//! Sees a rehearsed program's system calls before the kernel does: notes what it reaches for, and helps it act as root.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::seccomp_notif;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, PidfdFlags};

use super::adopt::{self, Use};
use super::filter::{self, Call, Name};
use super::sys;
use crate::target::overlay::plan;
use crate::target::overlay::sightings::Sighting;

pub struct Watcher {
    /// The machine's /proc, since the view's does not show this process.
    processes: File,
    log: File,
    /// What is in the log, which is emptied after each step.
    logged: HashSet<Sighting>,
    /// The folders that stand empty, if the view was made for acting as root.
    closed: Option<HashSet<PathBuf>>,
}

impl Watcher {
    /// Call it before entering the view.
    pub fn new(scratch: &Path) -> io::Result<Self> {
        let paths = |list: Vec<u8>| {
            list.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(as_path).collect()
        };
        Ok(Self {
            processes: File::open("/proc")?,
            log: File::options().append(true).create(true).open(plan::log(scratch))?,
            logged: HashSet::new(),
            closed: fs::read(plan::closed_list(scratch)).ok().map(paths),
        })
    }

    pub fn acts_as_root(&self) -> bool {
        self.closed.is_some()
    }

    /// Returns when `child` has ended.
    pub fn watch(&mut self, listener: Option<OwnedFd>, child: Pid) -> io::Result<()> {
        let Some(listener) = listener else {
            self.note(Sighting::Unwatched);
            return Ok(());
        };
        let ended = rustix::process::pidfd_open(child, PidfdFlags::empty())?;
        let own_users = self.link("self/ns/user");
        loop {
            let mut waits = [PollFd::new(&listener, PollFlags::IN), PollFd::new(&ended, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut waits, None))?;
            if !waits[1].revents().is_empty() || !waits[0].revents().contains(PollFlags::IN) {
                return Ok(());
            }
            let Ok(call) = sys::next_call(&listener) else { continue };
            let pretend = match filter::call(call.data.nr) {
                Some(Call::Connect { address }) => {
                    self.destination(&call, address).into_iter().for_each(|sighting| self.note(sighting));
                    false
                }
                // The stand-in for sudo is what puts a process in a user namespace of its own.
                Some(kind) if self.link(&format!("{}/ns/user", call.pid)) != own_users => {
                    self.help(&call, kind)
                }
                _ => false,
            };
            sys::answer(&listener, &call, pretend);
        }
    }

    /// Whether to pretend that the call succeeded. The view knows one user and one group, so no other can be set.
    fn help(&mut self, call: &seccomp_notif, kind: Call) -> bool {
        let argument = |position: usize| call.data.args[position] as i32;
        let (file, usage, follows) = match kind {
            Call::Open { file, flags } => {
                (file, Use::of_open(argument(flags)), argument(flags) & libc::O_NOFOLLOW == 0)
            }
            Call::Access { file, mode } if argument(mode) & libc::W_OK != 0 => (file, Use::Change, true),
            Call::Access { file, mode } if argument(mode) & libc::R_OK != 0 => (file, Use::Read, true),
            Call::Change { file, follows } => (file, Use::Change, follows),
            Call::Chown(Some(file)) => {
                let Some(path) = self.path(call, file).and_then(|path| adopt::resolve(&path, false)) else {
                    return false;
                };
                let [user, group] = [1, 2].map(|after| u32::try_from(argument(file as usize + after)).ok());
                let exists = path.symlink_metadata().is_ok();
                if exists {
                    self.note(Sighting::Owner { path: path.to_string_lossy().into_owned(), user, group });
                }
                return exists;
            }
            Call::Chown(None) | Call::SetIdentity => return true,
            Call::Access { .. } | Call::Connect { .. } => return false,
        };
        let Some(path) = self.path(call, file).and_then(|path| adopt::resolve(&path, follows)) else {
            return false;
        };
        let is_closed =
            self.closed.iter().any(|closed| path.ancestors().any(|folder| closed.contains(folder)));
        // A file that root has made in a closed folder hides nothing.
        let is_unknown = is_closed && !matches!(usage, Use::Write) && !path.is_file();
        // The C library opens it like this whenever a program such as Perl looks a user up.
        let is_lookup = path == Path::new("/etc/shadow")
            && matches!(kind, Call::Open { flags, .. } if argument(flags) == libc::O_RDONLY | libc::O_CLOEXEC);
        if !is_lookup && (!adopt::prepare(&path, usage) || is_unknown) {
            self.note(Sighting::Unreadable(path.to_string_lossy().into_owned()));
        }
        false
    }

    fn destination(&self, call: &seccomp_notif, position: usize) -> Option<Sighting> {
        let length = call.data.args[position + 1] as u32 as usize;
        let address = sys::read_memory(call.pid, call.data.args[position], length)?;
        let (family, rest) = address.split_first_chunk()?;
        let with_port = |host: IpAddr| {
            Some(Sighting::Address(SocketAddr::new(
                host.to_canonical(),
                u16::from_be_bytes(*rest.first_chunk()?),
            )))
        };
        match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_INET, _) => with_port(IpAddr::from(*rest.get(2..)?.first_chunk::<4>()?)),
            (libc::AF_INET6, _) => with_port(IpAddr::from(*rest.get(6..)?.first_chunk::<16>()?)),
            (libc::AF_UNIX, [0, name @ ..]) => {
                Some(Sighting::Abstract(String::from_utf8_lossy(name).replace('\0', "@")))
            }
            (libc::AF_UNIX, name) => {
                let path = self.link(&format!("{}/cwd", call.pid))?.join(as_path(name));
                Some(Sighting::Socket(path.to_string_lossy().into_owned()))
            }
            _ => None,
        }
    }

    fn path(&self, call: &seccomp_notif, name: Name) -> Option<PathBuf> {
        let path =
            as_path(&sys::read_memory(call.pid, call.data.args[name as usize], libc::PATH_MAX as usize)?);
        if path.is_absolute() {
            return Some(path);
        }
        let start = match (name, call.data.args[0] as i32) {
            (Name::At, folder @ 0..) => format!("{}/fd/{folder}", call.pid),
            _ => format!("{}/cwd", call.pid),
        };
        Some(self.link(&start)?.join(path))
    }

    fn link(&self, name: &str) -> Option<PathBuf> {
        rustix::fs::readlinkat(&self.processes, name, Vec::new())
            .ok()
            .map(|target| as_path(target.as_bytes()))
    }

    fn note(&mut self, sighting: Sighting) {
        if self.log.metadata().is_ok_and(|log| log.len() == 0) {
            self.logged.clear();
        }
        if let Ok(line) = serde_json::to_string(&sighting)
            && self.logged.insert(sighting)
        {
            let _ = self.log.write_all((line + "\n").as_bytes());
        }
    }
}

fn as_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}
