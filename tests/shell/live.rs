//! A live shell, for tests that need more than the command line shows.

use std::sync::Arc;
use std::time::Duration;

use mdstep::audit::{Context, Policy, Profile};
use mdstep::gate::{Approved, Consent, Placement, Proposal};
use mdstep::shell::{Controls, Ending, Observer, Shell, ShellEvent, ShellOptions};
use mdstep::target::Target;
use parking_lot::Mutex;

use crate::support::Workspace;

pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn approved_at(placement: Placement, script: &str) -> Approved {
    let proposal = Proposal { script: format!("{script}\n"), placement, ..Proposal::default() };
    let audited = proposal.audit(&Policy::builtin(Profile::Runbook), &mut Context::default());
    audited.approve(Consent::Person { hash: audited.hash() }).unwrap()
}

pub fn approved(script: &str) -> Approved {
    approved_at(Placement::default(), script)
}

pub fn approved_as(user: &str, script: &str) -> Approved {
    approved_at(Placement { user: Some(user.to_owned()), ..Placement::default() }, script)
}

pub fn recording() -> (Observer, Arc<Mutex<String>>) {
    let output = Arc::new(Mutex::new(String::new()));
    let kept = Arc::clone(&output);
    let observer: Observer = Arc::new(move |event| match event {
        ShellEvent::Output(bytes) => kept.lock().push_str(&String::from_utf8_lossy(bytes)),
        ShellEvent::Variable { name, value } => kept.lock().push_str(&format!("<{name}={value}>")),
        _ => {}
    });
    (observer, output)
}

pub fn options(workspace: &Workspace) -> ShellOptions {
    let bash = std::env::var_os("MDSTEP_BASH_PATH").map(Into::into);
    ShellOptions { folder: workspace.folder.clone(), bash, ..ShellOptions::default() }
}

pub fn unobserved() -> Observer {
    Arc::new(|_| {})
}

pub async fn start(workspace: &Workspace, controls: &Controls) -> Shell {
    Shell::start(&Target::Local, &options(workspace), controls.clone(), unobserved()).await.unwrap()
}

pub async fn pass(shell: &mut Shell, script: &str) {
    let end = shell.run(&approved(script), Some(PATIENCE), unobserved()).await.unwrap();
    assert_eq!(end.ending, Ending::Status(0), "{script}");
}
