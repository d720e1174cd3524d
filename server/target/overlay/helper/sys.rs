//! The system calls that have no safe wrapper. All of them count on the helper having one thread.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use rustix::net::{AddressFamily, SocketType};
use rustix::process::{Pid, WaitOptions};
use rustix::thread::UnshareFlags;

const PAGE: usize = 4096;

fn checked<T: PartialOrd + Default>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: no other thread holds descriptors that could be separated from ours.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}

/// The child's id, or `None` in the child.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: with one thread, no lock can be held in the child.
    checked(unsafe { libc::fork() }).map(Pid::from_raw)
}

/// As a shell gives it.
pub fn status_of(child: Pid) -> io::Result<u8> {
    let ended = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(child), WaitOptions::empty()))?;
    let code =
        ended.and_then(|(_, status)| status.exit_status().or(status.terminating_signal().map(|n| 128 + n)));
    Ok(code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
}

pub fn ignore(signals: &[i32]) {
    for &signal in signals {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

pub fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeroes is a valid request.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    // SAFETY: this request reads one `ifreq`.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}

/// Filters this process and all that it starts. The calls that the filter picks wait for an answer on the result.
pub fn install_filter(filter: &mut [libc::sock_filter], flags: libc::c_ulong) -> io::Result<OwnedFd> {
    let length = filter.len().try_into().map_err(io::Error::other)?;
    let program = libc::sock_fprog { len: length, filter: filter.as_mut_ptr() };
    let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: `program` points at `len` instructions, which the kernel copies.
    let listener =
        checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
}

pub fn next_call(listener: &OwnedFd) -> io::Result<libc::seccomp_notif> {
    // SAFETY: it holds only integers, and the kernel wants it zeroed.
    let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: this request writes one `seccomp_notif`.
    checked(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) })?;
    Ok(call)
}

/// Lets the kernel carry the call out, or with `pretend` reports success without it.
pub fn answer(listener: &OwnedFd, call: &libc::seccomp_notif, pretend: bool) {
    let flags = if pretend { 0 } else { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 };
    let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
    // SAFETY: this request reads one `seccomp_notif_resp`. It fails if the caller has gone, which is no matter.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
}

/// Up to `length` bytes of another process's memory, and at most a page.
pub fn read_memory(pid: u32, address: u64, length: usize) -> Option<Vec<u8>> {
    let (address, mut bytes) = (usize::try_from(address).ok()?, vec![0_u8; length.min(PAGE)]);
    let part = |start: usize, iov_len| libc::iovec { iov_base: start as *mut _, iov_len };
    // In two parts, as the second page may not be mapped.
    let first = bytes.len().min(PAGE - address % PAGE);
    let theirs = [part(address, first), part(address.checked_add(first)?, bytes.len() - first)];
    let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    // SAFETY: only `bytes` is written to, within its length.
    let count = unsafe { libc::process_vm_readv(pid.try_into().ok()?, &ours, 1, theirs.as_ptr(), 2, 0) };
    bytes.truncate(count.try_into().ok()?);
    Some(bytes)
}
