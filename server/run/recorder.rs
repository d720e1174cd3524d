//! Listens to a shell: streams masked output to the front, and keeps a bounded copy.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Event, SharedFront};
use crate::secrets::{MaskedStream, Masker};
use crate::shell::{Capture, Observer, ShellEvent};

pub(super) struct Recorder {
    step: String,
    front: SharedFront,
    /// Unmasked, since a secret may be learnt only when the step ends. Taken by `finish`.
    capture: Mutex<Option<Capture>>,
    stream: Mutex<MaskedStream>,
}

impl Recorder {
    pub fn new(step: &str, front: &SharedFront, masker: &Masker, limit: usize) -> Arc<Self> {
        Arc::new(Self {
            step: step.to_owned(),
            front: Arc::clone(front),
            capture: Mutex::new(Some(Capture::new(limit))),
            stream: Mutex::new(MaskedStream::new(masker.clone())),
        })
    }

    pub fn observer(self: &Arc<Self>) -> Observer {
        let recorder = Arc::clone(self);
        Arc::new(move |event| recorder.hear(event))
    }

    /// The rendered output, not masked. What a step's jobs print later is still streamed.
    pub fn finish(&self) -> String {
        self.show(self.stream.lock().finish());
        let capture = self.capture.lock().take();
        capture.map(|capture| capture.render()).unwrap_or_default()
    }

    fn hear(&self, event: ShellEvent<'_>) {
        match event {
            ShellEvent::Output(bytes) => {
                if let Some(capture) = &mut *self.capture.lock() {
                    capture.push(bytes);
                }
                self.show(self.stream.lock().push(bytes));
            }
            ShellEvent::WaitingForInput { hidden } => {
                self.show(self.stream.lock().expect_echo());
                self.front.report(Event::WaitingForInput { step: &self.step, hidden });
            }
            ShellEvent::Progress(message) => self.front.report(Event::Progress(message)),
        }
    }

    fn show(&self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.front.report(Event::Output { step: &self.step, bytes });
        }
    }
}
