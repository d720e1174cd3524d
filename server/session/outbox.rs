//! What one client has yet to be sent. Adding to it never waits, so a client that stops reading cannot stall a step.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::Notify;

use super::Notice;
use super::messages;

/// Past this much unsent output, the oldest is skipped.
const MAX_OUTPUT_BYTES: usize = 8 << 20;
/// Past this much of anything else, the client is dropped. It can attach again.
const MAX_OTHER_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Outbox {
    queue: Mutex<Queue>,
    filled: Notify,
    overflowed: Notify,
}

#[derive(Default)]
struct Queue {
    items: VecDeque<Item>,
    output_bytes: usize,
    other_bytes: usize,
    is_closed: bool,
}

enum Item {
    Line(Arc<[u8]>),
    Output { line: Arc<[u8]>, step: String, bytes: usize },
    Skipped { step: String, bytes: usize },
}

impl Outbox {
    pub fn send(&self, notice: &Notice) {
        messages::encode(notice).into_iter().for_each(|line| self.push(line));
    }

    pub fn push(&self, line: Arc<[u8]>) {
        let mut queue = self.queue.lock();
        if queue.other_bytes > MAX_OTHER_BYTES {
            return self.overflowed.notify_one();
        }
        queue.other_bytes += line.len();
        queue.items.push_back(Item::Line(line));
        self.filled.notify_one();
    }

    /// `line` holds `bytes` of what `step` printed.
    pub fn push_output(&self, line: Arc<[u8]>, step: &str, bytes: usize) {
        let mut queue = self.queue.lock();
        queue.output_bytes += line.len();
        queue.items.push_back(Item::Output { line, step: step.to_owned(), bytes });
        if queue.output_bytes > MAX_OUTPUT_BYTES {
            queue.skip_older_half();
        }
        self.filled.notify_one();
    }

    /// What it holds is still sent.
    pub fn close(&self) {
        self.queue.lock().is_closed = true;
        self.filled.notify_one();
    }

    /// Until it is closed and empty, or the client has gone or fallen too far behind.
    pub async fn deliver(&self, output: OwnedWriteHalf) {
        let mut output = BufWriter::with_capacity(64 << 10, output);
        let writing = async {
            loop {
                let is_closed = self.queue.lock().is_closed;
                while let Some(line) = self.pop() {
                    output.write_all(&line).await?;
                }
                output.flush().await?;
                if is_closed {
                    return std::io::Result::Ok(());
                }
                self.filled.notified().await;
            }
        };
        tokio::select! {
            _ = writing => {}
            () = self.overflowed.notified() => {}
        }
    }

    fn pop(&self) -> Option<Arc<[u8]>> {
        let mut queue = self.queue.lock();
        match queue.items.pop_front()? {
            Item::Line(line) => {
                queue.other_bytes -= line.len();
                Some(line)
            }
            Item::Output { line, .. } => {
                queue.output_bytes -= line.len();
                Some(line)
            }
            Item::Skipped { step, bytes } => messages::encode(&Notice::Skipped { step, bytes }),
        }
    }
}

impl Queue {
    /// Half at a time, so that a flood costs one pass for every few megabytes.
    fn skip_older_half(&mut self) {
        for item in std::mem::take(&mut self.items) {
            let (step, bytes) = match item {
                Item::Output { line, step, bytes } if self.output_bytes > MAX_OUTPUT_BYTES / 2 => {
                    self.output_bytes -= line.len();
                    (step, bytes)
                }
                Item::Skipped { step, bytes } => (step, bytes),
                kept => {
                    self.items.push_back(kept);
                    continue;
                }
            };
            let mut gaps = self.items.iter_mut().rev().map_while(|item| match item {
                Item::Skipped { step, bytes } => Some((step, bytes)),
                _ => None,
            });
            match gaps.find(|(other, _)| **other == step) {
                Some((_, skipped)) => *skipped += bytes,
                None => self.items.push_back(Item::Skipped { step, bytes }),
            }
        }
    }
}
