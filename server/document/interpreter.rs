//! What `shell` and `interpreter` ask for: the guide's own bash, perhaps with options, or another program.

use crate::text::{is_variable_name, program};

/// Shells that go on after a failure unless they are given `-e`.
const SHELLS: [&str; 6] = ["bash", "sh", "zsh", "dash", "ksh", "ash"];

/// A command line that starts a shell.
pub struct ShellCommand<'a> {
    name: &'a str,
    /// Up to and including the shell's name.
    start: String,
    flags: Vec<&'a str>,
}

/// A shell's flags, as they apply to a shell that is running already.
#[derive(Default)]
pub struct Options {
    /// Lines of bash that turn them on.
    pub commands: String,
    /// Those that act only at start-up, such as `--login`.
    pub ignored: Vec<String>,
}

impl<'a> ShellCommand<'a> {
    pub fn parse(command: &'a str) -> Option<Self> {
        let words: Vec<&str> = command.split_whitespace().collect();
        let at = words.iter().position(|word| program(word) != "env" && *word != "-S")?;
        let name = program(words[at]);
        // GitHub's workflows write `{0}` for the script.
        let flags = words[at + 1..].iter().copied().filter(|word| *word != "{0}").collect();
        SHELLS.contains(&name).then(|| Self { name, start: words[..=at].join(" "), flags })
    }

    pub fn is_bash(&self) -> bool {
        matches!(self.name, "bash" | "sh")
    }

    /// As a process of its own, which stops at its first failure as any step does.
    pub fn stopping_at_failure(&self) -> String {
        // Bash takes long options only before short ones, and `-c` only last.
        let at = self
            .flags
            .iter()
            .position(|flag| flag.len() > 1 && flag.starts_with('-') && !flag.starts_with("--"));
        let (long, short) = self.flags.split_at(at.unwrap_or(self.flags.len()));
        [&[self.start.as_str()], long, &["-e"], short].concat().join(" ")
    }

    /// Leaves out `-e`, `-E` and `pipefail`: every step stops at its first failure.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        let mut flags = self.flags.iter().copied();
        while let Some(flag) = flags.next() {
            let Some(letters) = flag.strip_prefix('-').filter(|letters| !letters.starts_with('-')) else {
                options
                    .ignored
                    .extend((!matches!(flag, "--norc" | "--noprofile" | "--")).then(|| flag.to_owned()));
                continue;
            };
            for letter in letters.chars() {
                let name = matches!(letter, 'o' | 'O').then(|| flags.next()).flatten();
                match (letter, name.filter(|name| is_variable_name(name))) {
                    ('e' | 'E' | 'c', _) | ('o', Some("errexit" | "errtrace" | "pipefail")) => {}
                    ('a' | 'f' | 'u' | 'v' | 'x' | 'C', _) => options.commands += &format!("set -{letter}\n"),
                    ('o', Some(name)) if name != "noexec" => options.commands += &format!("set -o {name}\n"),
                    ('O', Some(name)) => options.commands += &format!("shopt -s {name}\n"),
                    _ => options.ignored.push(format!("-{letter}")),
                }
            }
        }
        options
    }
}
