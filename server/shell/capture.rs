//! A step's output, kept within a limit.

use std::collections::VecDeque;

use super::Renderer;

/// How far the cut moves to fall between lines.
const LINE_SEARCH: usize = 512;
const SMALL_OUTPUT: usize = 256 << 10;

/// Keeps the head and tail of a stream within a limit.
#[derive(Debug, Clone)]
pub struct Capture {
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
    /// What the notice of a cut says about the limit.
    remedy: &'static str,
}

impl Capture {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            head: Vec::new(),
            tail: VecDeque::new(),
            dropped: 0,
            remedy: "; MAX_OUTPUT_BYTES sets the limit",
        }
    }

    /// For a limit that is not the user's setting.
    pub fn preview(limit: usize) -> Self {
        Self { remedy: "", ..Self::new(limit) }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head_limit, tail_limit) = (self.limit / 2, self.limit - self.limit / 2);
        let (head, rest) = bytes.split_at(bytes.len().min(head_limit - self.head.len()));
        // Growing by steps would leave the allocator with every smaller copy.
        if self.head.len() + head.len() > SMALL_OUTPUT {
            self.head
                .reserve_exact(head_limit.min(super::MAX_CAPTURED_BYTES).saturating_sub(self.head.len()));
        }
        self.head.extend_from_slice(head);
        let kept = &rest[rest.len().saturating_sub(tail_limit)..];
        let excess = (self.tail.len() + kept.len()).saturating_sub(tail_limit);
        self.tail.drain(..excess);
        if self.tail.is_empty() && !kept.is_empty() {
            self.tail.reserve_exact(tail_limit.min(super::MAX_CAPTURED_BYTES));
        }
        self.tail.extend(kept);
        self.dropped += excess + rest.len() - kept.len();
    }

    /// As a terminal would show it: no escape codes, progress bars collapsed, long lines whole. Says what was dropped.
    pub fn render(&self) -> String {
        let (front, back) = self.tail.as_slices();
        let text = String::with_capacity(self.head.len() + self.tail.len());
        if self.dropped == 0 {
            return rendered(text, &[&self.head, front, back]);
        }
        let ends_line = |byte: &u8| *byte == b'\n';
        let head_cut = self.head.iter().rev().take(LINE_SEARCH).position(ends_line).unwrap_or(0);
        let tail_cut = self.tail.iter().take(LINE_SEARCH.min(self.tail.len() / 2)).position(ends_line);
        let tail_cut = tail_cut.map_or(0, |at| at + 1);
        let mut text = rendered(text, &[&self.head[..self.head.len() - head_cut]]);
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += &format!(
            "[output truncated: {} bytes omitted here{}]\n",
            self.dropped + head_cut + tail_cut,
            self.remedy
        );
        let front_cut = tail_cut.min(front.len());
        rendered(text, &[&front[front_cut..], &back[tail_cut - front_cut..]])
    }
}

/// Appends to `text`, a piece at a time, so that no second copy of the whole is made.
fn rendered(mut text: String, parts: &[&[u8]]) -> String {
    let mut renderer = Renderer::new();
    for piece in parts.iter().flat_map(|part| part.chunks(SMALL_OUTPUT)) {
        renderer.push(piece);
        text += &renderer.take_settled();
    }
    text + &renderer.unsettled()
}
