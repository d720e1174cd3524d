//! Stops a step by ever stronger means.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

use crate::shell::link::Link;
use crate::shell::pty::INTERRUPT;
use crate::shell::{driver, processes};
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
/// How long a signal may take to reach another system.
const FAR_SIGNAL_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
enum Means {
    Interrupt,
    Terminate,
    Kill,
}

pub struct Stopper<'a> {
    place: &'a Place,
    /// The shell's id on this machine, if it is on our terminal itself.
    shell: Option<Pid>,
    since: Option<Instant>,
    used: usize,
}

impl<'a> Stopper<'a> {
    pub fn new(place: &'a Place, shell: Option<Pid>) -> Self {
        Self { place, shell, since: None, used: 0 }
    }

    /// Runs an action of `bash/signal.sh` on another system, if it can be reached without a question.
    pub async fn signal_far(&self, link: &Link, action: &str) {
        let Some(pid) = link.far_pid else { return };
        let script = driver::escape(&processes::signal_script());
        let arguments =
            ["-c", r#"printf -v script %b "$0"; eval "$script""#, &script, action, &pid.to_string()];
        let Some(Ok(mut child)) = self.place.aside(&arguments).map(|mut command| command.spawn()) else {
            return;
        };
        let _ = tokio::time::timeout(FAR_SIGNAL_TIME, child.wait()).await;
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

    async fn apply(&self, link: &Link, means: Means) {
        match (self.shell, means) {
            (Some(shell), _) => signal_near(link, shell, means),
            (None, Means::Interrupt) if self.used > 1 => {}
            (None, Means::Interrupt) => self.signal_far(link, "interrupt").await,
            (None, Means::Terminate) => self.signal_far(link, "terminate").await,
            (None, Means::Kill) => self.signal_far(link, "kill").await,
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
