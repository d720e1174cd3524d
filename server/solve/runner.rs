//! Takes a candidate through the gate, runs it in a fresh shell, and has it judged.

use std::path::Path;
use std::time::{Duration, Instant};

use super::approval::Approvals;
use super::judge::{Verdict, judge, judge_control};
use super::{Attempt, Options, Problem};
use crate::audit::{Context, Policy, Profile};
use crate::config::Settings;
use crate::document::FrontMatter;
use crate::error::{Error, Result};
use crate::front::SharedFront;
use crate::gate::{Approved, Origin, Placement, Proposal};
use crate::shell::{self, Ending, ShellOptions};
use crate::target::{Engine, Target};
use crate::text;

/// For one candidate, unless `--timeout` says otherwise.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_COMMAND_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum RunnerKind {
    Docker,
    Podman,
    Bwrap,
    /// This machine, with no isolation: each candidate needs approval
    Local,
}

pub(super) struct Runner {
    target: Target,
    system: String,
    shell: ShellOptions,
    timeout: Duration,
    policy: Policy,
    approvals: Approvals,
    /// Whether a run changes nothing, so that a second one is harmless.
    can_repeat: bool,
}

/// What the gate and a person made of a candidate.
pub(super) enum Clearance {
    Granted(Box<Approved>),
    /// Completes "It ...".
    Denied(String),
    Edited(String),
}

impl Runner {
    /// Fails before any model is asked if nothing could be run.
    pub async fn start(
        options: &Options,
        folder: &Path,
        settings: &Settings,
        front: &SharedFront,
    ) -> Result<Self> {
        let mut settings = settings.clone();
        // Settings that suit a runbook must not open the network or lower the rules for a model's guesses.
        (settings.profile, settings.ssh_destination) = (Some(Profile::Solve), None);
        (settings.sandbox_network, settings.sandbox_ports) = (false, Vec::new());
        let (policy, warnings) = settings.policy(Profile::Solve)?;
        warnings.iter().for_each(|warning| front.warn(warning));
        let folder = settings.sandbox_workdir.clone().unwrap_or_else(|| folder.to_owned());
        if !folder.is_dir() {
            return Err(Error::bad_input(format!("{} is not a folder. Check --workdir.", folder.display())));
        }
        let confining = [("sandbox_policy", "--sandbox-policy"), ("sandbox_image", "--image")];
        if options.runner == Some(RunnerKind::Local)
            && let Some((_, flag)) = confining.iter().find(|(key, _)| settings.is_from_a_flag(key))
        {
            return Err(Error::bad_input(format!(
                "{flag} is for a sandbox, and --runner local has none. Leave one of them out."
            )));
        }
        let approvals = Approvals::new(options, &settings, &folder, front)?;
        let (target, system) = match options.runner {
            Some(RunnerKind::Local) => (Target::Local, Target::Local.system().await?.description),
            Some(RunnerKind::Docker) => sandbox(Engine::Docker, &settings, &folder).await?,
            Some(RunnerKind::Podman) => sandbox(Engine::Podman, &settings, &folder).await?,
            Some(RunnerKind::Bwrap) => sandbox(Engine::Bwrap, &settings, &folder).await?,
            None => any_sandbox(&settings, &folder).await?,
        };
        target.idle_flag(&settings).inspect(|warning| front.warn(warning));
        let timeout = settings.step_timeout.filter(|limit| !limit.is_zero()).unwrap_or(DEFAULT_TIMEOUT);
        let can_repeat = target != Target::Local && !settings.sandbox_writable_workdir;
        let shell = ShellOptions { folder, bash: settings.bash_path, ..ShellOptions::default() };
        Ok(Self { target, system, shell, timeout, policy, approvals, can_repeat })
    }

    /// What a model may know about where its candidates run.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// Where candidates start, as this machine names it.
    pub fn folder(&self) -> &Path {
        &self.shell.folder
    }

    /// Fills in the attempt as it goes, so that one that is cut short can still be logged.
    pub async fn run(&self, attempt: &mut Attempt, problem: &Problem) -> Result<()> {
        attempt.target = self.target.label();
        let approved = loop {
            match self.clear(attempt).await? {
                Clearance::Granted(approved) => break *approved,
                Clearance::Edited(command) => (attempt.command, attempt.origin) = (command, Origin::Edit),
                Clearance::Denied(reason) => {
                    attempt.verdict = Verdict::Refused(reason);
                    return Ok(());
                }
            }
        };
        attempt.approved_by = Some(approved.approver());
        let (start, input) = (Instant::now(), problem.input.as_deref().unwrap_or_default());
        let run = shell::run_once(&self.target, &self.shell, &approved, input, self.timeout).await?;
        attempt.duration = start.elapsed();
        attempt.verdict = judge(problem, &attempt.command, &run);
        if let Ending::Status(status) = run.ending {
            attempt.status = Some(status);
        }
        (attempt.stdout, attempt.stderr) = (run.stdout, run.stderr);
        if attempt.verdict == (Verdict::Passed { doubt: None }) && !input.is_empty() && self.can_repeat {
            let control = shell::run_once(&self.target, &self.shell, &approved, b"", self.timeout).await?;
            attempt.verdict = judge_control(&attempt.stdout, &control);
        }
        Ok(())
    }

    async fn clear(&self, attempt: &mut Attempt) -> Result<Clearance> {
        if attempt.command.len() > MAX_COMMAND_BYTES {
            return Ok(Clearance::Denied(format!("is longer than {} KiB", MAX_COMMAND_BYTES >> 10)));
        }
        // The answer is printed as it is, to be pasted into a shell.
        if attempt.command.chars().any(text::is_deceptive) {
            return Ok(Clearance::Denied(
                "holds control or invisible characters; spell them as escapes".to_owned(),
            ));
        }
        let proposal = Proposal {
            script: attempt.command.clone(),
            origin: attempt.origin,
            placement: Placement::at(self.target.site()),
            ..Proposal::default()
        };
        let mut context = Context::default();
        if self.target == Target::Local {
            context.enter(&self.shell.folder.to_string_lossy());
        }
        let audited = proposal.audit(&self.policy, &mut context);
        attempt.risk = audited.audit().risk;
        self.approvals.clear(&audited, &attempt.name()).await
    }
}

/// The target, and a description of its system. Asking for that proves that it starts.
async fn sandbox(engine: Engine, settings: &Settings, folder: &Path) -> Result<(Target, String)> {
    let mut settings = settings.clone();
    settings.sandbox_type = Some(engine);
    let Target::Sandbox(mut sandbox) = Target::choose(&settings, &FrontMatter::default(), folder)? else {
        return Err(Error::unavailable("No sandbox could be set up. Run `mdstep doctor`."));
    };
    sandbox.network = false;
    engine.probe().await?;
    let target = Target::Sandbox(sandbox);
    let system = target.system().await?.description;
    Ok((target, system))
}

/// Never this machine itself.
async fn any_sandbox(settings: &Settings, folder: &Path) -> Result<(Target, String)> {
    if let Some(engine) = settings.sandbox_type {
        return sandbox(engine, settings, folder).await;
    }
    let mut reasons = String::new();
    for engine in [Engine::Docker, Engine::Podman, Engine::Bwrap] {
        match sandbox(engine, settings, folder).await {
            Err(error) if error.exit == crate::error::Exit::Unavailable => reasons += &format!("\n  {error}"),
            found => return found,
        }
    }
    Err(Error::unavailable(format!(
        "No sandbox works here. Install Docker, Podman or bubblewrap, or pass --runner local to approve each \
         candidate and run it on this machine.{reasons}"
    )))
}
