//! What exit statuses mean: which are only answers, and which the script goes on to read.

use super::{Command, Kind, Part, Statement, Word, parse, wrappers};
use crate::text::program;

/// How far a question is followed through functions that end in one another.
const MAX_CALLS: usize = 4;

/// Commands that ask something, with the statuses that mean "no". Words after the program must all be among its
/// arguments.
const QUESTIONS: &[(&str, &[u8])] = &[
    ("test", &[1]),
    ("[", &[1]),
    ("let", &[1]),
    ("expr", &[1]),
    ("read", &[1]),
    ("grep", &[1]),
    ("egrep", &[1]),
    ("fgrep", &[1]),
    ("ggrep", &[1]),
    ("zgrep", &[1]),
    ("bzgrep", &[1]),
    ("xzgrep", &[1]),
    ("rg", &[1]),
    ("ag", &[1]),
    ("ack", &[1]),
    ("diff", &[1]),
    ("sdiff", &[1]),
    ("colordiff", &[1]),
    ("cmp", &[1]),
    ("command -v", &[1]),
    ("command -V", &[1]),
    ("type", &[1]),
    ("which", &[1]),
    ("hash", &[1]),
    ("compgen", &[1]),
    ("shopt -q", &[1]),
    ("declare -F", &[1]),
    ("declare -f", &[1]),
    ("declare -p", &[1]),
    ("printenv", &[1]),
    ("tty", &[1]),
    ("id", &[1]),
    ("getent", &[2]),
    ("pgrep", &[1]),
    ("pidof", &[1]),
    ("ps -p", &[1]),
    ("ps -C", &[1]),
    ("lsof", &[1]),
    ("fuser", &[1]),
    ("kill -0", &[1]),
    ("nc -z", &[1]),
    ("mountpoint", &[1, 32]),
    ("findmnt", &[1]),
    ("crontab -l", &[1]),
    ("jq -e", &[1]),
    ("dpkg -s", &[1]),
    ("dpkg -l", &[1]),
    ("dpkg --compare-versions", &[1]),
    ("dpkg-query", &[1]),
    ("rpm -q", &[1]),
    ("pacman -Q", &[1]),
    ("dnf check-update", &[100]),
    ("yum check-update", &[100]),
    ("systemctl is-active", &[1, 3, 4]),
    ("systemctl is-enabled", &[1, 4]),
    ("systemctl is-failed", &[1, 4]),
    ("systemctl status", &[3]),
    ("git grep", &[1]),
    ("git diff", &[1]),
    ("git diff-index", &[1]),
    ("git show-ref", &[1]),
    ("git check-ignore", &[1]),
    ("git config --get", &[1]),
    ("git merge-base --is-ancestor", &[1]),
    ("git rev-parse --verify", &[1]),
    ("kubectl diff", &[1]),
    ("kubectl can-i", &[1]),
];

/// Programs that report a reader that has had enough with a status of their own, where others die of SIGPIPE.
const BROKEN_PIPES: &[(&str, u8)] =
    &[("curl", 23), ("wget", 3), ("xargs", 125), ("python", 120), ("python3", 120)];

/// The statuses with which a statement only answers "no". `function` gives the definition of a name.
pub fn answers(statement: &Statement, source: &str, function: &dyn Fn(&str) -> Option<String>) -> Vec<u8> {
    let mut found = Vec::new();
    collect_answers(statement, source, function, MAX_CALLS, &mut found);
    found
}

/// The status other than SIGPIPE's with which a stage ends when a later one stops reading.
pub fn broken_pipe_status(stage: &Statement, later: &[Statement]) -> Option<u8> {
    let runs = |statement: &Statement, name: &str| {
        statement.command().is_some_and(|command| command.texts().iter().any(|word| program(word) == name))
    };
    let stops_reading = |stage: &Statement| {
        let is_brief =
            |word: &String| !word.starts_with("--") && word.starts_with('-') && word.contains(['q', 'm']);
        let has_brief_flag = || stage.command().is_some_and(|command| command.texts().iter().any(is_brief));
        runs(stage, "head") || (runs(stage, "grep") && has_brief_flag())
    };
    let &(_, status) = BROKEN_PIPES.iter().find(|(name, _)| runs(stage, name))?;
    later.iter().any(stops_reading).then_some(status)
}

/// Whether the first thing that a script does is to read the status of the command before it.
pub fn reads_status(script: &str) -> bool {
    (script.contains('?') || script.contains("PIPESTATUS"))
        && parse(script).statements.first().is_some_and(|first| first.reads_status(script))
}

impl Statement {
    /// Whether it reads `$?` or `PIPESTATUS` before anything in it can change them.
    pub fn reads_status(&self, source: &str) -> bool {
        let in_word = |word: &Word| {
            has_status(&word.parts, source)
                || (source.get(word.span.clone()).is_some_and(|text| text.contains("PIPESTATUS")))
        };
        let in_first = |body: &[Statement]| body.first().is_some_and(|first| first.reads_status(source));
        self.redirects.iter().any(|redirect| in_word(&redirect.target))
            || match &self.kind {
                Kind::Command(command) => {
                    command.assignments.iter().map(|each| &each.value).chain(&command.words).any(in_word)
                }
                Kind::Pipeline(stages) => stages.iter().any(|stage| stage.reads_status(source)),
                Kind::Sequence(body) | Kind::Subshell(body) | Kind::Branches { head: body, .. } => {
                    in_first(body)
                }
                Kind::For { words, .. } => words.iter().any(in_word),
                Kind::Expansion(word) => in_word(word),
                Kind::Function { .. } => false,
            }
    }
}

fn has_status(parts: &[Part], source: &str) -> bool {
    parts.iter().any(|part| match part {
        Part::Variable { name, .. } => name == "?",
        Part::Computed(inner) => has_status(inner, source),
        Part::Substitution { body, .. } => body.first().is_some_and(|first| first.reads_status(source)),
        Part::Text { .. } => false,
    })
}

fn collect_answers(
    statement: &Statement,
    source: &str,
    function: &dyn Fn(&str) -> Option<String>,
    calls_left: usize,
    found: &mut Vec<u8>,
) {
    if statement.negated {
        return found.push(1);
    }
    let endings: Vec<&Statement> = match &statement.kind {
        Kind::Command(command) => {
            found.extend(commands_answers(command));
            let name = command.words.first().and_then(Word::literal).filter(|_| calls_left > 0);
            if let Some(definition) = name.and_then(|name| function(&name))
                && let Some(Kind::Function { body, .. }) =
                    parse(&definition).statements.first().map(|s| &s.kind)
            {
                collect_answers(body, &definition, function, calls_left - 1, found);
            }
            // A bare assignment has the status of its substitution.
            command.substitution().and_then(<[Statement]>::last).into_iter().collect()
        }
        Kind::Expansion(_) => {
            let text = source.get(statement.span.clone()).unwrap_or_default();
            return found.extend((text.starts_with(['[', '(']) || text == "return 1").then_some(1));
        }
        Kind::Sequence(links) if statement.links().is_some() => links.iter().collect(),
        Kind::Pipeline(body) | Kind::Sequence(body) | Kind::Subshell(body) | Kind::For { body, .. } => {
            body.last().into_iter().collect()
        }
        Kind::Branches { arms, .. } => arms.iter().filter_map(|arm| arm.last()).collect(),
        Kind::Function { .. } => Vec::new(),
    };
    for ending in endings {
        collect_answers(ending, source, function, calls_left, found);
    }
}

fn commands_answers(command: &Command) -> Vec<u8> {
    let words = command.texts();
    let unwrapped = wrappers::unwrap(&words);
    let Some((name, arguments)) = words[unwrapped.program..].split_first() else { return Vec::new() };
    let is_given = |wanted: &str| {
        let letter = wanted.strip_prefix('-').filter(|letter| letter.len() == 1);
        arguments.iter().any(|argument| {
            let letters = argument.strip_prefix('-').filter(|letters| !letters.starts_with('-'));
            argument == wanted
                || letter.zip(letters).is_some_and(|(letter, letters)| letters.contains(letter))
        })
    };
    let asks = |question: &str| {
        let mut wanted = question.split(' ');
        wanted.next() == Some(program(name)) && wanted.all(is_given)
    };
    let Some((_, statuses)) = QUESTIONS.iter().find(|(question, _)| asks(question)) else {
        return Vec::new();
    };
    let is_through_xargs = unwrapped.wrappers.iter().any(|&at| program(&words[at]) == "xargs");
    if is_through_xargs { vec![123] } else { statuses.to_vec() }
}

impl Command {
    /// The commands whose status a bare assignment has: those of its last substitution.
    pub fn substitution(&self) -> Option<&[Statement]> {
        let parts =
            self.assignments.iter().filter(|_| self.words.is_empty()).flat_map(|each| &each.value.parts);
        parts.rev().find_map(|part| match part {
            Part::Substitution { body, .. } => Some(body.as_slice()),
            _ => None,
        })
    }
}
