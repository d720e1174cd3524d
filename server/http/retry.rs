//! The one retry policy: which failures may pass, and how long to wait for that.

use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use reqwest::Response;
use reqwest::header::RETRY_AFTER;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A server that asks for more gets an error now, rather than a silent wait.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// How much trouble one request is worth.
#[derive(Clone, Copy)]
pub struct Patience {
    pub retries: usize,
    /// No retry starts later than this. The failure is reported instead, where waiting would end in a mere timeout.
    pub within: Duration,
}

/// A failed attempt.
pub struct Setback<E> {
    error: E,
    /// The least time to wait, or `None` if waiting will not help.
    pause: Option<Duration>,
}

impl Patience {
    /// The error is that of the last attempt.
    pub async fn retry<T, E, F>(self, attempt: impl FnMut() -> F) -> Result<T, E>
    where
        F: Future<Output = Result<T, Setback<E>>>,
    {
        let began = Instant::now();
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_max_delay(LONGEST_BACKOFF)
            .with_max_times(self.retries)
            .with_jitter();
        let pause = |setback: &Setback<E>, backoff: Option<Duration>| {
            Some(setback.pause?.max(backoff?))
                .filter(|&pause| pause <= LONGEST_PAUSE && began.elapsed() + pause < self.within)
        };
        attempt.retry(backoff).adjust(pause).await.map_err(|setback| setback.error)
    }
}

impl<E> Setback<E> {
    pub fn lasting(error: impl Into<E>) -> Self {
        Self { error: error.into(), pause: None }
    }

    /// `pause` is what the server asked for.
    pub fn passing(error: impl Into<E>, pause: Option<Duration>) -> Self {
        Self { error: error.into(), pause: Some(pause.unwrap_or_default()) }
    }

    /// Of a response whose status is not the one wanted.
    pub fn of_response(response: &Response, error: impl Into<E>) -> Self {
        if may_pass(response.status().as_u16()) {
            Self::passing(error, retry_after(response))
        } else {
            Self::lasting(error)
        }
    }

    /// Of a request that got no whole response.
    pub fn of_connection(failure: &reqwest::Error, error: impl Into<E>) -> Self {
        // rustls's error is wrapped in I/O errors that hide its type.
        let is_untrusted = super::cause(failure).contains("certificate");
        if is_untrusted || failure.is_builder() || failure.is_redirect() {
            Self::lasting(error)
        } else {
            Self::passing(error, None)
        }
    }
}

/// Whether the same request may get a better status later.
pub fn may_pass(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500 | 502..=504 | 506..)
}

/// The pause that a server asks for.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    seconds(value).or_else(|| {
        let until = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
        until.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

pub fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}
