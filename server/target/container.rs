//! One Docker or Podman container, in which a runbook's shells are started.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use super::keeper::{HOLD, Keeper};
use super::{Engine, Invocation, Launch, Sandbox, last_line, owner, sudo};
use crate::error::{Error, Result};
use crate::text::visible;

/// Its value names the machine, so that one engine can serve several.
const LABEL: &str = "mdstep.owner";
const NAME_PREFIX: &str = "mdstep";
const LIMITS: [&str; 2] = ["--memory=4g", "--pids-limit=2048"];
const REMOVAL_TIME: Duration = Duration::from_secs(10);
/// Copying and comparing take as long as the folder is large.
const COPY_TIME: Duration = Duration::from_secs(30 * 60);
/// What engines say where the limits cannot be set. Rootless crun names only the file that it could not open.
const NO_LIMITS: [&str; 4] = ["cgroup", "memory.max", "memory.swap.max", "pids.max"];

pub struct Container {
    running: Running,
    keeper: Keeper,
}

/// How to reach a [`Container`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Running {
    pub(super) sandbox: Sandbox,
    /// `mdstep-PID-RANDOM`.
    name: String,
}

impl Running {
    pub(super) fn launch(&self, bash: &Invocation<'_>) -> Result<Launch> {
        let mut launch = self.sandbox.engine.launch(&["exec", if bash.terminal { "-it" } else { "-i" }])?;
        for (name, value) in bash.variables {
            launch = launch.with(["--env", &format!("{name}={value}")]);
        }
        let launch = launch.with(["--workdir"]).with([self.sandbox.start_folder(bash.folder)]);
        Ok(launch.with([&self.name, "bash"]).with(bash.arguments))
    }

    /// The output of one of our own scripts, run as root.
    pub(super) async fn script(&self, script: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let start = ["exec", "-i", "--user=0", "--workdir=/", &self.name, "bash", "-p", "-c", script, "bash"];
        self.ask(&[&start, arguments].concat(), input, "look into").await
    }

    /// Lines such as `A /path`, for all that differs from the image.
    pub(super) async fn differences(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.ask(&["diff", &self.name], &[], "compare").await?).into_owned())
    }

    async fn ask(&self, arguments: &[&str], input: &[u8], purpose: &str) -> Result<Vec<u8>> {
        let engine = self.sandbox.engine;
        engine.launch(arguments)?.exchange(input, COPY_TIME).await.map_err(|output| {
            Error::unavailable(format!("{engine} cannot {purpose} the container: {}.", last_line(&output)))
        })
    }
}

impl Container {
    /// With the working folder mounted.
    pub async fn start(sandbox: &Sandbox, progress: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        Self::start_with(sandbox, &mount(sandbox), progress).await
    }

    /// With a copy of the working folder, at the same path, and no way to this machine's files.
    pub async fn start_with_copy(sandbox: &Sandbox, progress: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        let container = Self::start_with(sandbox, &[], progress).await?;
        let (running, folder) = (&container.running, sandbox.workdir.to_string_lossy());
        progress(&format!("Copying {} into it", visible(&folder)));
        running.script(r#"stat / >/dev/null && mkdir -p -- "$1""#, &[&folder], &[]).await?;
        let copy = ["cp", &format!("{folder}/."), &format!("{}:{folder}", running.name)];
        running.ask(&copy, &[], "copy the working folder into").await?;
        // The first process is the image's own user's.
        running.script(r#"chown -hR "$(stat -c %u:%g /proc/1)" -- "$1""#, &[&folder], &[]).await?;
        Ok(container)
    }

    pub fn running(&self) -> Running {
        self.running.clone()
    }

    async fn start_with(
        sandbox: &Sandbox,
        mount: &[String],
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<Self> {
        let engine = sandbox.engine;
        engine.program()?;
        progress(&format!("Starting a {engine} container"));
        let (mut attempt, ()) = tokio::join!(Self::run(sandbox, mount, &LIMITS), remove_orphans(engine));
        if attempt.is_err() {
            engine.probe().await?;
            if engine.ask(&["image", "inspect", "--format", "{{.Id}}", &sandbox.image]).await.is_err() {
                pull(sandbox, progress).await?;
                attempt = Self::run(sandbox, mount, &LIMITS).await;
            }
        }
        if attempt.as_ref().is_err_and(|output| NO_LIMITS.iter().any(|sign| output.contains(sign))) {
            attempt = Self::run(sandbox, mount, &[]).await;
        }
        attempt.map_err(|output| {
            let image = &sandbox.image;
            Error::unavailable(if output.contains("executable file") && output.contains("not found") {
                format!("The image {image} has no bash, so nothing ran. Choose one that has with --image.")
            } else {
                format!("{engine} cannot start {image}, so nothing ran: {}.", last_line(&output))
            })
        })
    }

    pub async fn remove(self) {
        if !self.keeper.release(REMOVAL_TIME).await {
            remove_by_name(self.running.sandbox.engine, &self.running.name).await;
        }
    }

    /// The error is what the engine printed.
    async fn run(sandbox: &Sandbox, mount: &[String], limits: &[&str]) -> Result<Self, String> {
        let name = format!("{}{:08x}", owner::name_start(NAME_PREFIX), getrandom::u32().unwrap_or_default());
        let mut options = vec![
            format!("--name={name}"),
            format!("--label={}", owner_label()),
            "--env=LANG=C.UTF-8".to_owned(),
            "--security-opt=no-new-privileges".to_owned(),
        ];
        options.extend(sandbox.ports.iter().map(|port| format!("--publish=127.0.0.1:{port}")));
        options.extend((!sandbox.network).then(|| "--network=none".to_owned()));
        // Podman would copy the proxy variables in, with any password that they hold.
        options.extend((sandbox.engine == Engine::Podman).then(|| "--http-proxy=false".to_owned()));
        let script = format!("type -P sudo >/dev/null || {}; {HOLD}", sudo::install("/usr/local/bin"));
        let launch =
            sandbox.engine.launch(&["run", "--rm", "-i", "--pull=never"]).map_err(|error| error.message)?;
        let launch = launch.with(options).with(mount).with(limits).with([
            "--entrypoint=bash",
            &sandbox.image,
            "-c",
            &script,
        ]);
        Ok(Self {
            keeper: Keeper::start(&launch).await?,
            running: Running { sandbox: sandbox.clone(), name },
        })
    }
}

/// The working folder keeps its path. Fields are quoted as in CSV, which both engines read.
fn mount(sandbox: &Sandbox) -> Vec<String> {
    let path = sandbox.workdir.to_string_lossy();
    let field = |key: &str| {
        if path.contains([',', '"', '\n']) {
            format!("\"{key}={}\"", path.replace('"', "\"\""))
        } else {
            format!("{key}={path}")
        }
    };
    let access = if sandbox.writable_workdir { "" } else { ",readonly" };
    let mount = format!("--mount=type=bind,{},{}{access}", field("source"), field("target"));
    // SELinux would deny the folder to the container. The other way round that relabels the user's files for good.
    let label = (sandbox.engine == Engine::Podman).then(|| "--security-opt=label=disable".to_owned());
    [mount].into_iter().chain(label).collect()
}

fn owner_label() -> String {
    format!("{LABEL}={}", owner::machine())
}

/// Removes the containers of this machine whose mdstep no longer runs.
async fn remove_orphans(engine: Engine) {
    let filter = format!("label={}", owner_label());
    let names =
        engine.ask(&["ps", "--all", "--filter", &filter, "--format", "{{.Names}}"]).await.unwrap_or_default();
    for name in names.lines() {
        if owner::is_orphan(name, NAME_PREFIX) {
            remove_by_name(engine, name).await;
        }
    }
}

async fn remove_by_name(engine: Engine, name: &str) {
    // Killed first, as Podman's `rm` would wait ten seconds for it to stop.
    let _ = engine.ask(&["kill", name]).await;
    let _ = engine.ask(&["rm", "--force", "--volumes", name]).await;
}

async fn pull(sandbox: &Sandbox, progress: &(dyn Fn(&str) + Sync)) -> Result<()> {
    let Sandbox { engine, image, .. } = sandbox;
    let failed = |reason: &str| {
        Error::unavailable(format!(
            "{engine} cannot pull the image {image}, so nothing ran: {reason}. Check its name, or choose another with --image."
        ))
    };
    progress(&format!("Pulling {image}"));
    let mut command = engine.launch(&["pull", image])?.command();
    let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| failed(&error.to_string()))?;
    let report = |line: &str| progress(&format!("Pulling {image}: {}", visible(line)));
    let (_, complaint) =
        tokio::join!(follow(child.stdout.take(), &report), follow(child.stderr.take(), &report));
    if child.wait().await.is_ok_and(|status| status.success()) {
        Ok(())
    } else {
        Err(failed(last_line(&complaint)))
    }
}

/// Reports each line, and returns the last.
async fn follow(stream: Option<impl AsyncRead + Unpin>, report: &(dyn Fn(&str) + Sync)) -> String {
    let mut last = String::new();
    let Some(stream) = stream else { return last };
    let mut lines = BufReader::new(stream).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        report(&line);
        last = line;
    }
    last
}
