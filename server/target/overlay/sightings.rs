//! What the watcher saw steps reach for, and which of it a real run would have reached.

use std::fs::{self, File};
use std::io::Read;
use std::net::SocketAddr;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

/// Name services and the system log. Nearly every program tries them, and does as well without.
const INCIDENTAL_SOCKETS: [&str; 6] = [
    "/run/nscd",
    "/run/systemd/journal",
    "/run/systemd/userdb",
    "/var/lib/sss/pipes",
    "/dev/log",
    "/run/samba/winbindd",
];
/// What root keeps here can be made again, so an empty one changes nothing.
const CACHES: [&str; 3] = ["/var/cache", "/var/lib/apt/lists", "/var/log"];
const DNS_PORT: u16 = 53;
/// A TCP socket's state in /proc/net.
const LISTENING: &str = "0A";

#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Sighting {
    Address(SocketAddr),
    Socket(String),
    Abstract(String),
    /// Needed by a step that acts as root.
    Unreadable(String),
    /// A `chown` that was only pretended.
    Owner {
        path: String,
        user: Option<u32>,
        group: Option<u32>,
    },
    /// The system did not allow a watcher.
    Unwatched,
}

/// Reads the log and empties it.
pub fn take(log: &Path) -> Vec<Sighting> {
    let mut text = String::new();
    if let Ok(mut log) = File::options().read(true).write(true).open(log) {
        let _ = log.read_to_string(&mut text).and_then(|_| log.set_len(0));
    }
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

impl Sighting {
    /// How it makes the rehearsal differ from a real run, if it does. A refusal that the machine would give too does not.
    pub fn gap(&self, network: bool) -> Option<String> {
        let offline =
            |what: &str| format!("it tried to {what}, and the network is off unless you pass --network");
        match self {
            Self::Address(_) | Self::Abstract(_) if network => None,
            Self::Address(address) if address.port() == DNS_PORT => Some(offline("look up a host's name")),
            Self::Address(address) if address.ip().is_loopback() || address.ip().is_unspecified() => {
                is_served(address.port())
                    .then(|| offline(&format!("reach this machine's server at {address}")))
            }
            Self::Address(address) => Some(offline(&format!("reach {address}"))),
            Self::Abstract(name) => {
                let name = format!("@{name}");
                table("unix").iter().any(|row| row.last() == Some(&name)).then(|| daemon(&name))
            }
            Self::Socket(path) => {
                let real = Path::new(path).canonicalize().ok()?;
                let is_incidental = INCIDENTAL_SOCKETS.iter().any(|known| real.starts_with(known));
                (!is_incidental && real.metadata().ok()?.file_type().is_socket()).then(|| daemon(path))
            }
            Self::Unreadable(path) => {
                // Programs look for optional settings in root's home.
                let is_incidental = path.starts_with("/root/.")
                    || CACHES.iter().any(|cache| Path::new(path).starts_with(cache));
                (!is_incidental).then(|| format!("as root it would read {path}, which you cannot"))
            }
            Self::Owner { .. } | Self::Unwatched => None,
        }
    }
}

fn daemon(socket: &str) -> String {
    format!("it tried the socket {socket}, and a rehearsal cannot reach this machine's daemons")
}

fn is_served(port: u16) -> bool {
    let port = format!(":{port:04X}");
    ["tcp", "tcp6", "udp", "udp6"].iter().any(|name| {
        table(name).iter().any(|row| {
            matches!(&row[..], [_, own, _, state, ..] if own.ends_with(&port) && (state == LISTENING || name.starts_with("udp")))
        })
    })
}

/// One of the kernel's lists of this machine's sockets.
fn table(name: &str) -> Vec<Vec<String>> {
    let text = fs::read(format!("/proc/net/{name}")).unwrap_or_default();
    String::from_utf8_lossy(&text)
        .lines()
        .map(|row| row.split_whitespace().map(str::to_owned).collect())
        .collect()
}
