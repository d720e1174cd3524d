//! Follows the reader from host to host and from shell to shell, so that no step runs here by accident.

use std::collections::HashSet;

use crate::document::cues::{Cue, Prose};
use crate::document::markdown::Directive;
use crate::document::{Client, Evidence, MAX_LABEL_BYTES, Problem, Step};
use crate::text::{Span, clip};

/// Prompts that name the reader's own machine.
const OWN_NAMES: [&str; 5] = ["local", "localhost", "laptop", "workstation", "desktop"];

/// Past this many shells inside each other, the innermost are forgotten.
const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Place {
    /// The reader's own shell.
    #[default]
    Here,
    /// A shell that a step of the guide opens, by its index in the document's.
    Shell(usize),
    /// A host or user that the guide names but does not go to. It has to be mapped; [`Step::host`] is its label.
    Host,
    /// The only machine that the guide speaks of. It is taken for this one, once a person who is there agrees.
    Presumed(String),
}

#[derive(Debug, Clone)]
pub struct Shell {
    pub kind: ShellKind,
    /// The line of the guide that opens it.
    pub command: String,
    /// Where that line runs.
    pub parent: Place,
    /// `web1`, `app@localhost`. None if it is the reader's own user on the reader's machine.
    pub label: Option<String>,
    /// The label of the other host that it is on, which has to be mapped.
    pub host: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShellKind {
    /// `ssh web1`
    Login,
    /// `sudo -i`, `su - app`
    User,
    /// `docker exec -it app bash`
    Container,
    /// `newgrp docker`, `pipenv shell`, `bash`
    Environment,
    Client(Client),
}

/// What a step that is nothing but one line does to a shell. Its own place is that shell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    Opens(usize),
    Leaves(usize),
}

struct Open {
    shell: usize,
    /// Where in the document it ends, if no step leaves it.
    until: usize,
    /// The host in the prompt of the line that opened it.
    outer_prompt: Option<String>,
}

struct Named {
    label: String,
    span: Span,
    until: usize,
}

#[derive(Default)]
pub struct Places<'a> {
    pub shells: Vec<Shell>,
    open: Vec<Open>,
    /// The `host:` comments still ahead, last first.
    comments: Vec<(&'a Span, &'a str)>,
    /// The machine that the prose or a comment last sent the reader to.
    named: Option<Named>,
    /// The user that the prose names for the next block only.
    user: Option<(String, Span)>,
    /// Labels that stand for several machines, or for another user.
    never_here: HashSet<String>,
    /// Labels from prompts such as `me@box:~$`, which are most likely the author's own machine.
    personal: HashSet<String>,
}

impl<'a> Places<'a> {
    pub fn new(directives: &'a [(Span, Directive)]) -> Self {
        let comments = directives.iter().rev().filter_map(|(span, directive)| match directive {
            Directive::Host(host) => Some((span, host.as_str())),
            _ => None,
        });
        Self { comments: comments.collect(), ..Self::default() }
    }

    /// Takes in what is said before the block at `offset`. `until` is where the part that holds it ends.
    pub fn approach(&mut self, said: &[Prose], offset: usize, until: usize) {
        self.open.truncate(self.open.iter().position(|open| open.until <= offset).unwrap_or(usize::MAX));
        self.named.take_if(|named| named.until <= offset);
        self.user = None;
        for (index, prose) in said.iter().enumerate() {
            let (all, last) = (prose.all(), prose.last());
            if all.has(Cue::LogOut) && self.open.pop().is_none() {
                self.named.take_if(|named| named.span.end < prose.start);
            } else if all.has(Cue::WayBack) && !all.has(Cue::LogOut) {
                self.open.pop_if(|open| self.shells[open.shell].kind != ShellKind::Login);
            }
            let (machine, own) = (all.find(Cue::Machine), all.find(Cue::OwnMachine));
            if own.as_ref().map(|span| span.end) > machine.as_ref().map(|span| span.end) {
                (self.named, self.open) = (None, Vec::new());
            } else if all.has(Cue::OtherTerminal) {
                self.open.clear();
            }
            if let (Some(span), Some(label)) =
                (machine.filter(|span| own.is_none_or(|own| own.end < span.end)), all.quote(Cue::Machine))
                && self.remote().is_none()
            {
                let label = clip(&label.to_lowercase().replace(['`', '*'], ""), MAX_LABEL_BYTES);
                self.never_here.extend(all.has(Cue::Each).then(|| label.clone()));
                self.named = Some(Named { label, span, until });
            }
            if index + 1 == said.len() {
                self.user = last.quote(Cue::AsUser).map(str::to_owned).zip(last.find(Cue::AsUser));
            }
        }
        while let Some((span, host)) = self.comments.pop_if(|(span, _)| span.start < offset) {
            let label = clip(host, MAX_LABEL_BYTES);
            self.never_here.extend(host.contains(',').then(|| label.clone()));
            self.named =
                (!OWN_NAMES.contains(&host)).then(|| Named { label, span: span.clone(), until: usize::MAX });
            self.open.clear();
        }
    }

    /// How many shells an `exit` could leave.
    pub fn depth(&self) -> usize {
        self.open.iter().filter(|open| !matches!(self.shells[open.shell].kind, ShellKind::Client(_))).count()
    }

    /// Puts the step where the reader is. `prompted` is the host in its prompts.
    pub fn place(&mut self, step: &mut Step, prompted: Option<&str>) {
        if step.role.is_code() {
            self.open.pop_if(|open| matches!(self.shells[open.shell].kind, ShellKind::Client(_)));
        }
        let is_remote =
            |open: &Open| matches!(self.shells[open.shell].kind, ShellKind::Login | ShellKind::Container);
        if let Some(back) = self.open.iter().position(|open| {
            is_remote(open) && prompted.is_some() && open.outer_prompt.as_deref() == prompted
        }) {
            self.open.truncate(back);
        }
        let user = self
            .user
            .as_ref()
            .filter(|(user, _)| !step.script.contains(user.as_str()) && self.open.is_empty());
        (step.context.place, step.host) = match (self.open.last(), prompted, &self.named) {
            _ if step.attributes.ssh.is_some() => (Place::Here, None),
            (Some(open), ..) => (Place::Shell(open.shell), self.shells[open.shell].label.clone()),
            (None, Some(host), _) if OWN_NAMES.contains(&host) => (Place::Here, None),
            (None, Some(host), _) => {
                let is_server = host.contains(|c: char| c.is_ascii_digit())
                    || step.prompt.as_ref().is_some_and(|prompt| prompt.contains("root@"));
                self.personal.extend((!is_server).then(|| host.to_owned()));
                step.evidence.push(Evidence { says: "its prompt names a host", span: 0..0 });
                (Place::Host, Some(clip(host, MAX_LABEL_BYTES)))
            }
            (None, None, Some(named)) => {
                step.evidence
                    .push(Evidence { says: "the guide names the machine for it", span: named.span.clone() });
                (Place::Host, Some(named.label.clone()))
            }
            (None, None, None) => match user {
                Some((user, span)) => {
                    let label = format!("{}@localhost", clip(user, MAX_LABEL_BYTES));
                    self.never_here.insert(label.clone());
                    step.evidence
                        .push(Evidence { says: "the guide names the user for it", span: span.clone() });
                    (Place::Host, Some(label))
                }
                None => (Place::Here, None),
            },
        };
    }

    /// The step, which has been placed, opens a shell that lasts at most `until` there.
    pub fn enter(
        &mut self,
        step: &mut Step,
        (kind, name): (ShellKind, &str),
        prompted: Option<&str>,
        until: usize,
    ) {
        // "Log in to web1" was about this very line.
        if kind == ShellKind::Login && step.context.place == Place::Host && self.named.take().is_some() {
            (step.context.place, step.host) = (Place::Here, None);
        }
        let name = clip(name, MAX_LABEL_BYTES);
        let outer_host = match step.context.place {
            Place::Shell(outer) => self.shells[outer].host.clone(),
            Place::Host => step.host.clone(),
            Place::Here | Place::Presumed(_) => None,
        };
        let label = match kind {
            ShellKind::Login => Some(name.clone()),
            ShellKind::User => Some(format!("{name}@{}", outer_host.as_deref().unwrap_or("localhost"))),
            ShellKind::Container => Some(format!("container {name}")),
            ShellKind::Environment | ShellKind::Client(_) => step.host.clone(),
        };
        let host = if kind == ShellKind::Login { Some(name) } else { outer_host };
        let command = step
            .script
            .lines()
            .filter(|line| !line.starts_with('#'))
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned();
        let (shell, parent) = (self.shells.len(), std::mem::take(&mut step.context.place));
        self.open.truncate(MAX_DEPTH);
        self.shells.push(Shell { kind, command, parent, label: label.clone(), host });
        self.open.push(Open { shell, until, outer_prompt: prompted.map(str::to_owned) });
        (step.context.place, step.host, step.passage) =
            (Place::Shell(shell), label, Some(Passage::Opens(shell)));
    }

    /// Closes the innermost shell, and returns it.
    pub fn leave(&mut self) -> Option<usize> {
        self.open.pop().map(|open| open.shell)
    }

    fn remote(&self) -> Option<&Open> {
        self.open.iter().find(|open| self.shells[open.shell].kind == ShellKind::Login)
    }

    /// A guide that happens wholly on one machine, whatever it calls it, means the reader's.
    pub fn finish(mut self, steps: &mut [Step], problems: &mut Vec<Problem>) -> Vec<Shell> {
        let named = steps
            .iter()
            .filter(|step| step.context.place == Place::Host)
            .filter_map(|step| step.host.as_ref());
        let outer =
            self.shells.iter().filter(|shell| shell.parent == Place::Host && shell.kind != ShellKind::Login);
        let labels: HashSet<&String> = named.chain(outer.filter_map(|shell| shell.host.as_ref())).collect();
        let Some(label) = labels
            .iter()
            .next()
            .filter(|label| labels.len() == 1 && !self.never_here.contains(**label))
            .map(|label| (*label).clone())
        else {
            return self.shells;
        };
        let is_personal = self.personal.contains(&label);
        if !is_personal && steps.iter().any(|step| step.context.place == Place::Here && step.doubt.is_none())
        {
            return self.shells;
        }
        let place = if is_personal { Place::Here } else { Place::Presumed(label.clone()) };
        for shell in self
            .shells
            .iter_mut()
            .filter(|shell| shell.host.as_ref() == Some(&label) && shell.kind != ShellKind::Login)
        {
            shell.label = shell
                .label
                .take()
                .filter(|own| *own != label)
                .map(|own| own.replace(&format!("@{label}"), "@localhost"));
            shell.host = None;
        }
        self.shells
            .iter_mut()
            .filter(|shell| shell.parent == Place::Host)
            .for_each(|shell| shell.parent = place.clone());
        let first =
            steps.iter().find(|step| step.context.place == Place::Host).and_then(|step| step.evidence.last());
        if let Some(Evidence { span, .. }) = first.filter(|evidence| !evidence.span.is_empty()) {
            let message =
                format!("The steps from here are meant for {label}. If that is not this machine, use --ssh.");
            problems.push(Problem::warning("other-host", span.clone(), message));
        }
        for step in steps {
            match step.context.place {
                Place::Host => (step.context.place, step.host) = (place.clone(), None),
                Place::Shell(shell) => step.host.clone_from(&self.shells[shell].label),
                Place::Here | Place::Presumed(_) => {}
            }
        }
        self.shells
    }
}
