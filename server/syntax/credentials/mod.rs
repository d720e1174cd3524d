//! Finds the secrets of a script by where they stand: in an assignment, an argument, a URL or a program's input.

mod flat;
mod programs;

use std::collections::BTreeSet;

use self::flat::{Flattener, Value};
use super::{Command, Kind, Modifier, Part, RedirectKind, Script, Statement, Variable, Word, parse};
use crate::secrets::{Hint, Masker, Slot, Taint, find_labelled, hint, is_secret_name};
use crate::text::{is_listed, is_variable_name, leading_name, program};

/// For `ssh host "sudo sh -c 'mysql -pX'"`.
const MAX_INNER_SCRIPTS: usize = 3;
/// What these print is made of what they were given.
const TRANSFORMERS: &str = "echo printf cat base64 base32 xxd od hexdump tr rev cut head tail sed awk grep jq yq openssl \
    md5sum sha1sum sha256sum sha512sum shasum htpasswd mkpasswd envsubst python python3 perl";

impl Masker {
    /// A value that is too large to report is still in its declaration.
    pub fn learn_variable(&self, name: &str, variable: &Variable) {
        match &variable.value {
            Some(value) => self.add_variable(name, value),
            None => drop(self.learn_script(&variable.declaration)),
        }
    }

    /// Learns a script's secrets before it runs. Returns the variables in it whose values will have to be learnt.
    pub fn learn_script(&self, script: &str) -> Vec<String> {
        let mut reader = Reader { masker: self, source: script, depth: 0, variables: BTreeSet::new() };
        reader.read();
        reader
            .variables
            .into_iter()
            .filter(|name| self.taint(name) > Some(Taint::Fetched) || is_secret_name(name))
            .collect()
    }
}

struct Reader<'a> {
    masker: &'a Masker,
    source: &'a str,
    depth: usize,
    /// All that the script sets or uses.
    variables: BTreeSet<String>,
}

impl Reader<'_> {
    fn read(&mut self) {
        let script = parse(self.source);
        if !script.gaps.is_empty() {
            self.masker.add_labelled(self.source);
        }
        script.visit(&mut |statement| self.statement(statement));
        // Only now is it known which variables are used as credentials.
        for (_, command) in script.commands() {
            command
                .assignments
                .iter()
                .for_each(|assignment| self.assignment(&assignment.name, &assignment.value));
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let texts = || statement.redirects.iter().filter(|redirect| redirect.kind == RedirectKind::Text);
        texts().for_each(|redirect| self.word(&redirect.target));
        match &statement.kind {
            Kind::Command(command) => {
                self.command(command);
                texts().for_each(|redirect| self.input(command, &redirect.target, "<<<"));
            }
            Kind::Pipeline(stages) => {
                for pair in stages.windows(2) {
                    if let (Kind::Command(writer), Kind::Command(reader)) = (&pair[0].kind, &pair[1].kind)
                        && let [first, .., last] = &writer.words[..]
                        && let Some(name) =
                            first.literal().filter(|name| matches!(name.as_str(), "echo" | "printf"))
                    {
                        self.input(reader, last, &name);
                    }
                }
            }
            _ => {}
        }
    }

    fn command(&mut self, command: &Command) {
        command
            .assignments
            .iter()
            .map(|assignment| &assignment.value)
            .chain(&command.words)
            .for_each(|word| self.word(word));
        let mut flattener = Flattener::default();
        let texts: Vec<String> = command.words.iter().map(|word| flattener.flatten(&word.parts)).collect();
        let words: Vec<&str> = texts.iter().map(String::as_str).collect();
        for found in programs::arguments(&words) {
            let (lead, value) = words[found.word].split_at(found.offset);
            let before =
                if lead.is_empty() { format!("{} ", words[found.word - 1]) } else { lead.to_owned() };
            self.slot(found.program, &before);
            self.credential(flattener.value(value), &command.words[found.word]);
        }
        // One word is one value here, blanks and all: `-e 'PASSWORD=a b'`.
        for (index, word) in words.iter().enumerate().skip(1) {
            let is_pair =
                matches!(words[index - 1], "-e" | "--env" | "--from-literal" | "--build-arg" | "env");
            let pair = word
                .strip_prefix("--from-literal=")
                .or(word.strip_prefix("--env="))
                .or(is_pair.then_some(word));
            let pair = pair.or(word.starts_with("--").then_some(word)).and_then(|pair| pair.split_once('='));
            if let Some((_, value)) = pair.filter(|(name, _)| !name.contains(' ') && hint(name) == Hint::Sure)
            {
                self.credential(flattener.value(value), &command.words[index]);
            }
        }
        if let ["read", arguments @ ..] = &words[..] {
            self.read_builtin(arguments);
        }
    }

    /// Any word may label a secret inside it, or be a script for another shell.
    fn word(&mut self, word: &Word) {
        let mut flattener = Flattener::default();
        let text = flattener.flatten(&word.parts);
        for value in find_labelled(&text).into_iter().filter_map(|span| text.get(span)) {
            self.credential(flattener.value(value), word);
        }
        flat::visit(&word.parts, &mut |part| {
            self.variables.extend(variable_in(part).map(str::to_owned));
            if let Part::Variable { name, modifier: Modifier::Default { word, .. }, .. } = part
                && let [Part::Text { text, .. }] = &word[..]
            {
                self.masker.add_variable(name, text);
            }
        });
        let is_script = text.contains(' ')
            && text
                .split(|c: char| c.is_whitespace() || "'\"();|&".contains(c))
                .any(programs::takes_credentials);
        if is_script && self.depth < MAX_INNER_SCRIPTS {
            let source: String = word.parts.iter().map(as_inner_code).collect();
            Reader {
                masker: self.masker,
                source: &source,
                depth: self.depth + 1,
                variables: BTreeSet::new(),
            }
            .read();
        }
    }

    /// `text` goes to the standard input of `command`, by way of `writer`.
    fn input(&mut self, command: &Command, text: &Word, writer: &str) {
        let literals: Vec<String> = command.words.iter().filter_map(Word::literal).collect();
        let Some(sign) = programs::reads_password(&literals.iter().map(String::as_str).collect::<Vec<_>>())
        else {
            return;
        };
        let mut flattener = Flattener::default();
        for line in flattener.flatten(&text.parts).replace("\\n", "\n").lines() {
            let (lead, value) = line.split_at(sign.and_then(|sign| line.find(sign)).map_or(0, |at| at + 1));
            self.slot(writer, &if lead.is_empty() { format!("{writer} ") } else { lead.to_owned() });
            self.credential(flattener.value(value), text);
        }
    }

    fn read_builtin(&mut self, arguments: &[&str]) {
        let (mut is_silent, mut is_value) = (false, false);
        for word in arguments {
            match word.strip_prefix('-') {
                _ if std::mem::take(&mut is_value) => {}
                Some(letters) => {
                    let flags = letters
                        .split_inclusive(['p', 'd', 'n', 'N', 't', 'u', 'i'])
                        .next()
                        .unwrap_or_default();
                    is_silent |= flags.contains('s');
                    is_value =
                        flags.len() == letters.len() && flags.ends_with(['p', 'd', 'n', 'N', 't', 'u', 'i']);
                }
                None if is_variable_name(word) => {
                    self.variables.insert((*word).to_owned());
                    if is_silent {
                        self.masker.mark(word, Taint::Typed);
                    }
                }
                None => {}
            }
        }
        if is_silent && arguments.last().is_none_or(|last| !self.variables.contains(*last)) {
            self.variables.insert("REPLY".to_owned());
            self.masker.mark("REPLY", Taint::Typed);
        }
    }

    fn assignment(&mut self, name: &str, value: &Word) {
        self.variables.insert(name.to_owned());
        if let Some(text) = value.literal() {
            self.masker.add_variable(name, &text);
            if self.masker.withholds(name, &text) {
                self.spelling(&text, value);
            }
            return;
        }
        let (mut uses_secret, mut only_transforms) = (false, true);
        let mut look_at = |word: &Word| {
            flat::visit(&word.parts, &mut |part| {
                uses_secret |= match (part, variable_in(part)) {
                    (_, Some(name)) => {
                        self.masker.taint(name) > Some(Taint::Fetched) || hint(name) == Hint::Sure
                    }
                    (Part::Text { text, .. }, _) => self.masker.holds_secret(text),
                    _ => false,
                }
            });
        };
        look_at(value);
        flat::visit(&value.parts, &mut |part| {
            let Part::Substitution { body, .. } = part else { return };
            for (statement, command) in (Script { statements: body.clone(), gaps: Vec::new() }).commands() {
                let name = command.words.first().and_then(Word::literal).unwrap_or_default();
                only_transforms &= is_listed(TRANSFORMERS, program(&name));
                command
                    .words
                    .iter()
                    .chain(statement.redirects.iter().map(|redirect| &redirect.target))
                    .for_each(&mut look_at);
            }
        });
        if uses_secret {
            self.masker.mark(name, if only_transforms { Taint::Derived } else { Taint::Fetched });
        }
    }

    fn credential(&mut self, value: Value, word: &Word) {
        match value {
            Value::Literal(text) => {
                self.masker.add_found(&text);
                self.spelling(&text, word);
            }
            Value::Variable(name) if is_variable_name(name) => self.masker.mark(name, Taint::Secret),
            Value::Variable(_) | Value::Mixed => {}
        }
    }

    /// Escapes can make a secret's spelling in the script differ from its value.
    fn spelling(&self, value: &str, word: &Word) {
        let Some(written) = self.source.get(word.span.clone()).filter(|written| !written.contains(value))
        else {
            return;
        };
        let is_quoting = |c: char| matches!(c, '\\' | '\'' | '"');
        let wanted: Vec<char> = value.chars().filter(|c| !is_quoting(*c)).collect();
        let kept: Vec<(usize, char)> = written.char_indices().filter(|(_, c)| !is_quoting(*c)).collect();
        let is_it = |run: &&[(usize, char)]| run.iter().map(|(_, c)| c).eq(&wanted);
        if let Some([(start, _), .., (last, c)]) = kept.windows(wanted.len().max(1)).find(is_it) {
            self.masker.add_found(&written[*start..last + c.len_utf8()]);
        }
    }

    fn slot(&self, program: &str, before: &str) {
        let before = flat::literal_end(before);
        if !before.trim().is_empty() {
            self.masker.add_slot(Slot { program: program.to_owned(), before: before.to_owned() });
        }
    }
}

/// The variable that a part expands, in any way: `$A`, `${A:0:4}`, `${#A}`.
fn variable_in(part: &Part) -> Option<&str> {
    let name = match part {
        Part::Variable { name, .. } => name,
        Part::Computed(inner) => match inner.first()? {
            Part::Text { text, .. } => leading_name(text.trim_start_matches(['#', '!'])),
            _ => return None,
        },
        _ => return None,
    };
    is_variable_name(name).then_some(name)
}

/// A part as the inner shell's reader should see it, with the outer shell's variables still named.
fn as_inner_code(part: &Part) -> String {
    match part {
        Part::Text { text, .. } => text.clone(),
        Part::Variable { name, .. } => format!("${{{name}}}"),
        _ => "$(:)".to_owned(),
    }
}
