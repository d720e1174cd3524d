//! The jobs that a runbook has under way. Runs are not among them: those take turns in its session.

use std::sync::Arc;

use parking_lot::Mutex;

use tokio_util::sync::CancellationToken;

use super::Job;
use crate::error::{Error, Exit, Result};

const MAX_JOBS: usize = 64;

#[derive(Default)]
pub struct Jobs {
    jobs: Mutex<Vec<Arc<Job>>>,
    /// Cancelled, and replaced, when the runbook is closed.
    abandoned: Mutex<CancellationToken>,
}

impl Jobs {
    pub fn is_busy(&self) -> bool {
        !self.jobs.lock().is_empty()
    }

    pub fn cancel_all(&self) {
        self.cancel_where(|_| true);
    }

    pub fn abandon_all(&self) {
        std::mem::take(&mut *self.abandoned.lock()).cancel();
    }

    pub(super) fn until_abandoned(&self) -> CancellationToken {
        self.abandoned.lock().clone()
    }

    pub async fn finished(&self) {
        let jobs = self.jobs.lock().clone();
        for job in jobs {
            job.done.cancelled().await;
        }
    }

    pub(super) fn cancel_where(&self, is_meant: impl Fn(&Job) -> bool) {
        self.jobs.lock().iter().filter(|job| is_meant(job)).for_each(|job| job.cancelled.cancel());
    }

    pub(super) fn remove(&self, job: &Job) {
        self.jobs.lock().retain(|other| other.id != job.id);
    }

    pub(super) fn admit(&self, job: &Arc<Job>) -> Result<()> {
        let mut jobs = self.jobs.lock();
        let is_same = |other: &Arc<Job>| other.key == job.key && !other.cancelled.is_cancelled();
        if jobs.iter().any(is_same) {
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
        jobs.push(Arc::clone(job));
        Ok(())
    }
}
