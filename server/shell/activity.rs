//! What a shell's programs are doing, as far as this machine can see it.

use rustix::process::Pid;

/// A handle that outlasts the borrow of its shell, so that it can look while a step runs.
#[derive(Clone, Copy)]
pub struct Activity {
    session: Pid,
}

#[derive(Default)]
pub struct Seen {
    /// The TCP ports that they listen on, in order.
    pub ports: Vec<u16>,
    /// The processor time that they have used.
    pub ticks: u64,
    /// One of them runs, or waits for a processor or a disk.
    pub is_running: bool,
}

impl Activity {
    pub(super) fn of(shell: Pid) -> Option<Self> {
        let session = rustix::process::getsid(Some(shell)).ok()?;
        cfg!(target_os = "linux").then_some(Self { session })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn look(&self) -> Seen {
        let _ = self.session;
        Seen::default()
    }

    #[cfg(target_os = "linux")]
    pub fn look(&self) -> Seen {
        use procfs::net::TcpState;
        use procfs::process::FDTarget;

        let mut seen = Seen::default();
        for process in procfs::process::all_processes().into_iter().flatten().flatten() {
            let Some(stat) = process.stat().ok().filter(|stat| stat.session == self.session.as_raw_pid())
            else {
                continue;
            };
            seen.ticks += stat.utime + stat.stime;
            seen.is_running |= matches!(stat.state, 'R' | 'D');
            let socket = |target| if let FDTarget::Socket(inode) = target { Some(inode) } else { None };
            let sockets: Vec<u64> =
                process.fd().into_iter().flatten().flatten().filter_map(|fd| socket(fd.target)).collect();
            if !sockets.is_empty() {
                let table = process.tcp().into_iter().chain(process.tcp6()).flatten();
                let own =
                    table.filter(|entry| entry.state == TcpState::Listen && sockets.contains(&entry.inode));
                seen.ports.extend(own.map(|entry| entry.local_address.port()));
            }
        }
        seen.ports.sort_unstable();
        seen.ports.dedup();
        seen
    }
}
