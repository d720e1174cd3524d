//! Turns a file's bytes into text and back, whatever it was saved as.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};

/// Enough of a file to tell its encoding by.
const SAMPLE_BYTES: usize = 1 << 16;

/// A file's text, and how to write it back the way it was saved.
#[derive(Debug, Clone)]
pub struct Decoded {
    pub text: String,
    encoding: &'static Encoding,
    byte_order_mark: Vec<u8>,
}

/// The error does not name the file; the caller does.
pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    if bytes.starts_with(b"\xff\xfe\0\0") || bytes.starts_with(b"\0\0\xfe\xff") {
        return Err(Error::bad_input("it is saved as UTF-32. Save it as UTF-8."));
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
    let (mark, body) = bytes.split_at(mark);
    let text = encoding.decode_without_bom_handling_and_without_replacement(body);
    if is_binary(text.as_ref().map_or(if is_utf16(encoding) { &[] } else { body }, |text| text.as_bytes())) {
        return Err(Error::bad_input("it is a binary file, not text. Name a Markdown file."));
    }
    let text = text.ok_or_else(|| damaged(encoding, body))?.into_owned();
    Ok(Decoded { text, encoding, byte_order_mark: mark.to_vec() })
}

impl Decoded {
    pub fn encode(&self, text: &str) -> Result<Vec<u8>> {
        let mut bytes = self.byte_order_mark.clone();
        if is_utf16(self.encoding) {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            bytes.extend(text.encode_utf16().flat_map(order));
            return Ok(bytes);
        }
        let (encoded, _, lossy) = self.encoding.encode(text);
        if lossy {
            return Err(Error::bad_input(format!(
                "The new text has characters that {} cannot hold. Save the file as UTF-8 first.",
                self.encoding.name()
            )));
        }
        bytes.extend_from_slice(&encoded);
        Ok(bytes)
    }
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    if let Some(encoding) = unmarked_utf16(sample) {
        return encoding;
    }
    if bytes.is_ascii() && memchr::memmem::find(sample, b"\x1b$B").is_some() {
        return ISO_2022_JP;
    }
    let Err(error) = std::str::from_utf8(bytes) else { return UTF_8 };
    if is_mostly_utf8(bytes) {
        return UTF_8;
    }
    let from = error.valid_up_to().saturating_sub(SAMPLE_BYTES / 2);
    let to = bytes.len().min(from + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[from..to], to == bytes.len());
    detector.guess(None, Utf8Detection::Deny)
}

/// Reading damaged UTF-8 as a legacy encoding would garble every other character without a word.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut whole, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        whole += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    whole > 2 * broken
}

/// ASCII in UTF-16 puts zero bytes on one side of each pair.
fn unmarked_utf16(sample: &[u8]) -> Option<&'static Encoding> {
    memchr::memchr(0, sample)?;
    let zeros = |side: usize| sample.iter().skip(side).step_by(2).filter(|byte| **byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    let encoding = if odd > even { UTF_16LE } else { UTF_16BE };
    (even.max(odd) > sample.len() / 16 && even.max(odd) > 4 * even.min(odd)).then_some(encoding)
}

fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

fn is_binary(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let controls = sample.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31)).count();
    memchr::memchr(0, bytes).is_some() || controls > 8.max(sample.len() / 20)
}

fn damaged(encoding: &'static Encoding, body: &[u8]) -> Error {
    let (lossy, _) = encoding.decode_without_bom_handling(body);
    let line = lossy.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
    Error::bad_input(format!(
        "it looks like {}, but line {line} is not valid in that encoding. Save it as UTF-8.",
        encoding.name()
    ))
}
