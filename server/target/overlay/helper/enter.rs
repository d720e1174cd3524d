//! Starts a program in a view, without the means to leave it, and watches it from outside.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;

use rustix::fs::CWD;
use rustix::mount::{self, MoveMountFlags, OpenTreeFlags};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use rustix::process::Signal;
use rustix::thread::{self, CapabilitySet, CapabilitySets, UnshareFlags};

use super::watch::Watcher;
use super::{doing, filter, mounts, sys};

/// What root keeps in the view: enough to act on files, and nothing that reaches the kernel or the machine.
const ROOT_KEEPS: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::KILL);

/// The arguments are the holder's id, the scratch folder, the folder to start in, and the command.
pub fn main(arguments: &[OsString]) -> io::Result<u8> {
    let [holder, scratch, folder, program, arguments @ ..] = arguments else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let mut watcher = Watcher::new(Path::new(scratch))?;
    doing("enter the rehearsal", join(&Path::new("/proc").join(holder).join("ns")))?;
    doing(format_args!("start in {}", folder.display()), std::env::set_current_dir(folder))?;
    let (ours, theirs) = UnixStream::pair()?;
    let Some(child) = sys::fork()? else {
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        doing("give up privileges", give_up_privileges())?;
        if let Ok(listener) = filter::install(watcher.acts_as_root()) {
            send(&theirs, &listener)?;
        }
        let error = std::process::Command::new(program).args(arguments).exec();
        return doing(format_args!("start {}", program.display()), Err(error));
    };
    drop(theirs);
    // The terminal's keys are meant for the program.
    sys::ignore(&[libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU]);
    watcher.watch(receive(&ours), child)?;
    sys::status_of(child)
}

fn join(namespaces: &Path) -> io::Result<()> {
    let mut others = Vec::new();
    for name in ["user", "ipc", "uts", "net", "cgroup", "pid", "mnt"] {
        let Ok(ours) = fs::metadata(Path::new("/proc/self/ns").join(name)) else { continue };
        let theirs = File::open(namespaces.join(name))?;
        if theirs.metadata()?.ino() != ours.ino() {
            others.push((name, theirs));
        }
    }
    let Some((("mnt", mounts), others)) = others.split_last() else {
        return Err(io::Error::other("it has ended"));
    };
    others
        .iter()
        .try_for_each(|(_, namespace)| thread::move_into_link_name_space(namespace.as_fd(), None))?;
    let terminal = take_terminal().ok();
    thread::move_into_link_name_space(mounts.as_fd(), None)?;
    terminal.map_or(Ok(()), |terminal| name_terminal(&terminal))
}

fn take_terminal() -> io::Result<OwnedFd> {
    let name = rustix::termios::ttyname(io::stdin(), Vec::new())?;
    sys::unshare(UnshareFlags::NEWNS)?;
    Ok(mount::open_tree(CWD, name, OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC)?)
}

/// The view has its own /dev/pts, so `tty` finds this shell's terminal as /dev/console.
fn name_terminal(terminal: &OwnedFd) -> io::Result<()> {
    sys::unshare(UnshareFlags::NEWNS)?;
    match mount::move_mount(terminal, "", CWD, "/dev/console", MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH) {
        Ok(()) => mounts::make_read_only(Path::new("/dev/console")),
        Err(_) => Ok(()),
    }
}

fn give_up_privileges() -> io::Result<()> {
    let wanted = if rustix::process::geteuid().is_root() { ROOT_KEEPS } else { CapabilitySet::empty() };
    let kept = wanted & thread::capabilities(None)?.permitted;
    // By number, so that those which a later kernel adds go too.
    for capability in (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
        if !kept.contains(capability) && thread::capability_is_in_bounding_set(capability) == Ok(true) {
            thread::remove_capability_from_bounding_set(capability)?;
        }
    }
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    thread::set_capabilities(None, sets)?;
    Ok(thread::set_no_new_privs(true)?)
}

fn send(socket: &UnixStream, descriptor: &OwnedFd) -> io::Result<()> {
    let (mut space, descriptors) =
        ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [descriptor.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    net::sendmsg(socket, &[IoSlice::new(b"!")], &mut control, net::SendFlags::empty())?;
    Ok(())
}

fn receive(socket: &UnixStream) -> Option<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, net::RecvFlags::empty()).ok()?;
    control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    })
}
