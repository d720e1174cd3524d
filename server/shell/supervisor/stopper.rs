//! Stops a step by ever stronger means.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

use super::far_signals::FarSignals;
use crate::shell::link::Link;
use crate::shell::processes;
use crate::shell::pty::{INTERRUPT, QUIT};
use crate::target::Place;

/// When each means is used, counted from the first.
const SCHEDULE: [(Duration, Means); 4] = [
    (Duration::ZERO, Means::Interrupt),
    (Duration::from_millis(700), Means::Interrupt),
    (Duration::from_millis(1300), Means::Terminate),
    (Duration::from_millis(1800), Means::Kill),
];
/// The shell itself is then ended, which takes at most half a second more.
const GIVE_UP: Duration = Duration::from_millis(2400);
/// How long Ctrl-C waits for the way into another system, and later signals for their answer.
const FAR_CONNECTION_TIME: Duration = Duration::from_millis(1500);
const FAR_SIGNAL_TIME: Duration = Duration::from_millis(300);
/// For the jobs of a shell that ended by itself, where no time limit presses.
const FAR_CLEAN_UP_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
enum Means {
    Interrupt,
    Terminate,
    Kill,
}

pub struct Stopper {
    place: Arc<Place>,
    /// The shell's id on this machine, if it is on our terminal itself.
    shell: Option<Pid>,
    /// It is inside another and behind a relay, so only keys can reach its programs.
    is_out_of_reach: bool,
    far: Option<FarSignals>,
    since: Option<Instant>,
    used: usize,
}

impl Stopper {
    pub fn new(place: &Arc<Place>, link: &Link) -> Self {
        let shell = link.level().near_pid;
        let is_out_of_reach = shell.is_none() && link.depth() > 0;
        Self { place: Arc::clone(place), shell, is_out_of_reach, far: None, since: None, used: 0 }
    }

    /// Ends a shell on another system, and its jobs. It would outlive the client of a container engine.
    pub async fn end_far_shell(&mut self, link: &Link) {
        let limit = if self.far.is_some() { FAR_SIGNAL_TIME } else { FAR_CLEAN_UP_TIME };
        self.signal_far(link, "end", limit).await;
    }

    /// Uses the next means if it is due. Returns false once none is left.
    pub(super) async fn press(&mut self, link: &Link, started: bool) -> bool {
        let elapsed = self.since.get_or_insert_with(Instant::now).elapsed();
        // Ctrl-C during the upload would leave half a request behind.
        if started && let Some(&(_, means)) = SCHEDULE.get(self.used).filter(|(due, _)| *due <= elapsed) {
            self.used += 1;
            self.apply(link, means).await;
            return true;
        }
        elapsed < GIVE_UP
    }

    async fn signal_far(&mut self, link: &Link, action: &str, limit: Duration) {
        if self.far.is_none() {
            self.far = link.far_pid().and_then(|shell| FarSignals::open(&self.place, shell));
        }
        if let Some(far) = &mut self.far {
            far.send(action, limit).await;
        }
    }

    async fn apply(&mut self, link: &Link, means: Means) {
        match (self.shell, means) {
            (Some(shell), _) => signal_near(link, shell, means),
            (None, Means::Terminate) if self.is_out_of_reach => drop(link.pty.send(&[QUIT])),
            (None, _) if self.is_out_of_reach => {}
            (None, Means::Interrupt) if self.used > 1 => {}
            (None, Means::Interrupt) => self.signal_far(link, "interrupt", FAR_CONNECTION_TIME).await,
            (None, Means::Terminate) => self.signal_far(link, "terminate", FAR_SIGNAL_TIME).await,
            (None, Means::Kill) => self.signal_far(link, "kill", FAR_SIGNAL_TIME).await,
        }
        if means == Means::Interrupt {
            link.pty.discard_unsent();
            link.pty.send(&[INTERRUPT]);
        }
    }
}

/// SIGURG makes the driver abandon the step once its job ends, however calmly. A builtin gets Ctrl-C first, so that
/// the step's own INT trap runs.
fn signal_near(link: &Link, shell: Pid, means: Means) {
    let job = link.pty.foreground_group().filter(|&group| group != shell);
    if job.is_some() || means != Means::Interrupt {
        processes::signal(shell, Signal::URG);
    }
    match (job, means) {
        (Some(job), Means::Terminate) => processes::signal_group(job, Signal::TERM),
        (Some(job), Means::Kill) => processes::signal_group(job, Signal::KILL),
        _ => {}
    }
}
