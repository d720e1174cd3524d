//! What a session and its clients say to each other: one JSON value a line.
//!
//! Events, questions and orders pass through whole, so a new kind of any of them needs nothing here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::OwnedReadHalf;

use crate::app::{Order, PickedTarget, Revision, Setup};
use crate::error::{Error, Result};
use crate::front::{Answer, Approval, Chosen, Event, Front, Question, RunSummary};
use crate::run::Board;

/// Both sides must be the same release, since the messages hold its own types.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_LINE_BYTES: u64 = 256 << 20;

/// The first line of each side. It is the same in every version.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    /// From a session: why it does not take this client.
    #[serde(default)]
    pub refusal: Option<String>,
}

/// A client's second line.
#[derive(Serialize, Deserialize)]
pub struct Arrival {
    pub client: Client,
    /// The socket of its SSH agent.
    pub agent: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Client {
    Editor,
    /// It shows output as it comes, and has no use for the board or the variables.
    Terminal,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// A second order with the same `key` is refused while the first is under way. With `restores_first`, it is carried
    /// out only once the last run's shell is back.
    Order {
        order: Box<Order>,
        key: Option<String>,
        restores_first: bool,
    },
    /// Orders the steps that have not run, with the settings of the last order.
    GoOn,
    /// Types a block into the program that waits, after an audit and an approval.
    SendBlock {
        text: String,
        setup: Box<Setup>,
    },
    Answer {
        prompt: u64,
        reply: Reply,
    },
    /// The runbook as this editor has it now; `None` once it is closed.
    Text(Option<String>),
    /// The runbook's file has this name now.
    Renamed(PathBuf),
    /// Where later orders run; `None` for where the settings say.
    Pick(Option<PickedTarget>),
    Keys(Vec<u8>),
    /// A line for the program of `step`, which is dropped if that has ended.
    Line {
        text: String,
        step: Option<String>,
        is_secret: bool,
    },
    Resize {
        rows: u16,
        columns: u16,
    },
    /// With no step running, it cancels.
    Interrupt,
    Cancel,
    StopBackground(Vec<String>),
    /// A terminal saw its run end. The session ends too, unless an editor has worked in it.
    Finish,
}

#[derive(Serialize, Deserialize)]
pub enum Notice {
    Event(Event),
    /// Of output, which this client was too slow for or came too late for.
    Skipped {
        step: String,
        bytes: usize,
    },
    /// What came before was the past.
    CaughtUp,
    /// Between two of these, a client applies the events to its copy.
    Board(Box<Board>),
    Status(Status),
    Variables(BTreeMap<String, Value>),
    Prompt {
        id: u64,
        prompt: Box<Prompt>,
    },
    /// It was answered, here or elsewhere, or is no longer wanted.
    Withdrawn(u64),
    /// The reply to an order.
    Taken {
        refusal: Option<Error>,
    },
    /// What the user keeps of a run's edits and repairs, for the editor whose text that run followed.
    Revision(Revision),
    /// An order has been carried out, whoever gave it.
    Done(Box<Result<RunSummary>>),
    /// The reply to [`Request::Finish`] from a session that goes on.
    Kept,
    /// The last notice of a session that ends on purpose.
    Ended,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// An order is under way or waits for its turn.
    pub is_busy: bool,
    pub is_asking: bool,
    /// Such as "Running 2/5: Install", or how the last run ended.
    pub activity: String,
    /// The id of the step that is running or waits for approval.
    pub current: Option<String>,
    pub background: Vec<String>,
    pub has_shell: bool,
    /// Whether a step has ever started in it.
    pub has_run: bool,
    pub file: String,
    /// Where steps run, for every client, if a menu chose that. If flags did, `target` says where.
    pub picked: Option<PickedTarget>,
    pub target: Option<String>,
}

/// What may be shown of a shell variable.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Value {
    /// Masked, and perhaps cut short.
    Shown(String),
    Secret,
    TooLarge,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Prompt {
    Approval { approval: Box<Approval>, is_last: bool },
    Question { question: Question, is_after_failure: bool },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Chosen(Chosen),
    Answer(Answer),
    /// The user closed it. A client that merely leaves sends nothing.
    Dismissed,
}

impl Notice {
    /// What stands in the output for [`Notice::Skipped`].
    pub fn gap(bytes: usize) -> String {
        format!(
            "\x1b[0m\r\n[{bytes} bytes of output are not shown here. `mdstep logs show` has the step's log.]\r\n"
        )
    }
}

impl Reply {
    pub fn chosen(self) -> Option<Chosen> {
        if let Self::Chosen(chosen) = self { Some(chosen) } else { None }
    }

    pub fn answer(self) -> Option<Answer> {
        if let Self::Answer(answer) = self { Some(answer) } else { None }
    }
}

impl Prompt {
    pub async fn put_to(&self, front: &dyn Front) -> Reply {
        let reply = match self {
            Self::Approval { approval, .. } => front.approve(approval).await.map(Reply::Chosen),
            Self::Question { question, .. } => front.ask(question).await.map(Reply::Answer),
        };
        reply.unwrap_or(Reply::Dismissed)
    }
}

/// One message, ready for any number of clients. `None` if it holds a path that is not UTF-8.
pub fn encode(message: &impl Serialize) -> Option<Arc<[u8]>> {
    let mut line = serde_json::to_vec(message).ok()?;
    line.push(b'\n');
    Some(line.into())
}

/// `None` at the end, or at anything that is not a `T`.
pub async fn read<T: DeserializeOwned>(input: &mut BufReader<OwnedReadHalf>) -> Option<T> {
    let mut line = Vec::new();
    input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await.ok()?;
    serde_json::from_slice(&line).ok()
}
