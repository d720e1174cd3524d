//! A bubblewrap sandbox: this machine's programs, read-only, and none of its data but the working folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::keeper::{HOLD, Keeper};
use super::launch::DEFAULT_TERM;
use super::scratch::Scratch;
use super::{Engine, Invocation, Launch, Sandbox, last_line, obstacle, sudo};
use crate::error::{Error, Result};

const SYSTEM_FOLDERS: [&str; 8] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];
/// What programs need from /etc, which also holds secrets.
const SYSTEM_SETTINGS: &str = "alternatives ld.so.cache ld.so.conf ld.so.conf.d passwd group nsswitch.conf hosts \
    resolv.conf services protocols os-release debian_version localtime timezone locale.alias manpath.config man_db.conf \
    groff terminfo magic mime.types ca-certificates ssl/certs ssl/openssl.cnf pki/ca-trust pki/tls/certs crypto-policies";
const HOME: &str = "/home/sandbox";
const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Each shell gets its own bubblewrap. They share a home, /tmp and a network, as they would in one container.
pub struct Bubble {
    sandbox: Sandbox,
    scratch: Scratch,
    /// `nsenter`, and the holder of the private network that it joins.
    network: Option<(PathBuf, Keeper)>,
}

/// Arguments that succeed wherever a sandbox can be made.
pub fn trial() -> Vec<&'static str> {
    with_programs(&["--unshare-all", "--proc", "/proc", "--setenv", "PATH", PATH, "true"])
}

/// For a bubblewrap that failed and said `reason`.
pub fn remedy(reason: &str) -> String {
    let cause = Engine::Bwrap.program().ok().and_then(|bwrap| obstacle::to_namespaces(&bwrap, reason));
    let usual = || "It needs user namespaces; allow them, or use --sandbox docker.".to_owned();
    cause.map_or_else(usual, |cause| cause + "\nOr use --sandbox docker.")
}

/// Binding all of `/` instead would fail whenever a mount goes meanwhile, as a container's does.
fn with_programs(arguments: &[&'static str]) -> Vec<&'static str> {
    let system = SYSTEM_FOLDERS.into_iter().flat_map(|folder| ["--ro-bind-try", folder, folder]);
    system.chain(arguments.iter().copied()).collect()
}

impl Bubble {
    pub async fn create(sandbox: &Sandbox) -> Result<Self> {
        Engine::Bwrap.program()?;
        let scratch = make_scratch().map_err(|error| {
            Error::unavailable(format!("Cannot make the sandbox's temporary folder: {error}."))
        })?;
        let network = if sandbox.network { None } else { private_network().await? };
        Ok(Self { sandbox: sandbox.clone(), scratch, network })
    }

    /// Up to and including bash; its arguments follow.
    pub fn launch(&self, bash: &Invocation<'_>) -> Result<Launch> {
        let bwrap = Engine::Bwrap.program()?;
        let launch = match &self.network {
            Some((nsenter, keeper)) => Launch::new(nsenter.clone()).with(joining(keeper)).with([bwrap]),
            None => Launch::new(bwrap),
        };
        let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        let mut launch =
            launch.with(["--die-with-parent", "--unshare-all", "--cap-drop", "ALL", "--hostname", "sandbox"]);
        if self.network.is_some() {
            launch = launch.with(["--unshare-user", "--uid", &user.to_string(), "--gid", &group.to_string()]);
        }
        if self.sandbox.network || self.network.is_some() {
            launch = launch.with(["--share-net"]);
        }
        launch = self
            .mount(launch)
            .with([OsStr::new("--chdir"), self.sandbox.start_folder(bash.folder).as_os_str()]);
        // Replaced here rather than by --clearenv, as bubblewrap's own environment can be read from inside.
        let variables = [("PATH", PATH), ("HOME", HOME), ("LANG", "C.UTF-8"), ("TERM", DEFAULT_TERM)];
        launch.environment = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Ok(launch.with(["--"]).with(sudo::through_shim(Path::new("bash"))))
    }

    fn mount(&self, mut launch: Launch) -> Launch {
        for folder in SYSTEM_FOLDERS {
            launch = match std::fs::read_link(folder) {
                Ok(target) => launch.with([OsStr::new("--symlink"), target.as_os_str(), folder.as_ref()]),
                Err(_) => launch.with(["--ro-bind-try", folder, folder]),
            };
        }
        for path in SYSTEM_SETTINGS.split(' ').map(|name| format!("/etc/{name}")) {
            launch = launch.with(["--ro-bind-try", &path, &path]);
        }
        launch =
            launch.with(["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--dir", "/var/tmp"]);
        for (name, inside) in [("tmp", "/tmp"), ("home", HOME)] {
            launch = launch.with([
                OsStr::new("--bind"),
                self.scratch.path().join(name).as_os_str(),
                inside.as_ref(),
            ]);
        }
        let bind = if self.sandbox.writable_workdir { "--bind" } else { "--ro-bind" };
        launch.with([bind]).with([&self.sandbox.workdir; 2])
    }
}

fn make_scratch() -> std::io::Result<Scratch> {
    let scratch = Scratch::create(&std::env::temp_dir(), "mdstep-sandbox-")?;
    std::fs::create_dir(scratch.path().join("tmp"))?;
    std::fs::create_dir(scratch.path().join("home"))?;
    Ok(scratch)
}

/// A network with only a loopback, which bubblewrap cannot join by itself. `None` where `nsenter` cannot either, and
/// each shell then gets one of its own.
async fn private_network() -> Result<Option<(PathBuf, Keeper)>> {
    let Ok(nsenter) = which::which("nsenter") else { return Ok(None) };
    let holder = with_programs(&[
        "--unshare-user",
        "--uid",
        "0",
        "--gid",
        "0",
        "--unshare-net",
        "/bin/sh",
        "-c",
        HOLD,
    ]);
    let keeper = Keeper::start(&Engine::Bwrap.launch(&holder)?).await.map_err(|output| {
        Error::unavailable(format!(
            "bwrap does not work, so nothing ran: {}. {}",
            last_line(&output),
            remedy(&output)
        ))
    })?;
    let trial =
        Launch::new(nsenter.clone()).with(joining(&keeper)).with([Engine::Bwrap.program()?]).with(trial());
    let works = trial.command().status().await.is_ok_and(|status| status.success());
    Ok(works.then_some((nsenter, keeper)))
}

fn joining(keeper: &Keeper) -> [String; 4] {
    let target = format!("--target={}", keeper.pid);
    [&target, "--user", "--net", "--preserve-credentials"].map(str::to_owned)
}
