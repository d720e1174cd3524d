//! Progress of a run, for resuming it.
