//! Separates the driver's frames from a program's output, across any read boundaries.

use memchr::memmem::Finder;

/// A frame's contents past this are dropped.
pub const MAX_FRAME_BYTES: usize = 16 << 20;

/// A frame is `ESC ] 7770 ; NONCE ;`, its contents, and `ESC ] 7770 ; NONCE .`.
///
/// Ctrl-C discards pending output, so either marker may be lost: a second opening drops the unfinished frame, and a
/// lone closing is ignored.
pub struct Scanner {
    marker: Finder<'static>,
    /// The end of the last read, which may be the start of a marker.
    held: Vec<u8>,
    frame: Option<Vec<u8>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Output(&'a [u8]),
    Frame(Vec<u8>),
}

impl Scanner {
    pub fn new(nonce: &str) -> Self {
        let marker = Finder::new(format!("\x1b]7770;{nonce}").as_bytes()).into_owned();
        Self { marker, held: Vec::new(), frame: None }
    }

    pub fn push(&mut self, bytes: &[u8], emit: &mut impl FnMut(Piece<'_>)) {
        if self.held.is_empty() {
            return self.scan(bytes, emit);
        }
        let mut joined = std::mem::take(&mut self.held);
        joined.extend_from_slice(bytes);
        self.scan(&joined, emit);
    }

    /// Releases what was held back, at the end of the stream.
    pub fn finish(&mut self, emit: &mut impl FnMut(Piece<'_>)) {
        let held = std::mem::take(&mut self.held);
        self.pass(&held, emit);
        self.frame = None;
    }

    fn scan(&mut self, mut bytes: &[u8], emit: &mut impl FnMut(Piece<'_>)) {
        let length = self.marker.needle().len();
        while let Some(at) = self.marker.find(bytes) {
            let Some(&suffix) = bytes.get(at + length) else { break };
            if !matches!(suffix, b';' | b'.') {
                self.pass(&bytes[..at + length], emit);
                bytes = &bytes[at + length..];
                continue;
            }
            self.pass(&bytes[..at], emit);
            if suffix == b';' {
                self.frame = Some(Vec::new());
            } else if let Some(frame) = self.frame.take() {
                emit(Piece::Frame(frame));
            }
            bytes = &bytes[at + length + 1..];
        }
        let (certain, doubtful) = bytes.split_at(self.start_of_partial_marker(bytes));
        self.pass(certain, emit);
        self.held.extend_from_slice(doubtful);
    }

    fn start_of_partial_marker(&self, bytes: &[u8]) -> usize {
        let marker = self.marker.needle();
        let from = bytes.len().saturating_sub(marker.len());
        memchr::memrchr(0x1b, &bytes[from..])
            .map(|at| from + at)
            .filter(|&at| marker.starts_with(&bytes[at..]))
            .unwrap_or(bytes.len())
    }

    fn pass(&mut self, bytes: &[u8], emit: &mut impl FnMut(Piece<'_>)) {
        match &mut self.frame {
            Some(frame) => frame.extend_from_slice(&bytes[..bytes.len().min(MAX_FRAME_BYTES - frame.len())]),
            None if bytes.is_empty() => {}
            None => emit(Piece::Output(bytes)),
        }
    }
}
