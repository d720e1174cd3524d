//! The web: search, and fetching a guide.

mod fetch;
mod html;
mod tavily;

pub use fetch::{fetch, is_url};
pub use tavily::{Hit, Tavily};
