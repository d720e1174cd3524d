//! Converts between byte offsets and line and column positions.

/// What a column counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Utf8,
    Utf16,
    Char,
}

/// Both numbers start at 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Where each line starts. LF, CRLF and a lone CR all end a line, as in CommonMark and LSP.
#[derive(Debug, Clone)]
pub struct LineIndex {
    starts: Vec<usize>,
}

impl Unit {
    fn width(self, c: char) -> usize {
        match self {
            Unit::Utf8 => c.len_utf8(),
            Unit::Utf16 => c.len_utf16(),
            Unit::Char => 1,
        }
    }
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        Self { starts: std::iter::once(0).chain(ends.map(|at| at + 1)).collect() }
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset).saturating_sub(1)
    }

    /// The line's bytes without its line end; empty at the end of `text` if there is no such line.
    pub fn line_span(&self, text: &str, line: usize) -> super::Span {
        let Some(&start) = self.starts.get(line) else { return text.len()..text.len() };
        let end = self.starts.get(line + 1).copied().unwrap_or(text.len());
        start..start + text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    pub fn position(&self, text: &str, offset: usize, unit: Unit) -> Position {
        let offset = text.floor_char_boundary(offset);
        let line = self.line_of(offset);
        let column = text[self.starts[line]..offset].chars().map(|c| unit.width(c)).sum();
        Position { line, column }
    }

    /// A position past the end of its line, or inside a character, moves back to the nearest boundary.
    pub fn offset(&self, text: &str, position: Position, unit: Unit) -> usize {
        let line = self.line_span(text, position.line);
        let mut column = 0;
        for (at, c) in text[line.clone()].char_indices() {
            column += unit.width(c);
            if column > position.column {
                return line.start + at;
            }
        }
        line.end
    }
}
