//! Watches over one request until it ends: its time limit, interrupts and input.

mod entry;
mod far_signals;
mod prompts;
mod stopper;

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

pub use entry::Entry;
pub use stopper::Stopper;

use super::link::{Link, Reply, Veil};
use super::request::StepRequest;
use super::{Controls, Ending};
use entry::Sight;
use prompts::Prompts;

/// How often a step is looked at while nothing happens; sooner after it starts or was given input.
const SLOW_TICK: Duration = Duration::from_millis(40);
const FAST_TICK: Duration = Duration::from_millis(1);
const FIRST_TICK: Duration = Duration::from_millis(5);

pub struct Supervised {
    /// `None` if the shell did not obey even a kill of its job.
    pub reply: Option<Reply>,
    pub started: bool,
    /// Why we stopped it.
    pub stopped: Option<Ending>,
}

pub struct Supervisor<'a> {
    pub link: &'a mut Link,
    pub controls: &'a Controls,
}

impl Supervisor<'_> {
    /// With `entry`, the step opens a shell, and ends when the driver has started inside it.
    pub async fn step(
        self,
        request: &StepRequest,
        timeout: Option<Duration>,
        mut entry: Option<&mut Entry>,
        stopper: &mut Stopper,
    ) -> Supervised {
        let Self { link, controls } = self;
        let (direct, since) = (link.is_direct(), std::time::Instant::now());
        let mut interrupts = controls.interrupts();
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut result = Supervised { reply: None, started: false, stopped: None };
        let (mut keyboard, mut prompts, mut tick) = (None, Prompts::new(direct), FIRST_TICK);
        link.pty.resize(controls.size());
        if entry.is_some() {
            link.screen.veil(Veil::UnfinishedLine);
        }
        link.request(&request.first());
        loop {
            tokio::select! {
                biased;
                reply = link.reply() => match reply {
                    Reply::Started => {
                        result.started = true;
                        controls.give_back(&mut link.unread);
                        keyboard.get_or_insert_with(|| controls.attach(link));
                    }
                    Reply::Greeted { is_bash } => entry.iter_mut().for_each(|entry| entry.hear(link, is_bash)),
                    Reply::Ready(outcome) if outcome.status < 0 => link.request(&request.plain()),
                    reply => return Supervised { reply: Some(reply), ..result },
                },
                Ok(()) = interrupts.changed() => drop(result.stopped.get_or_insert(Ending::Interrupted)),
                () = sleep_until(Instant::now() + tick) => tick = (tick * 2).min(SLOW_TICK),
            }
            link.pty.flush();
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                result.stopped.get_or_insert(Ending::TimedOut);
            }
            if entry.as_ref().is_some_and(|entry| entry.obstacle.is_some()) {
                result.stopped.get_or_insert(Ending::Unknown);
            }
            if result.stopped.is_some() {
                if !controls.is_attended() {
                    link.screen.hide_interrupts();
                }
                if !stopper.press(link, result.started).await {
                    return result;
                }
            } else if result.started && tick != FIRST_TICK {
                let sight = entry.as_mut().map(|entry| entry.look(link, direct, since));
                if !matches!(sight, Some(Sight::Nothing)) && prompts.attend(link, controls) {
                    tick = FAST_TICK;
                }
            }
        }
    }

    /// Waits for a new shell's first reply, with the keyboard connected for ssh's questions. `None` if interrupted.
    pub async fn login(self) -> Option<Reply> {
        let Self { link, controls } = self;
        let (direct, mut interrupts) = (link.is_direct(), controls.interrupts());
        let _keyboard = (!direct).then(|| controls.attach(link));
        let mut prompts = Prompts::for_login();
        loop {
            tokio::select! {
                biased;
                reply = link.reply() => return Some(reply),
                Ok(()) = interrupts.changed() => return None,
                () = tokio::time::sleep(SLOW_TICK) => {}
            }
            link.pty.flush();
            if !direct && controls.is_attended() {
                prompts.attend(link, controls);
            }
        }
    }
}
