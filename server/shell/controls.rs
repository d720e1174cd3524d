//! The keyboard and window of the running step.

use std::fmt;
use std::io::Read;
use std::sync::Arc;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rustix::termios::LocalModes;
use tokio::sync::watch;

use super::ShellEvent;
use super::feed::Feed;
use super::link::{Link, Screen};
use super::pty::Pty;

/// Ctrl-Z is dropped, on every target: there is no prompt from which to resume a program.
const SUSPEND: u8 = 0x1a;
const DEFAULT_SIZE: (u16, u16) = (24, 120);

/// The keyboard and window of whichever shell is running a step. A cheap handle that outlives shells; never blocks.
#[derive(Clone, Default)]
pub struct Controls(Arc<Shared>);

#[derive(Default)]
struct Shared {
    terminal: Mutex<Option<Terminal>>,
    size: Mutex<Option<(u16, u16)>>,
    feed: Mutex<Option<Feed>>,
    interrupts: watch::Sender<()>,
}

#[derive(Clone)]
struct Terminal {
    pty: Arc<Pty>,
    screen: Arc<Screen>,
    /// Its modes are those that the step's program sees.
    is_direct: bool,
}

/// Keys reach the terminal until this is dropped.
pub(super) struct Attachment(Controls);

impl Controls {
    /// Keys from a person, so only a front may call it. Returns false, and drops them, unless a step (or an ssh login)
    /// is running.
    pub fn type_keys(&self, bytes: &[u8]) -> bool {
        let keys: Vec<u8> = bytes.iter().copied().filter(|&key| key != SUSPEND).collect();
        let Some(Terminal { pty, screen, is_direct }) = self.0.terminal.lock().clone() else { return false };
        let echo = (is_direct && pty.has_mode(LocalModes::ICANON)).then(|| pty.has_mode(LocalModes::ECHO));
        screen.tell(ShellEvent::Typed { bytes: &keys, echo });
        // The step may have ended meanwhile.
        self.0.terminal.lock().as_ref().is_some_and(|terminal| terminal.pty.send(&keys))
    }

    /// Unattended input, such as a pipe on standard input. It is read on a thread of its own once a step first waits for
    /// input, and given one line at a time, without echo; after its end, every read meets the end of input.
    /// A second call changes nothing, so that no line already read is lost.
    pub fn feed_from(&self, input: Box<dyn Read + Send>) {
        self.0.feed.lock().get_or_insert_with(|| Feed::new(input));
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        if rows == 0 || columns == 0 {
            return;
        }
        *self.0.size.lock() = Some((rows, columns));
        if let Some(terminal) = &*self.0.terminal.lock() {
            terminal.pty.resize((rows, columns));
        }
    }

    /// Ctrl-C, then stronger means, ending in a kill within 3 s. Does nothing between steps.
    pub fn interrupt(&self) {
        self.0.interrupts.send_replace(());
    }

    pub(super) fn attach(&self, link: &Link) -> Attachment {
        let (pty, screen) = (Arc::clone(&link.pty), Arc::clone(&link.screen));
        *self.0.terminal.lock() = Some(Terminal { pty, screen, is_direct: link.is_direct() });
        link.pty.resize(self.size());
        Attachment(self.clone())
    }

    /// Rows and columns.
    pub(super) fn size(&self) -> (u16, u16) {
        self.0.size.lock().unwrap_or(DEFAULT_SIZE)
    }

    /// Changes at each interrupt from now on.
    pub(super) fn interrupts(&self) -> watch::Receiver<()> {
        self.0.interrupts.subscribe()
    }

    pub(super) fn feed(&self) -> Option<MappedMutexGuard<'_, Feed>> {
        MutexGuard::try_map(self.0.feed.lock(), Option::as_mut).ok()
    }

    /// Unattended lines that a step did not read go to the next. A person's are dropped.
    pub(super) fn give_back(&self, unread: &mut Vec<Vec<u8>>) {
        let lines = std::mem::take(unread);
        if let Some(mut feed) = self.feed() {
            feed.give_back(lines);
        }
    }

    pub(super) fn is_attended(&self) -> bool {
        self.feed().is_none()
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        if let Some(terminal) = self.0.0.terminal.lock().take() {
            terminal.pty.discard_unsent();
        }
    }
}

impl fmt::Debug for Controls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Controls").finish_non_exhaustive()
    }
}
