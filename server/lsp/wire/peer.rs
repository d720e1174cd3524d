//! Sends to the editor from any thread, in order and without blocking.

use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};

use super::{frames, remedies};
use crate::lsp::types::{
    CancelNotification, CancelParams, Id, MessageType, Notification, Request, ShowMessageNotification,
    ShowMessageParams,
};
use crate::text::visible;

/// With this much unread by the editor, live updates wait.
const CONGESTED_BYTES: usize = 1 << 20;
const DRAIN_PATIENCE: Duration = Duration::from_secs(1);

pub struct Peer {
    queue: mpsc::Sender<Vec<u8>>,
    unwritten: Arc<AtomicUsize>,
    next_id: AtomicI64,
    awaited: Mutex<HashMap<i64, oneshot::Sender<Result<Value>>>>,
}

/// A request, or without an id a notification.
#[derive(Serialize)]
struct Call<'a, P> {
    jsonrpc: &'static str,
    method: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<P>,
}

#[derive(Serialize)]
struct Response {
    jsonrpc: &'static str,
    id: Value,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Result(Value),
    Error(Error),
}

impl Peer {
    pub fn on_standard_output() -> std::io::Result<Self> {
        let (queue, messages) = mpsc::channel::<Vec<u8>>();
        let unwritten = Arc::new(AtomicUsize::new(0));
        let left = Arc::clone(&unwritten);
        std::thread::Builder::new().spawn(move || {
            for message in messages {
                let mut output = std::io::stdout().lock();
                // An editor that has gone also closes the input, which ends the server.
                let _ = output.write_all(&message).and_then(|()| output.flush());
                left.fetch_sub(message.len(), Relaxed);
            }
        })?;
        Ok(Self { queue, unwritten, next_id: AtomicI64::new(1), awaited: Mutex::default() })
    }

    pub fn new_id(&self) -> i64 {
        self.next_id.fetch_add(1, Relaxed)
    }

    pub fn notify<N: Notification>(&self, params: N::Params) {
        self.send(&Call::new(None, N::METHOD.as_str(), params));
    }

    pub fn show(&self, kind: MessageType, message: &str) {
        self.notify::<ShowMessageNotification>(ShowMessageParams {
            kind,
            message: visible(&remedies::for_editor(message)).into_owned(),
        });
    }

    /// Sends a request whose answer does not matter.
    pub fn prompt<R: Request>(&self, params: R::Params) {
        self.send(&Call::new(Some(self.new_id()), R::METHOD.as_str(), params));
    }

    /// Dropping the future cancels the request, and a late answer is ignored. An answer of another type is an error.
    pub async fn request<R: Request>(&self, params: R::Params) -> Result<R::Result> {
        struct Withdrawal<'a>(&'a Peer, i64);
        impl Drop for Withdrawal<'_> {
            fn drop(&mut self) {
                if let (Some(_), Ok(id)) = (self.0.awaited.lock().remove(&self.1), self.1.try_into()) {
                    self.0.notify::<CancelNotification>(CancelParams { id: Id::Int(id) });
                }
            }
        }
        let id = self.new_id();
        let (answer, answered) = oneshot::channel();
        self.awaited.lock().insert(id, answer);
        let _withdrawal = Withdrawal(self, id);
        self.send(&Call::new(Some(id), R::METHOD.as_str(), params));
        let answer = answered.await.unwrap_or_else(|_| Err(Error::internal_error()))?;
        serde_json::from_value(answer).map_err(|_| Error::parse_error())
    }

    /// Hands a response to whoever awaits it.
    pub fn receive(&self, mut response: Value) {
        let Some(answer) = response["id"].as_i64().and_then(|id| self.awaited.lock().remove(&id)) else {
            return;
        };
        let _ = answer.send(match &response["error"] {
            Value::Null => Ok(response["result"].take()),
            error => {
                Err(Error::new(error["code"].as_i64().map_or(ErrorCode::InternalError, ErrorCode::from)))
            }
        });
    }

    pub fn respond(&self, id: Value, outcome: Result<Value>) {
        let outcome = outcome.map_or_else(Outcome::Error, Outcome::Result);
        self.send(&Response { jsonrpc: "2.0", id, outcome });
    }

    pub fn is_congested(&self) -> bool {
        self.unwritten.load(Relaxed) > CONGESTED_BYTES
    }

    /// Gives the last messages a moment to leave.
    pub async fn drain(&self) {
        let drained = async {
            while self.unwritten.load(Relaxed) > 0 {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        let _ = tokio::time::timeout(DRAIN_PATIENCE, drained).await;
    }

    fn send(&self, message: &impl Serialize) {
        let Ok(bytes) = frames::encode(message) else { return };
        self.unwritten.fetch_add(bytes.len(), Relaxed);
        let _ = self.queue.send(bytes);
    }
}

impl<'a, P> Call<'a, P> {
    /// A message whose parameters are `()` carries none.
    fn new(id: Option<i64>, method: &'a str, params: P) -> Self {
        Self { jsonrpc: "2.0", method, id, params: (size_of::<P>() > 0).then_some(params) }
    }
}
