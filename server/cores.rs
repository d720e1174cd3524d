//! Shares work between the cores, or does it on this thread if no others can be started.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Not rayon's global pool, which panics when it cannot start.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// The results are in the items' order. Fewer than `worthwhile` items start no threads.
pub fn map<T: Send, U: Send>(
    items: Vec<T>,
    worthwhile: usize,
    work: impl Fn(T) -> U + Sync + Send,
) -> Vec<U> {
    match (items.len() >= worthwhile).then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| items.into_par_iter().map(work).collect()),
        None => items.into_iter().map(work).collect(),
    }
}
