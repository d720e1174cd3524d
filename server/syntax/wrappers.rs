//! Programs that run the rest of their line on this machine, such as `sudo`, `env` and `nohup`.

use std::collections::HashMap;
use std::sync::LazyLock;

use foldhash::fast::FixedState;

use super::tree::{Command, Part, Script, Word};
use crate::text::{is_name_char, program};

#[derive(Debug, PartialEq, Eq)]
pub struct Wrapper {
    /// With spaces between them.
    pub names: &'static str,
    pub effect: Effect,
    /// How many operands of its own come before the command.
    pub operands: usize,
    /// In the notation of config/audit/options: `-u=` takes a value, and those after `!` do something themselves.
    pub options: &'static str,
}

/// What a wrapper does besides running the command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Nothing,
    ChangesUser,
    /// It writes a file, detaches the command or changes what the command can reach.
    Other,
}

/// A command seen through its wrappers.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Unwrapped {
    /// The index of each wrapper's name, outermost first.
    pub wrappers: Vec<usize>,
    /// The index of the program that they run. A wrapper that is given no command is itself the program.
    pub program: usize,
}

const fn row(names: &'static str, effect: Effect, operands: usize, options: &'static str) -> Wrapper {
    Wrapper { names, effect, operands, options }
}

pub const WRAPPERS: &[Wrapper] = &[
    row(
        "sudo",
        Effect::ChangesUser,
        0,
        "-A -b -E -H -i -k -n -S -s -u= -g= -C= -D= -h= -p= -R= -T= -U= -r= -t= --user= --group= --chdir= --host= \
         --prompt= --chroot= --role= --type= --login --shell --preserve-env",
    ),
    row("doas", Effect::ChangesUser, 0, "-n -s -u= -C="),
    row("pkexec run0", Effect::ChangesUser, 0, "-u= -g= -D= --user= --group= --chdir="),
    row("gosu su-exec setuidgid", Effect::ChangesUser, 1, ""),
    row(
        "env",
        Effect::Nothing,
        0,
        "-i -0 -v -u= -C= -S= --ignore-environment --null --unset= --chdir= --split-string= ! -P=",
    ),
    row("command builtin", Effect::Nothing, 0, "-p"),
    row("exec", Effect::Nothing, 0, "-c -l -a="),
    row("nice", Effect::Nothing, 0, "-# -n= --adjustment="),
    row("ionice", Effect::Nothing, 0, "-t -c= -n= --class= --classdata= ! -p= -P= -u="),
    row("stdbuf", Effect::Nothing, 0, "-i= -o= -e= --input= --output= --error="),
    row("busybox toybox caffeinate noglob unbuffer chronic", Effect::Nothing, 0, ""),
    row(
        "xargs",
        Effect::Nothing,
        0,
        "-0 -r -t -x -p -i=? -I= -J= -n= -P= -L= -s= -d= -E= -a= --null --no-run-if-empty --verbose --max-args= \
         --max-procs= --delimiter= --arg-file=",
    ),
    row(
        "timeout gtimeout",
        Effect::Nothing,
        1,
        "-v -s= -k= --signal= --kill-after= --foreground --preserve-status --verbose",
    ),
    row("taskset", Effect::Nothing, 1, "-c --cpu-list"),
    row("chrt", Effect::Nothing, 1, "-b -f -i -o -r"),
    row("time", Effect::Nothing, 0, "-p -v -l -f= --format= --verbose ! -o= --output="),
    row("nohup setsid fakeroot eatmydata torsocks dumb-init tini firejail numactl", Effect::Other, 0, ""),
    row("strace ltrace", Effect::Other, 0, "-e= -o= -p= -s= -u= -P="),
    row("sshpass", Effect::Other, 0, "-p= -f= -d= -P="),
    row("proxychains proxychains4", Effect::Other, 0, "-f="),
];

pub fn find(name: &str) -> Option<&'static Wrapper> {
    static BY_NAME: LazyLock<HashMap<&str, &Wrapper, FixedState>> = LazyLock::new(|| {
        WRAPPERS
            .iter()
            .flat_map(|wrapper| wrapper.names.split(' ').map(move |name| (name, wrapper)))
            .collect()
    });
    BY_NAME.get(name).copied()
}

/// `words` are without quotes. Leading `NAME=value` words are passed over too.
pub fn unwrap<T: AsRef<str>>(words: &[T]) -> Unwrapped {
    let program_at = words.iter().take_while(|word| is_assignment(word.as_ref())).count();
    let mut found = Unwrapped { wrappers: Vec::new(), program: program_at };
    while let Some((name, rest)) = words[found.program..].split_first()
        && let Some(offset) = find(program(name.as_ref())).and_then(|wrapper| wrapper.command_in(rest))
    {
        found.wrappers.push(found.program);
        found.program += 1 + offset;
    }
    found
}

impl Wrapper {
    /// Where the command starts among the words after the wrapper's name.
    fn command_in<T: AsRef<str>>(&self, words: &[T]) -> Option<usize> {
        let (mut at, mut operands) = (0, self.operands);
        loop {
            match words.get(at)?.as_ref() {
                // It only looks the program up.
                "-v" | "-V" if self.names.starts_with("command") => return None,
                word if word.starts_with('-') => at += usize::from(self.takes_next(word)),
                word if is_assignment(word) => {}
                _ if operands > 0 => operands -= 1,
                _ => return Some(at),
            }
            at += 1;
        }
    }

    /// Whether the next word is the value of this option, or of the last in a group such as `-iu`.
    fn takes_next(&self, word: &str) -> bool {
        let is_valued = |name: &str| self.options.split(' ').any(|each| each.strip_suffix('=') == Some(name));
        if word.starts_with("--") {
            return is_valued(word);
        }
        let mut letters = word.chars().skip(1);
        letters.any(|letter| is_valued(&format!("-{letter}"))) && letters.next().is_none()
    }
}

impl Command {
    /// Its words as text, with `$` for each part that is expanded.
    pub fn texts(&self) -> Vec<String> {
        let text = |word: &Word| -> String {
            word.parts
                .iter()
                .map(|part| if let Part::Text { text, .. } = part { text } else { "$" })
                .collect()
        };
        self.words.iter().map(text).collect()
    }
}

impl Script {
    /// The name of every program that it starts, wrappers included, without folders.
    pub fn programs(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (_, command) in self.commands() {
            let texts = command.texts();
            let found = unwrap(&texts);
            let indexes = found.wrappers.into_iter().chain([found.program]);
            names.extend(indexes.filter_map(|at| texts.get(at)).map(|path| program(path).to_owned()));
        }
        names
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && name.chars().all(is_name_char))
}
