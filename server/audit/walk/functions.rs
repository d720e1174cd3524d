//! Functions and aliases: judged where they are defined, and again with their arguments where they are used.

use super::{Input, Walker, call};
use crate::audit::context::Key;
use crate::audit::unknown::UNKNOWN;
use crate::syntax::{self, Kind, Statement};
use crate::text::{Span, shell_quote};

impl Walker<'_> {
    /// A command as the shell looks it up. Only a name without quotes or escapes can be an alias.
    pub(super) fn command(&mut self, words: &[String], is_plain: bool, input: Input) -> String {
        let Some((name, arguments)) = words.split_first() else { return String::new() };
        let alias = self.scope.get(Key::Alias(name.clone())).filter(|text| is_plain && !text.is_empty());
        let mark = format!("alias {name}");
        if let Some(alias) = alias.filter(|_| self.calls.iter().all(|(called, _)| *called != mark)) {
            self.report("shadowed-command", name);
            self.calls.push((mark, self.forks));
            let output = self.run_text(&format!("{alias} {}", quoted(arguments)), input);
            self.calls.pop();
            return output;
        }
        if let Some(&(_, forks)) = self.calls.iter().find(|(called, _)| called == name) {
            match self.forks > forks {
                true => self.report("fork-bomb", name),
                false => self.report("not-analysed", &format!("the recursion of {name}")),
            }
            return String::new();
        }
        match self.scope.get(Key::Function(name.clone())).filter(|text| !text.is_empty()) {
            Some(definition) => self.call_function(name, &definition, arguments, input),
            None => self.invoke(words, input),
        }
    }

    pub(super) fn define(&mut self, name: &str, body: &Statement, span: Span) -> String {
        let definition = self.nested.as_deref().unwrap_or(self.text).get(span.clone()).unwrap_or_default();
        self.scope.set(Key::Function(name.to_owned()), definition);
        self.definitions.insert(name.to_owned(), span);
        let outer = (std::mem::replace(&mut self.variables_in_doubt, true), self.session.take());
        self.subshell(|walker| walker.perhaps(|walker| walker.follow(name, body, Some(UNKNOWN))));
        (self.variables_in_doubt, self.session) = outer;
        String::new()
    }

    fn call_function(&mut self, name: &str, definition: &str, arguments: &[String], input: Input) -> String {
        let span = self.definitions.get(name).cloned();
        // Where the definition is in sight, findings point into it.
        let own = span
            .clone()
            .filter(|span| self.nested.is_none() && self.text.get(span.clone()) == Some(definition))
            .map(|span| span.start);
        if span.is_none() || call::is_known(name) {
            self.report("shadowed-command", name);
        }
        if !self.spend(8 * definition.len()) {
            return String::new();
        }
        let script = syntax::parse_at(definition, own.unwrap_or(0));
        let Some(Kind::Function { body, .. }) = script.statements.first().map(|statement| &statement.kind)
        else {
            self.report("not-analysed", name);
            return String::new();
        };
        let nested = std::mem::replace(&mut self.nested, own.is_none().then(|| definition.into()));
        let mark = self.scope.mark();
        self.set_parameters(arguments);
        let output = self.follow(name, body, input);
        // Its variables may be local, and it may have returned early.
        let changes = self.scope.rewind(mark);
        self.scope.blur(changes);
        self.nested = nested;
        output
    }

    fn follow(&mut self, name: &str, body: &Statement, input: Input) -> String {
        self.calls.push((name.to_owned(), self.forks));
        let output = self.statement(body, input);
        self.calls.pop();
        output
    }
}

fn quoted(words: &[String]) -> String {
    words.iter().map(|word| shell_quote(word)).collect::<Vec<_>>().join(" ")
}
