//! Where one block's script is cut into several steps.

use super::reading::Turn;
use crate::text::Span;

pub struct Cut<'a> {
    /// In the script.
    pub span: Span,
    /// The host in its prompts.
    pub host: Option<&'a str>,
    /// What its one command does, if that is why it stands alone.
    pub turn: Option<Turn>,
}

/// `hosts` is where the prompts' host changes, and `depth` how many shells are open at the start.
/// `is_continued` is whether later blocks use the editor or client that the script ends in.
pub fn find<'a>(
    script: &str,
    hosts: &'a [(usize, Option<String>)],
    turns: Vec<(Span, Turn)>,
    (is_continued, is_named): (bool, bool),
    mut depth: usize,
) -> Vec<Cut<'a>> {
    let mut cutter = Cutter { script, hosts, cuts: Vec::new(), done: 0 };
    let count = turns.len();
    for (index, (span, turn)) in turns.into_iter().enumerate() {
        let is_continued = is_continued && index + 1 == count;
        match turn {
            Turn::Opens(..) => depth += 1,
            Turn::Exits if depth > 0 => depth -= 1,
            Turn::Client(_) if is_continued => {}
            // The block after it is written in its place.
            Turn::Editor { .. } if is_continued => {
                cutter.plain(span.start);
                return cutter.cuts;
            }
            // Other steps refer to a named one as a whole.
            Turn::Serves { .. } if is_named && cutter.cuts.is_empty() && index + 1 == count => {
                return vec![Cut { span: 0..script.len(), host: cutter.host_at(0), turn: Some(turn) }];
            }
            Turn::Serves { .. } | Turn::Editor { .. } if !is_named => {}
            _ => continue,
        }
        cutter.plain(span.start);
        cutter.push(span.start, span.end, Some(turn));
    }
    cutter.plain(script.len());
    let Cutter { mut cuts, .. } = cutter;
    match cuts.last_mut() {
        Some(last) => last.span.end = script.len(),
        None => cuts.push(Cut { span: 0..script.len(), host: None, turn: None }),
    }
    cuts
}

struct Cutter<'a, 'b> {
    script: &'b str,
    hosts: &'a [(usize, Option<String>)],
    cuts: Vec<Cut<'a>>,
    /// How much of the script the cuts cover. Comments go with the command after them.
    done: usize,
}

impl<'a> Cutter<'a, '_> {
    /// Takes the commands up to `end`, one cut for each host.
    fn plain(&mut self, end: usize) {
        let from = self.hosts.partition_point(|(start, _)| *start <= self.done);
        let changes = self.hosts[from..].iter().map(|(start, _)| *start).take_while(|start| *start < end);
        for stop in changes.chain([end]) {
            let is_command = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
            if self.script.get(self.done..stop).is_some_and(|part| part.lines().any(is_command)) {
                self.push(stop - 1, stop, None);
            }
        }
    }

    fn push(&mut self, command: usize, end: usize, turn: Option<Turn>) {
        self.cuts.push(Cut {
            span: std::mem::replace(&mut self.done, end)..end,
            host: self.host_at(command),
            turn,
        });
    }

    fn host_at(&self, offset: usize) -> Option<&'a str> {
        self.hosts[..self.hosts.partition_point(|(start, _)| *start <= offset)].last()?.1.as_deref()
    }
}
