//! Starts the driver in a shell that a step has opened, whatever program opened it.
//!
//! Once the shell prompts, mdstep asks it whether it is bash, has it start bash if not, and types the driver into it.
//! Should the shell end first, those lines reach the driver around it, which runs nothing without its own key.

use std::time::{Duration, Instant};

use crate::shell::driver;
use crate::shell::link::{Link, Veil};
use crate::shell::pty::Reading;

/// The silence after which a prompt is taken to be complete: one that is sure, and one that only may be a prompt.
const SETTLED: Duration = Duration::from_millis(15);
const QUIET: Duration = Duration::from_millis(1500);
/// A shell may discard what was typed while it started.
const ASK_AGAIN: Duration = Duration::from_secs(3);
const MAX_GREETINGS: usize = 4;
const QUESTION_WORDS: [&str; 6] = ["password", "passphrase", "[y/n]", "(y/n)", "(yes/no", "[yes/no"];
/// Line editors turn bracketed paste on as they start to read.
const EDITOR_STARTS: &[u8] = b"\x1b[?2004h";

#[derive(Default)]
pub struct Entry {
    greeted_at: Option<Instant>,
    greetings: usize,
    started_bash: bool,
    loading: bool,
    /// Why the driver cannot start there.
    pub obstacle: Option<&'static str>,
}

pub enum Sight {
    /// It asks something, such as a password, that is for the user to answer.
    Question,
    Nothing,
}

impl Entry {
    pub fn look(&mut self, link: &Link, direct: bool, since: Instant) -> Sight {
        let silence = link.screen.last_output_at().unwrap_or(since).elapsed();
        if self.loading || silence < SETTLED || !link.is_caught_up() {
            return Sight::Nothing;
        }
        let line = link.screen.unfinished_line();
        let recent = link.screen.recent_output();
        let last_bytes = recent.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let is_prompt = memchr::memmem::find(last_bytes, EDITOR_STARTS).is_some() || ends_as_prompt(&line);
        if !is_prompt && is_question(&line) {
            link.screen.veil(Veil::UnfinishedLine);
            return Sight::Question;
        }
        let may_be_prompt = line.ends_with(' ') || (direct && link.pty.reading() == Reading::Blocked);
        match self.greeted_at {
            Some(at) if at.elapsed().min(silence) < ASK_AGAIN => {}
            Some(_) if self.greetings == MAX_GREETINGS => self.obstacle = Some("what it opened is no shell"),
            Some(_) => self.greet(link),
            None if is_prompt || (may_be_prompt && silence >= QUIET) => self.greet(link),
            None => {}
        }
        Sight::Nothing
    }

    /// The shell has answered the greeting.
    pub fn hear(&mut self, link: &mut Link, is_bash: bool) {
        if self.loading || self.greeted_at.take().is_none() {
            return;
        }
        link.screen.forget_recent();
        if is_bash {
            self.loading = true;
            link.load_driver();
        } else if std::mem::replace(&mut self.started_bash, true) {
            self.obstacle = Some(NO_BASH);
        } else {
            link.pty.send(driver::START_BASH.as_bytes());
        }
    }

    /// Whether anything has been typed.
    pub fn has_begun(&self) -> bool {
        self.greetings > 0
    }

    /// Why the opener has ended with no driver inside it.
    pub fn explanation(&self) -> &'static str {
        self.obstacle.unwrap_or(if self.started_bash { NO_BASH } else { "it opened no shell" })
    }

    fn greet(&mut self, link: &Link) {
        (self.greeted_at, self.greetings) = (Some(Instant::now()), self.greetings + 1);
        link.screen.veil(Veil::Everything);
        link.pty.send(link.greeting().as_bytes());
    }
}

const NO_BASH: &str = "bash does not start in the shell that it opened";

/// A progress bar such as `50%` or `####` does not.
fn ends_as_prompt(line: &str) -> bool {
    let Some(line) = line.strip_suffix(' ') else { return false };
    let mut last = line.trim_end().chars().rev();
    match (last.next(), last.next()) {
        (Some('%'), before) => !before.is_some_and(|c| c.is_ascii_digit()),
        (Some(sign @ ('$' | '#' | '>' | '❯' | '➜')), before) => before != Some(sign),
        _ => false,
    }
}

fn is_question(line: &str) -> bool {
    let line = line.trim_end().to_lowercase();
    line.ends_with([':', '?', '：', '？']) || QUESTION_WORDS.iter().any(|word| line.contains(word))
}
