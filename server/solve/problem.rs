//! What is to be solved, and how it is put to a model.

use std::path::Path;

use crate::error::{Error, Result};
use crate::text::{clip, fenced};

/// For the sample input, and for the expected output.
pub const MAX_SAMPLE_BYTES: usize = 8 << 20;
const MAX_TEXT_BYTES: usize = 8 << 10;
/// A model needs the shape of the data, not all of it.
const EXCERPT_BYTES: usize = 800;
const LISTED_FILES: usize = 30;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Problem {
    pub text: String,
    /// Each candidate's standard input.
    pub input: Option<Vec<u8>>,
    pub expected: Option<Vec<u8>>,
    /// The name of the file that holds it, from which a candidate could copy the answer.
    pub expected_file: Option<String>,
}

impl Problem {
    pub(super) fn validate(&self) -> Result<()> {
        if self.text.trim().is_empty() {
            return Err(Error::bad_input("The problem is empty. Say what the command should print."));
        }
        if self.text.len() > MAX_TEXT_BYTES {
            return Err(Error::bad_input(format!(
                "The problem is longer than the limit of {} KiB. Give its data as sample input.",
                MAX_TEXT_BYTES >> 10
            )));
        }
        Ok(())
    }

    /// Whether the user has pointed at this file.
    pub(super) fn names(&self, file: &str) -> bool {
        super::disclosure::mentions(&self.text, file) || self.expected_file.as_deref() == Some(file)
    }

    /// The samples, then the problem: a small model heeds most what it read last.
    pub(super) fn statement(&self, folder: &Path, mask: impl Fn(&str) -> String) -> String {
        let mut statement = match &self.input {
            Some(input) => format!("Standard input{}:\n{}", quirks(input), excerpt(&mask(&lossy(input)))),
            None => format!(
                "There is no standard input.\n{}",
                mask(&listing(folder, self.expected_file.as_deref()))
            ),
        };
        if let Some(expected) = &self.expected {
            statement += &format!("Expected output:\n{}", excerpt(&mask(&as_typed(expected))));
        }
        statement + &format!("Problem: {}\n", mask(self.text.trim()))
    }
}

/// The start of a text, in a fence.
pub(super) fn excerpt(text: &str) -> String {
    fenced("", &clip(text, EXCERPT_BYTES))
}

/// A file's text without what an editor added in saving it: a byte order mark, UTF-16 or CRLF.
pub(super) fn as_typed(bytes: &[u8]) -> String {
    lossy(bytes).replace("\r\n", "\n")
}

/// With no sample input, "the CSV" can only mean a file in the folder. Hidden files and the answer stay out.
fn listing(folder: &Path, answer: Option<&str>) -> String {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<String> =
        names.filter(|name| !name.starts_with('.') && Some(name.as_str()) != answer).collect();
    if names.is_empty() {
        return String::new();
    }
    names.sort_unstable();
    let more = if names.len() > LISTED_FILES { ", and more" } else { "" };
    names.truncate(LISTED_FILES);
    format!("In the current folder{more}:\n{}", excerpt(&names.join("\n")))
}

fn lossy(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// What a model could not see in an excerpt. Input is passed on as it is, so that the answer suits the real file.
fn quirks(input: &[u8]) -> &'static str {
    match encoding_rs::Encoding::for_bom(input) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => " (in UTF-16, shown decoded)",
        Some(_) if input.contains(&b'\r') => " (with a byte order mark and CRLF line ends)",
        Some(_) => " (with a byte order mark)",
        None if input.contains(&b'\r') => " (with CRLF line ends)",
        None => "",
    }
}
