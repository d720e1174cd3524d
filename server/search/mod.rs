//! The web: search, and fetching a guide.
#![allow(unused)]

use crate::error::Result;

/// A page as Markdown, within caps on size, time and redirects.
pub async fn fetch(url: &str) -> Result<String> {
    todo!()
}

/// The builder for every HTTP client, with TLS set up.
#[expect(deprecated, reason = "ring builds in seconds with a plain C compiler, and aws-lc does not")]
pub fn http_client() -> reqwest::ClientBuilder {
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("mdstep/", env!("CARGO_PKG_VERSION")))
}
