//! Watches over one request until it ends: its time limit, interrupts and input.

mod far_signals;
mod prompts;
mod stopper;

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

pub use stopper::Stopper;

use super::link::{Link, Reply};
use super::{Controls, Ending};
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
    /// Whether the shell is on our terminal itself, so that its modes and readers can be seen.
    pub direct: bool,
}

impl Supervisor<'_> {
    pub async fn step(self, request: &str, timeout: Option<Duration>, stopper: &mut Stopper) -> Supervised {
        let Self { link, controls, direct } = self;
        let mut interrupts = controls.interrupts();
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut result = Supervised { reply: None, started: false, stopped: None };
        let (mut keyboard, mut prompts, mut tick) = (None, Prompts::new(direct), FIRST_TICK);
        link.pty.resize(controls.size());
        link.request(request);
        loop {
            tokio::select! {
                biased;
                reply = link.reply() => match reply {
                    Reply::Started => {
                        result.started = true;
                        controls.give_back(&mut link.unread);
                        keyboard.get_or_insert_with(|| controls.attach(&link.pty));
                    }
                    reply => return Supervised { reply: Some(reply), ..result },
                },
                Ok(()) = interrupts.changed() => drop(result.stopped.get_or_insert(Ending::Interrupted)),
                () = sleep_until(Instant::now() + tick) => tick = (tick * 2).min(SLOW_TICK),
            }
            link.pty.flush();
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                result.stopped.get_or_insert(Ending::TimedOut);
            }
            if result.stopped.is_some() {
                if !controls.is_attended() {
                    link.screen.hide_interrupts();
                }
                if !stopper.press(link, result.started).await {
                    return result;
                }
            } else if result.started && tick != FIRST_TICK && prompts.attend(link, controls) {
                tick = FAST_TICK;
            }
        }
    }

    /// Waits for a new shell's first reply, with the keyboard connected for ssh's questions. `None` if interrupted.
    pub async fn login(self) -> Option<Reply> {
        let Self { link, controls, direct } = self;
        let mut interrupts = controls.interrupts();
        let _keyboard = (!direct).then(|| controls.attach(&link.pty));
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
