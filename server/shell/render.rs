//! Terminal bytes as plain text. Lines never wrap and tabs stay tabs, which a terminal emulator's grid would not allow.

use std::collections::VecDeque;

/// How many lines the cursor can move back through.
const WINDOW: usize = 64;
/// How far one escape sequence moves or erases along a line.
const MAX_REACH: usize = 1024;
/// The start of a line longer than this can no longer be overwritten.
const MAX_EDITABLE_CHARS: usize = 1 << 16;
/// A control string or sequence that runs past this was binary data.
const MAX_SEQUENCE_BYTES: usize = 4096;

/// Renders a stream piece by piece, for a live view.
#[derive(Debug, Clone, Default)]
pub struct Renderer {
    settled: String,
    /// Never empty once anything was pushed.
    rows: VecDeque<Vec<char>>,
    row: usize,
    column: usize,
    saved_cursor: (usize, usize),
    /// A full-screen program leaves nothing behind.
    on_alternate_screen: bool,
    state: State,
    /// The unfinished escape sequence, or the first bytes of a character.
    pending: Vec<u8>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Text,
    Escape,
    Sequence,
    ControlString,
}

impl Renderer {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        if self.rows.is_empty() {
            self.rows.push_back(Vec::new());
        }
        let mut may_skip = true;
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.state != State::Text {
                self.escaped(byte);
                bytes = rest;
            } else if is_control(byte) {
                self.control(byte);
                bytes = rest;
                if byte == b'\n' && std::mem::take(&mut may_skip) {
                    bytes = self.settle_plain_lines(bytes);
                }
            } else {
                let end = bytes.iter().position(|&byte| is_control(byte)).unwrap_or(bytes.len());
                self.text(&bytes[..end], end == bytes.len());
                bytes = &bytes[end..];
            }
        }
    }

    /// Text that can no longer change, since the last call: whole lines, unless one is very long.
    pub fn take_settled(&mut self) -> String {
        std::mem::take(&mut self.settled)
    }

    /// The text after them, which still can.
    pub fn unsettled(&self) -> String {
        let used = self.rows.iter().rposition(|row| !row.is_empty()).unwrap_or(0).max(self.row);
        let rows: Vec<String> = self.rows.iter().take(used + 1).map(String::from_iter).collect();
        rows.join("\n")
    }

    /// The fast path for bulk output: copies lines that would scroll out of the window untouched. Returns the rest.
    fn settle_plain_lines<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        if self.on_alternate_screen || self.row + 1 < self.rows.len() || !self.rows[self.row].is_empty() {
            return bytes;
        }
        let special = |at: usize| match bytes[at] {
            b'\r' => bytes.get(at + 1) != Some(&b'\n'),
            // The first byte of the C1 controls.
            0xc2 => bytes.get(at + 1).is_none_or(|&next| next < 0xa0),
            byte => is_control(byte) && byte != b'\n',
        };
        let plain = &bytes[..(0..bytes.len()).find(|&at| special(at)).unwrap_or(bytes.len())];
        let Some(end) = memchr::memrchr_iter(b'\n', plain).nth(WINDOW) else { return bytes };
        self.settle_rows_above_cursor();
        let mut lines = plain[..=end].to_vec();
        lines.retain(|&byte| byte != b'\r');
        self.settled.push_str(&String::from_utf8_lossy(&lines));
        &bytes[end + 1..]
    }

    fn text(&mut self, bytes: &[u8], may_continue: bool) {
        let mut joined = std::mem::take(&mut self.pending);
        let bytes = if joined.is_empty() {
            bytes
        } else {
            joined.extend_from_slice(bytes);
            &joined
        };
        let mut chunks = bytes.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            chunk.valid().chars().filter(|&c| c == '\t' || !c.is_control()).for_each(|c| self.put(c));
            if may_continue && chunks.peek().is_none() {
                self.pending.extend_from_slice(chunk.invalid());
            } else if !chunk.invalid().is_empty() {
                self.put(char::REPLACEMENT_CHARACTER);
            }
        }
    }

    fn put(&mut self, c: char) {
        if self.on_alternate_screen {
            return;
        }
        if self.column >= MAX_EDITABLE_CHARS {
            self.settle_rows_above_cursor();
            let row = &mut self.rows[0];
            self.settled.extend(row.drain(..self.column.min(row.len())));
            self.column = 0;
        }
        let row = &mut self.rows[self.row];
        if let Some(cell) = row.get_mut(self.column) {
            *cell = c;
        } else {
            // Padding is bounded, so that a few bytes cannot become megabytes.
            self.column = self.column.min(row.len() + MAX_REACH / 8);
            row.resize(self.column, ' ');
            row.push(c);
        }
        self.column += 1;
    }

    fn control(&mut self, byte: u8) {
        if !self.pending.is_empty() {
            self.text(&[], false);
        }
        match byte {
            0x1b => self.state = State::Escape,
            _ if self.on_alternate_screen => {}
            b'\r' => self.column = 0,
            b'\n' | 0x0b | 0x0c => self.new_line(),
            0x08 => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn new_line(&mut self) {
        self.column = 0;
        self.row += 1;
        if self.row == self.rows.len() {
            let recycled = if self.row > WINDOW { self.settle_first_row() } else { Vec::new() };
            self.rows.push_back(recycled);
        }
    }

    fn settle_rows_above_cursor(&mut self) {
        while self.row > 0 {
            self.settle_first_row();
        }
    }

    /// Returns the row's emptied buffer.
    fn settle_first_row(&mut self) -> Vec<char> {
        let mut row = self.rows.pop_front().unwrap_or_default();
        self.settled.extend(row.drain(..));
        self.settled.push('\n');
        self.row -= 1;
        self.saved_cursor.0 = self.saved_cursor.0.saturating_sub(1);
        row
    }

    fn escaped(&mut self, byte: u8) {
        let state = std::mem::take(&mut self.state);
        match (state, byte) {
            (_, 0x1b) => self.state = State::Escape,
            (_, b'\n') => self.control_after_sequence(byte),
            (State::Escape, b'[') => self.state = State::Sequence,
            (State::Escape, b']' | b'P' | b'X' | b'^' | b'_') => self.state = State::ControlString,
            (State::Escape, b'7') => self.command(b's', 0),
            (State::Escape, b'8') => self.command(b'u', 0),
            (State::Escape, b'M') => self.command(b'A', 1),
            (State::Sequence, 0x40..=0x7e) => self.sequence(byte),
            (State::ControlString, 0x07) => {}
            (State::Escape, 0x20..=0x2f) | (State::Sequence, 0x20..=0x3f) | (State::ControlString, _)
                if self.pending.len() < MAX_SEQUENCE_BYTES =>
            {
                self.pending.push(byte);
                self.state = state;
                return;
            }
            _ => {}
        }
        self.pending.clear();
    }

    fn control_after_sequence(&mut self, byte: u8) {
        self.pending.clear();
        self.control(byte);
    }

    fn sequence(&mut self, command: u8) {
        if matches!(self.pending.as_slice(), b"?1049" | b"?1047" | b"?47") {
            self.on_alternate_screen = command == b'h';
        } else if self.pending.first().is_none_or(|first| *first <= b';') {
            let parameters = str::from_utf8(&self.pending).unwrap_or_default();
            let index = usize::from(matches!(command, b'H' | b'f'));
            let count = parameters.split(';').nth(index).and_then(|number| number.parse().ok());
            self.command(command, count.unwrap_or(0).min(MAX_REACH));
        }
    }

    fn command(&mut self, command: u8, parameter: usize) {
        if self.on_alternate_screen {
            return;
        }
        let (count, last_row) = (parameter.max(1), self.rows.len() - 1);
        match command {
            b'A' => self.row = self.row.saturating_sub(count),
            b'B' => self.row = (self.row + count).min(last_row),
            b'C' => self.column = self.column.saturating_add(count),
            b'D' => self.column = self.column.saturating_sub(count),
            b'E' => (self.row, self.column) = ((self.row + count).min(last_row), 0),
            b'F' => (self.row, self.column) = (self.row.saturating_sub(count), 0),
            b'G' => self.column = count - 1,
            // `clear` must not erase the record of what came before, so a jump on the screen starts a new line.
            b'H' | b'f' => {
                self.row = last_row;
                if !self.rows[last_row].is_empty() {
                    self.new_line();
                }
                self.column = count - 1;
            }
            b'J' if parameter == 0 => {
                self.rows.truncate(self.row + 1);
                self.erase_in_line(0);
            }
            b'K' => self.erase_in_line(parameter),
            b's' => self.saved_cursor = (self.row, self.column),
            b'u' => (self.row, self.column) = (self.saved_cursor.0.min(last_row), self.saved_cursor.1),
            _ => {}
        }
    }

    fn erase_in_line(&mut self, mode: usize) {
        let row = &mut self.rows[self.row];
        match mode {
            0 => row.truncate(self.column),
            1 if self.column + 1 < row.len() => {
                row[self.column.saturating_sub(MAX_REACH)..=self.column].fill(' ')
            }
            _ => row.clear(),
        }
    }
}

fn is_control(byte: u8) -> bool {
    byte.is_ascii_control() && byte != b'\t'
}
