//! Turns signals into an orderly stop of whatever is going on.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use super::keyboard;
use crate::error::{Error, Exit, Result};

/// After a termination signal, how long steps and containers get to end.
const GRACE: Duration = Duration::from_secs(10);

static LISTENERS: Mutex<Vec<mpsc::UnboundedSender<Signal>>> = Mutex::new(Vec::new());
static TERMINATING: AtomicBool = AtomicBool::new(false);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Interrupt,
    Terminate,
    /// The terminal has gone, or Ctrl-\ was pressed. A run goes on if it can.
    Leave,
    Resize,
}

/// The newest listener gets the signals. With none, they end the process as they usually do.
pub struct Listener {
    sender: mpsc::UnboundedSender<Signal>,
    receiver: mpsc::UnboundedReceiver<Signal>,
}

/// Ends `work` with exit code 130 on Ctrl-C or a termination signal.
pub async fn cancellable<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut listener = Listener::new();
    tokio::select! {
        biased;
        () = async { while listener.next().await == Signal::Resize {} } => Err(Error::interrupted()),
        result = work => result,
    }
}

impl Listener {
    pub fn new() -> Self {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(install);
        let (sender, receiver) = mpsc::unbounded_channel();
        if TERMINATING.load(Ordering::Relaxed) {
            let _ = sender.send(Signal::Terminate);
        }
        LISTENERS.lock().push(sender.clone());
        Self { sender, receiver }
    }

    pub fn sender(&self) -> mpsc::UnboundedSender<Signal> {
        self.sender.clone()
    }

    pub async fn next(&mut self) -> Signal {
        self.receiver.recv().await.unwrap_or(Signal::Terminate)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        LISTENERS.lock().retain(|sender| !sender.same_channel(&self.sender));
    }
}

fn install() {
    keyboard::remember_modes();
    let meanings = [
        (SignalKind::interrupt(), Signal::Interrupt),
        (SignalKind::terminate(), Signal::Terminate),
        (SignalKind::hangup(), Signal::Leave),
        (SignalKind::quit(), Signal::Leave),
        (SignalKind::window_change(), Signal::Resize),
    ];
    for (kind, meaning) in meanings {
        // Under nohup a hang-up must stay ignored.
        if kind == SignalKind::hangup() && !is_on_a_terminal() {
            continue;
        }
        let Ok(mut arrivals) = signal(kind) else { continue };
        tokio::spawn(async move {
            while arrivals.recv().await.is_some() {
                deliver(meaning).await;
            }
        });
    }
}

async fn deliver(signal: Signal) {
    let heard = LISTENERS.lock().last().is_some_and(|listener| listener.send(signal).is_ok());
    match signal {
        Signal::Resize => return,
        Signal::Interrupt if heard => return,
        Signal::Terminate | Signal::Leave if heard => {
            TERMINATING.store(true, Ordering::Relaxed);
            tokio::time::sleep(GRACE).await;
        }
        Signal::Interrupt | Signal::Terminate | Signal::Leave => {}
    }
    keyboard::restore_modes();
    std::process::exit(Exit::Interrupted.code().into());
}

fn is_on_a_terminal() -> bool {
    [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()]
        .into_iter()
        .any(rustix::termios::isatty)
}
