//! The web: search, and fetching a guide.

mod fetch;
mod html;
pub mod http;
mod tavily;

pub use fetch::{fetch, is_url};
pub use http::http_client;
pub use tavily::{Hit, Tavily};
