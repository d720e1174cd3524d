//! The shells that a guide opens, as a step needs them: which it runs inside, and which it opens or leaves.

use std::collections::BTreeMap;

use crate::document::{self, Document, Passage, Place, ShellKind, Step};
use crate::syntax;
use crate::target::Target;

#[derive(Debug, Clone)]
pub(super) struct Opened {
    /// Among the document's shells.
    pub index: usize,
    /// The line that opens it.
    pub command: String,
    /// How many shells before it the same line opens. With `command`, this names it across edits.
    occurrence: usize,
    /// What `Placement::user` calls it.
    pub label: Option<String>,
    kind: ShellKind,
}

/// Where a step stands among them.
#[derive(Debug, Clone, Default)]
pub(super) struct Nesting {
    /// Those that its script runs inside, outermost first.
    pub inside: Vec<Opened>,
    pub crossing: Option<Crossing>,
    /// The way starts on a host whose label is not known, so it cannot be followed from here.
    starts_elsewhere: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Crossing {
    Opens(Opened),
    /// The innermost.
    Leaves,
    /// It opens or leaves a shell for whose label the user has given a destination of their own.
    Replaced,
}

impl PartialEq for Opened {
    fn eq(&self, other: &Self) -> bool {
        (&self.command, self.occurrence) == (&other.command, other.occurrence)
    }
}

impl Nesting {
    pub fn of(step: &Step, document: &Document) -> Self {
        // A restart takes the place of its shell, and a client is no shell.
        let is_inner = |shell: &document::Shell| {
            !matches!(shell.kind, ShellKind::Client(_)) && !syntax::restarts_shell(&shell.command)
        };
        let opened = |index: usize| {
            let shell = &document.shells[index];
            Opened {
                index,
                command: shell.command.clone(),
                occurrence: document.shells[..index]
                    .iter()
                    .filter(|earlier| earlier.command == shell.command)
                    .count(),
                label: shell.label.clone(),
                kind: shell.kind,
            }
        };
        let mut inside: Vec<Opened> =
            way_out(step, document).filter(|&at| is_inner(&document.shells[at])).map(opened).collect();
        inside.reverse();
        let crossing = match step.passage {
            Some(Passage::Opens(index)) => inside.pop_if(|last| last.index == index).map(Crossing::Opens),
            Some(Passage::Leaves(index)) if matches!(document.shells[index].kind, ShellKind::Client(_)) => {
                None
            }
            Some(Passage::Leaves(_)) if !inside.is_empty() => Some(Crossing::Leaves),
            _ => None,
        };
        let outermost = way_out(step, document).last().map(|at| &document.shells[at]);
        let starts_elsewhere =
            outermost.is_some_and(|shell| shell.parent == Place::Host && shell.kind == ShellKind::Login);
        Self { inside, crossing, starts_elsewhere }
    }

    /// Leaves out the way to the innermost shell that `destinations` replaces, and returns its label. A label that is
    /// mapped to itself means the guide's own line, if logins `are_followed`.
    pub fn shorten(&mut self, destinations: &BTreeMap<String, String>, are_followed: bool) -> Option<String> {
        let are_followed = are_followed && !self.starts_elsewhere;
        let replaced = |opened: &Opened| {
            let label = opened.label.as_ref().filter(|_| opened.kind != ShellKind::Environment)?;
            let is_mapped = destinations.get(label).is_some_and(|destination| destination != label);
            (is_mapped || (opened.kind == ShellKind::Login && !are_followed)).then(|| label.clone())
        };
        if let Some(Crossing::Opens(opened)) = &self.crossing
            && let Some(label) = replaced(opened)
        {
            *self = Self { crossing: Some(Crossing::Replaced), ..Self::default() };
            return Some(label);
        }
        let at = self.inside.iter().rposition(|opened| replaced(opened).is_some())?;
        let label = self.inside.drain(..=at).next_back()?.label;
        if self.inside.is_empty() && matches!(self.crossing, Some(Crossing::Leaves)) {
            self.crossing = Some(Crossing::Replaced);
        }
        self.starts_elsewhere = false;
        label
    }

    /// The label of the last host that it logs in to on the way.
    pub fn login(&self) -> Option<&str> {
        let opens = if let Some(Crossing::Opens(opened)) = &self.crossing { Some(opened) } else { None };
        self.inside.iter().chain(opens).rfind(|opened| opened.kind == ShellKind::Login)?.label.as_deref()
    }

    pub fn is_replaced(&self) -> bool {
        matches!(self.crossing, Some(Crossing::Replaced))
    }

    pub fn user(&self) -> Option<String> {
        self.inside.last()?.label.clone()
    }
}

/// Where the way to a step's shell starts, and the label of that host if it has to be mapped.
pub(super) fn start_of<'a>(step: &'a Step, document: &'a Document) -> (&'a Place, Option<&'a String>) {
    let (place, label) = match way_out(step, document).last().map(|at| &document.shells[at]) {
        Some(outermost) => (&outermost.parent, outermost.host.as_ref()),
        None => (&step.context.place, step.host.as_ref()),
    };
    (place, label.filter(|_| *place == Place::Host))
}

/// The indexes of the shells around a step, innermost first.
fn way_out<'a>(step: &Step, document: &'a Document) -> impl Iterator<Item = usize> + use<'a> {
    let index = |place: &Place| if let Place::Shell(index) = place { Some(*index) } else { None };
    std::iter::successors(index(&step.context.place), move |&at| index(&document.shells[at].parent))
}

/// The name under which a shell's state is kept.
pub(super) fn shell_id(target: &Target, inside: &[Opened]) -> String {
    let way: String =
        inside.iter().map(|opened| format!(" > {} #{}", opened.command, opened.occurrence)).collect();
    target.site().id() + &way
}
