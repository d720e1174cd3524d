//! What a step set without changing it. A comparison of the shell's state misses that, yet another terminal needs it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::document::Document;
use crate::files::{self, Limit};
use crate::syntax::{self, Command, ShellState};
use crate::text::{has_word, is_variable_name};

const SOURCED_FILE: Limit = Limit { bytes: 1 << 20, remedy: "" };
/// How far sourced files and functions are followed into each other.
const MAX_DEPTH: usize = 4;

/// The variables that choose an account, a cluster or a server.
const PLACE_VARIABLES: &str = "AWS_PROFILE AWS_DEFAULT_PROFILE AWS_REGION AWS_DEFAULT_REGION AZURE_CONFIG_DIR \
    CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_CORE_PROJECT DATABASE_URL DOCKER_CONTEXT DOCKER_HOST KUBECONFIG MYSQL_HOST \
    PGDATABASE PGHOST PGPORT PGSERVICE PGUSER TF_WORKSPACE VAULT_ADDR";

/// The variables that `script` assigns, exports or unsets. `sees_files` if its shell has this machine's files.
pub(super) fn named_by(
    script: &str,
    state: &ShellState,
    document: &Document,
    sees_files: bool,
) -> BTreeSet<String> {
    let mut search = Search { state, sees_files, names: BTreeSet::new(), is_opaque: false };
    search.read(script, MAX_DEPTH);
    if search.is_opaque {
        let used = state.variables.keys().filter(|name| has_word(&document.text, name)).cloned();
        search.names.extend(used.chain(PLACE_VARIABLES.split(' ').map(str::to_owned)));
    }
    search.names
}

/// Whether it reads shell text from elsewhere, which may set any variable.
pub(super) fn sources_a_file(script: &str) -> bool {
    let script = syntax::parse(script);
    let mut programs =
        script.commands().into_iter().filter_map(|(_, command)| command.words.first()?.literal());
    programs.any(|program| ["source", ".", "eval"].contains(&&*program))
}

struct Search<'a> {
    state: &'a ShellState,
    sees_files: bool,
    names: BTreeSet<String>,
    /// It ran text that cannot be read here.
    is_opaque: bool,
}

impl Search<'_> {
    fn read(&mut self, script: &str, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return self.is_opaque = true };
        for (_, command) in syntax::parse(script).commands() {
            self.follow(command, depth);
        }
    }

    fn follow(&mut self, command: &Command, depth: usize) {
        let mut words = command.words.iter().map(syntax::Word::literal);
        let assigned = command.assignments.iter().map(|assignment| assignment.name.clone());
        match words.next().map(Option::unwrap_or_default).as_deref() {
            None => self.names.extend(assigned),
            Some("export" | "declare" | "typeset" | "readonly" | "unset" | "read") => {
                self.names.extend(assigned.chain(words.flatten().filter(|word| is_variable_name(word))));
            }
            Some("source" | ".") => match words.next().flatten().and_then(|file| self.contents(&file)) {
                Some(text) => self.read(&text, depth),
                None => self.is_opaque = true,
            },
            Some("eval") => self.is_opaque = true,
            Some(name) => {
                let state = self.state;
                state.functions.get(name).inspect(|definition| self.read(definition, depth));
            }
        }
    }

    fn contents(&self, file: &str) -> Option<String> {
        let path =
            Some(Path::new(&self.state.cwd).join(file)).filter(|path| self.sees_files && path.is_file())?;
        String::from_utf8(files::read(&path, SOURCED_FILE).ok()?).ok()
    }
}
