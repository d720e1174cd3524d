//! The guards of single commands: `set`, `source`, `eval`, pagers, and those that ask where the script is.

use super::{NOTHING, Weaver, computing, quietly};
use crate::syntax::{self, Command, Kind, Loading, Modifier, Part, Script, Statement, wrappers};
use crate::text::{Edit, program};

const PAGERS: [&str; 3] = ["less", "more", "most"];
const PATH_TOOLS: [&str; 3] = ["dirname", "realpath", "readlink"];
const SCRIPT_PATHS: [&str; 3] = ["${BASH_SOURCE[0]}", "${0%/*}", "${BASH_SOURCE%/*}"];

impl Weaver<'_> {
    /// Does nothing for a statement that is no simple command.
    pub(super) fn command(&mut self, statement: &Statement) {
        let Some(command) = statement.command().filter(|_| !statement.negated) else { return };
        let (words, end) = (command.texts(), statement.span.end);
        if let Some(body) = command.substitution() {
            return self.assigned_pipeline(body);
        }
        match (command.loading(), words.first().map_or("", String::as_str)) {
            (Some(Loading::StartUpFile), _) => self.group(statement, "", |weaver| {
                weaver.insert(statement.span.start, format!("{}; ", quietly("__mdstep_from=$PWD")));
                let started = quietly(r#""${__mdstep_started-:}" "$?" "$_""#);
                weaver.insert(end, format!(" && {NOTHING}; {started}"));
            }),
            (Some(loading @ (Loading::InitScript | Loading::Output)), _) => {
                self.group(statement, "", |weaver| {
                    // At another depth, what fails is not the step's own. Bash 3.2 would run the trap even in a tested `eval`.
                    let shift =
                        |sign: char| computing(&format!("__mdstep_depth=${{__mdstep_depth-0}}{sign}99"));
                    let [away, back] =
                        if weaver.is_old_bash { ['+', '-'].map(shift) } else { Default::default() };
                    let status = if loading == Loading::Output { "$?" } else { "0" };
                    weaver.group(statement, &format!("{away} && {NOTHING}"), |_| {});
                    let give = quietly(&format!(r#""${{__mdstep_give-sh}}" -c "exit {status}" "$_""#));
                    weaver.insert(end, format!("; {give}{back}"));
                })
            }
            (Some(Loading::Text), _) => self.note_evaluated_functions(&words[1..].join(" ")),
            (_, "set") => self.set(statement, &words[1..]),
            // The driver's `trap` lets a step's ERR trap join its own.
            (_, "builtin" | "command") if words.get(1).is_some_and(|name| name == "trap") => {
                self.edits.push(Edit { span: command.words[0].span.clone(), text: String::new() });
            }
            _ => self.silence_pager(statement),
        }
    }

    fn set(&mut self, statement: &Statement, arguments: &[String]) {
        let changes = option_changes(arguments);
        if changes.is_empty() {
            return;
        }
        self.sets_verbose |= changes.contains(&('-', "verbose"));
        let turned_off: Vec<&str> =
            changes.iter().filter(|(sign, _)| *sign == '+').map(|(_, name)| *name).collect();
        let note = quietly(&format!(r#""${{__mdstep_set-:}}" {}"#, turned_off.join(" ")));
        self.group(statement, "", |weaver| weaver.insert(statement.span.end, format!("; {note}")));
    }

    fn note_evaluated_functions(&mut self, text: &str) {
        syntax::parse(text).visit(&mut |statement| {
            if let Kind::Function { name, .. } = &statement.kind {
                self.defined.push((name.clone(), 0..0));
            }
        });
    }

    /// A pager that writes to no terminal only copies.
    pub(super) fn silence_pager(&mut self, statement: &Statement) {
        let words =
            statement.command().filter(|_| self.setting.unattended).map(Command::texts).unwrap_or_default();
        if !words.get(wrappers::unwrap(&words).program).is_some_and(|name| PAGERS.contains(&program(name))) {
            return;
        }
        let keeping_status = quietly(r#""${__mdstep_give-sh}" -c "exit $PIPESTATUS""#);
        self.group(statement, "", |weaver| {
            weaver.insert(statement.span.end, format!(" | \\command -p cat; {keeping_status}"));
        });
    }

    /// A step is no file, so one that asks for its own path is given one in the guide's folder.
    pub(super) fn point_at_the_guide(&mut self, script: &Script) {
        if !self.source.contains("$0") && !self.source.contains("${0") && !self.source.contains("BASH_SOURCE")
        {
            return;
        }
        for (_, command) in script.commands() {
            let is_path_tool =
                command.texts().first().is_some_and(|name| PATH_TOOLS.contains(&program(name)));
            for word in command.assignments.iter().map(|each| &each.value).chain(&command.words) {
                let Some(text) = self.source.get(word.span.clone()) else { continue };
                let is_computed = word.parts.iter().any(|part| matches!(part, Part::Computed(_)));
                let nests = word.parts.iter().any(|part| matches!(part, Part::Substitution { .. }));
                for path in SCRIPT_PATHS
                    .iter()
                    .filter(|path| is_computed && !nests && (is_path_tool || path.contains('%')))
                {
                    let trim = if path.contains('%') { "%/*" } else { "" };
                    for (at, _) in text.match_indices(path) {
                        let span = word.span.start + at..word.span.start + at + path.len();
                        self.edits.push(Edit { span, text: format!("${{__mdstep_guide{trim}}}") });
                    }
                }
                for part in word.parts.iter().filter(|_| is_path_tool) {
                    if let Part::Variable { name, modifier: Modifier::None, span, .. } = part
                        && (name == "0" || name == "BASH_SOURCE")
                    {
                        self.edits.push(Edit { span: span.clone(), text: "${__mdstep_guide}".to_owned() });
                    }
                }
            }
        }
    }
}

pub fn may_set_verbose(statement: &Statement) -> bool {
    has_command(statement, |command| match command.texts().split_first() {
        Some((name, arguments)) => name == "set" && option_changes(arguments).contains(&('-', "verbose")),
        None => false,
    })
}

/// Whether it may define aliases or turn patterns on.
pub fn changes_parsing(statement: &Statement) -> bool {
    has_command(statement, |command| {
        let name = command.words.first().and_then(|word| word.literal()).unwrap_or_default();
        matches!(name.as_str(), "source" | "." | "eval" | "alias" | "unalias" | "shopt")
    })
}

fn has_command(statement: &Statement, wanted: impl Fn(&Command) -> bool) -> bool {
    let mut found = false;
    statement.visit(&mut |inner| found |= inner.command().is_some_and(&wanted));
    found
}

/// The sign and name of each option among `set`'s arguments; the name is empty for those that no guard cares about.
fn option_changes(arguments: &[String]) -> Vec<(char, &'static str)> {
    let known = |name: &str| ["errexit", "pipefail", "verbose"].into_iter().find(|known| *known == name);
    let (mut changes, mut arguments) = (Vec::new(), arguments.iter());
    while let Some(argument) = arguments.next().filter(|argument| *argument != "--") {
        let mut letters = argument.chars();
        let Some(sign @ ('-' | '+')) = letters.next() else { break };
        changes.extend(letters.map(|letter| match letter {
            'e' => (sign, "errexit"),
            'v' => (sign, "verbose"),
            'o' => (sign, arguments.next().and_then(|name| known(name)).unwrap_or_default()),
            _ => (sign, ""),
        }));
    }
    changes
}
