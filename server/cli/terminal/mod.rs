//! The terminal as a [`Front`]: prompts and status on standard error, step output on standard output.

mod attached;
mod dialogue;
mod editor;
mod keyboard;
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

const CTRL_C: u8 = 3;
const CTRL_BACKSLASH: u8 = 28;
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
    run: Arc<dyn Steering>,
    signals: mpsc::UnboundedSender<Signal>,
}

/// What keys and signals do to a run, whether it is in this process or in a session.
trait Steering: Send + Sync {
    fn type_keys(&self, keys: &[u8]);
    fn resize(&self, rows: u16, columns: u16);
    fn interrupt(&self);
    fn cancel(&self);
    /// The terminal can show the run no longer, perhaps for a `fault`.
    fn leave(&self, fault: Option<Error>);
    /// Whether it would go on then.
    fn can_be_left(&self) -> bool;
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
            stdin_is_terminal: std::io::stdin().is_terminal()
                && std::env::var_os(crate::shell::UNATTENDED_VARIABLE).is_none(),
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
        if !self.stdin_is_terminal && !self.stdin_is_fed.swap(true, Ordering::Relaxed) {
            runner.engine().controls().feed_from(Box::new(std::io::stdin()));
        }
        self.steer(runner.clone(), work).await
    }

    async fn steer<T>(&self, run: Arc<dyn Steering>, work: impl Future<Output = T>) -> T {
        let mut listener = Listener::new();
        follow_window(&*run);
        *self.connection.lock() = Some(Connection { run: Arc::clone(&run), signals: listener.sender() });
        let (mut work, mut last_press) = (std::pin::pin!(work), None);
        let result = loop {
            let signal = tokio::select! {
                biased;
                signal = listener.next() => signal,
                result = &mut work => break result,
            };
            let is_first_press =
                |last: Option<Instant>| last.is_none_or(|last| last.elapsed() > DOUBLE_PRESS);
            match signal {
                Signal::Resize => follow_window(&*run),
                Signal::Interrupt
                    if self.step_is_running.load(Ordering::Relaxed) && is_first_press(last_press) =>
                {
                    last_press = Some(Instant::now());
                    run.interrupt();
                }
                Signal::Interrupt | Signal::Terminate => run.cancel(),
                Signal::Leave => run.leave(None),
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
        let Some(Connection { run, signals }) = connection else { return };
        *keyboard = Keyboard::listen(Mode::Raw, move |keys| {
            if run.can_be_left() && keys.contains(&CTRL_BACKSLASH) {
                return run.leave(None);
            }
            for (index, typed) in keys.split(|&key| key == CTRL_C).enumerate() {
                if index > 0 {
                    let _ = signals.send(Signal::Interrupt);
                }
                if !typed.is_empty() {
                    run.type_keys(typed);
                }
            }
        });
    }

    /// After a prompt that came while a step ran.
    fn resume_keys(&self) {
        if self.step_is_running.load(Ordering::Relaxed) {
            self.pass_keys_to_shell();
        }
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
            connection.run.leave(Some(Error::unavailable(reason)));
        }
    }
}

impl Steering for Runner {
    fn type_keys(&self, keys: &[u8]) {
        self.engine().type_keys(keys);
    }

    fn resize(&self, rows: u16, columns: u16) {
        self.engine().controls().resize(rows, columns);
    }

    fn interrupt(&self) {
        self.engine().controls().interrupt();
    }

    fn cancel(&self) {
        self.engine().cancel();
    }

    fn leave(&self, fault: Option<Error>) {
        fault.map_or_else(|| self.cancel(), |fault| self.engine().abort(fault));
    }

    fn can_be_left(&self) -> bool {
        false
    }
}

fn follow_window(run: &dyn Steering) {
    let sizes = [rustix::stdio::stdout(), rustix::stdio::stderr(), rustix::stdio::stdin()]
        .map(rustix::termios::tcgetwinsize);
    if let Some(size) = sizes.into_iter().flatten().find(|size| size.ws_row > 0 && size.ws_col > 0) {
        run.resize(size.ws_row, size.ws_col);
    }
}
