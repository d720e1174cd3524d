//! What a client that attaches later is told of the past. It is bounded; the run's log has the rest.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Notice;
use super::messages;
use crate::front::{Event, RunSummary, StepResult};

/// Of each step's output, the end is kept.
const TAIL_BYTES: usize = 128 << 10;
/// Past either, the oldest entries go.
const MAX_BYTES: usize = 4 << 20;
const MAX_ENTRIES: usize = 4_000;

#[derive(Default)]
pub struct Backlog {
    entries: VecDeque<Entry>,
    bytes: usize,
}

enum Entry {
    /// `bounds` is the step that it starts or ends.
    Event {
        line: Arc<[u8]>,
        bounds: Option<String>,
        is_running: bool,
    },
    Output {
        step: String,
        tail: Vec<u8>,
        skipped: usize,
    },
}

/// The result with only the end of its output.
pub fn shortened(result: &StepResult, limit: usize) -> StepResult {
    let start = tail_start(result.output.as_bytes(), limit);
    StepResult {
        output: result.output[result.output.ceil_char_boundary(start)..].to_owned(),
        ..result.clone()
    }
}

/// The summary without the outputs that a report needed.
pub fn without_outputs(summary: &mut RunSummary) {
    summary.results.iter_mut().for_each(|result| result.output = String::new());
}

impl Backlog {
    pub fn push(&mut self, event: &Event) {
        match event {
            Event::Output { step, bytes } => self.push_output(step, bytes),
            Event::StepStarted { step, .. } => self.push_event(event, Some(&step.id), true),
            Event::StepFinished(result) => self.finish(result),
            // These were true for a moment, or the board holds them.
            Event::Progress(_)
            | Event::ProgressDone
            | Event::Queued { .. }
            | Event::Reading(_)
            | Event::WaitingForInput { .. } => {}
            _ => self.push_event(event, None, false),
        }
        // A step that still runs keeps its start, or its output would come from nowhere.
        while self.bytes > MAX_BYTES || self.entries.len() > MAX_ENTRIES {
            let oldest =
                self.entries.iter().position(|entry| !matches!(entry, Entry::Event { is_running: true, .. }));
            let Some(entry) = oldest.and_then(|index| self.entries.remove(index)) else { return };
            self.bytes -= entry.len();
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = Arc<[u8]>> {
        let lines = self.entries.iter().flat_map(|entry| match entry {
            Entry::Event { line, .. } => [None, Some(Arc::clone(line))],
            Entry::Output { step, tail, skipped } => [
                (*skipped > 0).then(|| Notice::Skipped { step: step.clone(), bytes: *skipped }),
                Some(Notice::Event(Event::Output { step: step.clone(), bytes: tail.clone() })),
            ]
            .map(|notice| messages::encode(&notice?)),
        });
        lines.flatten()
    }

    fn push_event(&mut self, event: &Event, bounds: Option<&str>, is_running: bool) {
        let Some(line) = messages::encode(&Notice::Event(event.clone())) else { return };
        self.bytes += line.len();
        self.entries.push_back(Entry::Event { line, bounds: bounds.map(str::to_owned), is_running });
    }

    fn push_output(&mut self, step: &str, bytes: &[u8]) {
        let index = self.open_output(step).unwrap_or_else(|| {
            self.entries.push_back(Entry::Output { step: step.to_owned(), tail: Vec::new(), skipped: 0 });
            self.entries.len() - 1
        });
        let Entry::Output { tail, skipped, .. } = &mut self.entries[index] else { return };
        tail.extend_from_slice(bytes);
        let excess = if tail.len() > 2 * TAIL_BYTES { tail_start(tail, TAIL_BYTES) } else { 0 };
        tail.drain(..excess);
        *skipped += excess;
        self.bytes = self.bytes + bytes.len() - excess;
    }

    /// The stored output takes the place of the stream, as it also masks secrets that were learnt when the step ended.
    fn finish(&mut self, result: &StepResult) {
        let step = &result.step.id;
        if let Some(streamed) = self.open_output(step).and_then(|index| self.entries.remove(index)) {
            self.bytes -= streamed.len();
        }
        for entry in &mut self.entries {
            if let Entry::Event { bounds: Some(id), is_running, .. } = entry {
                *is_running &= id != step;
            }
        }
        let mut short = shortened(result, TAIL_BYTES);
        let skipped = result.output.len() - short.output.len();
        if !short.output.is_empty() {
            let tail = short.output.replace('\n', "\r\n").into_bytes();
            self.bytes += tail.len();
            self.entries.push_back(Entry::Output { step: step.clone(), tail, skipped });
        }
        if skipped > 0 {
            short.notes.push(format!(
                "Its first {skipped} bytes of output are only in the log: `mdstep logs show`."
            ));
        }
        self.push_event(&Event::StepFinished(Box::new(short)), Some(step), false);
    }

    /// What the step has printed since it last started or ended. Login prompts, which have no step, end at any.
    fn open_output(&self, wanted: &str) -> Option<usize> {
        let index = self.entries.iter().rposition(|entry| match entry {
            Entry::Output { step, .. } => step == wanted,
            Entry::Event { bounds, .. } => {
                bounds.as_ref().is_some_and(|step| step == wanted || wanted.is_empty())
            }
        })?;
        matches!(self.entries[index], Entry::Output { .. }).then_some(index)
    }
}

impl Entry {
    fn len(&self) -> usize {
        match self {
            Self::Event { line, .. } => line.len(),
            Self::Output { tail, .. } => tail.len(),
        }
    }
}

/// At the start of a line if there is one, so that no character or escape code is cut.
fn tail_start(output: &[u8], limit: usize) -> usize {
    match output.len().checked_sub(limit) {
        Some(start @ 1..) => {
            start + memchr::memchr(b'\n', &output[start..output.len() - 1]).map_or(0, |at| at + 1)
        }
        _ => 0,
    }
}
