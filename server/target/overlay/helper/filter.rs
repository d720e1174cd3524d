//! The system calls that are shown to the watcher first. No isolation rests on them.

use std::io;
use std::os::fd::OwnedFd;

use libc::{c_long, sock_filter};

use super::sys;

/// The kernel's name for the convention whose call numbers these are.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};
/// The same on every architecture.
const FCHMODAT2: c_long = 452;

/// What a call does. The numbers are the positions of its arguments.
#[derive(Clone, Copy)]
pub enum Call {
    Connect {
        address: usize,
    },
    Open {
        file: Name,
        flags: usize,
    },
    /// Asks whether a file may be read or written.
    Access {
        file: Name,
        mode: usize,
    },
    /// Changes a file in place, or what it points to if `follows`.
    Change {
        file: Name,
        follows: bool,
    },
    /// The new owner and group follow the name.
    Chown(Option<Name>),
    SetIdentity,
}

/// Where a path is. `At` is the folder that it starts from, and the path follows.
#[derive(Clone, Copy)]
pub enum Name {
    Plain,
    At,
}

const CONNECTIONS: &[(c_long, Call)] =
    &[(libc::SYS_connect, Call::Connect { address: 1 }), (libc::SYS_sendto, Call::Connect { address: 4 })];

const AS_ROOT: &[(c_long, Call)] = &[
    (libc::SYS_openat, Call::Open { file: Name::At, flags: 2 }),
    (libc::SYS_faccessat, Call::Access { file: Name::At, mode: 2 }),
    (libc::SYS_faccessat2, Call::Access { file: Name::At, mode: 2 }),
    (libc::SYS_truncate, Call::Change { file: Name::Plain, follows: true }),
    (libc::SYS_setxattr, Call::Change { file: Name::Plain, follows: true }),
    (libc::SYS_fchmodat, Call::Change { file: Name::At, follows: true }),
    (FCHMODAT2, Call::Change { file: Name::At, follows: true }),
    (libc::SYS_utimensat, Call::Change { file: Name::At, follows: true }),
    (libc::SYS_renameat, Call::Change { file: Name::At, follows: false }),
    (libc::SYS_renameat2, Call::Change { file: Name::At, follows: false }),
    (libc::SYS_linkat, Call::Change { file: Name::At, follows: false }),
    (libc::SYS_fchownat, Call::Chown(Some(Name::At))),
    (libc::SYS_fchown, Call::Chown(None)),
    (libc::SYS_setuid, Call::SetIdentity),
    (libc::SYS_setgid, Call::SetIdentity),
    (libc::SYS_setreuid, Call::SetIdentity),
    (libc::SYS_setregid, Call::SetIdentity),
    (libc::SYS_setresuid, Call::SetIdentity),
    (libc::SYS_setresgid, Call::SetIdentity),
    (libc::SYS_setgroups, Call::SetIdentity),
];

#[cfg(target_arch = "x86_64")]
const OLDER_AS_ROOT: &[(c_long, Call)] = &[
    (libc::SYS_open, Call::Open { file: Name::Plain, flags: 1 }),
    (libc::SYS_access, Call::Access { file: Name::Plain, mode: 1 }),
    (libc::SYS_creat, Call::Change { file: Name::Plain, follows: true }),
    (libc::SYS_chmod, Call::Change { file: Name::Plain, follows: true }),
    (libc::SYS_rename, Call::Change { file: Name::Plain, follows: false }),
    (libc::SYS_link, Call::Change { file: Name::Plain, follows: false }),
    (libc::SYS_chown, Call::Chown(Some(Name::Plain))),
    (libc::SYS_lchown, Call::Chown(Some(Name::Plain))),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_AS_ROOT: &[(c_long, Call)] = &[];

pub fn call(number: i32) -> Option<Call> {
    calls(true).find(|(known, _)| *known == c_long::from(number)).map(|(_, call)| *call)
}

fn calls(as_root: bool) -> impl Iterator<Item = &'static (c_long, Call)> {
    CONNECTIONS.iter().chain(AS_ROOT.iter().chain(OLDER_AS_ROOT).filter(move |_| as_root))
}

/// Fails where something else already watches this process, as in a rehearsal within a rehearsal.
pub fn install(as_root: bool) -> io::Result<OwnedFd> {
    let mut program = program(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, as_root);
    // Since Linux 5.19, a signal need not interrupt a call that is being looked at.
    sys::install_filter(&mut program, libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| sys::install_filter(&mut program, 0))
}

fn program(architecture: u32, as_root: bool) -> Vec<sock_filter> {
    let instruction = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    // Offsets in `seccomp_data`: the number is at 0, the architecture at 4, and the arguments from 16.
    let load = |offset| instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let unless = |value, skip| instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, value, 0, skip);
    let when = |value, skip| instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, value, skip, 0);
    let [allow, show] = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF]
        .map(|verdict| instruction(libc::BPF_RET | libc::BPF_K, verdict, 0, 0));
    let mut program = vec![load(4), when(architecture, 1), allow, load(0)];
    // Most `sendto` calls name no address, and a server makes many.
    program.extend([unless(libc::SYS_sendto as u32, 4), load(16 + 5 * 8), when(0, 1), show, allow]);
    program.extend(calls(as_root).flat_map(|(number, _)| [unless(*number as u32, 1), show]));
    program.push(allow);
    program
}
