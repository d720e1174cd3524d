//! A target that is ready for shells. It never stands in for another: what cannot be opened is an error.

use std::sync::atomic::{AtomicBool, Ordering};

use super::bwrap::Bubble;
use super::container::Container;
use super::replica::View;
use super::{Engine, Invocation, Launch, Target, last_line, ssh, sudo};
use crate::error::{Error, Result};
use crate::gate::Site;

/// What ssh and the container engines exit with when they, or the connection, ended rather than the shell.
const CARRIER_FAILURES: [i32; 5] = [125, 128 + 1, 128 + 9, 128 + 15, 255];

/// Dropping it lets its container go without waiting.
pub struct Place {
    site: Site,
    kind: Kind,
    /// The login asked for a secret, so a second connection would fail.
    asked_for_secret: AtomicBool,
}

enum Kind {
    Local,
    Ssh(String),
    Container(Box<Container>),
    Bubble(Box<Bubble>),
    Overlay(View),
}

impl Place {
    pub async fn open(target: &Target, progress: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        let kind = match target {
            Target::Local => Kind::Local,
            Target::Ssh(destination) => {
                ssh::check_destination(destination).map(|()| Kind::Ssh(destination.clone()))?
            }
            Target::Sandbox(sandbox) if sandbox.engine == Engine::Bwrap => {
                Kind::Bubble(Box::new(Bubble::create(sandbox).await?))
            }
            Target::Sandbox(sandbox) if sandbox.is_copied => {
                Kind::Container(Box::new(Container::start_with_copy(sandbox, progress).await?))
            }
            Target::Sandbox(sandbox) => Kind::Container(Box::new(Container::start(sandbox, progress).await?)),
            Target::Overlay(view) => Kind::Overlay(view.clone()),
        };
        Ok(Self { site: target.site(), kind, asked_for_secret: AtomicBool::new(false) })
    }

    pub fn site(&self) -> &Site {
        &self.site
    }

    pub fn launch(&self, bash: &Invocation<'_>) -> Result<Launch> {
        let launch = match &self.kind {
            Kind::Ssh(destination) => return ssh::launch(destination, bash),
            Kind::Container(container) => return container.running().launch(bash),
            Kind::Bubble(bubble) => bubble.launch(bash)?,
            Kind::Local => in_folder(Launch::new(bash.local_bash()?), bash)?,
            Kind::Overlay(view) => return view.launch(bash),
        };
        Ok(launch.with_invocation(bash))
    }

    /// A bash beside the shell on another system, to signal it, if one can start without a question.
    pub fn aside(&self, arguments: &[&str]) -> Option<Launch> {
        if self.shares_terminal() || self.asked_for_secret.load(Ordering::Relaxed) {
            return None;
        }
        self.launch(&Invocation::plain(arguments)).ok()
    }

    /// Whether the shell is on the terminal that it is started in, rather than behind a client.
    pub fn shares_terminal(&self) -> bool {
        !matches!(self.kind, Kind::Ssh(_) | Kind::Container(_) | Kind::Overlay(View::Container(_)))
    }

    /// Whether starting a shell may ask the user something.
    pub fn may_ask(&self) -> bool {
        matches!(self.kind, Kind::Ssh(_))
    }

    pub fn note_login(&self, transcript: &str) {
        if self.may_ask() && ssh::asks_for_secret(transcript) {
            self.asked_for_secret.store(true, Ordering::Relaxed);
        }
    }

    pub fn is_shells_status(&self, code: i32) -> bool {
        self.shares_terminal() || !CARRIER_FAILURES.contains(&code)
    }

    /// Shell text that puts back what the place had added to PATH, after another shell's PATH was copied.
    pub fn path_repair(&self) -> String {
        if matches!(self.kind, Kind::Overlay(View::Machine(_))) { sudo::put_on_path() } else { String::new() }
    }

    /// `output` is what was printed by a shell that never answered.
    pub fn start_failure(&self, output: &str) -> Error {
        let remedy = match &self.kind {
            Kind::Local => "Check that MDSTEP_BASH_PATH, if set, names bash 3.2 or later",
            Kind::Ssh(_) => ssh::remedy(output),
            Kind::Container(_) | Kind::Bubble(_) | Kind::Overlay(_) => "Run `mdstep doctor`",
        };
        Error::unavailable(format!("Cannot start bash on {}: {}. {remedy}.", self.site, last_line(output)))
    }

    /// Waits until its container is removed.
    pub async fn close(self) {
        if let Kind::Container(container) = self.kind {
            container.remove().await;
        }
    }
}

fn in_folder(mut launch: Launch, bash: &Invocation<'_>) -> Result<Launch> {
    let folder = bash.local_folder()?;
    launch.set("PWD", &folder);
    bash.home.into_iter().for_each(|home| launch.move_home(home));
    Ok(Launch { folder, ..launch })
}
