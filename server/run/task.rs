//! One script on its way through a run.

use super::filling::Filling;
use super::opened::{self, Nesting};
use crate::document::{Attributes, Document, Place, Step};
use crate::front::StepRef;
use crate::gate::{Deed, Origin, Placement, Proposal};
use crate::syntax::{self, Kind, Statement};
use crate::target::Target;
use crate::text::{self, has_word};

const OPTION_SETTERS: [&str; 3] = ["set", "shopt", "umask"];

#[derive(Clone, Default)]
pub(super) struct Task {
    pub step: StepRef,
    /// Its place in the document's steps, if it is one.
    pub index: Option<usize>,
    pub attributes: Attributes,
    /// The label of the other host that the guide gives it to.
    pub label: Option<String>,
    pub nesting: Nesting,
    /// The one machine that the guide speaks of, which is taken for the usual target unless it is mapped.
    pub presumed: Option<String>,
    /// The guide's words before it.
    pub prose: Option<String>,
    /// What a dry run leaves unasked about it.
    pub question: Option<String>,
    /// The document's text, until inputs, an edit or a repair replace it.
    pub script: String,
    pub filling: Filling,
    pub deed: Deed,
    /// What the file that it would replace holds.
    pub overwrites: Option<String>,
    /// Its text is no code, so nothing may be put before it.
    pub is_data: bool,
    /// Variables that reach the script without being part of its text: secrets and earlier steps' output.
    pub variables: Vec<(String, String)>,
    pub origin: Origin,
    pub target: Target,
    /// Rows for the approval, beyond those that follow from the attributes.
    pub details: Vec<(String, String)>,
    /// The script that failed, while this one is a model's repair of it.
    pub replaces: Option<String>,
    /// An edit or a repair has replaced the step's own text.
    pub is_amended: bool,
    /// The user asked for exactly this in an editor.
    pub is_requested: bool,
    /// Its text in the guide has changed since the run began.
    pub has_changed: bool,
    /// The run's own work, which is logged but is no result.
    pub is_internal: bool,
    /// It belongs to a guide that the run's own links to.
    pub is_linked: bool,
}

impl Task {
    pub fn of_step(document: &Document, index: usize, origin: Origin) -> Self {
        let step = &document.steps[index];
        let mut attributes = step.attributes.clone();
        attributes.background = step.service().is_some();
        let (start, label) = opened::start_of(step, document);
        Self {
            step: StepRef::of(step, document),
            index: Some(index),
            attributes,
            is_data: !step.role.is_code(),
            label: label.cloned(),
            nesting: Nesting::of(step, document),
            presumed: if let Place::Presumed(label) = start { Some(label.clone()) } else { None },
            script: step.script.clone(),
            origin,
            ..Self::default()
        }
    }

    pub fn of_script(name: &str, script: &str, origin: Origin) -> Self {
        let id = format!("script-{}", &text::sha256(script)[..12]);
        let mut task =
            Self { step: StepRef { id, name: name.to_owned(), ..StepRef::default() }, ..Self::default() };
        task.rewrite(script, origin);
        task
    }

    pub fn source<'d>(&self, document: &'d Document) -> Option<&'d Step> {
        document.steps.get(self.index?)
    }

    pub fn is_bash(&self) -> bool {
        !self.is_data && self.attributes.interpreter.is_none()
    }

    /// Its place in the run's own guide.
    pub fn own_index(&self) -> Option<usize> {
        self.index.filter(|_| !self.is_linked)
    }

    /// The other host that it belongs to, by an attribute or a label.
    pub fn host(&self) -> Option<&str> {
        self.attributes.ssh.as_deref().or(self.label.as_deref())
    }

    /// Of its script, for an editor and a model.
    pub fn language<'d>(&self, document: &'d Document) -> &'d str {
        self.source(document).filter(|_| !self.is_bash()).map_or("bash", |step| &step.language)
    }

    /// The same script as no step of the guide, and for no other host.
    pub fn detached(&self) -> Self {
        let mut task = Self {
            index: None,
            label: None,
            presumed: None,
            has_changed: false,
            is_amended: false,
            ..self.clone()
        };
        (task.attributes.ssh, task.nesting) = (None, Nesting::default());
        task
    }

    pub fn rewrite(&mut self, script: &str, origin: Origin) {
        self.script = script.replace("\r\n", "\n");
        if !self.script.ends_with('\n') {
            self.script.push('\n');
        }
        (self.origin, self.is_amended, self.is_requested) = (origin, self.index.is_some(), false);
    }

    /// Its unconditional `set`, `shopt` and `umask` commands, whose effect the shell does not report.
    pub fn option_commands(&self) -> Vec<String> {
        if self.attributes.interpreter.is_some()
            || !OPTION_SETTERS.iter().any(|name| has_word(&self.script, name))
        {
            return Vec::new();
        }
        let literal_words = |statement: &Statement| match &statement.kind {
            Kind::Command(command) => {
                command.words.iter().map(|word| Some(word.literal()?.to_string())).collect()
            }
            _ => None,
        };
        let sets_options = |words: &Vec<String>| match &words[..] {
            [name, first, ..] if name == "set" => {
                first.starts_with(['-', '+']) && first != "--" && !first.ends_with("+e")
            }
            [name, first, ..] if name == "shopt" => first == "-s" || first == "-u",
            [name, mask] => name == "umask" && !mask.starts_with('-'),
            _ => false,
        };
        let quote = |words: Vec<String>| {
            words.iter().map(|word| text::shell_quote(word)).collect::<Vec<_>>().join(" ")
        };
        syntax::parse(&self.script)
            .statements
            .iter()
            .filter_map(literal_words)
            .filter(sets_options)
            .map(quote)
            .collect()
    }

    /// Whether its shell is the user's own on this machine, and so sees what mdstep sees.
    pub fn is_here(&self) -> bool {
        self.target == Target::Local && self.nesting.user().is_none()
    }

    pub fn shell_id(&self) -> String {
        opened::shell_id(&self.target, &self.nesting.inside)
    }

    pub fn placement(&self) -> Placement {
        Placement {
            site: self.target.site(),
            user: self.nesting.user(),
            folder: self.attributes.cwd.clone(),
            interpreter: self.attributes.interpreter.clone(),
        }
    }

    pub fn proposal(&self) -> Proposal {
        Proposal {
            script: self.script.clone(),
            deed: self.deed.clone(),
            origin: self.origin,
            placement: self.placement(),
            leaves_machine: self.attributes.ssh.is_some() && matches!(self.target, Target::Ssh(_)),
            secrets: self.variables.clone(),
        }
    }

    /// Its proposal, with any placeholders that are still in it made plain words, so that it parses as meant.
    pub fn as_written(&self, document: &Document) -> Proposal {
        let mut proposal = self.proposal();
        if let Some(step) = self.source(document).filter(|step| step.script == self.script) {
            proposal.script = step.parseable_script().into_owned();
        }
        proposal
    }
}
