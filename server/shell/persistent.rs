//! A shell's life: starting, running steps and closing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::link::{Link, Reply};
use super::pty::Pty;
use super::supervisor::{Stopper, Supervised, Supervisor};
use super::{Capture, Controls, Ending, Observer, ShellEvent, ShellOptions, StepEnd, driver, script, state};
use crate::error::{Error, Result};
use crate::gate::Approved;
use crate::syntax::ShellState;
use crate::target::{Invocation, Place, Target};
use crate::text::{has_word, shell_quote};

/// For requests that run none of a step: start-up files, restoring state, resetting the terminal.
const HOUSEKEEPING_TIME: Duration = Duration::from_secs(30);
/// For a step's EXIT trap.
const CLOSING_TIME: Duration = Duration::from_secs(10);
/// For `nohup` to take effect on another system, where that cannot be seen.
const DETACHING_TIME: Duration = Duration::from_millis(300);

/// `Send + Sync`. Dropping it ends the shell and its jobs without answering any prompt.
pub struct Shell {
    link: Link,
    place: Arc<Place>,
    options: ShellOptions,
    controls: Controls,
    /// The shell's id on this machine, if it is on our terminal itself.
    near_pid: Option<Pid>,
    echo: bool,
    /// A request is under way, or was abandoned.
    busy: bool,
    /// When the last step that may have started a job ended.
    last_job: Option<Instant>,
}

impl Shell {
    /// Login prompts go to `observer` and are answered through `controls`.
    pub async fn start(
        target: &Target,
        options: &ShellOptions,
        controls: Controls,
        observer: Observer,
    ) -> Result<Self> {
        let mut interrupts = controls.interrupts();
        let progress = |message: &str| observer(ShellEvent::Progress(message));
        let place = tokio::select! {
            place = Place::open(target, &progress) => place?,
            Ok(()) = interrupts.changed() => return Err(Error::interrupted()),
        };
        let mut shell = Self::start_in(Arc::new(place), options, controls, observer).await?;
        if options.load_rc_files {
            let pagers = driver::PAGERS_OFF.map(|(name, value)| format!("{name}={}", shell_quote(value)));
            let text = format!("{}\\builtin export {}", driver::LOAD_RC_FILES, pagers.join(" "));
            shell.housekeep(&driver::evaluate(&text)).await.map_err(|_| {
                Error::unavailable("Your start-up files ended or replaced the shell. Turn LOAD_RC_FILES off.")
            })?;
        }
        Ok(shell)
    }

    /// Honours the proposal's target, folder, interpreter and secrets. An error means that nothing ran.
    pub async fn run(
        &mut self,
        script: &Approved,
        timeout: Option<Duration>,
        observer: Observer,
    ) -> Result<StepEnd> {
        super::admit(script, self.place.site())?;
        let request = driver::step(script.proposal(), &self.link.state)?;
        if !self.is_alive() {
            return Err(gone());
        }
        if self.echo != self.controls.is_attended() {
            self.reset_terminal().await?;
        }
        self.link.observe(observer);
        self.busy = true;
        let supervisor =
            Supervisor { link: &mut self.link, controls: &self.controls, direct: self.near_pid.is_some() };
        let mut stopper = Stopper::new(&self.place, self.near_pid);
        let supervised = supervisor.step(&request, timeout, &mut stopper).await;
        self.conclude(supervised, stopper, &script.proposal().script).await
    }

    /// As of the end of the last step, or the start.
    pub fn state(&self) -> Arc<ShellState> {
        Arc::clone(&self.link.state)
    }

    /// `None` where its processes cannot be seen.
    pub fn activity(&self) -> Option<super::Activity> {
        self.near_pid.and_then(super::Activity::of)
    }

    pub fn is_alive(&self) -> bool {
        !self.busy && self.link.is_alive()
    }

    /// Another shell in the same place (the same container), for a background step. It starts in this one's folder
    /// with its variables, functions and aliases.
    pub async fn sibling(&self, controls: Controls, observer: Observer) -> Result<Self> {
        let mut sibling = Self::start_in(Arc::clone(&self.place), &self.options, controls, observer).await?;
        sibling.adopt(&self.link.state).await?;
        Ok(sibling)
    }

    /// Takes on the folder, variables, functions and aliases that another shell reported.
    pub async fn adopt(&mut self, state: &ShellState) -> Result<()> {
        let script = state::restoring_script(state) + &self.place.path_repair();
        self.housekeep(&driver::evaluate(&script)).await
    }

    /// Runs any EXIT trap and ends the jobs. Also waits until its container is removed.
    pub async fn close(mut self) {
        if self.is_alive() {
            self.let_jobs_detach().await;
            self.link.request(&driver::close(is_swept(&self.place)));
            let _ = tokio::time::timeout(CLOSING_TIME, self.link.reply()).await;
        } else if self.busy {
            self.end().await;
        }
        let Self { link, place, .. } = self;
        let _ = tokio::task::spawn_blocking(move || drop(link)).await;
        if let Some(place) = Arc::into_inner(place) {
            place.close().await;
        }
    }

    async fn start_in(
        place: Arc<Place>,
        options: &ShellOptions,
        controls: Controls,
        observer: Observer,
    ) -> Result<Self> {
        let (nonce, direct, attended) = (driver::nonce()?, place.shares_terminal(), controls.is_attended());
        let launch = place.launch(&Invocation {
            bash: options.bash.as_deref(),
            folder: &options.folder,
            arguments: &driver::BASH_ARGUMENTS,
            variables: &driver::environment(&nonce, is_swept(&place)),
            terminal: true,
            attended,
        })?;
        let terminal = Pty::open(controls.size())?;
        if direct && !attended {
            terminal.0.turn_echo_off();
        }
        let mut link = Link::spawn(launch, nonce, terminal, direct)?;
        if place.may_ask() && attended {
            link.observe(Arc::clone(&observer));
        }
        match (Supervisor { link: &mut link, controls: &controls, direct }).login().await {
            Some(Reply::Ready { .. }) => {}
            Some(_) => return Err(place.start_failure(&recent_text(&link))),
            None => return Err(Error::interrupted()),
        }
        place.note_login(&recent_text(&link));
        if !direct {
            link.watch_far_shell(&place);
        }
        link.observe(observer);
        let near_pid = link.pty.foreground_group().filter(|_| direct);
        let echo = attended || !direct;
        Ok(Self {
            link,
            place,
            options: options.clone(),
            controls,
            near_pid,
            echo,
            busy: false,
            last_job: None,
        })
    }

    async fn conclude(&mut self, supervised: Supervised, stopper: Stopper, script: &str) -> Result<StepEnd> {
        let Supervised { reply, started, stopped } = supervised;
        // A function or a sourced file can start jobs too, and assuming so costs no time where they can be seen.
        if script::has_jobs(script) || is_swept(&self.place) {
            self.last_job = Some(Instant::now());
        }
        let Some(Reply::Ready { status, pipeline_failures }) = reply else {
            let ending = match reply {
                _ if !started && stopped.is_none() => None,
                Some(Reply::Exited(code)) if self.place.is_shells_status(code) => Some(Ending::Status(code)),
                _ => Some(Ending::Unknown),
            };
            self.end_with(stopper).await;
            let ending = stopped.or(ending).ok_or_else(gone)?;
            return Ok(StepEnd { ending, pipeline_failures: Vec::new(), shell_lost: true });
        };
        self.busy = false;
        self.controls.give_back(&mut self.link.unread);
        let is_unfit = match self.near_pid {
            Some(_) => self.link.pty.has_strange_modes(),
            None => status != 0,
        };
        let shell_lost = (is_unfit || has_word(script, "stty")) && self.reset_terminal().await.is_err();
        Ok(StepEnd { ending: stopped.unwrap_or(Ending::Status(status)), pipeline_failures, shell_lost })
    }

    /// Unattended input is not echoed, as it would not be from a pipe.
    async fn reset_terminal(&mut self) -> Result<()> {
        self.echo = self.controls.is_attended();
        self.housekeep(&driver::reset_terminal(self.echo)).await
    }

    async fn housekeep(&mut self, request: &str) -> Result<()> {
        self.busy = true;
        self.link.request(request);
        let Ok(Reply::Ready { .. }) = tokio::time::timeout(HOUSEKEEPING_TIME, self.link.reply()).await else {
            self.end().await;
            return Err(gone());
        };
        self.busy = false;
        Ok(())
    }

    async fn let_jobs_detach(&self) {
        let Some(last_job) = self.last_job else { return };
        if is_swept(&self.place) {
            self.link.let_jobs_detach();
        } else {
            tokio::time::sleep(DETACHING_TIME.saturating_sub(last_job.elapsed())).await;
        }
    }

    async fn end(&mut self) {
        self.end_with(Stopper::new(&self.place, self.near_pid)).await;
    }

    async fn end_with(&mut self, mut stopper: Stopper) {
        self.busy = false;
        if self.link.exit.is_some() {
            self.let_jobs_detach().await;
        }
        if self.near_pid.is_none() && (self.link.exit.is_none() || self.last_job.is_some()) {
            stopper.end_far_shell(&self.link).await;
        }
        self.link.screen.hide();
        self.link.end();
    }
}

/// Whether mdstep can see the shell's jobs, and so ends them itself.
fn is_swept(place: &Place) -> bool {
    cfg!(target_os = "linux") && place.shares_terminal()
}

fn recent_text(link: &Link) -> String {
    let mut capture = Capture::new(usize::MAX);
    capture.push(&link.screen.recent_output());
    capture.render()
}

fn gone() -> Error {
    Error::unavailable("The shell has ended, and its state is lost. The next run starts a new one.")
}
