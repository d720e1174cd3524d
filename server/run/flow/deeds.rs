//! Steps that are no commands: a file's contents, and statements for a database client.

use std::path::{Path, PathBuf};

use super::Run;
use super::execution::Attempt;
use crate::document::{Client, Document, Passage, Place, Role, ShellKind, Step};
use crate::error::Result;
use crate::files::{self, Limit};
use crate::gate::{ClientStage, Deed, FILE_DIFFERS, FILE_NOTE, FileMode, Origin};
use crate::run::task::Task;
use crate::shell::Ending;
use crate::syntax::ShellState;
use crate::text;

const SHOWN_FILE: Limit = Limit { bytes: 1 << 20, remedy: "" };

impl Run<'_> {
    /// Says what a filled task's text is for.
    pub(super) fn give_deed(&self, task: &mut Task) -> Result<()> {
        let document = &self.guide.document;
        let Some(step) = task.source(document) else { return Ok(()) };
        let opened = client_of(step, document);
        let (client, command, stage) = match (&step.role, step.passage, opened) {
            (Role::File(file), ..) => {
                let mode = if file.append { FileMode::Append } else { FileMode::Create };
                task.deed = Deed::File { path: task.filling.fill_in(&file.path), mode, as_root: file.sudo };
                return Ok(());
            }
            (_, Some(Passage::Opens(_)), Some((_, client))) => (client, String::new(), ClientStage::Open),
            (_, Some(Passage::Leaves(_)), Some((shell, client))) => {
                (client, document.shells[shell].command.clone(), ClientStage::Close)
            }
            (Role::Statement(statement), _, _) => {
                let stage = if needs_the_same_client(step, document) {
                    ClientStage::Continue
                } else {
                    ClientStage::Use
                };
                let opener = opened.and_then(|(shell, _)| {
                    document.steps.iter().position(|step| step.passage == Some(Passage::Opens(shell)))
                });
                let command = match opener {
                    Some(opener) => {
                        let mut opener = Task::of_step(document, opener, Origin::Document);
                        self.inputs.fill(&mut opener, document)?;
                        task.variables.append(&mut opener.variables);
                        opener.script
                    }
                    None => statement.command.clone(),
                };
                (statement.client, command, stage)
            }
            _ => return Ok(()),
        };
        task.attributes.interpreter = None;
        task.deed = Deed::Statements { client, command, stage };
        Ok(())
    }

    /// A person who is shown what a file holds now may replace it. Only this machine's files are read before approval.
    pub(super) fn look_at_file(&self, task: &mut Task) {
        let is_here = task.is_here();
        let Deed::File { path, mode, .. } = &mut task.deed else { return };
        let state = self.shells.state_on(&task.target).filter(|_| is_here && *mode == FileMode::Create);
        let found = state
            .and_then(|state| expanded(path, task.attributes.cwd.as_deref(), &state))
            .filter(|path| path.is_file());
        let old = found.and_then(|path| String::from_utf8(files::read(&path, SHOWN_FILE).ok()?).ok());
        if let Some(old) = old
            .filter(|old| self.is_attended() && !old.is_empty() && old.trim_end() != task.script.trim_end())
        {
            (*mode, task.overwrites) = (FileMode::Replace, Some(old));
        }
    }

    /// Whether a file step stopped at a different file. If a person can decide, the task is then one that replaces it.
    pub(super) fn has_met_another_file(&self, task: &mut Task, attempt: &Attempt) -> bool {
        let Deed::File { mode: mode @ FileMode::Create, .. } = &mut task.deed else { return false };
        let has_met = attempt.end.ending == Ending::Status(FILE_DIFFERS);
        if has_met && self.is_attended() {
            *mode = FileMode::Replace;
            task.details.push(("Changes".to_owned(), attempt.result.output.trim_end().to_owned()));
        }
        has_met
    }
}

/// What a deed has to say in place of the command that failed, which is mdstep's own.
pub(super) fn note(deed: &Deed, ending: Ending, state: &ShellState) -> Option<String> {
    match (deed, ending) {
        (Deed::File { .. }, Ending::Status(0)) => {
            state.value(FILE_NOTE).filter(|note| !note.is_empty()).map(str::to_owned)
        }
        (Deed::File { path, mode: FileMode::Create, .. }, Ending::Status(FILE_DIFFERS)) => Some(format!(
            "{path} exists and is different, so it was left as it is. Move it away, or run in a terminal to replace it."
        )),
        (Deed::Statements { .. }, Ending::Status(1..)) => {
            Some("The client stopped at its first error.".to_owned())
        }
        _ => None,
    }
}

/// A row for the approval.
pub(super) fn describe(deed: &Deed) -> Option<(String, String)> {
    let (label, value) = match deed {
        Deed::Script | Deed::Statements { stage: ClientStage::Open | ClientStage::Close, .. } => return None,
        Deed::Statements { command, .. } => ("Client", command.trim_end().to_owned()),
        Deed::File { path, mode, as_root } => {
            let by = if *as_root { ", as root" } else { "" };
            match mode {
                FileMode::Create => ("Writes", format!("{path}{by}")),
                FileMode::Replace => ("Replaces", format!("{path}{by}; a copy is kept")),
                FileMode::Append => ("Adds to", format!("{path}{by}")),
            }
        }
    };
    Some((label.to_owned(), value))
}

/// The client that a line of the guide opens and that the step is in, with its index among the guide's shells.
fn client_of(step: &Step, document: &Document) -> Option<(usize, Client)> {
    let Place::Shell(shell) = step.context.place else { return None };
    if let ShellKind::Client(client) = document.shells[shell].kind { Some((shell, client)) } else { None }
}

/// Whether the statements before it leave a transaction open, or choose a database.
fn needs_the_same_client(step: &Step, document: &Document) -> bool {
    let is_of_it = |earlier: &&Step| earlier.role == step.role && earlier.context.place == step.context.place;
    let (mut is_in_transaction, mut has_chosen) = (false, false);
    for earlier in document.steps[..step.number - 1].iter().filter(is_of_it) {
        for statement in
            earlier.script.split([';', '\n']).map(|statement| text::squeeze(statement).to_lowercase())
        {
            match statement.split(' ').collect::<Vec<_>>()[..] {
                ["begin", ..] | ["start", "transaction", ..] | ["multi"] => is_in_transaction = true,
                ["commit" | "end" | "exec" | "discard", ..] | ["rollback"] => is_in_transaction = false,
                ["use" | "\\c" | "\\connect" | ".open", _, ..] | ["set", "search_path" | "role", ..] => {
                    has_chosen = true
                }
                ["select", number] => {
                    has_chosen |= number.parse::<u8>().is_ok()
                        && matches!(&step.role, Role::Statement(own) if own.client == Client::Redis)
                }
                _ => {}
            }
        }
    }
    is_in_transaction || has_chosen
}

/// `None` if it names a variable other than HOME.
fn expanded(path: &str, own_folder: Option<&str>, state: &ShellState) -> Option<PathBuf> {
    let in_home = ["~/", "$HOME/", "${HOME}/"].into_iter().find_map(|home| path.strip_prefix(home));
    let path = match in_home {
        Some(rest) => Path::new(state.value("HOME")?).join(rest),
        None => Path::new(&state.cwd).join(own_folder.unwrap_or_default()).join(path),
    };
    (!path.to_string_lossy().contains(['$', '~'])).then_some(path)
}
