//! A change to the lines that a shim holds.

use crate::lsp::protocol::Splice;

impl Splice {
    pub fn removal(start: usize, remove: usize) -> Self {
        Self { start, remove, lines: Vec::new() }
    }

    /// The one splice that spares the lines with which both texts start and end.
    pub fn between(old: &str, new: &str, first_line: usize) -> Option<Self> {
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let same_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[same_start..], &new[same_start..]);
        let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let lines: Vec<_> = new[..new.len() - same_end].iter().map(|&line| line.to_owned()).collect();
        let remove = old.len() - same_end;
        (remove + lines.len() > 0).then_some(Self { start: first_line + same_start, remove, lines })
    }
}
