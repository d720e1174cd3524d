//! The jobs that a runbook has under way. Those that need its shell take turns in the engine's queue.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Job;
use crate::error::{Error, Exit, Result};

const MAX_JOBS: usize = 64;

#[derive(Default)]
pub struct Jobs(Mutex<Vec<Arc<Job>>>);

impl Jobs {
    pub fn is_busy(&self) -> bool {
        !self.0.lock().is_empty()
    }

    pub fn cancel_all(&self) {
        self.cancel_where(|_| true);
    }

    pub fn abandon_all(&self) {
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

    pub(super) fn admit(&self, job: &Arc<Job>) -> Result<()> {
        let mut jobs = self.0.lock();
        let is_same = |other: &Arc<Job>| other.key == job.key && !other.cancelled.is_cancelled();
        if job.key.is_some() && jobs.iter().any(is_same) {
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
