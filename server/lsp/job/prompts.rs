//! What every kind of editor shares when it asks: the choices, and prompts that code actions answer.

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::front::Approval;
use crate::text::visible;

/// The prompts that are open in an editor with no shim.
#[derive(Default)]
pub struct Prompts(Mutex<Vec<(Prompt, oneshot::Sender<Reply>)>>);

#[derive(Clone)]
pub struct Prompt {
    pub id: i64,
    /// Of the script to approve, or else of the message.
    pub hash: String,
    pub message: String,
    /// The titles of its code actions.
    pub options: Vec<String>,
    /// The id of the step that it is about.
    pub step: Option<String>,
    /// No dialog shows it.
    pub needs_diagnostic: bool,
}

pub struct Reply {
    pub option: usize,
    pub text: Option<String>,
}

impl Prompts {
    pub fn open(&self) -> Vec<Prompt> {
        self.0.lock().iter().map(|(prompt, _)| prompt.clone()).collect()
    }

    /// False unless that very prompt is still open. Each can be answered once.
    pub fn answer(&self, id: i64, hash: &str, reply: Reply) -> bool {
        let mut prompts = self.0.lock();
        let is_meant =
            |prompt: &Prompt| prompt.id == id && prompt.hash == hash && reply.option < prompt.options.len();
        let Some(index) = prompts.iter().position(|(prompt, _)| is_meant(prompt)) else { return false };
        prompts.remove(index).1.send(reply).is_ok()
    }

    pub(super) fn add(&self, prompt: Prompt) -> oneshot::Receiver<Reply> {
        let (reply, replied) = oneshot::channel();
        self.0.lock().push((prompt, reply));
        replied
    }

    pub(super) fn show_as_diagnostic(&self, id: i64) {
        if let Some((prompt, _)) = self.0.lock().iter_mut().find(|(prompt, _)| prompt.id == id) {
            prompt.needs_diagnostic = true;
        }
    }

    pub(super) fn remove(&self, id: i64) {
        self.0.lock().retain(|(prompt, _)| prompt.id != id);
    }
}

pub(super) fn prose(request: &Approval) -> String {
    crate::front::prose::plain(&request.prose_below_title())
}

/// (label, value) rows, starting with where it would run.
pub(super) fn details(request: &Approval) -> Vec<(String, String)> {
    let place = [("Folder", &request.folder), ("Target", &request.target)];
    let rows = place.into_iter().chain(request.details.iter().map(|(label, value)| (label.as_str(), value)));
    rows.map(|(label, value)| (label.to_owned(), visible(value).into_owned())).collect()
}
