//! The process that keeps a run alive, and the link by which a front reaches it.
//!
//! A session is one detached process for one runbook. It holds an [`app::Runner`](crate::app::Runner), and is the only
//! front that the runner knows. Editors and terminals attach to it over a Unix socket:
//!
//! | Side | Files |
//! |---|---|
//! | Both | `registry` finds sessions, and `messages` is what is said |
//! | A front | `launch` starts a session, and `link` talks to one |
//! | The session | `host` admits clients and ends in time, `hub` carries out what they ask, `audience` shares events and prompts among them, `backlog` keeps the past, and each client has an `outbox` |

mod audience;
mod backlog;
mod course;
mod host;
mod hub;
mod launch;
mod link;
mod messages;
mod outbox;
mod registry;

pub use host::serve;
pub use launch::detach;
pub use link::{Link, Notices, stop};
pub use messages::{Client, Notice, Prompt, Reply, Request, Status, Value};
pub use registry::{Card, Registry, State, name_of};
