//! Splits the input into messages, and finds the next one after anything malformed.

use std::io::{self, BufRead, Read};

pub const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 8 << 10;
const LENGTH_HEADER: &str = "content-length:";

pub enum Frame {
    Message(Vec<u8>),
    /// Skipped unread.
    TooLarge,
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Frame> {
    let length = read_headers(input)?;
    let mut body = input.take(length);
    if length > MAX_MESSAGE_BYTES {
        return (io::copy(&mut body, &mut io::sink()).ok()? == length).then_some(Frame::TooLarge);
    }
    let mut message = Vec::with_capacity(usize::try_from(length).ok()?);
    body.read_to_end(&mut message).ok()?;
    (body.limit() == 0).then_some(Frame::Message(message))
}

pub fn encode(message: &impl serde::Serialize) -> serde_json::Result<Vec<u8>> {
    let body = serde_json::to_vec(message)?;
    Ok([format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat())
}

/// Skips everything up to the blank line after a valid length.
fn read_headers(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if line.trim().is_empty() && length.is_some() {
            return length;
        }
        // The header may follow the remains of a broken message on the same line.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse().ok();
        }
    }
}
