//! The jobs that a runbook has under way, and their turns at its shell.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Job;
use crate::error::{Error, Exit, Result};

const MAX_JOBS: usize = 64;

/// A runbook's jobs, oldest first.
#[derive(Default)]
pub struct Jobs(Mutex<Vec<Arc<Job>>>);

impl Jobs {
    pub fn is_busy(&self) -> bool {
        !self.0.lock().is_empty()
    }

    /// Whether a run that is going has this step still to finish.
    pub fn will_run(&self, step: &str) -> bool {
        self.0.lock().iter().any(|job| {
            let course = job.course.lock();
            !job.cancelled.is_cancelled() && !course.settled && course.ahead.contains(step)
        })
    }

    pub fn cancel_all(&self) {
        self.cancel_where(|_| true);
    }

    pub fn cancel_runs(&self) {
        self.cancel_where(|job| job.work.needs_shell);
    }

    /// Cancels the runs that wait for their turn.
    pub fn cancel_waiting(&self) {
        self.0
            .lock()
            .iter()
            .filter(|job| job.work.needs_shell)
            .skip(1)
            .for_each(|job| job.cancelled.cancel());
    }

    pub fn abandon_all(&self) {
        self.cancel_waiting();
        self.0.lock().iter().for_each(|job| job.abandoned.cancel());
    }

    pub async fn finished(&self) {
        let jobs = self.0.lock().clone();
        for job in jobs {
            job.done.cancelled().await;
        }
    }

    pub(super) fn cancel_where(&self, is_meant: impl Fn(&Job) -> bool) {
        self.0.lock().iter().filter(|job| is_meant(job)).for_each(|job| job.cancelled.cancel());
    }

    pub(super) fn remove(&self, job: &Job) {
        self.0.lock().retain(|other| other.id != job.id);
    }

    /// Returns the jobs that must end before this one begins.
    pub(super) fn admit(&self, job: &Arc<Job>) -> Result<Vec<Arc<Job>>> {
        let mut jobs = self.0.lock();
        let is_live = |other: &Job| !other.cancelled.is_cancelled() && !other.course.lock().settled;
        if jobs.iter().any(|other| other.work.key == job.work.key && is_live(other)) {
            return Err(Error::new(
                Exit::Interrupted,
                "That is already under way. Interrupt it to start again.",
            ));
        }
        if jobs.len() >= MAX_JOBS {
            return Err(Error::unavailable(format!(
                "{MAX_JOBS} actions are waiting already. Let them end, or cancel them."
            )));
        }
        let shares_shell = |other: &&Arc<Job>| job.work.needs_shell && other.work.needs_shell;
        let earlier: Vec<_> = jobs.iter().filter(shares_shell).cloned().collect();
        earlier.iter().for_each(|other| other.superseded.cancel());
        jobs.push(Arc::clone(job));
        Ok(earlier)
    }
}
