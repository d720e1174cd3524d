//! Notices that a program wants input, and tells the person or gives it the next unattended line.

use std::time::{Duration, Instant};

use rustix::termios::LocalModes;

use crate::shell::feed::Input;
use crate::shell::link::Link;
use crate::shell::pty::{END_OF_INPUT, Reading};
use crate::shell::{Controls, ShellEvent, processes};

/// The silence after which a program may be taken to wait, where that cannot be seen.
const QUIET: Duration = Duration::from_millis(120);
/// Guessed input piles up unread during a long silence, so guesses grow rarer, down to one in this long.
const LONGEST_GAP: Duration = Duration::from_secs(5);

pub struct Prompts {
    direct: bool,
    login: bool,
    since: Instant,
    last_guess: Option<Instant>,
    /// The time of the last output before the wait that was announced.
    announced: Option<Instant>,
}

#[derive(PartialEq)]
enum Waiting {
    Surely,
    Perhaps,
    No,
}

impl Prompts {
    pub fn new(direct: bool) -> Self {
        Self { direct, login: false, since: Instant::now(), last_guess: None, announced: None }
    }

    /// ssh asks on our terminal itself, before it connects the far one.
    pub fn for_login() -> Self {
        Self { login: true, ..Self::new(true) }
    }

    /// Returns whether more input may be wanted at once.
    pub fn attend(&mut self, link: &Link, controls: &Controls) -> bool {
        let quiet_since = link.screen.last_output_at().unwrap_or(self.since);
        let waiting = self.waiting(link, quiet_since.elapsed());
        // The reader may be the driver, whose word that the step has ended is still on its way.
        if waiting == Waiting::No || !link.is_caught_up() {
            return false;
        }
        let Some(mut feed) = controls.feed() else {
            self.announce(link, &waiting, quiet_since);
            return false;
        };
        let gap = (quiet_since.elapsed() / 4).min(LONGEST_GAP);
        if waiting == Waiting::Perhaps && self.last_guess.is_some_and(|guess| guess.elapsed() < gap) {
            return false;
        }
        match feed.take() {
            Input::Text(text) => {
                link.screen.tell(ShellEvent::Typed { bytes: &text, echo: None });
                link.pty.send_literally(&text, !self.direct || link.pty.has_mode(LocalModes::ICANON))
            }
            Input::Ended if waiting == Waiting::Surely => link.pty.end_blocked_read(),
            Input::Ended => drop(link.pty.send(&[END_OF_INPUT])),
            Input::NotYet => return false,
        }
        self.last_guess = Some(Instant::now());
        waiting == Waiting::Surely
    }

    fn waiting(&self, link: &Link, silence: Duration) -> Waiting {
        let reading = if self.direct { link.pty.reading() } else { Reading::Unknown };
        let may_wait = || !self.direct || link.pty.foreground_group().is_some_and(processes::may_be_polling);
        match reading {
            Reading::Blocked => Waiting::Surely,
            Reading::Unknown if silence >= QUIET && (may_wait() || prompt(link).is_some()) => {
                Waiting::Perhaps
            }
            _ => Waiting::No,
        }
    }

    fn announce(&mut self, link: &Link, waiting: &Waiting, quiet_since: Instant) {
        if self.announced == Some(quiet_since) {
            return;
        }
        let prompt = prompt(link);
        if *waiting == Waiting::Perhaps && (prompt.is_none() || (self.login && link.far_pid().is_some())) {
            return;
        }
        // A line editor turns echo off too, but then also takes single keys.
        let by_mode = self.direct && link.pty.has_mode(LocalModes::ICANON);
        let hidden = if by_mode {
            !link.pty.has_mode(LocalModes::ECHO)
        } else {
            let prompt = prompt.unwrap_or_default().to_lowercase();
            ["password", "passphrase", "secret", "token"].iter().any(|word| prompt.contains(word))
        };
        self.announced = Some(quiet_since);
        link.screen.tell(ShellEvent::WaitingForInput { hidden });
    }
}

/// The unfinished last line, if it ends as a question does.
fn prompt(link: &Link) -> Option<String> {
    let line = link.screen.unfinished_line();
    line.trim_end().ends_with([':', '?', '>', ']', ')', '$', '#', '：', '？']).then_some(line)
}
