//! The `mdstep/state` message: all that a shim shows of a runbook beside its output.

use std::sync::atomic::Ordering::SeqCst;

use super::{Runbook, Snapshot};
use crate::document::Step;
use crate::lsp::protocol::{self, State, Waiting};
use crate::run::StepState;
use crate::target::Target;
use crate::text::{self, visible};

const MAX_COMMAND_CHARS: usize = 80;

impl Runbook {
    pub(super) fn state(&self) -> State {
        let snapshot = self.snapshot();
        let status = self.attachment.known().status.clone();
        let (busy, waiting) = (self.is_busy(), self.board(|board| board.waiting()));
        let target = status.target.unwrap_or_else(|| self.target_label(&snapshot));
        let states = snapshot.document.steps.iter().zip(self.step_states(&snapshot));
        let steps: Vec<_> = states.map(|(step, state)| step_state(&snapshot, step, state)).collect();
        let resting = if busy {
            "Working".to_owned()
        } else if steps.is_empty() {
            String::new()
        } else {
            text::count(steps.len(), "step")
        };
        State {
            uri: self.uri.clone(),
            output: self.output_uri(),
            version: snapshot.version,
            status: if status.activity.is_empty() { resting } else { visible(&status.activity).into_owned() },
            target: visible(&target).into_owned(),
            busy,
            asking: status.is_asking || self.asking.load(SeqCst) > 0,
            current: status.current,
            waiting: waiting.map(|hidden| if hidden { Waiting::Secret } else { Waiting::Input }),
            steps,
        }
    }

    fn target_label(&self, snapshot: &Snapshot) -> String {
        match snapshot.settings() {
            Some(settings) => Target::choose(settings, &snapshot.document.front_matter, &self.folder)
                .map_or_else(|_| "no usable target".to_owned(), |target| target.label()),
            None => String::new(),
        }
    }
}

fn step_state(snapshot: &Snapshot, step: &Step, state: StepState) -> protocol::Step {
    protocol::Step {
        id: step.id.clone(),
        number: step.number,
        name: visible(&step.name).into_owned(),
        title: snapshot.title(step),
        section: snapshot
            .section_at(step.span.start)
            .map(|(_, section)| visible(&section.title).into_owned()),
        command: visible(&first_command(&step.script)).into_owned(),
        host: step.attributes.ssh.as_ref().or(step.host.as_ref()).map(|host| visible(host).into_owned()),
        line: snapshot.line_of(step.span.start),
        end_line: snapshot.last_line_of(&step.span),
        risk: snapshot.risk(step),
        state: state.phase,
        edited: state.edited,
        label: state.label,
    }
}

fn first_command(script: &str) -> String {
    let line = script.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    line.unwrap_or_default().chars().take(MAX_COMMAND_CHARS).collect()
}
