//! Builds commands for the editor to send back, each bound to the text that it is offered for.

use super::running::selected_script;
use super::{Argument, Verb};
use crate::audit::Finding;
use crate::document::{Section, Step};
use crate::lsp::job::Prompt;
use crate::lsp::runbook::{Runbook, Snapshot};
use crate::lsp::types::Command;
use crate::text::{Span, sha256};

pub struct Offers<'a> {
    pub runbook: &'a Runbook,
    pub snapshot: &'a Snapshot,
}

impl<'a> Offers<'a> {
    pub fn new(runbook: &'a Runbook, snapshot: &'a Snapshot) -> Self {
        Self { runbook, snapshot }
    }

    pub fn has_shell(&self) -> bool {
        self.runbook.attachment.known().status.has_shell
    }

    pub fn can_resume(&self) -> bool {
        self.runbook.recalled(|recalled| recalled.can_resume)
    }

    pub fn plain(&self, verb: Verb, title: &str) -> Command {
        self.command(verb, title, Argument::default())
    }

    pub fn for_all(&self, verb: Verb, title: &str) -> Command {
        let hash = Some(self.snapshot.hash_of_all(&self.snapshot.document.steps));
        self.command(verb, title, Argument { hash, ..Argument::default() })
    }

    pub fn for_step(&self, verb: Verb, title: &str, step: &Step) -> Command {
        // Running on from a step is bound to all that it could run.
        let hash =
            if verb == Verb::RunFrom { self.snapshot.hash_onwards(step) } else { self.snapshot.hash(step) };
        let (step, hash) = (Some(step.id.clone()), Some(hash.to_owned()));
        self.command(verb, title, Argument { step, hash, ..Argument::default() })
    }

    pub fn at(&self, verb: Verb, title: &str, span: &Span) -> Command {
        self.bound(verb, title, span, None)
    }

    pub fn run_section(&self, title: &str, section: &Section) -> Command {
        let hash = self.snapshot.hash_of_all(self.snapshot.steps_in(&section.span));
        self.bound(Verb::RunSection, title, &section.heading, Some(hash))
    }

    pub fn run_selection(&self, span: &Span) -> Option<Command> {
        let (name, script) = selected_script(self.snapshot, span)?;
        let title = format!("Run the {}", name.to_lowercase());
        Some(self.bound(Verb::RunSelection, &title, span, Some(sha256(script))))
    }

    pub fn silence(&self, finding: &Finding) -> Command {
        let title = format!("Silence {} here…", finding.rule);
        self.bound(Verb::Silence, &title, &finding.span, Some(finding.rule.clone()))
    }

    pub fn send_block(&self, title: &str, span: &Span) -> Option<Command> {
        Some(self.bound(
            Verb::SendBlock,
            title,
            span,
            Some(sha256(&self.snapshot.block_at(span.start)?.text)),
        ))
    }

    pub fn answer(&self, title: &str, prompt: &Prompt, option: usize) -> Command {
        let (hash, answer) = (Some(prompt.hash.clone()), Some((prompt.id, option)));
        self.command(Verb::Answer, title, Argument { hash, answer, ..Argument::default() })
    }

    fn bound(&self, verb: Verb, title: &str, span: &Span, hash: Option<String>) -> Command {
        self.command(
            verb,
            title,
            Argument { range: Some(self.snapshot.range(span)), hash, ..Argument::default() },
        )
    }

    fn command(&self, verb: Verb, title: &str, mut argument: Argument) -> Command {
        argument.uri.clone_from(&self.runbook.uri);
        let arguments = serde_json::to_value(argument).ok().map(|argument| vec![argument]);
        Command { title: title.to_owned(), command: verb.name().to_owned(), arguments, tooltip: None }
    }
}
