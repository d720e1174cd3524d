//! Lines and columns as the editor counts them.

use std::borrow::Cow;

use crate::lsp::types::Position;
use crate::text::{self, LineIndex, Unit};

#[derive(Debug, Clone, Copy)]
pub struct Counting {
    pub unit: Unit,
    /// Against the specification, Neovim takes a carriage return for an ordinary character.
    pub ignores_carriage_returns: bool,
}

impl Counting {
    /// A text of the same length whose lines are the editor's.
    pub fn grid(self, text: &str) -> Cow<'_, str> {
        // With no line feed at all, the carriage return is the file's line end.
        let differs = self.ignores_carriage_returns && text.contains('\r') && text.contains('\n');
        if differs { text.replace('\r', " ").into() } else { text.into() }
    }

    pub fn offset(self, grid: &str, lines: &LineIndex, position: Position) -> usize {
        let position = text::Position { line: position.line as usize, column: position.character as usize };
        lines.offset(grid, position, self.unit)
    }

    pub fn position(self, grid: &str, lines: &LineIndex, offset: usize) -> Position {
        let at = lines.position(grid, offset, self.unit);
        let narrow = |number| u32::try_from(number).unwrap_or(u32::MAX);
        Position { line: narrow(at.line), character: narrow(at.column) }
    }
}
