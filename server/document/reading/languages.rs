//! What a fence's tag says about its content.

use super::lines::{Line, judge};
use crate::document::cues::Cue;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell,
    /// Shell, in a tag that promises prompts.
    Console,
    Untagged,
    Text,
    Misspelt,
    OtherShell(&'static str),
    Interpreted {
        name: &'static str,
        interpreter: &'static str,
    },
    Query,
    Output,
    Other,
}

impl Language {
    /// `tag` is in lower case.
    pub fn of(tag: &str) -> Self {
        match tag {
            "bash"
            | "sh"
            | "shell"
            | "zsh"
            | "ksh"
            | "dash"
            | "ash"
            | "shellscript"
            | "shell-script"
            | "posix"
            | "azurecli"
            | "azurecli-interactive"
            | "azure-cli"
            | "bash-interactive"
            | "azdeveloper"
            | "dotnetcli"
            | "awscli"
            | "cli"
            | "bashrc"
            | "linux"
            | "unix"
            | "command" => Self::Shell,
            "console" | "shell-session" | "shellsession" | "shell_session" | "sh-session"
            | "bash-session" | "zsh-session" | "terminal" | "term" | "shell-console" | "commandline"
            | "command-line" => Self::Console,
            "" | "no-highlight" | "nohighlight" | "none" | "wrap" | "code" | "shell-example"
            | "sourcecode" => Self::Untagged,
            // Authors also name the system, or the program.
            "ubuntu" | "debian" | "centos" | "macos" | "mac" | "osx" | "wsl" | "git" | "curl" | "docker"
            | "npm" | "yarn" | "kubectl" | "ssh" => Self::Untagged,
            "text" | "txt" | "plain" | "plaintext" | "raw" => Self::Text,
            "powershell"
            | "pwsh"
            | "ps"
            | "ps1"
            | "posh"
            | "pwsh-session"
            | "ps1con"
            | "powershell-interactive"
            | "azurepowershell"
            | "azurepowershell-interactive" => Self::OtherShell("PowerShell"),
            "fish" => Self::OtherShell("fish"),
            "nu" | "nushell" => Self::OtherShell("Nushell"),
            "csh" | "tcsh" => Self::OtherShell("C shell"),
            "cmd" | "bat" | "batch" | "dos" | "doscon" | "winbatch" => {
                Self::OtherShell("for the Windows command prompt")
            }
            "python" | "py" | "python3" => Self::Interpreted { name: "Python", interpreter: "python3" },
            "javascript" | "js" | "node" | "nodejs" | "mjs" | "cjs" => {
                Self::Interpreted { name: "JavaScript", interpreter: "node" }
            }
            "ruby" | "rb" => Self::Interpreted { name: "Ruby", interpreter: "ruby" },
            "sql" | "mysql" | "psql" | "pgsql" | "postgres" | "postgresql" | "sqlite" | "plsql" | "tsql" => {
                Self::Query
            }
            "output" | "out" | "log" | "logs" | "stdout" | "stderr" | "result" | "mermaid" => Self::Output,
            "hash" | "slash" | "shen" => Self::Other,
            _ if !tag.is_ascii() && Cue::OutputLabel.is_in(tag) => Self::Output,
            _ if !tag.is_ascii() => Self::Untagged,
            _ if tag.len() < 9 && is_misspelt(tag) => Self::Misspelt,
            _ => Self::Other,
        }
    }

    /// A session is often tagged with the language of what it prints.
    pub fn given(self, body: &str) -> Self {
        let command = body.strip_prefix("$ ").and_then(|rest| rest.lines().next());
        match self {
            Self::Other | Self::Query | Self::Interpreted { .. }
                if command.map(judge) == Some(Line::Command) =>
            {
                Self::Text
            }
            _ => self,
        }
    }

    pub fn is_shell(self) -> bool {
        matches!(self, Self::Shell | Self::Console)
    }
}

fn is_misspelt(tag: &str) -> bool {
    let is_near =
        |meant: &&str| meant.len().abs_diff(tag.len()) <= 1 && strsim::osa_distance(tag, meant) == 1;
    (tag.len() == 3 && tag.contains("sh"))
        || (tag.contains('s') && ["bash", "shell", "console"].iter().any(is_near))
}
