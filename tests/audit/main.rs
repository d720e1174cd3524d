//! The audit. Every dangerous command in this suite is only text for it; none is ever run.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod accounts;
mod baseline;
mod command_line;
mod context;
mod editing;
mod fixes;
mod labelled;
mod limits;
mod low;
mod own;
mod policy;
mod properties;
mod rules;
mod sessions;
mod subjects;

use mdstep::audit::{Audit, Context, Policy, Profile, audit_script};

fn audit(script: &str) -> Audit {
    audit_in(script, &mut Context::default())
}

fn audit_in(script: &str, context: &mut Context) -> Audit {
    audit_script(script, None, &Policy::builtin(Profile::Runbook), context)
}

fn reports(audit: &Audit, rule: &str) -> bool {
    audit.findings.iter().any(|finding| finding.rule == rule)
}
