//! A runbook's shells, one for each target: starting them, keeping track of them and losing them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::watch;

use super::listener::Listener;
use super::opened::{Crossing, Opened, shell_id};
use super::pins;
use super::task::Task;
use crate::audit::{self, Context, Policy};
use crate::config::Settings;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::front::{Event, Front, SharedFront};
use crate::gate::{Approved, Audited, FILE_NOTE};
use crate::secrets::Masker;
use crate::shell::{Controls, Ending, Observer, Shell, ShellOptions, StepEnd, StepOptions};
use crate::store::journal::StateChange;
use crate::syntax::{self, ShellState, Variable};
use crate::target::Target;

pub(super) struct Shells {
    live: Vec<LiveShell>,
    /// For each shell's id, what to put back in its shell before the next step there.
    to_restore: BTreeMap<String, StateChange>,
    latest: watch::Sender<Option<Arc<ShellState>>>,
    folder: PathBuf,
    home: Option<PathBuf>,
    controls: Controls,
    masker: Masker,
}

pub(super) struct LiveShell {
    target: Target,
    pub shell: Shell,
    /// What the audit has learnt from the scripts so far.
    pub context: Context,
    /// The state that it started with, and the one after its last step that is done with.
    initial: Arc<ShellState>,
    settled: Arc<ShellState>,
    /// The commands by which those steps set its options.
    options: Vec<String>,
    /// What is known of the shells around the one that the guide has opened, outermost first.
    around: Vec<Around>,
    /// How many of the document's steps `context` accounts for.
    audited_steps: usize,
    /// Whether the guide removes something that it made, and the length of the text for which that holds.
    removes_own: Option<(usize, bool)>,
}

/// A shell that waits for the one that it has opened.
struct Around {
    opened: Opened,
    context: Context,
    initial: Arc<ShellState>,
    settled: Arc<ShellState>,
    options: Vec<String>,
}

impl Shells {
    pub fn new(folder: PathBuf, controls: Controls, masker: Masker) -> Self {
        let latest = watch::Sender::default();
        Self { live: Vec::new(), to_restore: BTreeMap::new(), latest, folder, home: None, controls, masker }
    }

    /// The home of the shells that start on this machine from now on.
    pub fn live_in(&mut self, home: PathBuf) {
        self.home = Some(home);
    }

    pub fn latest_state(&self) -> watch::Receiver<Option<Arc<ShellState>>> {
        self.latest.subscribe()
    }

    pub fn state_on(&self, target: &Target) -> Option<Arc<ShellState>> {
        self.find(target).map(|live| live.shell.state())
    }

    pub fn on(&mut self, target: &Target) -> Result<&mut LiveShell> {
        let live = self.live.iter_mut().find(|live| live.target == *target);
        live.ok_or_else(|| Error::unavailable("The shell has ended. Run the step again."))
    }

    /// The shells that the guide has opened on `target`, outermost first.
    pub fn inside(&self, target: &Target) -> Vec<Opened> {
        self.find(target).iter().flat_map(|live| &live.around).map(|around| around.opened.clone()).collect()
    }

    pub async fn step_out(&mut self, target: &Target) -> Result<()> {
        let live = self.on(target)?;
        live.shell.step_out().await?;
        live.return_to_the_outer();
        Ok(())
    }

    pub fn has(&self, target: &Target) -> bool {
        self.find(target).is_some()
    }

    pub async fn start(&mut self, target: &Target, settings: &Settings, front: &SharedFront) -> Result<()> {
        let options = ShellOptions {
            folder: self.folder.clone(),
            home: self.home.clone(),
            bash: settings.bash_path.clone(),
            load_rc_files: settings.load_rc_files,
        };
        let listener = Listener::new("", front, &self.masker, settings.max_output_bytes);
        let started = Shell::start(target, &options, self.controls.clone(), listener.observer()).await;
        listener.finish();
        let shell = started?;
        let state = shell.state();
        self.learn(&state);
        self.live.push(LiveShell {
            target: target.clone(),
            shell,
            context: Context::default(),
            initial: Arc::clone(&state),
            settled: state,
            options: Vec::new(),
            around: Vec::new(),
            audited_steps: 0,
            removes_own: None,
        });
        Ok(())
    }

    pub async fn close(&mut self, target: &Target, front: &dyn Front) {
        let Some(at) = self.live.iter().position(|live| live.target == *target) else { return };
        self.live.remove(at).shell.close().await;
        self.latest.send_replace(None);
        front.report(&Event::ShellEnded(target.site()));
    }

    pub async fn close_all(&mut self) {
        futures_util::future::join_all(self.live.drain(..).map(|live| live.shell.close())).await;
        self.to_restore.clear();
        self.latest.send_replace(None);
    }

    /// Those that have died since the last run.
    pub async fn bury_the_dead(&mut self, front: &dyn Front) {
        while let Some(dead) =
            self.live.iter().find(|live| !live.shell.is_alive()).map(|live| live.target.clone())
        {
            front.warn(&format!(
                "The shell on {} has ended, and its state is lost. A new one will start.",
                dead.label()
            ));
            self.close(&dead, front).await;
        }
    }

    /// Only clean-up steps can follow, and they need the folder and variables that they were written for.
    pub async fn replace_lost(&mut self, target: &Target, front: &dyn Front) {
        let mut inside = self.inside(target);
        while let Ok(live) = self.on(target) {
            let change = live.way_to(&live.settled);
            live.return_to_the_outer();
            self.to_restore.insert(shell_id(target, &inside), change);
            if inside.pop().is_none() {
                break;
            }
        }
        self.close(target, front).await;
    }

    pub fn restore_only(&mut self, changes: impl IntoIterator<Item = (String, StateChange)>) {
        self.to_restore = changes.into_iter().collect();
    }

    pub fn take_restoration(&mut self, shell_id: &str) -> Option<StateChange> {
        self.to_restore.remove(shell_id)
    }

    /// What would bring a new shell to where the one on `target` is now.
    pub fn way_to_state_on(&self, target: &Target) -> StateChange {
        let way = |live: &LiveShell| match live.around.first() {
            Some(own) => StateChange {
                options: own.options.clone(),
                ..StateChange::between(&own.initial, &own.settled)
            },
            None => live.way_to(&live.shell.state()),
        };
        self.find(target).map(way).unwrap_or_default()
    }

    /// A step's own folder starts from where the shell started, wherever earlier steps have left it.
    pub fn anchor(&self, task: &mut Task) {
        let live = self.find(&task.target).filter(|live| live.shell.state().cwd != live.first_folder());
        if let (Some(live), Some(cwd)) = (live, &mut task.attributes.cwd)
            && !cwd.starts_with(['~', '$'])
        {
            *cwd = Path::new(live.first_folder()).join(&*cwd).to_string_lossy().into_owned();
        }
    }

    /// Audits with the live shell's folder and variables, if there is one. Evaluates nothing.
    /// Also gives the audit's context as it will be after the script. `absent` are paths known not to exist there.
    pub fn audit(
        &mut self,
        task: &Task,
        document: &Document,
        policy: &Policy,
        absent: Vec<String>,
    ) -> (Audited, Context) {
        self.masker.learn_script(&task.script);
        let mut context = Context::default();
        if let Ok(live) = self.on(&task.target) {
            live.catch_up(document, task.index, policy);
            context = live.context.clone();
            let mut state = live.shell.state();
            for (name, value) in &task.variables {
                let variable = Variable { value: Some(value.clone()), ..Variable::default() };
                Arc::make_mut(&mut state).variables.insert(name.clone(), variable);
            }
            context.observe(state);
            context.confirm_absent(absent);
        }
        (task.proposal().audit(policy, &mut context), context)
    }

    /// The run is done with this task. Returns what has changed in its shell since the task before.
    pub fn settle(&mut self, task: &Task, has_passed: bool, document: &Document) -> StateChange {
        let Ok(live) = self.on(&task.target) else { return StateChange::default() };
        live.context.settle(has_passed);
        let state = live.shell.state();
        let before = std::mem::replace(&mut live.settled, Arc::clone(&state));
        let mut change = if Arc::ptr_eq(&state, &before) {
            StateChange::default()
        } else {
            StateChange::between(&before, &state)
        };
        change.variables.remove(FILE_NOTE);
        if has_passed && task.is_bash() && task.nesting.crossing.is_none() {
            change.options = task.option_commands();
            // Many guides start every step with the same `set`, of which only the last counts.
            live.options.retain(|command| !change.options.contains(command));
            live.options.extend(change.options.clone());
            let names = pins::named_by(&task.script, &state, document, task.is_here());
            change.pin(names, &state);
        }
        change
    }

    pub fn learn(&self, state: &Arc<ShellState>) {
        let known = self.latest.send_replace(Some(Arc::clone(state))).unwrap_or_default();
        for (name, variable) in state.variables.changes_since(&known.variables) {
            if let Some(variable) = variable {
                self.masker.learn_variable(name, variable);
            }
        }
    }

    fn find(&self, target: &Target) -> Option<&LiveShell> {
        self.live.iter().find(|live| live.target == *target)
    }
}

impl LiveShell {
    /// Follows the task into the shell that it opens, or out of the one that it leaves.
    pub async fn run(
        &mut self,
        task: &Task,
        approved: &Approved,
        options: &StepOptions,
        observer: Observer,
    ) -> Result<StepEnd> {
        let has_passed = |end: &StepEnd| end.ending == Ending::Status(0) && !end.shell_lost;
        match &task.nesting.crossing {
            Some(Crossing::Opens(opened)) => {
                let end = self.shell.enter(approved, opened.label.clone(), options.timeout, observer).await?;
                if has_passed(&end) {
                    self.go_on_inside(opened.clone());
                }
                Ok(end)
            }
            Some(Crossing::Leaves) => {
                let depth = self.shell.depth();
                let end = self.shell.leave(approved, options.timeout, observer).await?;
                if self.shell.depth() < depth {
                    self.return_to_the_outer();
                }
                Ok(end)
            }
            _ if task.is_bash() && syntax::restarts_shell(&task.script) => {
                self.shell.enter(approved, task.nesting.user(), options.timeout, observer).await
            }
            _ => self.shell.run_with(approved, options, observer).await,
        }
    }

    fn go_on_inside(&mut self, opened: Opened) {
        // What the audit knows of files holds only on the same machine and for the same user.
        let is_same_place =
            opened.label.as_ref() == self.around.last().and_then(|around| around.opened.label.as_ref());
        let context = if is_same_place { self.context.clone() } else { Context::default() };
        self.around.push(Around {
            opened,
            context: std::mem::replace(&mut self.context, context),
            initial: std::mem::replace(&mut self.initial, self.shell.state()),
            settled: std::mem::replace(&mut self.settled, self.shell.state()),
            options: std::mem::take(&mut self.options),
        });
    }

    fn return_to_the_outer(&mut self) {
        if let Some(Around { context, initial, settled, options, .. }) = self.around.pop() {
            (self.context, self.initial, self.settled, self.options) = (context, initial, settled, options);
        }
    }

    fn first_folder(&self) -> &str {
        &self.around.first().map_or(&self.initial, |own| &own.initial).cwd
    }

    /// Only then is it worth asking the shell what exists.
    pub fn removes_own(&mut self, document: &Document, policy: &Policy) -> bool {
        let known = self.removes_own.filter(|(length, _)| *length == document.text.len());
        let find_out = || {
            let audit = audit::Auditor::new(Arc::new(policy.clone())).audit(document);
            (document.text.len(), audit.steps.iter().any(|step| step.removes_own))
        };
        self.removes_own.insert(known.unwrap_or_else(find_out)).1
    }

    fn way_to(&self, state: &ShellState) -> StateChange {
        StateChange { options: self.options.clone(), ..StateChange::between(&self.initial, state) }
    }

    /// Lets the audit know of earlier steps that ran some other time, such as one that downloaded a script.
    fn catch_up(&mut self, document: &Document, index: Option<usize>, policy: &Policy) {
        let Some(index) = index else { return };
        // Nothing shows that what they make was new.
        self.context.confirm_absent(Vec::new());
        for step in document.steps.get(self.audited_steps..index).unwrap_or_default() {
            audit::audit(&step.parseable_script(), &audit::Subject::of(step), policy, &mut self.context);
            self.context.settle(false);
        }
        self.audited_steps = index + 1;
    }
}
