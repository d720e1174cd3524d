//! What a route needs to know of a target: its system, and the programs that it lacks.

use std::sync::LazyLock;
use std::time::Duration;

use super::{Invocation, Place, Target, system};
use crate::document::System;
use crate::error::Result;
use crate::text::program;

const ANSWER_TIME: Duration = Duration::from_secs(20);
const LIST_MISSING: &str = r#"for name; do type -t -- "$name" >/dev/null || echo "missing $name"; done"#;

static THIS_SYSTEM: LazyLock<System> = LazyLock::new(|| {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    let value = |key: &str| {
        release.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().trim_matches(['"', '\''])
    };
    let system = System::new(&format!("{} {} {}", value("ID="), value("ID_LIKE="), std::env::consts::OS))
        .with_architecture(std::env::consts::ARCH)
        .with_login_shell(program(&std::env::var("SHELL").unwrap_or_default()));
    if which::which("brew").is_ok() { system.with_installer("brew") } else { system }
});

pub fn this_system() -> &'static System {
    &THIS_SYSTEM
}

/// For `--system`, which says nothing of the architecture.
pub fn named_system(id: &str) -> Result<System> {
    Ok(System::named(id)?.with_architecture(std::env::consts::ARCH))
}

impl Target {
    /// `None` if it cannot be asked without a password.
    pub async fn route_system(&self) -> Result<Option<System>> {
        if !matches!(self, Self::Ssh(_) | Self::Sandbox(_)) {
            return Ok(Some(this_system().clone()));
        }
        Ok(system::describe(self).await?.system)
    }

    /// Those of `programs` that a new shell there would not find. None, if it cannot be asked.
    pub async fn lacks(&self, programs: &[String]) -> Vec<String> {
        let Ok(place) = Place::open(self, &|_| {}).await else { return Vec::new() };
        let arguments = ["--norc", "-p", "-c", LIST_MISSING, "mdstep"]
            .into_iter()
            .chain(programs.iter().map(String::as_str));
        let output = match place.launch(&Invocation::plain(&Vec::from_iter(arguments))) {
            Ok(launch) => launch.output(ANSWER_TIME).await.unwrap_or_default(),
            Err(_) => String::new(),
        };
        place.close().await;
        output
            .lines()
            .filter_map(|line| line.trim_end().strip_prefix("missing "))
            .map(str::to_owned)
            .collect()
    }
}
