//! Shows a run's events: step output on standard output, and everything else on standard error.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::ProgressBar;

use crate::cli::output::{BOLD, DIM, GREEN, RED, YELLOW, paint};
use crate::front::{Event, Outcome, RunSummary, StepRef, StepResult};
use crate::shell::Renderer;
use crate::text::visible;

/// Past this, a job that floods is shown even during a question.
const MAX_WITHHELD_READS: usize = 2000;

pub struct Screen {
    foreground: Option<String>,
    /// Each background step's name, and its lines as they settle.
    background: HashMap<String, (String, Renderer)>,
    spinner: Option<ProgressBar>,
    step_count: usize,
    diverted: bool,
    stdout_is_terminal: bool,
    stderr_is_terminal: bool,
    /// Output stopped in the middle of a line.
    mid_line: bool,
    /// A carriage return that is dropped if a line feed follows.
    held_return: bool,
    converted: Vec<u8>,
    /// While a question is open: what jobs have printed since, by step.
    withheld: Option<Vec<Event>>,
    failure: Option<io::Error>,
    is_broken: bool,
}

impl Screen {
    pub fn new() -> Self {
        Self {
            foreground: None,
            background: HashMap::new(),
            spinner: None,
            step_count: 0,
            diverted: false,
            stdout_is_terminal: io::stdout().is_terminal(),
            stderr_is_terminal: io::stderr().is_terminal(),
            mid_line: false,
            held_return: false,
            converted: Vec::new(),
            withheld: None,
            failure: None,
            is_broken: false,
        }
    }

    pub fn divert_output(&mut self) {
        self.diverted = true;
    }

    pub fn is_foreground(&self, step: &str) -> bool {
        self.foreground.as_deref() == Some(step)
    }

    /// Why standard output could not be written, the first time that it is asked.
    pub fn take_new_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }

    /// Puts the cursor at the start of an empty line.
    pub fn make_room(&mut self) {
        if let Some(spinner) = self.spinner.take() {
            spinner.finish_and_clear();
        }
        if std::mem::take(&mut self.mid_line) && self.stderr_is_terminal {
            write_error(b"\r\n");
        }
    }

    /// Keeps jobs from printing over a question.
    pub fn withhold_output(&mut self) {
        self.withheld = Some(Vec::new());
    }

    pub fn release_output(&mut self) {
        for event in self.withheld.take().unwrap_or_default() {
            self.show(&event);
        }
    }

    pub fn show(&mut self, event: &Event) {
        if let (Event::Output { .. }, Some(withheld)) = (event, &mut self.withheld) {
            withheld.push(event.clone());
            if withheld.len() > MAX_WITHHELD_READS {
                self.release_output();
            }
            return;
        }
        match event {
            Event::Output { step, bytes } if step.is_empty() => {
                self.spinner.take().inspect(|spinner| spinner.finish_and_clear());
                self.mid_line = !bytes.ends_with(b"\n");
                write_error(bytes);
            }
            Event::Output { step, bytes } if self.background.contains_key(step) => {
                self.background_output(step, bytes, false)
            }
            Event::Output { bytes, .. } => self.output(bytes),
            Event::RunStarted { steps, .. } => self.step_count = steps.len(),
            Event::StepStarted { step, target, background, .. } => {
                self.step_started(step, target, *background)
            }
            Event::StepFinished(result) => self.step_finished(result),
            Event::RunFinished(summary) => self.run_finished(summary),
            Event::WaitingForInput { step, .. } => {
                // The prompt itself went down the pipe.
                if self.is_foreground(step)
                    && !self.stdout_is_terminal
                    && !self.diverted
                    && io::stdin().is_terminal()
                {
                    self.line("The step is waiting for input.");
                }
            }
            Event::Progress(message) => self.progress(&visible(message)),
            Event::ProgressDone => self.make_room(),
            Event::Info(message) => self.line(&visible(message)),
            Event::Warning(message) => {
                self.line(&format!("{} {}", paint(YELLOW, "warning:"), visible(message)))
            }
            Event::Notice(message) => crate::cli::output::notice(message),
            Event::Reading(_) | Event::Queued { .. } | Event::ShellEnded(_) | Event::ShellRestored(_) => {}
            Event::Rehearsed(_) => {}
            Event::Details { title, body } => {
                self.line(&format!("{}\n{}", paint(BOLD, &visible(title)), visible(body.trim_end())))
            }
        }
    }

    fn step_started(&mut self, step: &StepRef, target: &str, background: bool) {
        let mut heading = paint(BOLD, &format!("▶ {}", visible(&step.title())));
        if target != crate::gate::Site::Local.to_string() {
            heading += &paint(DIM, &format!(" on {}", visible(target)));
        }
        if background {
            heading += &paint(DIM, " in the background");
            self.background.insert(step.id.clone(), (visible(&step.name).into_owned(), Renderer::new()));
        } else {
            self.foreground = Some(step.id.clone());
        }
        self.line(&heading);
    }

    fn step_finished(&mut self, result: &StepResult) {
        let was_foreground = self.foreground.take_if(|id| *id == result.step.id).is_some();
        if was_foreground && std::mem::take(&mut self.held_return) {
            self.write_output(b"\r");
        }
        self.background_output(&result.step.id, b"", true);
        let (style, mark) = match result.outcome {
            Outcome::Passed => (GREEN, "✓"),
            Outcome::Failed | Outcome::Refused => (RED, "✗"),
            Outcome::Unknown if !result.stopped => (YELLOW, "?"),
            Outcome::Unknown | Outcome::Skipped => (DIM, "–"),
        };
        let subject =
            if was_foreground { String::new() } else { format!("{}: ", visible(&result.step.title())) };
        let mut text = paint(style, &format!("{mark} {subject}{}", result.verdict()));
        let notes = result.notes.iter().filter(|_| result.outcome != Outcome::Skipped);
        text.extend(notes.map(|note| format!("\n  {}", visible(note.trim_end()).replace('\n', "\n  "))));
        self.line(&text);
    }

    fn run_finished(&mut self, summary: &RunSummary) {
        for (line, reason) in &summary.left_out {
            self.line(&paint(DIM, &format!("Left out line {line}: {}", visible(reason))));
        }
        if let Some(reason) = &summary.stopped {
            self.line(&paint(if summary.exit_code == 0 { BOLD } else { RED }, &visible(reason)));
        }
        if std::mem::take(&mut self.step_count) > 1 {
            self.line(&format!("{}.", summary.tally()));
        }
    }

    fn progress(&mut self, message: &str) {
        if !self.stderr_is_terminal {
            return self.line(message);
        }
        if self.spinner.is_none() {
            self.make_room();
        }
        let spinner = self.spinner.get_or_insert_with(ProgressBar::new_spinner);
        spinner.set_message(message.to_owned());
        spinner.enable_steady_tick(Duration::from_millis(100));
    }

    fn background_output(&mut self, step: &str, bytes: &[u8], is_last: bool) {
        let Some((name, renderer)) = self.background.get_mut(step) else { return };
        renderer.push(bytes);
        let mut text = renderer.take_settled();
        if is_last {
            text += &std::mem::replace(renderer, Renderer::new()).unsettled();
        }
        let lines: Vec<_> =
            text.lines().map(|line| format!("{} {line}", paint(DIM, &format!("[{name}]")))).collect();
        if !lines.is_empty() {
            self.line(&lines.join("\n"));
        }
    }

    fn output(&mut self, bytes: &[u8]) {
        let to_terminal = if self.diverted { self.stderr_is_terminal } else { self.stdout_is_terminal };
        if to_terminal {
            self.spinner.take().inspect(|spinner| spinner.finish_and_clear());
            self.mid_line = !bytes.ends_with(b"\n");
            return self.write_output(bytes);
        }
        // The PTY turned each LF into CRLF; a file or a pipe gets the LF back.
        let mut converted = std::mem::take(&mut self.converted);
        converted.clear();
        converted.extend((self.held_return && !bytes.starts_with(b"\n")).then_some(b'\r'));
        self.held_return = bytes.ends_with(b"\r");
        let mut from = 0;
        for at in
            memchr::memchr_iter(b'\r', bytes).filter(|at| matches!(bytes.get(at + 1), None | Some(b'\n')))
        {
            converted.extend_from_slice(&bytes[from..at]);
            from = at + 1;
        }
        converted.extend_from_slice(&bytes[from..]);
        self.write_output(&converted);
        self.converted = converted;
    }

    fn write_output(&mut self, bytes: &[u8]) {
        if self.diverted {
            return write_error(bytes);
        }
        let mut stdout = io::stdout().lock();
        if !self.is_broken {
            self.failure = stdout.write_all(bytes).and_then(|()| stdout.flush()).err();
            self.is_broken = self.failure.is_some();
        }
    }

    fn line(&mut self, text: &str) {
        // The terminal may be in raw mode, where a line feed does not return.
        let text = if self.stderr_is_terminal {
            format!("{text}\n").replace('\n', "\r\n")
        } else {
            format!("{text}\n")
        };
        match &self.spinner {
            Some(spinner) => spinner.suspend(|| write_error(text.as_bytes())),
            None => {
                self.make_room();
                write_error(text.as_bytes());
            }
        }
    }
}

pub fn write_error(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}
