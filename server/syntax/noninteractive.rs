//! Adds the flags that keep package managers and pagers from waiting for a person.

use super::{Command, Word, parse, wrappers};
use crate::text::{Edit, program};

const FRONTEND: &str = "DEBIAN_FRONTEND";
const LOCK_TIMEOUT: &str = "DPkg::Lock::Timeout";

/// Lists are words with spaces between them.
struct Tool {
    programs: &'static str,
    /// The subcommands that may wait; empty for all.
    subcommands: &'static str,
    flag: &'static str,
    /// Other flags that settle the question, either way.
    settled_by: &'static str,
    /// Options before the subcommand that take a value.
    valued: &'static str,
    /// Whether the flag must come before the subcommand.
    global: bool,
}

const YES: Tool =
    Tool { programs: "", subcommands: "", flag: "-y", settled_by: "--yes", valued: "", global: false };

const APT: Tool = Tool {
    programs: "apt apt-get aptitude",
    subcommands: "install reinstall remove purge update upgrade dist-upgrade full-upgrade safe-upgrade \
                  autoremove autopurge build-dep satisfy",
    settled_by: "--yes --assume-yes --assume-no --trivial-only",
    valued: "-o --option -c --config-file -t --target-release -a",
    ..YES
};

const TOOLS: &[Tool] = &[
    APT,
    Tool { programs: "add-apt-repository apt-add-repository", global: true, ..YES },
    Tool {
        programs: "dnf dnf5 yum microdnf tdnf",
        subcommands: "install reinstall localinstall groupinstall group remove erase autoremove update upgrade \
                      downgrade distro-sync swap module copr builddep",
        settled_by: "--assumeyes --assumeno",
        valued: "-c -x --exclude --enablerepo --disablerepo --repo --releasever --installroot --setopt",
        ..YES
    },
    Tool {
        programs: "zypper",
        flag: "--non-interactive",
        settled_by: "-n -y --no-confirm",
        global: true,
        ..YES
    },
    Tool { programs: "pacman yay paru", flag: "--noconfirm", settled_by: "--confirm", ..YES },
    Tool { programs: "pkg", subcommands: "install delete remove upgrade autoremove", ..YES },
    Tool { programs: "port", subcommands: "install uninstall upgrade", flag: "-N", global: true, ..YES },
    Tool {
        programs: "flatpak",
        subcommands: "install uninstall update",
        settled_by: "--assumeyes --noninteractive",
        ..YES
    },
    Tool {
        programs: "conda mamba micromamba",
        subcommands: "install create remove uninstall update upgrade clean",
        ..YES
    },
    Tool { programs: "pip pip3", subcommands: "uninstall", ..YES },
    Tool { programs: "npm", subcommands: "init", ..YES },
    Tool { programs: "npx", flag: "--yes", settled_by: "-y --no --no-install", global: true, ..YES },
    Tool {
        programs: "composer",
        subcommands: "install require update remove create-project",
        flag: "--no-interaction",
        settled_by: "-n",
        ..YES
    },
    Tool {
        programs: "systemctl journalctl loginctl",
        flag: "--no-pager",
        settled_by: "",
        global: true,
        ..YES
    },
];

/// A command's words, and the same as text.
struct Line<'a> {
    words: &'a [Word],
    texts: Vec<String>,
    /// The index of the program, after any wrappers.
    program: usize,
    /// The index of the innermost wrapper.
    wrapper: Option<usize>,
}

/// Edits to `script`; none if it needs no change.
pub fn edits(script: &str) -> Vec<Edit> {
    let parsed = parse(script);
    let mut edits = Vec::new();
    let mut exported = false;
    for (_, command) in parsed.commands() {
        let Some(line) = Line::of(command) else { continue };
        let assigns = command.assignments.iter().any(|assignment| assignment.name == FRONTEND);
        exported |= assigns && line.name() == "export";
        edits.extend(line.flags(assigns || exported));
        edits.extend(line.inner_script(script));
    }
    edits
}

impl<'a> Line<'a> {
    fn of(command: &'a Command) -> Option<Self> {
        let texts = command.texts();
        let found = wrappers::unwrap(&texts);
        let wrapper = found.wrappers.last().copied();
        let mut line = Self { words: &command.words, texts, program: found.program, wrapper };
        if line.name().starts_with("python") && line.arguments().first().is_some_and(|flag| flag == "-m") {
            line.program += 2;
        }
        (line.program < line.words.len()).then_some(line)
    }

    fn name(&self) -> &str {
        self.texts.get(self.program).map_or("", |path| program(path))
    }

    fn arguments(&self) -> &[String] {
        self.texts.get(self.program + 1..).unwrap_or_default()
    }

    /// The first word after `index` that is no option, option's value or assignment.
    fn operand_after(&self, mut index: usize, valued: &str) -> Option<usize> {
        loop {
            index += 1;
            let text = self.texts.get(index)?;
            if has(valued, text) {
                index += 1;
            } else if !text.starts_with('-') && !is_assignment(&self.words[index]) {
                return Some(index);
            }
        }
    }

    fn flags(&self, frontend_is_set: bool) -> Vec<Edit> {
        let Some(tool) = TOOLS.iter().find(|tool| has(tool.programs, self.name())) else { return Vec::new() };
        let Some(subcommand) = self.subcommand(tool) else { return Vec::new() };
        let mut flags = String::new();
        if !self.arguments().iter().any(|argument| tool.is_settled_by(argument)) {
            flags = format!(" {}", tool.flag);
        }
        let mut edits = Vec::new();
        if tool.programs == APT.programs {
            if !self.arguments().iter().any(|word| word.to_lowercase().contains(&LOCK_TIMEOUT.to_lowercase()))
            {
                flags += &format!(" -o {LOCK_TIMEOUT}=60");
            }
            edits.extend(self.frontend(frontend_is_set));
        }
        let end = self.words[if tool.global { self.program } else { subcommand }].span.end;
        edits.extend((!flags.is_empty()).then_some(Edit { span: end..end, text: flags }));
        edits
    }

    /// Its index, if it is one that may wait.
    fn subcommand(&self, tool: &Tool) -> Option<usize> {
        if self.arguments().iter().any(|argument| has("--version --help", argument)) {
            return None;
        }
        if has(tool.programs, "pacman") {
            let offset = self.arguments().iter().position(|argument| pacman_changes_packages(argument))?;
            return Some(self.program + 1 + offset);
        }
        if tool.subcommands.is_empty() {
            return Some(self.program);
        }
        self.operand_after(self.program, tool.valued)
            .filter(|&index| has(tool.subcommands, &self.texts[index]))
    }

    fn frontend(&self, set_in_the_shell: bool) -> Option<Edit> {
        let before = &self.texts[..self.program];
        // sudo and doas clear the environment, so only what follows them counts.
        let cleared = before.iter().rposition(|word| has("sudo doas", program(word)));
        let on_the_line = before[cleared.unwrap_or(0)..].iter().any(|word| word.starts_with(FRONTEND));
        let survives =
            cleared.is_none_or(|at| before[at..].iter().any(|word| has("-E --preserve-env", word)));
        let takes_assignments = self.wrapper.is_none_or(|at| has("sudo env", program(&self.texts[at])))
            && before.last().is_none_or(|word| word != "--");
        let env = if takes_assignments { "" } else { "env " };
        let start = self.words[self.program].span.start;
        let is_set = on_the_line || (set_in_the_shell && survives);
        (!is_set).then(|| Edit { span: start..start, text: format!("{env}{FRONTEND}=noninteractive ") })
    }

    /// The edits within `sh -c '…'`, where the quotes hold the script as it is.
    fn inner_script(&self, source: &str) -> Vec<Edit> {
        let is_c = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
        let flag =
            self.arguments().iter().position(is_c).filter(|_| has("sh bash dash zsh ksh su", self.name()));
        let Some(word) = flag.and_then(|offset| self.words.get(self.program + offset + 2)) else {
            return Vec::new();
        };
        let quoted = source.get(word.span.clone()).unwrap_or_default();
        let inside =
            ['\'', '"'].into_iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote));
        let script = inside.filter(|inside| word.literal().as_deref() == Some(*inside)).unwrap_or_default();
        let offset = word.span.start + 1;
        let moved = |edit: Edit| Edit { span: edit.span.start + offset..edit.span.end + offset, ..edit };
        if script.is_empty() { Vec::new() } else { edits(script).into_iter().map(moved).collect() }
    }
}

impl Tool {
    fn is_settled_by(&self, argument: &str) -> bool {
        let letters = argument.strip_prefix('-').filter(|rest| rest.bytes().all(|b| b.is_ascii_alphabetic()));
        let in_a_cluster = self.flag == "-y" && letters.is_some_and(|letters| letters.contains('y'));
        argument == self.flag || has(self.settled_by, argument) || in_a_cluster
    }
}

/// Its subcommands are options: `-Syu` and `-Rns` change packages, and `-Ss` only searches.
fn pacman_changes_packages(option: &str) -> bool {
    match option.strip_prefix("-S") {
        Some(modifiers) => !modifiers.contains(['s', 'i', 'l', 'g', 'p']),
        None => {
            option.starts_with("-R") || option.starts_with("-U") || has("--sync --remove --upgrade", option)
        }
    }
}

fn is_assignment(word: &Word) -> bool {
    matches!(word.parts.first(), Some(super::Part::Text { text, .. }) if text.contains('='))
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}
