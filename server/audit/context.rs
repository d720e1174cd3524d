//! What earlier scripts left behind, and one script's view of it.

use std::sync::Arc;

use super::unknown::{self, OWN_JOB, SCRATCH, UNKNOWN};
use super::{Audit, QuickMap, paths};
use crate::syntax::ShellState;

/// A longer value is data, not a path or a command, and counts as unknown.
const MAX_LIVE_VALUE_BYTES: usize = 16 << 10;

/// What earlier scripts left behind: constants, the folder, functions, downloaded files. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Context {
    facts: Arc<Facts>,
    live: Option<Arc<ShellState>>,
    /// The paths that the machine does not have, of those that the next script seems to create.
    absent: Option<Arc<[String]>>,
    last_made: Vec<Key>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Folder,
    /// Something that could not be followed may have set any variable.
    Doubt,
    Variable(String),
    Function(String),
    Alias(String),
    /// By its last component, since the folder is often unknown.
    Contents(String),
    /// A path or a named thing that the document made, after its kind.
    Made(String),
}

type Facts = QuickMap<Key, Arc<str>>;

/// What one audit read from its context and wrote to it. It holds for any context that agrees on the reads.
#[derive(Debug)]
pub(super) struct Trace {
    reads: Vec<(Key, Option<Arc<str>>)>,
    writes: Vec<(Key, Arc<str>)>,
}

pub(super) struct Scope<'a> {
    /// `None` on another host or in a container, where nothing of this shell holds.
    context: Option<&'a Context>,
    reads: QuickMap<Key, Option<Arc<str>>>,
    writes: Facts,
    undo: Vec<(Key, Option<Arc<str>>)>,
}

/// What [`Scope::leave_host`] set aside.
pub(super) struct Host<'a>(Option<&'a Context>, Facts, usize);

impl Context {
    /// The live shell's folder, variables, aliases and functions replace what was inferred.
    pub fn observe(&mut self, state: Arc<ShellState>) {
        // The shell cannot say where a value came from, so that much is kept.
        let still_holds = |key: &Key, value: &str| match key {
            Key::Variable(name) if value.ends_with(SCRATCH) => {
                state.value(name).is_some_and(paths::is_mktemp_name)
            }
            Key::Variable(name) if value == OWN_JOB => {
                state.value(name).is_some_and(|id| id.parse::<u32>().is_ok_and(|id| id > 1))
            }
            Key::Variable(name) => {
                unknown::has_origin(value) && state.value(name).is_some_and(paths::is_not_path)
            }
            Key::Contents(_) | Key::Made(_) => true,
            Key::Folder | Key::Doubt | Key::Function(_) | Key::Alias(_) => false,
        };
        if !self.facts.iter().all(|(key, value)| still_holds(key, value)) {
            Arc::make_mut(&mut self.facts).retain(|key, value| still_holds(key, value));
        }
        self.live = Some(state);
    }

    /// Says which of the next script's [`Audit::new_paths`] do not exist yet. With a live shell, nothing else that
    /// the script creates counts as the guide's own.
    pub fn confirm_absent(&mut self, paths: Vec<String>) {
        self.absent = Some(paths.into());
    }

    /// Says how the last script went. If it failed or did not run, a name that it meant to take may be someone else's.
    pub fn settle(&mut self, has_passed: bool) {
        for key in std::mem::take(&mut self.last_made).iter().filter(|_| !has_passed) {
            Arc::make_mut(&mut self.facts).remove(key);
        }
    }

    pub(super) fn note_last(&mut self, audit: &Audit) {
        self.last_made.clone_from(&audit.made);
    }

    /// A folder that the next script starts in, as by `cd`.
    pub fn enter(&mut self, folder: &str) {
        let current = self.get(&Key::Folder).unwrap_or_default();
        Arc::make_mut(&mut self.facts).insert(Key::Folder, paths::folder_after(&current, folder).into());
    }

    pub(super) fn folder(&self) -> Option<Arc<str>> {
        self.facts.get(&Key::Folder).cloned()
    }

    pub(super) fn restore_folder(&mut self, folder: Option<Arc<str>>) {
        Arc::make_mut(&mut self.facts).insert(Key::Folder, folder.unwrap_or_default());
    }

    pub(super) fn agrees_with(&self, trace: &Trace) -> bool {
        trace.reads.iter().all(|(key, value)| self.facts.get(key) == value.as_ref())
    }

    pub(super) fn apply(&mut self, trace: &Trace) {
        if !trace.writes.is_empty() {
            Arc::make_mut(&mut self.facts).extend(trace.writes.iter().cloned());
        }
    }

    /// For a script that the reader may or may not run: only what it makes is taken in.
    pub(super) fn apply_made(&mut self, trace: &Trace) {
        let made = trace.writes.iter().filter(|(key, _)| matches!(key, Key::Made(_)));
        Arc::make_mut(&mut self.facts).extend(made.cloned());
    }

    fn get(&self, key: &Key) -> Option<Arc<str>> {
        self.facts.get(key).cloned().or_else(|| {
            let live = self.live.as_ref()?;
            let text = match key {
                Key::Folder => Some(live.cwd.as_str()),
                // A secret's value must not reach a message.
                Key::Variable(name) => live.value(name).filter(|value| {
                    value.is_empty()
                        || (value.len() <= MAX_LIVE_VALUE_BYTES && !crate::secrets::is_secret_name(name))
                }),
                Key::Function(name) => live.functions.get(name).map(String::as_str),
                Key::Alias(name) => live.aliases.get(name).map(String::as_str),
                Key::Doubt | Key::Contents(_) | Key::Made(_) => None,
            };
            text.map(Arc::from)
        })
    }
}

impl<'a> Scope<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context: Some(context),
            reads: QuickMap::default(),
            writes: Facts::default(),
            undo: Vec::new(),
        }
    }

    pub fn into_trace(self) -> Trace {
        Trace { reads: self.reads.into_iter().collect(), writes: self.writes.into_iter().collect() }
    }

    pub fn live(&self) -> Option<&'a ShellState> {
        self.context?.live.as_deref()
    }

    pub fn get(&mut self, key: Key) -> Option<Arc<str>> {
        if let Some(value) = self.writes.get(&key) {
            return Some(value.clone());
        }
        let value = self.context?.get(&key);
        self.reads.insert(key, value.clone());
        value
    }

    /// Assumed, where there is no machine to ask.
    pub fn is_absent(&self, path: &str) -> bool {
        self.context.is_none_or(|context| match &context.absent {
            Some(absent) => absent.iter().any(|each| each == path),
            None => context.live.is_none(),
        })
    }

    pub fn is_elsewhere(&self) -> bool {
        self.context.is_none()
    }

    pub fn is_written(&self, key: &Key) -> bool {
        self.writes.contains_key(key)
    }

    pub fn set(&mut self, key: Key, value: &str) {
        let old = self.writes.insert(key.clone(), value.into());
        // Files outlive a subshell.
        if !matches!(key, Key::Contents(_) | Key::Made(_)) {
            self.undo.push((key, old));
        }
    }

    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    /// Undoes what was set since `mark`, and returns it, latest first.
    pub fn rewind(&mut self, mark: usize) -> Vec<(Key, Arc<str>)> {
        let writes = &mut self.writes;
        let undone = self.undo.drain(mark..).rev().filter_map(|(key, old)| {
            let new = match old {
                Some(old) => writes.insert(key.clone(), old),
                None => writes.remove(&key),
            };
            Some((key, new?))
        });
        undone.collect()
    }

    /// Takes in changes that may or may not have happened.
    pub fn blur(&mut self, changes: Vec<(Key, Arc<str>)>) {
        for (key, value) in changes.into_iter().rev() {
            let blurred = match &key {
                Key::Variable(_) if unknown::has_origin(&value) => unknown::derived(&[&value]),
                Key::Variable(name) => format!("${{{name}}}"),
                Key::Folder => UNKNOWN.to_owned(),
                _ => value.to_string(),
            };
            self.set(key, &blurred);
        }
    }

    pub fn leave_host(&mut self) -> Host<'a> {
        Host(self.context.take(), std::mem::take(&mut self.writes), self.mark())
    }

    pub fn return_to(&mut self, Host(context, writes, mark): Host<'a>) {
        (self.context, self.writes) = (context, writes);
        self.undo.truncate(mark);
    }
}
