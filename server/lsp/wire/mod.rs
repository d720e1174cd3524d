//! The connection to the editor: framing, messages to it, and what it can do.
//!
//! The framework's own transport stops reading at the first malformed message, has no size limit and lets handlers
//! overtake each other, so only its routing and types are used.

mod abilities;
pub mod frames;
pub mod lenient;
mod peer;
pub mod remedies;

pub use abilities::Abilities;
pub use peer::Peer;
