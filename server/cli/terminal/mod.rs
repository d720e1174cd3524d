//! The terminal as a [`Front`]: prompts and status on standard error, step output on standard output.

mod dialogue;
mod editor;
mod keyboard;
mod prose;
mod screen;
mod signals;

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::mpsc;

pub use editor::edit_externally;
pub use signals::cancellable;

use self::keyboard::{Keyboard, Mode};
use self::screen::Screen;
use self::signals::{Listener, Signal};
use crate::app::{Order, Runner};
use crate::error::{Error, Result};
use crate::front::{Answer, Approval, Chosen, Event, Front, Question, RunSummary};
use crate::shell::Controls;

const CTRL_C: u8 = 3;
/// A second Ctrl-C within this time ends the run.
const DOUBLE_PRESS: Duration = Duration::from_secs(2);

pub struct Terminal {
    screen: Mutex<Screen>,
    /// The run that is going on.
    connection: Mutex<Option<Connection>>,
    /// Passes keys to the step in the foreground, or to a login prompt.
    keyboard: Mutex<Option<Keyboard>>,
    step_is_running: AtomicBool,
    stdin_is_fed: AtomicBool,
    stdin_is_terminal: bool,
}

#[derive(Clone)]
struct Connection {
    runner: Arc<Runner>,
    signals: mpsc::UnboundedSender<Signal>,
}

/// Held while a question is open.
struct Floor<'a>(&'a Mutex<Screen>);

impl Drop for Floor<'_> {
    fn drop(&mut self) {
        self.0.lock().release_output();
    }
}

impl Terminal {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            screen: Mutex::new(Screen::new()),
            connection: Mutex::default(),
            keyboard: Mutex::default(),
            step_is_running: AtomicBool::new(false),
            stdin_is_fed: AtomicBool::new(false),
            stdin_is_terminal: std::io::stdin().is_terminal(),
        })
    }

    /// Leaves standard output to the command's own result.
    pub fn show_output_on_stderr(&self) {
        self.screen.lock().divert_output();
    }

    /// Has `runner` carry out the order, with this terminal as its front.
    pub async fn perform(self: &Arc<Self>, runner: &Arc<Runner>, order: Order) -> Result<RunSummary> {
        let turn = runner.enqueue(&order, None)?;
        Ok(self.drive(runner, runner.perform(turn, order, Arc::clone(self) as _)).await?.summary)
    }

    /// Waits for `work`, with the keyboard, window size and signals connected to `runner`.
    pub async fn drive<T>(&self, runner: &Arc<Runner>, work: impl Future<Output = T>) -> T {
        let (controls, mut listener) = (runner.engine().controls(), Listener::new());
        if !self.stdin_is_terminal && !self.stdin_is_fed.swap(true, Ordering::Relaxed) {
            controls.feed_from(Box::new(std::io::stdin()));
        }
        follow_window(&controls);
        *self.connection.lock() = Some(Connection { runner: Arc::clone(runner), signals: listener.sender() });
        let (mut work, mut last_press) = (std::pin::pin!(work), None);
        let result = loop {
            let signal = tokio::select! {
                biased;
                result = &mut work => break result,
                signal = listener.next() => signal,
            };
            let is_first_press =
                |last: Option<Instant>| last.is_none_or(|last| last.elapsed() > DOUBLE_PRESS);
            match signal {
                Signal::Resize => follow_window(&controls),
                Signal::Interrupt
                    if self.step_is_running.load(Ordering::Relaxed) && is_first_press(last_press) =>
                {
                    last_press = Some(Instant::now());
                    controls.interrupt();
                }
                Signal::Interrupt | Signal::Terminate => runner.engine().cancel(),
            }
        };
        self.release_keyboard();
        *self.connection.lock() = None;
        result
    }

    fn pass_keys_to_shell(&self) {
        let mut keyboard = self.keyboard.lock();
        let connection =
            self.connection.lock().clone().filter(|_| self.stdin_is_terminal && keyboard.is_none());
        let Some(Connection { runner, signals }) = connection else { return };
        *keyboard = Keyboard::listen(Mode::Raw, move |keys| {
            for (index, typed) in keys.split(|&key| key == CTRL_C).enumerate() {
                if index > 0 {
                    let _ = signals.send(Signal::Interrupt);
                }
                if !typed.is_empty() {
                    runner.engine().type_keys(typed);
                }
            }
        });
    }

    fn release_keyboard(&self) {
        let keyboard = self.keyboard.lock().take();
        drop(keyboard);
    }

    /// Clears the way for a prompt.
    fn take_the_floor(&self) -> Floor<'_> {
        self.release_keyboard();
        self.screen.lock().make_room();
        self.screen.lock().withhold_output();
        // A key that was pressed before the question was shown is no answer to it.
        keyboard::discard_typed();
        Floor(&self.screen)
    }
}

#[async_trait::async_trait]
impl Front for Terminal {
    fn attended(&self) -> bool {
        self.stdin_is_terminal && std::io::stderr().is_terminal()
    }

    async fn approve(&self, request: &Approval) -> Option<Chosen> {
        let _floor = self.take_the_floor();
        Some(Chosen { choice: dialogue::approve(request).await?, hash: request.hash.clone() })
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        let _floor = self.take_the_floor();
        dialogue::ask(question).await
    }

    fn report(&self, event: &Event) {
        let is_login_prompt = matches!(event, Event::Output { step, .. } | Event::WaitingForInput { step, .. } if step.is_empty());
        let starts_step = matches!(event, Event::StepStarted { background: false, .. });
        let ends_step =
            matches!(event, Event::StepFinished(result) if self.screen.lock().is_foreground(&result.step.id));
        if ends_step
            || starts_step
            || matches!(event, Event::ProgressDone if !self.step_is_running.load(Ordering::Relaxed))
        {
            self.step_is_running.store(starts_step, Ordering::Relaxed);
            self.release_keyboard();
        }
        let failure = {
            let mut screen = self.screen.lock();
            screen.show(event);
            screen.take_new_failure()
        };
        if starts_step || is_login_prompt {
            self.pass_keys_to_shell();
        }
        if let Some((error, connection)) = failure.zip(self.connection.lock().as_ref()) {
            let reason = format!("Cannot write to standard output ({error}), so the run was stopped.");
            connection.runner.engine().abort(Error::unavailable(reason));
        }
    }
}

fn follow_window(controls: &Controls) {
    let sizes = [rustix::stdio::stdout(), rustix::stdio::stderr(), rustix::stdio::stdin()]
        .map(rustix::termios::tcgetwinsize);
    if let Some(size) = sizes.into_iter().flatten().find(|size| size.ws_row > 0 && size.ws_col > 0) {
        controls.resize(size.ws_row, size.ws_col);
    }
}
