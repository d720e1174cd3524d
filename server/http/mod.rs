//! What every HTTP client here shares.

mod retry;

use std::time::Duration;

use url::{Host, Url};

pub use retry::{Patience, Setback, may_pass, retry_after, seconds};

use crate::error::root_cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub enum BodyError {
    TooLarge,
    Broken(reqwest::Error),
}

/// The builder for every HTTP client, with TLS set up.
#[expect(deprecated, reason = "ring builds in seconds with a plain C compiler, and aws-lc does not")]
pub fn client() -> reqwest::ClientBuilder {
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("mdstep/", env!("CARGO_PKG_VERSION")))
}

/// A client for this one address: it follows no redirect, and no proxy stands between it and this machine.
pub fn client_for(url: &Url) -> reqwest::ClientBuilder {
    let mut builder = client().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    if is_loopback(url) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
    }
    builder
}

/// The limit counts bytes after decompression.
pub async fn read_body(mut response: reqwest::Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(BodyError::TooLarge);
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(BodyError::Broken)? {
        if body.len() + chunk.len() > limit {
            return Err(BodyError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// Never the error itself, which quotes the address.
pub fn cause(error: &reqwest::Error) -> String {
    std::error::Error::source(error).map_or("the connection failed".to_owned(), root_cause)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
