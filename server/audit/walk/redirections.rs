//! Where a statement's input comes from and where its output goes.

use super::Walker;
use crate::audit::unknown::{DOWNLOADED, SECRET, UNKNOWN};
use crate::syntax::{Kind, Part, RedirectKind, Statement, SubstitutionKind, Word};

impl Walker<'_> {
    pub(super) fn redirected_input(&mut self, statement: &Statement) -> Option<String> {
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

    pub(super) fn redirect_output(&mut self, statement: &Statement, mut output: String) -> String {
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
                } else if !append
                    && ((written.trim().is_empty() && prints_nothing(statement)) || reads(statement, &path))
                {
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

/// `sort names > names` empties the file before `sort` reads it.
fn reads(statement: &Statement, path: &str) -> bool {
    let Kind::Command(command) = &statement.kind else { return false };
    let is_filter =
        |name: String| "cat sort uniq sed awk grep jq yq head tail cut".split(' ').any(|each| each == name);
    first_word(statement).is_some_and(is_filter)
        && command.words.last().and_then(Word::literal).is_some_and(|last| last == path)
}
