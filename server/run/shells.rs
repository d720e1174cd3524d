//! A run's shells, one for each target: starting them, keeping track of them and losing them.

use super::Event;
use super::flow::{Flow, Halt, Run};
use crate::audit::{self, Context, Policy};
use crate::document::Document;
use crate::shell::{Shell, ShellOptions};
use crate::store::journal::StateChange;
use crate::syntax::ShellState;
use crate::target::Target;
use std::sync::Arc;

pub(super) struct LiveShell {
    pub target: Target,
    pub shell: Shell,
    /// What the audit has learnt from the scripts so far.
    pub context: Context,
    /// The state that it started with, and the one after its last step that is done with.
    pub initial: Arc<ShellState>,
    pub settled: Arc<ShellState>,
    /// The commands by which those steps set its options.
    pub options: Vec<String>,
    /// How many of the document's steps `context` accounts for.
    audited_steps: usize,
}

impl LiveShell {
    /// What would bring a new shell to `state`.
    pub fn way_to(&self, state: &ShellState) -> StateChange {
        StateChange { options: self.options.clone(), ..StateChange::between(&self.initial, state) }
    }

    /// Lets the audit know of earlier steps that ran some other time, such as one that downloaded a script.
    pub fn catch_up(&mut self, document: &Document, index: Option<usize>, policy: &Policy) {
        let Some(index) = index else { return };
        for step in document.steps.get(self.audited_steps..index).unwrap_or_default() {
            audit::audit_script(
                &step.parseable_script(),
                step.attributes.interpreter.as_deref(),
                policy,
                &mut self.context,
            );
        }
        self.audited_steps = index + 1;
    }
}

impl Run<'_> {
    pub(super) fn live_shell(&self, target: &Target) -> Option<&LiveShell> {
        self.shells.iter().find(|live| live.target == *target)
    }

    /// A shell on this machine starts before approval, for the live audit. Other targets are not touched until after.
    pub(super) async fn start_early(&mut self, target: &Target) -> Flow {
        if matches!(target, Target::Local | Target::Overlay(_)) && self.live_shell(target).is_none() {
            self.start_shell(target).await?;
        }
        Ok(())
    }

    pub(super) async fn start_shell(&mut self, target: &Target) -> Flow {
        let settings = &self.request.settings;
        let options = ShellOptions {
            folder: self.session.folder.clone(),
            bash: settings.bash_path.clone(),
            load_rc_files: settings.load_rc_files,
        };
        let recorder = self.recorder("");
        let starting = Shell::start(target, &options, self.session.controls(), recorder.observer());
        let started = self.cancel.run_until_cancelled(starting).await;
        recorder.finish();
        self.front.report(Event::ProgressDone);
        let shell = started.ok_or_else(Halt::quit)??;
        let state = shell.state();
        self.learn(&state);
        let (initial, settled) = (Arc::clone(&state), state);
        self.shells.push(LiveShell {
            target: target.clone(),
            shell,
            context: Context::default(),
            initial,
            settled,
            options: Vec::new(),
            audited_steps: 0,
        });
        Ok(())
    }

    pub(super) async fn close_shell(&mut self, target: &Target) {
        let Some(at) = self.shells.iter().position(|live| live.target == *target) else { return };
        self.shells.remove(at).shell.close().await;
        let mut memory = self.session.memory.lock();
        memory.passed.clear();
        memory.state = None;
    }

    pub(super) async fn bury_dead_shells(&mut self) {
        while let Some(dead) =
            self.shells.iter().find(|live| !live.shell.is_alive()).map(|live| live.target.clone())
        {
            self.front.warn(&format!(
                "The shell on {} has ended, and its state is lost. A new one will start.",
                dead.label()
            ));
            self.close_shell(&dead).await;
        }
    }

    /// Only clean-up steps can follow, and they need the folder and variables that they were written for.
    pub(super) async fn replace_lost_shell(&mut self, target: &Target) {
        if let Some(live) = self.live_shell(target) {
            self.restore.insert(target.label(), live.way_to(&live.settled));
        }
        self.close_shell(target).await;
    }

    pub(super) fn learn(&self, state: &Arc<ShellState>) {
        let mut memory = self.session.memory.lock();
        let known = memory.state.replace(Arc::clone(state)).unwrap_or_default();
        for (name, variable) in
            state.variables.iter().filter(|(name, variable)| known.variables.get(*name) != Some(variable))
        {
            self.session.masker.add_variable(name, variable.value.as_deref().unwrap_or_default());
        }
    }
}
