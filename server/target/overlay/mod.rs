//! A copy-on-write view of this machine, made of bubblewrap overlays.
//!
//! The view's root is a scratch folder. Each subtree that holds no mount is overlaid on it, and everything else is hidden.
//! Nothing is ever bound: a Unix socket refuses connections through an overlay, but accepts them through a bind.

mod changes;
mod layout;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub use changes::{Change, Kind};

use self::layout::Layout;
use super::scratch::Scratch;
use crate::error::{Error, Result};

const SCRATCH_PREFIX: &str = "mdstep-rehearsal-";
const USE_A_CONTAINER: &str = "Try the guide in a container instead: mdstep run FILE --sandbox docker.";
/// What root keeps in the view: enough to act on files, and nothing that reaches the kernel or the host.
const ROOT_CAPABILITIES: [&str; 7] =
    ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_FSETID", "CAP_SETGID", "CAP_SETUID", "CAP_KILL"];

/// How to enter an [`Overlay`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {
    command: Vec<OsString>,
}

/// Owns the scratch folder that takes the view's writes.
pub struct Overlay {
    _scratch: Scratch,
    layout: Layout,
    view: View,
}

impl View {
    /// The command line that starts a program in the view; the program and its arguments follow.
    pub fn command(&self) -> Vec<OsString> {
        self.command.clone()
    }
}

impl Overlay {
    /// `folder` is where programs start, and `wanted` are other folders that should be in view if at all possible.
    pub fn create(folder: &Path, wanted: &[PathBuf], network: bool) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::unavailable(format!(
                "Rehearsal needs Linux's overlay file system. {USE_A_CONTAINER}"
            )));
        }
        let bwrap = which::which("bwrap").map_err(|_| {
            Error::unavailable(format!(
                "Rehearsal needs bubblewrap 0.11 or later, which is not installed. {USE_A_CONTAINER}"
            ))
        })?;
        let failed = |error: std::io::Error| {
            Error::unavailable(format!(
                "Cannot set up a rehearsal: {error}. Check the space in the temporary folder."
            ))
        };
        let mounts = layout::read_mounts().map_err(failed)?;
        let scratch = Scratch::create(&layout::scratch_place(&mounts), SCRATCH_PREFIX).map_err(failed)?;
        let wanted = [wanted, &[folder.to_owned()]].concat();
        let layout = Layout::build(scratch.path(), mounts, &wanted).map_err(failed)?;
        let view = View { command: command_line(bwrap, &layout, folder, network) };
        Ok(Self { _scratch: scratch, layout, view })
    }

    pub fn view(&self) -> View {
        self.view.clone()
    }

    /// What is not in view, because it is a mount that cannot be overlaid or lies beside one.
    pub fn hidden(&self) -> impl Iterator<Item = &Path> {
        self.layout.hidden.iter().map(PathBuf::as_path)
    }

    /// How the view differs from the machine, by path. Call it when nothing runs in the view any more.
    pub fn changes(&self) -> Vec<Change> {
        changes::find(&self.layout)
    }

    /// Whether the view can be entered at all, and if not, why.
    pub async fn probe(&self) -> Result<()> {
        let [program, arguments @ ..] = &self.view.command[..] else { return Ok(()) };
        let mut command = tokio::process::Command::new(program);
        let output = command.args(arguments).arg("true").stdin(Stdio::null()).output().await;
        let reason = match output {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => {
                String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned()
            }
            Err(error) => error.to_string(),
        };
        Err(Error::unavailable(format!(
            "Overlays are unavailable here ({reason}). They need bubblewrap 0.11, Linux 5.13 and user namespaces. {USE_A_CONTAINER}"
        )))
    }
}

fn command_line(bwrap: PathBuf, layout: &Layout, folder: &Path, network: bool) -> Vec<OsString> {
    let mut line: Vec<OsString> = vec![bwrap.into()];
    let mut add = |words: &[&dyn AsRef<std::ffi::OsStr>]| {
        line.extend(words.iter().map(|word| word.as_ref().to_owned()))
    };
    add(&[
        &"--die-with-parent",
        &"--unshare-pid",
        &"--unshare-ipc",
        &"--unshare-uts",
        &"--unshare-cgroup-try",
    ]);
    if !network {
        add(&[&"--unshare-net"]);
    }
    if rustix::process::geteuid().is_root() {
        add(&[&"--cap-drop", &"ALL"]);
        ROOT_CAPABILITIES.iter().for_each(|capability| add(&[&"--cap-add", capability]));
    }
    add(&[&"--bind", &layout.root, &"/"]);
    for layer in &layout.layers {
        add(&[&"--overlay-src", &layer.host, &"--overlay", &layer.upper, &layer.work, &layer.host]);
    }
    add(&[&"--proc", &"/proc", &"--remount-ro", &"/proc", &"--dev", &"/dev", &"--chdir", &folder, &"--"]);
    line
}
