//! Unattended input, as lines to type.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

/// A longer line goes in pieces, as a terminal would cut it.
const PIECE_BYTES: usize = 500;
const PIECES_READ_AHEAD: usize = 64;

pub struct Feed {
    source: Option<Box<dyn Read + Send>>,
    pieces: Option<Receiver<Vec<u8>>>,
    returned: VecDeque<Vec<u8>>,
}

pub enum Input {
    /// A line with its end, or a piece of a long one.
    Text(Vec<u8>),
    NotYet,
    Ended,
}

impl Feed {
    pub fn new(source: Box<dyn Read + Send>) -> Self {
        Self { source: Some(source), pieces: None, returned: VecDeque::new() }
    }

    pub fn take(&mut self) -> Input {
        if let Some(line) = self.returned.pop_front() {
            return Input::Text(line);
        }
        if let Some(source) = self.source.take() {
            self.pieces = Some(read_in_background(source));
        }
        match self.pieces.as_ref().map(Receiver::try_recv) {
            Some(Ok(piece)) => Input::Text(piece),
            Some(Err(TryRecvError::Empty)) => Input::NotYet,
            _ => Input::Ended,
        }
    }

    /// Lines that a step left unread come first for the next.
    pub fn give_back(&mut self, lines: Vec<Vec<u8>>) {
        for mut line in lines.into_iter().rev() {
            line.push(b'\n');
            self.returned.push_front(line);
        }
    }
}

fn read_in_background(source: Box<dyn Read + Send>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = sync_channel(PIECES_READ_AHEAD);
    // If no thread can start, the sender is dropped and the input has ended.
    let _ = std::thread::Builder::new().name("input".to_owned()).spawn(move || {
        let mut source = BufReader::new(source);
        loop {
            let mut piece = Vec::new();
            let Ok(count @ 1..) = source.by_ref().take(PIECE_BYTES as u64).read_until(b'\n', &mut piece)
            else {
                return;
            };
            if count < PIECE_BYTES || piece.ends_with(b"\n") {
                piece.pop_if(|last| *last == b'\n');
                piece.pop_if(|last| *last == b'\r');
                piece.push(b'\n');
            }
            if sender.send(piece).is_err() {
                return;
            }
        }
    });
    receiver
}
