//! Spans, edits, and the small operations on text that every layer needs.

mod digest;
mod display;
mod edit;
mod escape;
mod line_index;
mod spelling;
mod words;

pub use digest::{hex, sha256};
pub use display::{clip, count, is_deceptive, one_line, squeeze, tally, visible};
pub use edit::{Edit, Fix, apply, diff};
pub use escape::{backslashed, fenced};
pub use line_index::{LineIndex, Position, Unit};
pub use spelling::{nearest, nearest_or_overlapping};
pub use words::{has_word, is_listed, is_name_char, is_variable_name, leading_name, program, shell_quote};

/// A range of UTF-8 bytes.
pub type Span = std::ops::Range<usize>;
