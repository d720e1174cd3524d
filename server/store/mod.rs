//! What mdstep keeps on disk or in a team's database. Every format carries a version.

pub mod cache;
pub use crate::files;
pub mod corrections;
pub mod drafts;
pub mod journal;
pub mod logs;
