//! What a script may change in the shell that runs it. It may name too much, and never too little.

use std::collections::BTreeSet;

use super::{Command, Kind, Modifier, Part, Script, ShellState, Statement, Word, parse};
use crate::text::{is_name_char, is_variable_name};

/// How many functions are followed, and how large each may be.
const MAX_CALLS: usize = 8;
const MAX_FUNCTION_BYTES: usize = 4096;

#[derive(Debug, Default)]
pub struct Effects {
    pub variables: BTreeSet<String>,
    pub functions: BTreeSet<String>,
    /// The folder or the umask.
    pub place: bool,
    /// It may change anything else too.
    pub unbounded: bool,
    /// It sets a trap that may run during later scripts.
    pub traps: bool,
}

struct Search<'a> {
    state: &'a ShellState,
    effects: Effects,
    called: BTreeSet<String>,
}

impl Effects {
    pub fn of(script: &Script, source: &str, state: &ShellState) -> Self {
        let mut search = Search { state, effects: Self::default(), called: BTreeSet::new() };
        search.script(script, source);
        let Search { mut effects, .. } = search;
        // An integer or a reference can assign to other names.
        let is_indirect = |name: &String| {
            let flags = state.variables.get(name).and_then(|variable| variable.declaration.split(' ').nth(1));
            name.starts_with("BASH_")
                || (name != "OPTIND" && flags.is_some_and(|flags| flags.contains(['i', 'n'])))
        };
        effects.unbounded |= effects.variables.iter().any(is_indirect);
        effects
    }
}

impl Search<'_> {
    fn script(&mut self, script: &Script, source: &str) {
        self.effects.unbounded |= !script.gaps.is_empty();
        self.all(&script.statements, source);
    }

    fn all(&mut self, statements: &[Statement], source: &str) {
        statements.iter().for_each(|statement| self.statement(statement, source));
    }

    fn statement(&mut self, statement: &Statement, source: &str) {
        let text = source.get(statement.span.clone()).unwrap_or_default();
        for redirect in &statement.redirects {
            self.word(&redirect.target, source);
            // `{name}>file` assigns a descriptor's number.
            self.effects.unbounded |= text.contains("}>") || text.contains("}<");
        }
        match &statement.kind {
            Kind::Command(command) => self.command(command, source),
            Kind::Subshell(_) => self.effects.unbounded |= text.starts_with("coproc"),
            // With job control on, every stage is a subshell.
            Kind::Pipeline(_) => {}
            Kind::Sequence(body) => self.all(body, source),
            Kind::Branches { head, arms } => {
                std::iter::once(head).chain(arms).for_each(|body| self.all(body, source));
            }
            Kind::For { variable, words, body } => {
                self.effects.variables.extend([variable.clone(), "REPLY".to_owned()]);
                words.iter().for_each(|word| self.word(word, source));
                self.all(body, source);
            }
            Kind::Function { name, body } => {
                self.effects.functions.insert(name.clone());
                self.statement(body, source);
            }
            Kind::Expansion(_) => self.arithmetic(text),
        }
    }

    fn command(&mut self, command: &Command, source: &str) {
        for assignment in &command.assignments {
            self.effects.variables.insert(assignment.name.clone());
            self.word(&assignment.value, source);
        }
        command.words.iter().for_each(|word| self.word(word, source));
        let words: Vec<Option<String>> = command.words.iter().map(Word::literal).collect();
        let is_prefix =
            |word: &&Option<String>| matches!(word.as_deref(), Some("command" | "builtin" | "-p" | "--"));
        let Some((name, arguments)) = words[words.iter().take_while(is_prefix).count()..].split_first()
        else {
            return;
        };
        let Some(name) = name else {
            // A path names no builtin, function or alias, unless its variables hold spaces.
            return self.effects.unbounded |= !command.texts()[0].starts_with("$/");
        };
        self.call(name);
        let has = |flag: &str| arguments.iter().flatten().any(|word| word == flag);
        match name.as_str() {
            "cd" | "pushd" | "popd" | "umask" => {
                self.effects.place = true;
                self.effects.variables.extend(["PWD", "OLDPWD"].map(String::from));
            }
            "trap" => {
                let is_harmless = |signal: &Option<String>| matches!(signal.as_deref(), Some("EXIT" | "0"));
                self.effects.traps |= !arguments.iter().skip(1).all(is_harmless);
            }
            "printf"
                if arguments.first().is_some_and(|first| first.as_ref().is_none_or(|flag| flag == "-v")) =>
            {
                self.names(&arguments[..arguments.len().min(2)]);
            }
            "wait" if has("-p") => self.names(arguments),
            "unset" => {
                self.names(arguments);
                self.effects
                    .functions
                    .extend(arguments.iter().flatten().filter(|w| !w.starts_with('-')).cloned());
            }
            "export" | "readonly" | "local" | "declare" | "typeset" | "let" => {
                let is_indirect = |word: &String| word.starts_with('-') && word.contains(['i', 'n']);
                self.effects.unbounded |= arguments.iter().flatten().any(is_indirect);
                self.names(arguments);
            }
            "read" | "getopts" | "mapfile" | "readarray" => {
                self.names(arguments);
                self.effects.variables.extend(["REPLY", "MAPFILE", "OPTARG", "OPTIND"].map(String::from));
            }
            "source" | "." | "eval" | "alias" | "unalias" | "shopt" | "enable" | "fc" => {
                self.effects.unbounded = true
            }
            _ => {}
        }
    }

    fn call(&mut self, name: &str) {
        self.effects.unbounded |= self.state.aliases.contains_key(name);
        let Some(definition) = self.state.functions.get(name) else { return };
        if definition.len() > MAX_FUNCTION_BYTES || self.called.len() == MAX_CALLS {
            self.effects.unbounded = true;
        } else if self.called.insert(name.to_owned()) {
            self.script(&parse(definition), definition);
        }
    }

    /// The arguments of a builtin that assigns to those which are names.
    fn names(&mut self, arguments: &[Option<String>]) {
        for argument in arguments {
            match argument {
                Some(text) => self.every_name(text),
                None => self.effects.unbounded = true,
            }
        }
    }

    fn word(&mut self, word: &Word, source: &str) {
        let may_assign = |part: &Part| match part {
            Part::Variable { modifier, .. } => {
                matches!(modifier, Modifier::Default { .. } | Modifier::Required(_))
            }
            other => matches!(other, Part::Computed(_)),
        };
        if word.parts.iter().any(may_assign) {
            self.arithmetic(source.get(word.span.clone()).unwrap_or_default());
        }
    }

    fn arithmetic(&mut self, text: &str) {
        if text.contains('=') || text.contains("++") || text.contains("--") {
            self.effects.unbounded |= text.contains("${!");
            self.every_name(text);
        }
    }

    fn every_name(&mut self, text: &str) {
        let names = text.split(|c| !is_name_char(c)).filter(|name| is_variable_name(name));
        self.effects.variables.extend(names.map(String::from));
    }
}
