//! Control flow, pipes and redirections.

use super::{Input, Walker};
use crate::audit::context::Key;
use crate::audit::unknown::{self, DOWNLOADED, SECRET, UNKNOWN};
use crate::syntax::{Command, Kind, Part, RedirectKind, Statement, SubstitutionKind, Word};

/// A loop over more values is followed for those that are paths, and once for the others.
const MAX_UNROLLED: usize = 8;

impl Walker<'_> {
    pub(super) fn sequence(&mut self, statements: &[Statement], input: Input) -> String {
        statements.iter().map(|statement| self.statement(statement, input)).collect()
    }

    pub(super) fn statement(&mut self, statement: &Statement, input: Input) -> String {
        let outer = self.span.clone();
        if !self.nested {
            self.span = statement.span.clone();
            self.refuse_after_session();
        }
        self.forks += usize::from(statement.background);
        let output = self.deeper(|walker| {
            let redirected = walker.redirected_input(statement);
            let input = redirected.as_deref().or(input).or(statement.background.then_some(""));
            let output = walker.kind(statement, input);
            walker.redirect_output(statement, output)
        });
        self.forks -= usize::from(statement.background);
        self.span = outer;
        if self.spend(output.len()) { output } else { String::new() }
    }

    fn kind(&mut self, statement: &Statement, input: Input) -> String {
        match &statement.kind {
            Kind::Command(command) => self.simple(command, input),
            Kind::Pipeline(stages) => self.pipe(stages, input),
            Kind::Sequence(body) => self.sequence(body, input),
            Kind::Subshell(body) => self.subshell(|walker| walker.sequence(body, input)),
            Kind::Branches { head, arms } => self.branches(head, arms, input),
            Kind::For { variable, words, body } => self.each(variable, words, body, input),
            Kind::Function { name, body } => self.define(name, body),
            Kind::Expansion(word) => {
                self.note_tested(std::slice::from_ref(word));
                self.joined(&word.parts);
                String::new()
            }
        }
    }

    fn simple(&mut self, command: &Command, input: Input) -> String {
        let name = command.words.first().and_then(Word::literal).unwrap_or_default();
        if matches!(name.as_str(), "[" | "test") {
            self.note_tested(&command.words);
        }
        self.empty_variable = None;
        let words = self.fields(&command.words);
        let declares = matches!(name.as_str(), "export" | "declare" | "typeset" | "local" | "readonly");
        if words.is_empty() || (declares && !command.assignments.is_empty()) {
            command.assignments.iter().for_each(|assignment| self.assign(assignment));
            return String::new();
        }
        let is_plain = matches!(command.words[0].parts.as_slice(), [Part::Text { quoted: false, .. }]);
        if command.assignments.is_empty() {
            return self.command(&words, is_plain, input);
        }
        self.subshell(|walker| {
            command.assignments.iter().for_each(|assignment| walker.assign(assignment));
            walker.command(&words, is_plain, input)
        })
    }

    fn pipe(&mut self, stages: &[Statement], input: Input) -> String {
        let outer = self.pipeline.replace(self.span.clone());
        let mut flowing = input.map(str::to_owned);
        for stage in stages {
            let forks = usize::from(matches!(stage.kind, Kind::Command(_)));
            self.forks += forks;
            flowing = Some(self.subshell(|walker| walker.statement(stage, flowing.as_deref())));
            self.forks -= forks;
            self.session = None;
        }
        self.pipeline = outer;
        flowing.unwrap_or_default()
    }

    fn branches(&mut self, head: &[Statement], arms: &[Vec<Statement>], input: Input) -> String {
        let mut outputs = vec![self.sequence(head, input)];
        let mut session = self.session.take();
        let mut changes = Vec::new();
        for arm in arms {
            let mark = self.scope.mark();
            outputs.push(self.sequence(arm, input));
            changes.extend(self.scope.rewind(mark));
            session = self.session.take().or(session);
        }
        self.scope.blur(changes);
        self.session = session;
        unknown::derived(&outputs)
    }

    fn each(&mut self, variable: &str, words: &[Word], body: &[Statement], input: Input) -> String {
        let mut values = self.fields(words);
        if values.is_empty() || values.len() > MAX_UNROLLED {
            values.retain(|value| value.starts_with(['/', '~']));
            values.push(UNKNOWN.to_owned());
        }
        let mark = self.scope.mark();
        let mut outputs = Vec::new();
        for value in values {
            self.scope.set(Key::Variable(variable.to_owned()), &value);
            self.tested.insert(variable.to_owned());
            outputs.push(self.sequence(body, input));
        }
        let changes = self.scope.rewind(mark);
        self.scope.blur(changes);
        unknown::derived(&outputs)
    }

    fn redirected_input(&mut self, statement: &Statement) -> Option<String> {
        let mut input = None;
        for redirect in &statement.redirects {
            let text = match redirect.kind {
                RedirectKind::Text => self.joined(&redirect.target.parts),
                RedirectKind::Read => {
                    let path = self.joined(&redirect.target.parts);
                    if is_socket(&path) { self.connect(statement, &path, "") } else { self.contents(&path) }
                }
                _ => continue,
            };
            if redirect.descriptor.unwrap_or(0) == 0 {
                input = Some(text);
            }
        }
        input
    }

    fn redirect_output(&mut self, statement: &Statement, mut output: String) -> String {
        for redirect in &statement.redirects {
            let append = match redirect.kind {
                RedirectKind::Write => false,
                RedirectKind::Append => true,
                RedirectKind::Duplicate => {
                    self.joined(&redirect.target.parts);
                    continue;
                }
                RedirectKind::Read | RedirectKind::Text => continue,
            };
            let is_output = redirect.descriptor.unwrap_or(1) == 1;
            let written = if is_output { std::mem::take(&mut output) } else { UNKNOWN.to_owned() };
            if let [Part::Substitution { kind: SubstitutionKind::Writable, body, .. }] =
                &redirect.target.parts[..]
            {
                self.subshell(|walker| walker.sequence(body, Some(&written)));
                continue;
            }
            self.empty_variable = None;
            for path in self.fields(std::slice::from_ref(&redirect.target)) {
                self.check_redirection_policy(&path);
                if is_socket(&path) {
                    self.connect(statement, &path, &written);
                } else if written.trim().is_empty() && !append && prints_nothing(statement) {
                    self.truncate(&path);
                } else {
                    self.write(&path, &written, append);
                }
            }
        }
        output
    }

    /// A redirection to `/dev/tcp/HOST/PORT`.
    fn connect(&mut self, statement: &Statement, path: &str, sent: &str) -> String {
        self.audit.uses_network = true;
        self.report("network-access", "The shell");
        if sent.contains(SECRET) {
            self.report_pipeline("send-secret", path);
        }
        if first_word(statement).is_some_and(|name| super::is_shell(&name)) {
            self.report("reverse-shell", "");
        }
        DOWNLOADED.to_owned()
    }

    fn check_redirection_policy(&mut self, path: &str) {
        let policy = self.policy;
        let targets = &policy.additions.blocked_redirection_targets;
        if targets.is_empty() || self.is_in("sink", path) {
            return;
        }
        let forms = [self.resolve(path), self.canonical(path), path.to_owned()].map(|form| form + "/");
        let is_hit = |prefix: &str| forms.iter().any(|form| form.starts_with(&prefix.replace("$HOME", "~")));
        if let Some(target) = targets.iter().find(|target| is_hit(&target.prefix)) {
            self.report("blocked-redirection", format!("{path}. {}", target.reason).trim_end());
        }
    }

    fn refuse_after_session(&mut self) {
        let Some(opener) = self.session.take_if(|opener| opener.end <= self.span.start) else { return };
        let command = unknown::shown(self.text.get(opener.clone()).unwrap_or_default());
        let refusal = self.policy.finding("lines-after-shell", &command, opener.clone());
        self.audit.refusal = self.audit.refusal.take().or(refusal.map(|finding| finding.message));
        self.report_at("lines-after-shell", &command, opener);
    }
}

fn is_socket(path: &str) -> bool {
    path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/")
}

fn first_word(statement: &Statement) -> Option<String> {
    let Kind::Command(command) = &statement.kind else { return None };
    command.words.first().map_or(Some(String::new()), Word::literal)
}

/// Whether the point of redirecting it can only be to empty the file.
fn prints_nothing(statement: &Statement) -> bool {
    let is_literal = matches!(&statement.kind, Kind::Command(command) if command.words.iter().all(|word| word.literal().is_some()));
    is_literal
        && statement.redirects.iter().all(|redirect| redirect.kind != RedirectKind::Text)
        && matches!(first_word(statement).as_deref(), Some("" | ":" | "true" | "echo" | "printf" | "cat"))
}
