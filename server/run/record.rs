//! The one record of a run. Each happening goes from here to the front, the summary, the log and the journal.
//!
//! A full disk costs a warning, not the run.

use std::collections::BTreeMap;

use super::RunRequest;
use super::halt::Flow;
use super::task::Task;
use crate::audit::Risk;
use crate::document::Outline;
use crate::error::Result;
use crate::front::{Amendment, Event, Outcome, RunEnd, RunSummary, SharedFront, StepRef, StepResult};
use crate::secrets::Masker;
use crate::store::journal::{Happening, Journal, Leg, Past, StateChange};
use crate::store::logs::{Closing, Entry, RunLog, Subject};

/// Past this much output in one run's summary, each further step keeps only the end of its own.
const SUMMARY_OUTPUT_BUDGET: usize = 16 << 20;
const KEPT_OVER_BUDGET: usize = 2 << 10;

pub(super) struct RunRecord<'a> {
    front: SharedFront,
    masker: &'a Masker,
    summary: RunSummary,
    log: Option<RunLog>,
    journal: Option<Journal>,
    /// The inputs that the journal has.
    journalled: BTreeMap<String, String>,
    /// How much output the summary holds; `None` if it is to hold none.
    output_bytes: Option<usize>,
    /// The exit code of the first failure that the run went past.
    overlooked: Option<u8>,
    /// The user left the guide's order, so the results stay in the order in which they came.
    has_turned: bool,
    /// The titles of the steps that only the summary has heard of, with the reasons.
    not_run: Vec<(String, String)>,
    /// A step whose text changed after it was tried, so that its next result takes the place of its last.
    superseded: Option<StepRef>,
}

impl<'a> RunRecord<'a> {
    pub fn new(front: SharedFront, masker: &'a Masker, keeps_output: bool) -> Self {
        Self {
            front,
            masker,
            summary: RunSummary::default(),
            log: None,
            journal: None,
            journalled: BTreeMap::new(),
            output_bytes: keeps_output.then_some(0),
            overlooked: None,
            has_turned: false,
            not_run: Vec::new(),
            superseded: None,
        }
    }

    /// Starts the log, and the journal if there is a `past` for it to go on from.
    pub fn open(&mut self, request: &RunRequest, past: Option<Past>, series: String) {
        // Growing by doubling would leave the earlier copies resident.
        self.summary.results.reserve(request.document.steps.len());
        let (settings, subject) = (&request.settings, &request.subject);
        let mask = |text: &Option<String>| text.as_deref().map(|text| self.masker.mask(text));
        let masked = Subject {
            task: mask(&subject.task),
            url: mask(&subject.url),
            round: mask(&subject.round),
            series: Some(series),
            ..subject.clone()
        };
        self.log = self.or_warn(RunLog::create(settings, &masked, &self.masker.mask(&request.document.text)));
        self.summary.id = self.log.as_ref().map(|log| log.id().to_owned());
        if let Some((past, path)) = past.zip(Journal::path(settings, subject)) {
            self.journal = self.or_warn(Journal::open(
                &path,
                &Past { log: self.summary.id.clone(), series: masked.series, ..past },
            ));
        }
    }

    /// Steps are numbered by this version of the guide from now on.
    pub fn reading(&mut self, outline: &Outline) {
        self.front.report(&Event::Reading(outline.clone()));
        if self.journal.is_some() {
            self.journal(&Happening::Reading { outline: outline.clone() });
        }
    }

    pub fn mapped(&mut self, hosts: &BTreeMap<String, String>) {
        self.journal(&Happening::Mapped { hosts: hosts.clone() });
    }

    pub fn turned(&mut self, path: Vec<Leg>) {
        self.has_turned = true;
        self.journal(&Happening::Turned { path });
    }

    pub fn note(&mut self, text: &str) {
        let text = self.masker.mask(text);
        self.front.info(&format!("Noted: {text}"));
        self.write_log(|log| log.note(text));
    }

    pub fn blank(&self, task: &Task, risk: Risk) -> StepResult {
        // A restored shell's values would outlast the journal in the log.
        let heading = task.script.split_inclusive('\n').next().filter(|_| task.is_internal);
        StepResult {
            step: task.step.clone(),
            script: self.masker.mask(heading.unwrap_or(&task.script)),
            origin: task.origin,
            placement: task.placement(),
            risk,
            ..StepResult::default()
        }
    }

    pub fn started(&mut self, task: &Task, result: &StepResult) {
        let entry = self.entry(result);
        self.write_log(|log| log.start(&entry));
        if let Some(step) = task.own_index() {
            self.journal(&Happening::Started { step, site: result.placement.site.id() });
        }
        self.front.report(&Event::StepStarted {
            step: task.step.clone(),
            script: result.script.clone(),
            target: result.placement.to_string(),
            background: task.attributes.background,
        });
    }

    /// One try of the task has ended, or it will not be tried.
    pub fn finished(&mut self, task: &Task, mut result: StepResult) {
        self.log(&mut result);
        // A step that was interrupted or timed out has no status, and stays cut off.
        if let (Some(step), Outcome::Failed, Some(_)) = (task.own_index(), result.outcome, result.status) {
            self.journal(&Happening::Failed { step });
        }
        let event = Event::StepFinished(Box::new(result));
        self.front.report(&event);
        if let Event::StepFinished(result) = event
            && !task.is_internal
        {
            let superseded = self.superseded.take();
            self.summary
                .results
                .pop_if(|last| last.step == result.step || superseded.as_ref() == Some(&last.step));
            self.sum_up(*result);
        }
    }

    /// Only the summary hears of it, so the step's last result still shows in an editor.
    pub fn sum_up(&mut self, mut result: StepResult) {
        self.trim(&mut result.output);
        self.summary.results.push(StepResult { started_at: None, ..result });
    }

    /// As `sum_up`, for a step that the run did not come to.
    pub fn not_run(&mut self, result: StepResult) {
        self.not_run.push((self.masker.mask(&result.step.title()), result.notes.join(" ")));
        self.sum_up(result);
    }

    pub fn supersede(&mut self, task: &Task) {
        self.superseded = Some(task.step.clone());
    }

    pub fn has_result_of(&self, task: &Task) -> bool {
        self.summary.results.last().is_some_and(|result| result.step == task.step)
    }

    /// The run is done with this step, and a resumed one goes on after it with the shell changed so.
    pub fn done(
        &mut self,
        task: &Task,
        outcome: Outcome,
        mut change: StateChange,
        mut inputs: BTreeMap<String, String>,
    ) {
        let (Some(step), Some(_)) = (task.own_index(), &self.journal) else { return };
        change.withhold_secrets(self.masker);
        inputs.retain(|name, value| self.journalled.get(name) != Some(value));
        self.journalled.extend(inputs.clone());
        let variant = self
            .summary
            .results
            .last()
            .filter(|last| last.step == task.step)
            .and_then(|last| last.variant.clone());
        let (site, change) = (task.shell_id(), Box::new(change));
        self.journal(&Happening::Done { step, outcome, variant, site, change, inputs });
    }

    /// The run goes on past a failure, which still decides the exit code.
    pub fn overlook(&mut self, code: u8) {
        self.overlooked.get_or_insert(code);
        self.superseded = None;
        self.journal(&Happening::Overlooked { code });
    }

    /// As `overlook`, for a failure that a resumed run may still mend.
    pub fn overlook_for_now(&mut self, code: u8) {
        self.overlooked.get_or_insert(code);
    }

    pub fn amended(&mut self, amendment: Amendment) {
        self.summary.amendments.push(amendment);
    }

    pub fn unset(&mut self, warning: String) {
        self.front.warn(&warning);
        self.summary.unset.push(warning);
    }

    /// Nothing after this counts as progress.
    pub fn end_journal(&mut self) {
        self.journal = None;
    }

    /// Borrows the output rather than copying it, and leaves `result` as it was.
    pub fn log(&mut self, result: &mut StepResult) {
        let entry = Entry { output: std::mem::take(&mut result.output), ..self.entry(result) };
        self.write_log(|log| log.record(&entry));
        result.output = entry.output;
    }

    /// Everything that is said of the run's end follows from `ending`. `is_whole` unless it only picked steps out.
    pub fn close(mut self, ending: Flow, is_whole: bool, left_out: Vec<(usize, String)>) -> RunSummary {
        let (end, code, reason) = match ending {
            Ok(()) => (RunEnd::Completed, 0, None),
            Err(halt) => (halt.end, halt.code, Some(self.masker.mask(&halt.reason))),
        };
        if is_whole && end.is_final() {
            let completed = self.journal.as_mut().map_or(Ok(()), Journal::complete);
            self.or_warn(completed);
        }
        let exit_code = if code == 0 { self.overlooked.unwrap_or(0) } else { code };
        let blocks = left_out.iter().map(|(line, why)| (format!("Line {line}"), self.masker.mask(why)));
        let not_run = std::mem::take(&mut self.not_run).into_iter().chain(blocks).collect();
        self.write_log(|log| log.close(Closing { stopped: reason.clone(), not_run }));
        if let Some(log) = self.log.take() {
            self.or_warn(log.finish(exit_code));
        }
        if !self.has_turned {
            self.summary.results.sort_by_key(|result| result.step.number);
        }
        RunSummary { end, exit_code, stopped: reason, left_out, ..self.summary }
    }

    /// Without its output.
    fn entry(&self, result: &StepResult) -> Entry {
        Entry {
            step_id: result.step.id.clone(),
            name: self.masker.mask(&result.step.name),
            title: Some(self.masker.mask(&result.step.title())),
            script: result.script.clone(),
            as_written: result.as_written.clone(),
            replaces: result.replaces.clone(),
            started_at: result.started_at.clone(),
            origin: result.origin,
            risk: result.risk,
            approved_by: result.approved_by,
            target: result.placement.to_string(),
            outcome: result.outcome,
            status: result.status,
            duration_ms: u64::try_from(result.duration.as_millis()).unwrap_or(u64::MAX),
            output: String::new(),
            notes: result.notes.clone(),
        }
    }

    fn write_log(&mut self, write: impl FnOnce(&mut RunLog) -> Result<()>) {
        let written = self.log.as_mut().map_or(Ok(()), write);
        if self.or_warn(written).is_none() {
            self.log = None;
        }
    }

    /// The log and the front have had it, so a long run need not hold it too.
    fn trim(&mut self, output: &mut String) {
        let Some(bytes) = &mut self.output_bytes else { return *output = String::new() };
        *bytes += output.len();
        if *bytes > SUMMARY_OUTPUT_BUDGET && output.len() > KEPT_OVER_BUDGET {
            let tail = &output[output.ceil_char_boundary(output.len() - KEPT_OVER_BUDGET)..];
            *output = format!("[earlier output was not kept]\n{tail}");
        }
    }

    fn journal(&mut self, happening: &Happening) {
        let Some(journal) = &mut self.journal else { return };
        let written = journal.write(happening);
        if self.or_warn(written).is_none() {
            self.end_journal();
        }
    }

    fn or_warn<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.front.warn(&error.message)).ok()
    }
}
