//! Listens to a shell: streams masked output to the front, and keeps a bounded copy.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::front::{Event, SharedFront};
use crate::secrets::{MaskedStream, Masker, Typing};
use crate::shell::{Capture, Observer, ShellEvent};

pub(super) struct Listener {
    step: String,
    front: SharedFront,
    /// Unmasked, since a secret may be learnt only when the step ends. Taken by `finish`.
    capture: Mutex<Option<Capture>>,
    stream: Mutex<MaskedStream>,
    typing: Mutex<Typing>,
    masker: Masker,
}

impl Listener {
    pub fn new(step: &str, front: &SharedFront, masker: &Masker, limit: usize) -> Arc<Self> {
        Arc::new(Self {
            step: step.to_owned(),
            front: Arc::clone(front),
            capture: Mutex::new(Some(Capture::new(limit))),
            stream: Mutex::new(MaskedStream::new(masker.clone())),
            typing: Mutex::new(Typing::new(masker.clone(), front.attended())),
            masker: masker.clone(),
        })
    }

    pub fn observer(self: &Arc<Self>) -> Observer {
        let listener = Arc::clone(self);
        Arc::new(move |event| listener.hear(event))
    }

    /// The rendered output, not masked. What a step's jobs print later is still streamed.
    pub fn finish(&self) -> String {
        self.typing.lock().finish();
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
                self.typing.lock().printed(bytes);
                self.show(self.stream.lock().push(bytes));
            }
            ShellEvent::WaitingForInput { hidden } => {
                self.show(self.stream.lock().expect_echo());
                self.front.report(&Event::WaitingForInput { step: self.step.clone(), hidden });
            }
            ShellEvent::Progress(message) => self.front.progress(message),
            ShellEvent::Typed { bytes, echo } => self.typing.lock().typed(bytes, echo),
            ShellEvent::Variable { name, value } => self.masker.add_variable(name, value),
        }
    }

    fn show(&self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.front.report(&Event::Output { step: self.step.clone(), bytes: bytes.to_vec() });
        }
    }
}
