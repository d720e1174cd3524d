//! The output document: a bounded list of sections, one for each step that ran.
//!
//! Taking in a program's bytes only copies them. They are rendered when someone looks, outside the lock, so a flood
//! slows neither the program nor the editor's requests.

mod layout;
mod splice;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::front::{StepRef, StepResult};
use crate::lsp::protocol::Splice;
use crate::run::StepState;
use crate::shell::Capture;
pub use layout::title;
use layout::{END_LINES, ends, head, noted, prefixed, tail_start};

/// The head and tail that are shown while a step runs. When it ends, its stored output replaces them.
const LIVE_BYTES: usize = 128 << 10;
/// Past either, the oldest sections go.
const MAX_SECTIONS: usize = 2_000;
const MAX_DOCUMENT_BYTES: usize = 16 << 20;
/// A message to a shim takes no further section past this.
const SHIM_MESSAGE_BYTES: usize = 512 << 10;

pub struct Output {
    log: Mutex<Log>,
    rendering: Mutex<()>,
    for_shim: bool,
}

#[derive(Default)]
struct Log {
    sections: VecDeque<Section>,
    next_serial: u64,
    /// Sections that the shim still holds.
    removals: Vec<Splice>,
    changed: bool,
}

#[derive(Default)]
struct Section {
    serial: u64,
    /// `None` for notes between steps.
    step: Option<String>,
    running: bool,
    head: String,
    /// The step's stored output.
    body: String,
    /// Bytes since it started, or since it ended if a job of its own still prints.
    live: Option<Capture>,
    live_is_newer: bool,
    live_text: String,
    foot: String,
    /// Cleared by every change.
    text: Option<Arc<str>>,
    sent: Option<Arc<str>>,
    sent_lines: usize,
}

impl Output {
    /// A shim that still shows `old_lines` from an earlier opening drops them with the first change.
    pub fn new(for_shim: bool, old_lines: Option<usize>) -> Self {
        let removals = old_lines.into_iter().map(|lines| Splice::removal(0, lines)).collect();
        Self { log: Mutex::new(Log { removals, ..Log::default() }), rendering: Mutex::default(), for_shim }
    }

    pub fn start(&self, step: &StepRef, script: &str, state: &StepState) {
        let mut log = self.log.lock();
        let section = log.add(Some(&step.id), head(step, script));
        section.running = true;
        section.foot = format!("{}\n\n", state.title());
    }

    pub fn push(&self, step: &str, bytes: &[u8]) {
        let mut log = self.log.lock();
        let section = match log.last_of(step) {
            Some(index) => log.edit(index),
            None => log.add(Some(step), String::new()),
        };
        section.live.get_or_insert_with(|| Capture::preview(LIVE_BYTES)).push(bytes);
        section.live_is_newer = true;
    }

    pub fn finish(&self, result: &StepResult, state: &StepState) {
        let body = self.fit(&result.output).into_owned();
        let mut log = self.log.lock();
        let section = match log.last_of(&result.step.id).filter(|&index| log.sections[index].running) {
            Some(index) => log.edit(index),
            None => log.add(Some(&result.step.id), head(&result.step, &result.script)),
        };
        if !body.is_empty() {
            (section.body, section.live, section.live_text) = (body, None, String::new());
        }
        section.running = false;
        section.foot = result.notes.iter().map(|note| noted(note)).collect();
        section.foot += &format!("{}\n\n", state.title());
        log.shed();
    }

    pub fn note(&self, message: &str) {
        self.log.lock().add(None, noted(message) + "\n");
    }

    pub fn details(&self, title: &str, body: &str) {
        let text = format!("{}{}\n", prefixed("## ", "", title), prefixed("", "", &self.fit(body)));
        self.log.lock().add(None, text);
    }

    pub fn clear(&self) {
        let mut log = self.log.lock();
        let lines = log.sections.drain(..).map(|section| section.sent_lines).sum();
        log.removals.push(Splice::removal(0, lines));
        log.changed = true;
    }

    /// Whether anything changed since the last call.
    pub fn take_changed(&self) -> bool {
        std::mem::take(&mut self.log.lock().changed)
    }

    /// Whether there is more to see than a step's heading.
    pub fn has_news(&self) -> bool {
        self.log
            .lock()
            .sections
            .iter()
            .any(|section| section.step.is_some() && (!section.running || section.live.is_some()))
    }

    pub fn text(&self) -> String {
        self.render();
        self.log.lock().sections.iter().flat_map(Section::parts).collect::<Vec<_>>().concat()
    }

    /// What brings a shim's lines up to date, or closer to it if the flag is set.
    pub fn take_splices(&self) -> (Vec<Splice>, bool) {
        self.render();
        let mut log = self.log.lock();
        let mut splices = std::mem::take(&mut log.removals);
        let (mut start, mut bytes) = (0, 0);
        for section in &mut log.sections {
            let text = section.text();
            if !section.sent.as_ref().is_some_and(|sent| Arc::ptr_eq(sent, &text)) {
                if bytes > SHIM_MESSAGE_BYTES {
                    log.changed = true;
                    return (splices, true);
                }
                splices.extend(Splice::between(section.sent.as_deref().unwrap_or_default(), &text, start));
                bytes += text.len();
                (section.sent_lines, section.sent) = (text.lines().count(), Some(text));
            }
            start += section.sent_lines;
        }
        (splices, false)
    }

    pub fn lines_sent(&self) -> usize {
        let log = self.log.lock();
        let kept = log.sections.iter().map(|section| section.sent_lines);
        kept.chain(log.removals.iter().map(|splice| splice.remove)).sum()
    }

    /// The last lines that a step printed, as last rendered.
    pub fn tail(&self, step: &str, lines: usize) -> String {
        const MAX_BYTES: usize = 2 << 10;
        let log = self.log.lock();
        let Some(section) = log.last_of(step).map(|index| &log.sections[index]) else { return String::new() };
        let text = if section.live_text.is_empty() { &section.body } else { &section.live_text }.trim_end();
        text[tail_start(text, lines, MAX_BYTES)..].to_owned()
    }

    /// All that a finished step printed, if that is still here and within `limit`.
    pub fn printed(&self, step: &str, limit: usize) -> Option<String> {
        let log = self.log.lock();
        let section = &log.sections[log.last_of(step)?];
        let is_whole = section.body.len() <= limit && section.body.lines().count() <= 2 * END_LINES;
        (is_whole && !section.running).then(|| section.body.clone())
    }

    /// The line where a step's latest section starts.
    pub fn line_of(&self, step: &str) -> Option<usize> {
        let log = self.log.lock();
        Some(log.sections.iter().take(log.last_of(step)?).map(Section::line_count).sum())
    }

    /// The id of the step whose section holds a line. A note belongs to the step before it.
    pub fn step_at(&self, line: usize) -> Option<String> {
        let log = self.log.lock();
        let mut end = 0;
        let started = log.sections.iter().take_while(|section| {
            let start = end;
            end += section.line_count();
            start <= line
        });
        started.filter_map(|section| section.step.as_ref()).last().cloned()
    }

    fn render(&self) {
        let _rendering = self.rendering.lock();
        let newer = |section: &mut Section| {
            std::mem::take(&mut section.live_is_newer)
                .then(|| Some((section.serial, section.live.clone()?)))?
        };
        let captures: Vec<_> = self.log.lock().sections.iter_mut().filter_map(newer).collect();
        for (serial, capture) in captures {
            let text = self.fit(&capture.render()).into_owned();
            let mut log = self.log.lock();
            let section = log.sections.iter_mut().find(|section| section.serial == serial);
            if let Some(section) = section.filter(|section| section.live.is_some()) {
                (section.live_text, section.text) = (text, None);
            }
        }
    }

    fn fit<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.for_shim { ends(text) } else { Cow::Borrowed(text) }
    }
}

impl Log {
    fn add(&mut self, step: Option<&str>, head: String) -> &mut Section {
        self.shed();
        self.next_serial += 1;
        let step = step.map(str::to_owned);
        self.sections.push_back(Section { serial: self.next_serial, step, head, ..Section::default() });
        self.edit(self.sections.len() - 1)
    }

    fn edit(&mut self, index: usize) -> &mut Section {
        self.changed = true;
        let section = &mut self.sections[index];
        section.text = None;
        section
    }

    fn last_of(&self, step: &str) -> Option<usize> {
        self.sections.iter().rposition(|section| section.step.as_deref() == Some(step))
    }

    /// Drops the oldest sections that are not running. The newest always stays.
    fn shed(&mut self) {
        let size = |section: &Section| section.head.len() + section.body.len() + section.live_text.len();
        let mut bytes: usize = self.sections.iter().map(size).sum();
        while self.sections.len() > MAX_SECTIONS || bytes > MAX_DOCUMENT_BYTES {
            let oldest =
                self.sections.iter().take(self.sections.len() - 1).position(|section| !section.running);
            let Some(index) = oldest else { return };
            let start = self.sections.iter().take(index).map(|section| section.sent_lines).sum();
            let Some(section) = self.sections.remove(index) else { return };
            bytes -= size(&section);
            if section.sent_lines > 0 {
                self.removals.push(Splice::removal(start, section.sent_lines));
            }
        }
    }
}

impl Section {
    /// Its text in pieces, each followed by the line end that it lacks.
    fn parts(&self) -> impl Iterator<Item = &str> {
        let parts = [&self.head, &self.body, &self.live_text, &self.foot].into_iter();
        parts
            .flat_map(|part| [part.as_str(), if part.is_empty() || part.ends_with('\n') { "" } else { "\n" }])
    }

    fn line_count(&self) -> usize {
        self.parts().map(|part| memchr::memchr_iter(b'\n', part.as_bytes()).count()).sum()
    }

    fn text(&mut self) -> Arc<str> {
        let text = self.text.take().unwrap_or_else(|| self.parts().collect::<String>().into());
        Arc::clone(self.text.insert(text))
    }
}
