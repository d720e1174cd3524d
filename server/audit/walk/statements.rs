//! Control flow, pipes and redirections.

use super::{Input, Walker};
use crate::audit::context::Key;
use crate::audit::unknown::{self, UNKNOWN};
use crate::syntax::{Command, Kind, Part, Statement, Word};

/// A loop over more values is followed for those that are paths, and once for the others.
const MAX_UNROLLED: usize = 8;

impl Walker<'_> {
    pub(super) fn sequence(&mut self, statements: &[Statement], input: Input) -> String {
        statements.iter().map(|statement| self.statement(statement, input)).collect()
    }

    pub(super) fn statement(&mut self, statement: &Statement, input: Input) -> String {
        let outer = self.span.clone();
        if self.nested.is_none() {
            self.span = statement.span.clone();
            self.refuse_after_session();
        }
        self.forks += usize::from(statement.background);
        let output = self.deeper(|walker| {
            let redirected = walker.redirected_input(statement);
            let input = redirected.as_deref().or(input).or(statement.background.then_some(""));
            let is_piped = walker.is_piped;
            walker.is_piped &= redirected.is_none();
            let output = walker.kind(statement, input);
            walker.is_piped = is_piped;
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
            Kind::Function { name, body } => self.define(name, body, statement.span.clone()),
            Kind::Expansion(word) => {
                self.note_tested(std::slice::from_ref(word));
                let text = self.joined(&word.parts);
                self.check_subscript(&text);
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
            self.invoke(&words[..words.len().min(1)], input);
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
        let was_piped = self.is_piped;
        for stage in stages {
            let forks = usize::from(matches!(stage.kind, Kind::Command(_)));
            self.forks += forks;
            flowing = Some(self.subshell(|walker| walker.statement(stage, flowing.as_deref())));
            self.forks -= forks;
            (self.session, self.is_piped) = (None, true);
        }
        (self.pipeline, self.is_piped) = (outer, was_piped);
        flowing.unwrap_or_default()
    }

    fn branches(&mut self, head: &[Statement], arms: &[Vec<Statement>], input: Input) -> String {
        let mut outputs = vec![self.sequence(head, input)];
        let mut session = self.session.take();
        let mut changes = Vec::new();
        for arm in arms {
            let mark = self.scope.mark();
            outputs.push(self.perhaps(|walker| walker.sequence(arm, input)));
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

    fn refuse_after_session(&mut self) {
        let Some(opener) = self.session.take_if(|opener| opener.end <= self.span.start) else { return };
        let command = unknown::shown(self.text.get(opener.clone()).unwrap_or_default());
        let refusal = self.policy.finding("lines-after-shell", &command, opener.clone());
        self.audit.refusal = self.audit.refusal.take().or(refusal.map(|finding| finding.message));
        self.report_at("lines-after-shell", &command, opener);
    }
}
