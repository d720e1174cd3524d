//! Where a shell's output goes, and what is left out of it.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use regex::bytes::Regex;

use crate::shell::{Capture, Observer, ShellEvent};

/// Enough for a prompt, or for the reason that a shell did not start.
const RECENT_BYTES: usize = 1024;
/// `set -x` starts a line with one `+` for each level of `eval`, and the driver adds this many.
const DRIVERS_PLUSES: &[u8] = b"+++";

/// What bash 5.3 says when a job ends, or when a program has been stopped by force.
static JOB_NOTICE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^(?:\[\d+\][-+ ]  [A-Z][ -~]{26}|Killed {21}|Terminated {17})[^\n]*\n").ok()
});

#[derive(Default)]
pub struct Screen {
    observer: Mutex<Option<Observer>>,
    view: Mutex<View>,
    pub(super) closed: AtomicBool,
    /// The reader holds bytes that it has not yet passed on.
    pub(super) busy: AtomicBool,
}

#[derive(Default)]
struct View {
    recent: Vec<u8>,
    last_output_at: Option<Instant>,
    /// A step that nobody watches is being stopped.
    stopping: bool,
    tracing: bool,
    hides_job_notices: bool,
    veil: Veil,
    held: Vec<u8>,
}

/// Keeps the prompt of a shell that a step opens, and what mdstep types there, out of the step's output.
#[derive(Default, Clone, Copy, PartialEq)]
pub enum Veil {
    #[default]
    Nothing,
    UnfinishedLine,
    Everything,
}

impl Screen {
    pub fn observe(&self, observer: Observer) {
        *self.observer.lock() = Some(observer);
        *self.view.lock() = View::default();
    }

    /// For the rest of the step, leaves out the `^C` and the empty lines with which Ctrl-C is acknowledged.
    pub fn hide_interrupts(&self) {
        self.view.lock().stopping = true;
    }

    /// For the rest of the step. Versions of bash before 5.3 print none inside the driver.
    pub fn hide_job_notices(&self) {
        self.view.lock().hides_job_notices = true;
    }

    /// Keeps the output from now on to itself.
    pub fn hide(&self) {
        *self.observer.lock() = None;
    }

    /// A line that was held back is shown, unless everything is now hidden.
    pub fn veil(&self, veil: Veil) {
        let held = {
            let mut view = self.view.lock();
            view.veil = veil;
            std::mem::take(&mut view.held)
        };
        if veil != Veil::Everything && !held.is_empty() {
            self.tell(ShellEvent::Output(&held));
        }
    }

    pub fn tell(&self, event: ShellEvent<'_>) {
        let observer = self.observer.lock().clone();
        if let Some(observer) = observer {
            observer(event);
        }
    }

    pub fn recent_output(&self) -> Vec<u8> {
        self.view.lock().recent.clone()
    }

    pub fn recent_text(&self) -> String {
        rendered(&self.recent_output())
    }

    /// The line that the cursor is on.
    pub fn unfinished_line(&self) -> String {
        rendered(self.recent_output().rsplit(|&byte| byte == b'\n').next().unwrap_or_default())
    }

    pub fn forget_recent(&self) {
        self.view.lock().recent.clear();
    }

    pub fn last_output_at(&self) -> Option<Instant> {
        self.view.lock().last_output_at
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    pub(super) fn is_busy(&self) -> bool {
        self.busy.load(Ordering::SeqCst)
    }

    pub(super) fn expect_traces(&self) {
        self.view.lock().tracing = true;
    }

    pub(super) fn show(&self, bytes: &[u8]) {
        let shown = self.view.lock().filter(bytes);
        if !shown.is_empty() {
            self.tell(ShellEvent::Output(&shown));
        }
    }
}

impl View {
    fn filter<'a>(&mut self, mut bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if self.stopping {
            bytes = without_acknowledgement(bytes, self.recent.last().is_none_or(|&last| last == b'\n'));
        }
        self.recent.extend_from_slice(&bytes[bytes.len().saturating_sub(RECENT_BYTES)..]);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_BYTES));
        self.last_output_at = Some(Instant::now());
        let notices = if self.hides_job_notices { JOB_NOTICE.as_ref() } else { None };
        let mut bytes = notices.map_or(Cow::Borrowed(bytes), |notices| notices.replace_all(bytes, &b""[..]));
        if self.tracing {
            bytes = Cow::Owned(without_drivers_pluses(&bytes));
        }
        match self.veil {
            Veil::Nothing => bytes,
            Veil::UnfinishedLine => {
                self.held.extend_from_slice(&bytes);
                let lines = memchr::memrchr(b'\n', &self.held).map_or(0, |at| at + 1);
                let end = lines.max(self.held.len().saturating_sub(RECENT_BYTES));
                Cow::Owned(self.held.drain(..end).collect())
            }
            Veil::Everything => Cow::default(),
        }
    }
}

fn rendered(bytes: &[u8]) -> String {
    let mut capture = Capture::new(usize::MAX);
    capture.push(bytes);
    capture.render()
}

fn without_drivers_pluses(bytes: &[u8]) -> Vec<u8> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines
        .flat_map(|line| {
            line.strip_prefix(DRIVERS_PLUSES).filter(|rest| rest.starts_with(b"+")).unwrap_or(line)
        })
        .copied()
        .collect()
}

fn without_acknowledgement(bytes: &[u8], at_line_start: bool) -> &[u8] {
    let mut bytes = bytes.strip_prefix(b"^C").unwrap_or(bytes);
    while let Some(shorter) = bytes.strip_suffix(b"\r\n")
        && shorter.last().map_or(at_line_start, |&last| last == b'\n')
    {
        bytes = shorter;
    }
    bytes
}
