//! Commands that read shell text from elsewhere into the shell.

use super::{Command, Part};
use crate::text::program;

/// Files that a shell reads when it starts, and those of version managers that such files read.
const START_UP_FILES: &str = ".bashrc .bash_profile .bash_login .bash_aliases .profile .zshrc .zprofile .zshenv profile \
    bashrc bash.bashrc bash_completion nvm.sh sdkman-init.sh conda.sh mamba.sh asdf.sh asdf.bash chruby.sh rvm gvm nix.sh \
    nix-daemon.sh";
/// Programs that print their own init script.
const VERSION_MANAGERS: &str =
    "pyenv rbenv nodenv goenv jenv plenv phpenv conda mamba micromamba fnm mise rtx asdf direnv brew opam";
/// Commands that exist only once start-up files have defined them, or put them on `PATH`.
const DEFINED_AT_START_UP: &str = "nvm sdk conda mamba micromamba pyenv rbenv nodenv goenv jenv rvm gvm asdf fnm mise chruby workon mkvirtualenv module";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loading {
    /// `source` of a start-up file or a version manager's script.
    StartUpFile,
    File,
    /// `eval "$(pyenv init -)"`.
    InitScript,
    /// `eval` of what another command prints.
    Output,
    /// `eval` of the script's own words.
    Text,
}

impl Command {
    pub fn loading(&self) -> Option<Loading> {
        let name = self.words.first()?.literal()?;
        if name == "source" || name == "." {
            let file = self.texts().into_iter().nth(1).filter(|_| self.words.len() == 2).unwrap_or_default();
            let is_start_up = has(START_UP_FILES, program(&file)) || file.starts_with("/etc/profile.d/");
            return Some(if is_start_up { Loading::StartUpFile } else { Loading::File });
        }
        let printer =
            self.words.get(1).filter(|_| name == "eval")?.parts.iter().find_map(|part| match part {
                Part::Text { text, .. } if text.is_empty() => None,
                Part::Substitution { body, .. } => Some(body.first()),
                _ => Some(None),
            });
        let Some(printer) = printer.flatten() else { return Some(Loading::Text) };
        let words = printer.command().map(Command::texts).unwrap_or_default();
        let is_manager = words.first().is_some_and(|name| has(VERSION_MANAGERS, program(name)));
        Some(if is_manager { Loading::InitScript } else { Loading::Output })
    }
}

pub fn is_defined_at_start_up(command: &str) -> bool {
    has(DEFINED_AT_START_UP, command)
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}
