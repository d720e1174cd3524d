//! Keeps every attempt, and writes it to the run log as it ends.

use parking_lot::Mutex;

use super::judge::Verdict;
use super::{Attempt, Problem, Report};
use crate::config::Settings;
use crate::error::{Error, Exit, Result};
use crate::front::SharedFront;
use crate::secrets::Masker;
use crate::store::logs::{Entry, Outcome, RunLog, Subject};

/// Enough of a failure's output to explain it. A passing output is kept whole, to be compared.
pub(super) const KEPT_BYTES: usize = 64 << 10;

pub(super) struct Ledger {
    state: Mutex<State>,
    pub masker: Masker,
    front: SharedFront,
}

/// An attempt under way. It is recorded when dropped, however far it got.
pub(super) struct Pending<'a> {
    pub attempt: Attempt,
    ledger: &'a Ledger,
}

#[derive(Default)]
struct State {
    log: Option<RunLog>,
    attempts: Vec<Attempt>,
    /// They go out with the next entry.
    log_notes: Vec<String>,
    remarks: Vec<String>,
    /// How many attempts got no candidate.
    missing: usize,
    first_failure: Option<Error>,
}

impl Ledger {
    /// A log that cannot be written is no reason to withhold an answer.
    pub fn open(problem: &Problem, settings: &Settings, masker: Masker, front: SharedFront) -> Self {
        let subject = Subject { task: Some(masker.mask(problem.text.trim())), ..Subject::default() };
        let log = RunLog::create(settings, &subject, "").inspect_err(|error| front.warn(&error.message)).ok();
        Self { state: Mutex::new(State { log, ..State::default() }), masker, front }
    }

    pub fn begin(&self, attempt: Attempt) -> Pending<'_> {
        Pending { attempt, ledger: self }
    }

    pub fn note_for_log(&self, note: String) {
        self.state.lock().log_notes.push(note);
    }

    /// Shown with the evidence.
    pub fn remark(&self, remark: String) {
        self.state.lock().remarks.push(remark);
    }

    /// The attempt is logged for its notes, but is not among those that are judged.
    pub fn no_candidate(&self, mut attempt: Attempt, error: Error) {
        attempt.verdict =
            Verdict::Missing(format!("got no candidate. {}", error.message.trim_end_matches('.')));
        let mut state = self.state.lock();
        self.log(&mut state, &mut attempt);
        state.missing += 1;
        state.first_failure.get_or_insert(error);
    }

    /// If the model had its time and never gave a candidate, its failure is the result.
    pub fn close(self, ending: Result<()>, problem: &Problem, out_of_time: bool) -> Result<Report> {
        let state = std::mem::take(&mut *self.state.lock());
        let failure =
            ending.err().or(state.first_failure.filter(|_| state.attempts.is_empty() && !out_of_time));
        let report = Report {
            attempts: state.attempts,
            missing: state.missing,
            expected: problem.expected.clone(),
            out_of_time,
            remarks: state.remarks,
            log_id: state.log.as_ref().map(|log| log.id().to_owned()),
            masker: self.masker.clone(),
        };
        let exit = failure.as_ref().map_or_else(|| report.exit(), |error| error.exit);
        if let Some(Err(error)) = state.log.map(|log| log.finish(exit.code())) {
            self.front.warn(&error.message);
        }
        failure.map_or(Ok(report), Err)
    }

    fn log(&self, state: &mut State, attempt: &mut Attempt) {
        attempt.notes.splice(0..0, state.log_notes.drain(..));
        let entry = self.entry(attempt);
        if let Some(Err(error)) = state.log.as_mut().map(|log| log.record(&entry)) {
            self.front.warn(&error.message);
            state.log = None;
        }
    }

    fn record(&self, mut attempt: Attempt) {
        let mut state = self.state.lock();
        self.log(&mut state, &mut attempt);
        if !matches!(attempt.verdict, Verdict::Passed { .. }) {
            attempt.stdout = attempt.stdout[..attempt.stdout.len().min(KEPT_BYTES)].to_vec();
            attempt.stderr = attempt.stderr[..attempt.stderr.len().min(KEPT_BYTES)].to_vec();
        }
        let verdict = attempt.verdict.objection().unwrap_or("passed");
        self.front.progress(&self.masker.mask(&format!("{} {verdict}", attempt.name())));
        state.attempts.push(attempt);
    }

    fn entry(&self, attempt: &Attempt) -> Entry {
        let objection = attempt.verdict.objection().map(|objection| format!("It {objection}."));
        let output = [attempt.stdout.as_slice(), &attempt.stderr].concat();
        Entry {
            step_id: format!("worker-{}-attempt-{}", attempt.worker, attempt.number),
            name: attempt.name(),
            script: self.masker.mask(&attempt.command).lines().flat_map(|line| [line, "\n"]).collect(),
            origin: attempt.origin,
            risk: attempt.risk,
            approved_by: attempt.approved_by,
            target: attempt.target.clone(),
            outcome: match attempt.verdict {
                Verdict::Passed { .. } => Outcome::Passed,
                Verdict::Failed { .. } => Outcome::Failed,
                Verdict::Missing(_) => Outcome::Skipped,
                Verdict::Refused(_) => Outcome::Refused,
                Verdict::Unfinished => Outcome::Unknown,
            },
            status: attempt.status,
            duration_ms: attempt.duration.as_millis().try_into().unwrap_or(u64::MAX),
            output: self.masker.mask(&String::from_utf8_lossy(&output)),
            notes: attempt.notes.iter().chain(&objection).map(|note| self.masker.mask(note)).collect(),
            ..Entry::default()
        }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.ledger.record(std::mem::take(&mut self.attempt));
    }
}

impl Drop for Ledger {
    /// A log is still open here only if the search was cancelled.
    fn drop(&mut self) {
        if let Some(log) = self.state.get_mut().log.take() {
            let _ = log.finish(Exit::Interrupted.code());
        }
    }
}
