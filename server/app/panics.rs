//! A panic spoils one request, one job or one version of a document, and the server goes on.

use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;

/// `None` if `work` panics.
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

pub async fn contain_async<T>(work: impl Future<Output = T>) -> Option<T> {
    AssertUnwindSafe(work).catch_unwind().await.ok()
}

/// No input is known to cause a panic, so tests ask a debug build for one wherever `text` holds `MDSTEP_PANIC_ON`.
pub fn provoke(text: &str) {
    if cfg!(debug_assertions) && std::env::var("MDSTEP_PANIC_ON").is_ok_and(|sign| text.contains(&sign)) {
        panic!("MDSTEP_PANIC_ON asked for this");
    }
}
