//! A shell's life: starting, housekeeping and closing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::guards::{self, Setting};
use super::link::{Link, Outcome, Reply};
use super::nesting::Opening;
use super::pty::Pty;
use super::supervisor::{Stopper, Supervisor};
use super::{Controls, Observer, ShellEvent, ShellOptions, driver, request, state};
use crate::error::{Error, Result};
use crate::syntax::{self, ShellState};
use crate::target::{Invocation, Place, Target};
use crate::text::shell_quote;

/// For requests that run none of a step: start-up files, restoring state, resetting the terminal.
const HOUSEKEEPING_TIME: Duration = Duration::from_secs(30);
/// For a step's EXIT trap.
pub(super) const CLOSING_TIME: Duration = Duration::from_secs(10);
/// For `nohup` to take effect on another system, where that cannot be seen.
const DETACHING_TIME: Duration = Duration::from_millis(300);

/// `Send + Sync`. Dropping it ends the shell and its jobs without answering any prompt.
pub struct Shell {
    pub(super) link: Link,
    pub(super) place: Arc<Place>,
    pub(super) options: ShellOptions,
    pub(super) controls: Controls,
    /// One for each shell that a step has opened and not yet left, outermost first.
    pub(super) openings: Vec<Opening>,
    /// A request is under way, or was abandoned.
    pub(super) busy: bool,
    /// When the last step that may have started a job ended.
    pub(super) last_job: Option<Instant>,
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
            shell.load_rc_files().await?;
        } else {
            shell.prove_that_failures_stop().await?;
        }
        Ok(shell)
    }

    /// Silently reads the user's profile and `~/.bashrc`, as a login would.
    pub async fn load_rc_files(&mut self) -> Result<()> {
        self.options.load_rc_files = true;
        let text = format!("{}{}", driver::LOAD_RC_FILES, driver::pagers_off());
        self.housekeep(&driver::evaluate(&text)).await.map_err(|_| {
            Error::unavailable("Your start-up files ended or replaced the shell. Turn LOAD_RC_FILES off.")
        })?;
        self.prove_that_failures_stop().await
    }

    /// As of the end of the last step, or the start.
    pub fn state(&self) -> Arc<ShellState> {
        Arc::clone(&self.link.level().state)
    }

    /// `None` where its processes cannot be seen.
    pub fn activity(&self) -> Option<super::Activity> {
        self.link.levels()[0].near_pid.filter(|_| self.link.is_direct()).and_then(super::Activity::of)
    }

    pub fn is_alive(&self) -> bool {
        !self.busy && self.link.is_alive()
    }

    /// Runs any EXIT trap and ends the jobs. Also waits until its container is removed.
    pub async fn close(mut self) {
        if self.is_alive() {
            self.let_jobs_detach().await;
            let _ = tokio::time::timeout(CLOSING_TIME, self.exit_every_shell()).await;
        } else if self.busy {
            self.end().await;
        }
        let Self { link, place, .. } = self;
        let _ = tokio::task::spawn_blocking(move || drop(link)).await;
        if let Some(place) = Arc::into_inner(place) {
            place.close().await;
        }
    }

    pub(super) async fn start_beside(&self, controls: Controls, observer: Observer) -> Result<Self> {
        let mut shell = Self::start_in(Arc::clone(&self.place), &self.options, controls, observer).await?;
        shell.prove_that_failures_stop().await?;
        Ok(shell)
    }

    /// Takes on the folder, variables, functions and aliases that a sibling reported.
    pub(super) async fn adopt(&mut self, state: &ShellState) -> Result<()> {
        let level = self.link.level_mut();
        let mut functions = Vec::new();
        for definition in state.functions.values() {
            let functions_known = &mut level.functions;
            let setting = Setting {
                state,
                functions: functions_known,
                verbose: false,
                unattended: true,
                status_is_read: false,
            };
            match guards::guard(&syntax::parse(definition), definition, setting) {
                Some(guarded) => {
                    functions.extend([guarded.pieces.concat(), request::claim(&guarded.functions, level)])
                }
                None => functions.push(definition.clone()),
            }
        }
        let script = state::restoring_script(state, functions) + &self.place.path_repair();
        self.housekeep(&driver::evaluate(&script)).await.map(drop)
    }

    pub(super) async fn return_to(&mut self, folder: &str) -> Result<()> {
        self.housekeep(&driver::evaluate(&format!("\\builtin cd -- {}", shell_quote(folder)))).await.map(drop)
    }

    async fn exit_every_shell(&mut self) {
        loop {
            let depth = self.link.depth();
            self.link.request(&driver::close(depth == 0 && is_swept(&self.place)));
            if !matches!(self.link.reply().await, Reply::Ready(_)) || self.link.depth() == depth {
                return;
            }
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
            home: options.home.as_deref(),
            arguments: &driver::BASH_ARGUMENTS,
            variables: &driver::environment(&nonce, is_swept(&place), attended),
            terminal: true,
            attended,
        })?;
        let terminal = Pty::open(controls.size())?;
        if direct && !attended {
            terminal.0.turn_echo_off();
        }
        let mut link = Link::spawn(launch, nonce, terminal, direct)?;
        if place.may_ask() && attended {
            link.screen.observe(Arc::clone(&observer));
        }
        match (Supervisor { link: &mut link, controls: &controls }).login().await {
            Some(Reply::Ready(_)) => {}
            Some(_) => return Err(place.start_failure(&link.screen.recent_text())),
            None => return Err(Error::interrupted()),
        }
        place.note_login(&link.screen.recent_text());
        if !direct {
            link.watch_far_shell(&place);
        }
        link.screen.observe(observer);
        link.level_mut().echo = Some(attended || !direct);
        Ok(Self {
            link,
            place,
            options: options.clone(),
            controls,
            openings: Vec::new(),
            busy: false,
            last_job: None,
        })
    }

    /// Unattended input is not echoed, as it would not be from a pipe.
    pub(super) async fn reset_terminal(&mut self) -> Result<()> {
        let echo = self.controls.is_attended();
        self.link.level_mut().echo = Some(echo);
        self.housekeep(&driver::reset_terminal(echo)).await.map(drop)
    }

    pub(super) async fn housekeep(&mut self, request: &str) -> Result<Outcome> {
        let depth = self.link.depth();
        self.busy = true;
        self.link.request(request);
        let done = async {
            loop {
                match self.link.reply().await {
                    Reply::Ready(outcome) => return Some(outcome),
                    Reply::Exited(_) => return None,
                    Reply::Started | Reply::Greeted { .. } => {}
                }
            }
        };
        match tokio::time::timeout(HOUSEKEEPING_TIME, done).await {
            Ok(Some(outcome)) if self.link.depth() == depth => {
                self.busy = false;
                Ok(outcome)
            }
            _ => {
                self.end().await;
                Err(gone())
            }
        }
    }

    async fn let_jobs_detach(&self) {
        let Some(last_job) = self.last_job else { return };
        if is_swept(&self.place) {
            self.link.let_jobs_detach();
        } else {
            tokio::time::sleep(DETACHING_TIME.saturating_sub(last_job.elapsed())).await;
        }
    }

    pub(super) async fn end(&mut self) {
        self.end_with(Stopper::new(&self.place, &self.link)).await;
    }

    pub(super) async fn end_with(&mut self, mut stopper: Stopper) {
        self.busy = false;
        if self.link.exit.is_some() {
            self.let_jobs_detach().await;
        }
        if !self.place.shares_terminal() && (self.link.exit.is_none() || self.last_job.is_some()) {
            stopper.end_far_shell(&self.link).await;
        }
        self.link.screen.hide();
        self.link.end();
    }
}

/// Whether mdstep can see the shell's jobs, and so ends them itself.
pub(super) fn is_swept(place: &Place) -> bool {
    cfg!(target_os = "linux") && place.shares_terminal()
}

pub(super) fn gone() -> Error {
    Error::unavailable("The shell has ended, and its state is lost. The next run starts a new one.")
}
