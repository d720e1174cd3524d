//! Reads the user's terminal only while something wants its keys, and always gives its modes back.

use std::io::{IsTerminal, PipeWriter};
use std::sync::OnceLock;
use std::thread::JoinHandle;

use rustix::event::{PollFd, PollFlags};
use rustix::stdio::stdin;
use rustix::termios::{self, LocalModes, OptionalActions, QueueSelector, Termios};

/// The modes that the terminal had before mdstep changed any.
static ORIGINAL: OnceLock<Option<Termios>> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Line,
    HiddenLine,
    /// Every key at once, Ctrl-C included.
    Raw,
}

/// Dropping it stops the reading and restores the modes.
pub struct Keyboard {
    stop: Option<PipeWriter>,
    reader: Option<JoinHandle<()>>,
}

impl Keyboard {
    /// Calls `on_keys` from another thread, until the input ends. `None` if the terminal is another job's.
    pub fn listen(mode: Mode, mut on_keys: impl FnMut(&[u8]) + Send + 'static) -> Option<Self> {
        if mode == Mode::Raw && !owns_terminal() {
            return None;
        }
        let (stopped, stop) = std::io::pipe().ok()?;
        set_mode(mode);
        let reader = std::thread::Builder::new().spawn(move || {
            let (input, mut buffer) = (stdin(), [0; 4096]);
            loop {
                let mut waited = [PollFd::new(&stopped, PollFlags::IN), PollFd::new(&input, PollFlags::IN)];
                let read = rustix::event::poll(&mut waited, None).and_then(|_| {
                    if waited[0].revents().is_empty() { rustix::io::read(input, &mut buffer) } else { Ok(0) }
                });
                match read {
                    Ok(count @ 1..) => on_keys(&buffer[..count]),
                    Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => {}
                    _ => return,
                }
            }
        });
        // Dropping it restores the terminal.
        Some(Self { stop: Some(stop), reader: reader.ok() }).filter(|keyboard| keyboard.reader.is_some())
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        drop(self.stop.take());
        let _ = self.reader.take().map(JoinHandle::join);
        restore_modes();
    }
}

/// Shows `prompt` and reads one line, without its end. `None` at the end of input.
pub async fn read_line(prompt: &str, mode: Mode) -> Option<String> {
    let (sender, mut typed) = tokio::sync::mpsc::unbounded_channel();
    // Echo is off before the prompt shows, so that a quick typist's secret is not seen.
    let _keyboard = Keyboard::listen(mode, move |keys| drop(sender.send(keys.to_vec())))?;
    super::screen::write_error(prompt.as_bytes());
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        line.extend(typed.recv().await?);
    }
    // Arrow keys do not edit here, and their codes are no part of an answer.
    let line = String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned();
    Some(["A", "B", "C", "D"].iter().fold(line, |line, arrow| line.replace(&format!("\x1b[{arrow}"), "")))
}

/// Whether the window was closed, or the connection lost.
pub fn is_gone() -> bool {
    termios::tcgetattr(stdin()).is_err()
}

pub fn discard_typed() {
    let _ = termios::tcflush(stdin(), QueueSelector::IFlush);
}

pub fn remember_modes() -> Option<&'static Termios> {
    ORIGINAL.get_or_init(|| termios::tcgetattr(stdin()).ok()).as_ref()
}

pub fn restore_modes() {
    if let Some(Some(original)) = ORIGINAL.get().filter(|_| owns_terminal()) {
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, original);
    }
}

/// A background job that touched the terminal would be stopped.
fn owns_terminal() -> bool {
    termios::tcgetpgrp(stdin()).map_or(true, |group| group == rustix::process::getpgrp())
}

fn set_mode(mode: Mode) {
    let Some(original) = remember_modes() else { return };
    let mut modes = original.clone();
    match mode {
        Mode::Line => {}
        Mode::HiddenLine => {
            modes.local_modes.remove(LocalModes::ECHO);
            modes.local_modes.insert(LocalModes::ECHONL);
        }
        Mode::Raw => {
            modes.make_raw();
            // Whatever reads our output prints plain line ends to this terminal.
            if !std::io::stdout().is_terminal() {
                modes.output_modes = original.output_modes;
            }
        }
    }
    let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &modes);
}
