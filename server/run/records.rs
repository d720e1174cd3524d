//! Writes down what happens: the summary, the run log and the journal. A full disk costs a warning, not the run.

use std::sync::Arc;

use super::flow::Run;
use super::task::Task;
use super::{Event, Outcome, Selection, StepResult, Subject};
use crate::audit::{Context, Risk};
use crate::error::Result;
use crate::gate::Approver;
use crate::store::journal::{Journal, Record, Scope, StateChange};
use crate::store::logs::{Entry, RunLog};

/// Past this much output in one run's summary, each further step keeps only the end of its own.
const SUMMARY_OUTPUT_BUDGET: usize = 16 << 20;
const KEPT_OVER_BUDGET: usize = 2 << 10;

#[derive(Default)]
pub(super) struct Records {
    log: Option<RunLog>,
    journal: Option<Journal>,
    output_bytes: usize,
}

impl Records {
    /// Nothing after this counts as progress.
    pub fn end_journal(&mut self) {
        self.journal = None;
    }
}

impl Run<'_> {
    pub(super) fn open_records(&mut self, resuming: bool, will_run: bool) {
        let (settings, masker) = (&self.request.settings, &self.session.masker);
        let mask = |text: &Option<String>| text.as_deref().map(|text| masker.mask(text));
        let subject = &self.request.subject;
        let subject = Subject { task: mask(&subject.task), url: mask(&subject.url), ..subject.clone() };
        if self.standing == Some(Approver::Rehearsal) {
            return;
        }
        self.records.log =
            self.or_warn(RunLog::create(settings, &subject, &masker.mask(&self.document.text)));
        self.summary.id = self.records.log.as_ref().map(|log| log.id().to_owned());

        let Some(path) = Journal::path(settings, &self.request.subject).filter(|_| will_run) else { return };
        let opened = match &self.request.selection {
            Selection::Script { .. } => return,
            Selection::Steps(selectors) if selectors.steps.is_empty() && !resuming => {
                Journal::begin(&path, self.scope())
            }
            // Running one step by hand is part of the unfinished run, if there is one.
            _ => Journal::extend(&path),
        };
        self.records.journal = self.or_warn(opened);
    }

    pub(super) fn close_records(&mut self) {
        let is_whole =
            matches!(&self.request.selection, Selection::Steps(selectors) if selectors.steps.is_empty());
        if is_whole && self.summary.stopped.as_ref().is_none_or(|_| self.summary.exit_code == 0) {
            self.journal(&Record::Complete);
        }
        if let Some(log) = self.records.log.take() {
            self.or_warn(log.finish(self.summary.exit_code));
        }
    }

    pub(super) fn blank_result(&self, task: &Task, risk: Risk) -> StepResult {
        StepResult {
            step: task.step.clone(),
            script: self.session.masker.mask(&task.script),
            origin: task.origin,
            target: task.target.label(),
            risk,
            ..StepResult::default()
        }
    }

    pub(super) fn result_without_running(&self, task: &Task, outcome: Outcome, note: &str) -> StepResult {
        let risk = self.as_written(task).audit(&self.request.policy, &mut Context::default()).audit().risk;
        StepResult { outcome, notes: vec![self.session.masker.mask(note)], ..self.blank_result(task, risk) }
    }

    pub(super) fn record(&mut self, task: &Task, mut result: StepResult) {
        self.log(&mut result);
        self.front.report(Event::StepFinished(&result));
        if task.internal {
            return;
        }
        if result.outcome == Outcome::Failed {
            self.journal(&Record::Failed { id: task.step.id.clone() });
            self.session.memory.lock().failures.insert(task.step.id.clone(), result.clone());
        }
        self.trim_output(&mut result.output);
        self.summary.results.pop_if(|last| last.step == result.step);
        self.summary.results.push(result);
    }

    pub(super) fn skip(&mut self, task: &Task, reason: &str) {
        self.record(task, self.result_without_running(task, Outcome::Skipped, reason));
        self.settle(task, Outcome::Skipped);
    }

    /// Only the summary hears of it, so the step's last result still shows in an editor.
    pub(super) fn skip_quietly(&mut self, task: &Task, reason: &str) {
        if !task.internal {
            self.summary.results.push(self.result_without_running(task, Outcome::Skipped, reason));
        }
    }

    pub(super) fn log_refused_repair(&mut self, task: &Task, reason: &str) {
        let risk = self.audit_live(task).0.audit().risk;
        self.log(&mut StepResult { risk, ..self.result_without_running(task, Outcome::Refused, reason) });
    }

    pub(super) fn journal_start(&mut self, task: &Task) {
        if task.index.is_some() {
            self.journal(&Record::Started { id: task.step.id.clone() });
        }
    }

    /// The run is done with this step, and a resumed one goes on after it with the shell as it is now.
    pub(super) fn settle(&mut self, task: &Task, outcome: Outcome) {
        let mut change = StateChange::default();
        if let Some(live) = self.shells.iter_mut().find(|live| live.target == task.target) {
            let state = live.shell.state();
            if !Arc::ptr_eq(&state, &live.settled) && self.records.journal.is_some() {
                change = StateChange::between(&live.settled, &state);
            }
            live.settled = state;
            if outcome == Outcome::Passed {
                change.options = task.option_commands();
                // Many guides start every step with the same `set`, of which only the last counts.
                live.options.retain(|command| !change.options.contains(command));
                live.options.extend(change.options.clone());
            }
        }
        if task.index.is_none() {
            return;
        }
        if outcome == Outcome::Passed {
            let mut memory = self.session.memory.lock();
            memory.failures.remove(&task.step.id);
            memory.passed.insert(task.step.id.clone());
        }
        change.withhold_secrets(&self.session.masker);
        let inputs = self.inputs.values.iter().filter(|(_, value)| !value.secret);
        let inputs = inputs.map(|(name, value)| (name.clone(), value.text.clone())).collect();
        self.journal(&Record::Done { id: task.step.id.clone(), target: task.target.label(), change, inputs });
    }

    /// Borrows the output rather than copying it, and leaves `result` as it was.
    pub(super) fn log(&mut self, result: &mut StepResult) {
        let Some(log) = &mut self.records.log else { return };
        let entry = Entry {
            step_id: result.step.id.clone(),
            name: self.session.masker.mask(&result.step.name),
            script: result.script.clone(),
            origin: result.origin,
            risk: result.risk,
            approved_by: result.approved_by,
            target: result.target.clone(),
            outcome: result.outcome,
            status: result.status,
            duration_ms: u64::try_from(result.duration.as_millis()).unwrap_or(u64::MAX),
            output: std::mem::take(&mut result.output),
            notes: result.notes.clone(),
        };
        let written = log.record(&entry);
        result.output = entry.output;
        if self.or_warn(written).is_none() {
            self.records.log = None;
        }
    }

    /// The log and the front have had it, so a long run need not hold it too.
    fn trim_output(&mut self, output: &mut String) {
        self.records.output_bytes += output.len();
        if !self.request.options.keep_output {
            *output = String::new();
        } else if self.records.output_bytes > SUMMARY_OUTPUT_BUDGET && output.len() > KEPT_OVER_BUDGET {
            let tail = &output[output.ceil_char_boundary(output.len() - KEPT_OVER_BUDGET)..];
            *output = format!("[earlier output was not kept]\n{tail}");
        }
    }

    fn journal(&mut self, record: &Record) {
        let Some(journal) = &mut self.records.journal else { return };
        let written = journal.write(record);
        if self.or_warn(written).is_none() {
            self.records.end_journal();
        }
    }

    fn scope(&self) -> Scope {
        let taken: std::collections::HashSet<&str> =
            self.agenda.tasks().map(|task| task.step.id.as_str()).collect();
        let (inside, outside) =
            self.document.steps.iter().map(|step| step.id.clone()).partition(|id| taken.contains(&**id));
        Scope {
            inside,
            outside,
            tabs: self.agenda.tabs.clone(),
            hosts: self.session.memory.lock().hosts.clone(),
        }
    }

    fn or_warn<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.front.warn(&error.message)).ok()
    }
}
