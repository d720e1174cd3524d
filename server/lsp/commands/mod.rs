//! The commands of docs/protocol.md. Each checks its argument against the text on screen, then returns at once.

mod assisting;
mod controlling;
mod drafting;
mod editing;
mod handover;
mod offers;
mod rebase;
mod running;
mod sessions;

use std::sync::Arc;

use serde_json::Value;
use tower_lsp_server::jsonrpc;

use super::job::Job;
use super::protocol::{Accepted, Argument};
use super::runbook::{Runbook, Snapshot};
use super::types::{ExecuteCommandParams, MessageType};
use super::workspace::Workspace;
use crate::app::{Following, Guide, Order, Work, given_or_asked};
use crate::document::Step;
use crate::error::{Error, Exit, Result};
use crate::text::Span;
pub use assisting::plannable;
pub use editing::apply_to;
pub use offers::Offers;

type Handler = fn(&Call) -> Result<()>;

macro_rules! verbs {
    ($($verb:ident $name:literal => $handler:path,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Verb { $($verb),* }
        const VERBS: &[(Verb, &str, Handler)] = &[$((Verb::$verb, $name, $handler)),*];
    };
}

verbs! {
    RunStep "mdstep.runStep" => running::step,
    RunAll "mdstep.runAll" => running::all,
    RunSection "mdstep.runSection" => running::section,
    RunFrom "mdstep.runFrom" => running::from,
    RunSelection "mdstep.runSelection" => running::selection,
    RunCommand "mdstep.runCommand" => running::typed,
    Resume "mdstep.resume" => running::all,
    Rehearse "mdstep.rehearse" => running::rehearse,
    Repair "mdstep.repair" => running::repair,
    Ask "mdstep.ask" => running::ask,
    Interrupt "mdstep.interrupt" => controlling::interrupt,
    Cancel "mdstep.cancel" => controlling::cancel,
    ResetShell "mdstep.resetShell" => controlling::reset,
    RestoreShell "mdstep.restoreShell" => sessions::restore,
    Sessions "mdstep.sessions" => sessions::pick,
    StopBackground "mdstep.stopBackground" => controlling::stop_background,
    SendBlock "mdstep.sendBlock" => controlling::send_block,
    SendInput "mdstep.sendInput" => controlling::send_input,
    ChooseTarget "mdstep.chooseTarget" => controlling::choose_target,
    Trust "mdstep.trust" => controlling::trust,
    ShowOutput "mdstep.showOutput" => controlling::show_output,
    ShowRisk "mdstep.showRisk" => controlling::show_risk,
    Answer "mdstep.answer" => controlling::answer,
    RecordExpectation "mdstep.recordExpectation" => editing::record_expectation,
    Silence "mdstep.silence" => editing::silence,
    ExportRun "mdstep.exportRun" => handover::export,
    Plan "mdstep.plan" => assisting::plan,
    Explain "mdstep.explain" => assisting::explain,
    Refine "mdstep.refine" => assisting::refine,
    Solve "mdstep.solve" => assisting::solve,
    NewRunbook "mdstep.newRunbook" => drafting::new_runbook,
    OpenCachedPlan "mdstep.openCachedPlan" => drafting::open_cached_plan,
}

/// One use of a command.
struct Call {
    verb: Verb,
    argument: Argument,
    runbook: Arc<Runbook>,
    snapshot: Arc<Snapshot>,
}

pub fn names() -> Vec<String> {
    VERBS.iter().map(|&(_, name, _)| name.to_owned()).collect()
}

pub fn execute(workspace: &Arc<Workspace>, params: ExecuteCommandParams) -> jsonrpc::Result<Accepted> {
    let invalid = jsonrpc::Error::invalid_params::<String>;
    let Some(&(verb, _, handler)) = VERBS.iter().find(|(_, name, _)| *name == params.command) else {
        return Err(invalid(format!("mdstep has no command {}.", params.command)));
    };
    let argument = match params.arguments.into_iter().flatten().next() {
        Some(Value::String(uri)) => Argument { uri, ..Argument::default() },
        // Lua cannot tell an empty object from an empty list.
        Some(Value::Array(items)) if items.is_empty() => Argument::default(),
        Some(argument) if !argument.is_null() => serde_json::from_value(argument)
            .map_err(|error| invalid(format!("The argument of {} is wrong: {error}.", params.command)))?,
        _ => Argument::default(),
    };
    let runbook = match workspace.find(&argument.uri).filter(|runbook| runbook.is_document()) {
        Some(runbook) => runbook,
        None if !verb.needs_document() => workspace.runbook(""),
        None => return Err(invalid(format!("{} needs the `uri` of an open runbook.", params.command))),
    };
    let call = Call { verb, argument, snapshot: runbook.snapshot(), runbook };
    let outcome =
        if workspace.is_audit_only() && !matches!(verb, Verb::ShowRisk | Verb::Cancel | Verb::Silence) {
            Err(Error::policy("In Restricted Mode mdstep only audits. Trust this workspace to run steps."))
        } else {
            call.runbook.prepare_output().and_then(|()| handler(&call))
        };
    match outcome {
        Ok(()) => {}
        Err(error) if error.exit == Exit::Interrupted => {
            workspace.peer.show(MessageType::Info, &error.message)
        }
        Err(error) => call.runbook.complain(&error),
    }
    Ok(Accepted { output: call.runbook.output_uri() })
}

impl Verb {
    pub fn name(self) -> &'static str {
        VERBS[self as usize].1
    }

    fn needs_document(self) -> bool {
        !matches!(
            self,
            Verb::NewRunbook
                | Verb::OpenCachedPlan
                | Verb::Answer
                | Verb::Cancel
                | Verb::Trust
                | Verb::Sessions
        )
    }
}

impl Call {
    fn span(&self) -> Result<Span> {
        let range = self.argument.range.ok_or_else(|| notice("Put the cursor in the runbook first."))?;
        Ok(self.snapshot.span(range))
    }

    fn names_a_step(&self) -> bool {
        self.argument.step.is_some() || self.argument.range.is_some()
    }

    fn step(&self) -> Result<&Step> {
        let step = self.find_step()?;
        self.check(self.snapshot.hash(step))?;
        Ok(step)
    }

    fn find_step(&self) -> Result<&Step> {
        match &self.argument.step {
            Some(id) => self.snapshot.step(id).ok_or_else(|| self.stale()),
            None => self
                .snapshot
                .step_at(self.span()?.start)
                .ok_or_else(|| notice("There is no step at the cursor.")),
        }
    }

    /// Fails if the text is no longer what was on offer.
    fn check(&self, hash: &str) -> Result<()> {
        match &self.argument.hash {
            Some(offered) if offered != hash => Err(self.stale()),
            _ => Ok(()),
        }
    }

    fn stale(&self) -> Error {
        self.runbook.states_changed();
        Error::bad_input(
            "The text changed after this was offered, so nothing ran. Read it again, then try once more.",
        )
    }

    /// Starts a job that does not need the shell. `key` tells its subject from others of the same command.
    fn start<F>(&self, title: &'static str, key: &str, task: impl FnOnce(Arc<Job>) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        Job::start(&self.runbook, title, self.key(key), task)
    }

    /// Queues work in the runbook's session.
    fn order(&self, key: &str, work: Work) -> Result<()> {
        let runbook = &self.runbook;
        let guide = Guide {
            document: Arc::clone(&self.snapshot.document),
            provenance: runbook.provenance.clone(),
            following: Following::Editor,
            name: runbook.name(),
        };
        let mut order = Order::new(guide, work, runbook.setup());
        order.options.resume = self.verb == Verb::Resume;
        sessions::send(self, order, self.key(key))
    }

    fn key(&self, subject: &str) -> String {
        format!("{} {subject}", self.verb.name())
    }
}

/// Why nothing was done, when nothing is wrong.
fn notice(message: &str) -> Error {
    Error::new(Exit::Interrupted, message)
}
