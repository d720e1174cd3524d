//! Turns a file's bytes into text and back. Nothing is guessed, since a wrong guess changes commands.

use std::str::FromStr;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// What a file with no byte-order mark is saved as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Encoding(&'static encoding_rs::Encoding);

/// A file's text, and how to write it back the way it was saved.
#[derive(Debug, Clone)]
pub struct Decoded {
    pub text: String,
    encoding: &'static encoding_rs::Encoding,
    byte_order_mark: Vec<u8>,
}

/// By the byte-order mark, or else as UTF-8.
pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    Encoding::default().decode(bytes)
}

impl Default for Encoding {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes())
            .map(Self)
            .ok_or("there is no such encoding. Name one such as shift_jis, windows-1252 or utf-16le")
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name().to_owned()
    }
}

impl TryFrom<String> for Encoding {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl Encoding {
    /// A byte-order mark wins. The error does not name the file; the caller does.
    pub fn decode(self, bytes: &[u8]) -> Result<Decoded> {
        let (text, encoding, is_damaged) = self.0.decode(bytes);
        let cause = if text.contains('\0') {
            "it holds NUL bytes, so it is binary, UTF-32, or UTF-16 with no byte-order mark".to_owned()
        } else if is_damaged {
            let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
            format!("line {line} is not valid {}", encoding.name())
        } else {
            let mark = encoding_rs::Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
            return Ok(Decoded {
                text: text.into_owned(),
                encoding,
                byte_order_mark: bytes[..mark].to_vec(),
            });
        };
        Err(Error::bad_input(format!(
            "{cause}. Save it as UTF-8, or name its encoding with --encoding, such as shift_jis or windows-1252."
        )))
    }
}

impl Decoded {
    pub fn encoding(&self) -> Encoding {
        Encoding(self.encoding)
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u8>> {
        let mut bytes = self.byte_order_mark.clone();
        // encoding_rs reads UTF-16, but does not write it.
        if [UTF_16LE, UTF_16BE].contains(&self.encoding) {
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
