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

pub struct Container {
    sandbox: Sandbox,
    /// `mdstep-PID-RANDOM`.
    name: String,
    keeper: Keeper,
}

impl Container {
    pub async fn start(sandbox: &Sandbox, progress: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        let engine = sandbox.engine;
        engine.program()?;
        progress(&format!("Starting a {engine} container"));
        let (mut attempt, ()) = tokio::join!(Self::run(sandbox, &LIMITS), remove_orphans(engine));
        if attempt.is_err() {
            engine.probe().await?;
            if engine.ask(&["image", "inspect", "--format", "{{.Id}}", &sandbox.image]).await.is_err() {
                pull(sandbox, progress).await?;
                attempt = Self::run(sandbox, &LIMITS).await;
            }
        }
        if attempt.as_ref().is_err_and(|output| output.contains("cgroup")) {
            attempt = Self::run(sandbox, &[]).await;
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

    pub fn launch(&self, bash: &Invocation<'_>) -> Result<Launch> {
        let mut launch = self.sandbox.engine.launch(&["exec", if bash.terminal { "-it" } else { "-i" }])?;
        for (name, value) in bash.variables {
            launch = launch.with(["--env", &format!("{name}={value}")]);
        }
        let launch = launch.with(["--workdir"]).with([self.sandbox.start_folder(bash.folder)]);
        Ok(launch.with([&self.name, "bash"]).with(bash.arguments))
    }

    pub async fn remove(self) {
        if !self.keeper.release(REMOVAL_TIME).await {
            remove_by_name(self.sandbox.engine, &self.name).await;
        }
    }

    /// The error is what the engine printed.
    async fn run(sandbox: &Sandbox, limits: &[&str]) -> Result<Self, String> {
        let name = format!("{}{:08x}", owner::name_start(NAME_PREFIX), getrandom::u32().unwrap_or_default());
        let mut options = vec![
            format!("--name={name}"),
            format!("--label={}", owner_label()),
            format!("--mount={}", mount(sandbox)),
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
        let launch =
            launch.with(options).with(limits).with(["--entrypoint=bash", &sandbox.image, "-c", &script]);
        Ok(Self { keeper: Keeper::start(&launch).await?, sandbox: sandbox.clone(), name })
    }
}

/// The working folder keeps its path. Fields are quoted as in CSV, which both engines read.
fn mount(sandbox: &Sandbox) -> String {
    let path = sandbox.workdir.to_string_lossy();
    let field = |key: &str| {
        if path.contains([',', '"', '\n']) {
            format!("\"{key}={}\"", path.replace('"', "\"\""))
        } else {
            format!("{key}={path}")
        }
    };
    let access = if sandbox.writable_workdir { "" } else { ",readonly" };
    format!("type=bind,{},{}{access}", field("source"), field("target"))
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
