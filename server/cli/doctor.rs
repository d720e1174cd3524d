//! `mdstep doctor`.

use std::path::Path;
use std::sync::Arc;

use super::flags::Globals;
use super::{input, output};
use crate::audit::Profile;
use crate::config::{Settings, Sources};
use crate::error::{Error, Exit, Result};
use crate::model::{Model, Prompts};
use crate::shell::{Controls, Shell, ShellOptions};
use crate::store::cache::PlanCache;
use crate::target::replica::Replica;
use crate::target::{self, Engine, Target};
use crate::text::visible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

/// Exits with 4 only if guides cannot be run at all. Makes no call to a provider.
pub async fn main(_: Args, globals: &Globals) -> Result<u8> {
    let folder = input::current_folder()?;
    let sources =
        Sources { folder: folder.clone(), env_file: globals.env_file.clone(), ..Sources::default() };
    let settings = match Settings::load(&sources) {
        Ok(settings) => settings,
        Err(error) => {
            output::print(&visible(&format!(
                "✗ {:<13}{error}\n\nMend that first: the other checks depend on it.\n",
                "Settings"
            )))?;
            return Ok(error.exit.code());
        }
    };
    let (shell, docker, podman, bwrap, overlays, cache) = tokio::join!(
        check_shell(&settings, &folder),
        Engine::Docker.probe(),
        Engine::Podman.probe(),
        Engine::Bwrap.probe(),
        check_overlays(&folder),
        async { PlanCache::open(&settings).await?.describe().await },
    );
    let policy = settings
        .policy(Profile::Runbook)
        .map(|(_, warnings)| ["loaded".to_owned(), warnings.join(" ")].join(" "));
    let is_usable = shell.is_ok() && policy.is_ok();
    let ssh = which::which("ssh")
        .map_err(|_| Error::unavailable("Not found. Install the OpenSSH client to use --ssh."));
    let checks = [
        ("Shell", shell),
        ("Audit policy", policy),
        ("Docker", docker),
        ("Podman", podman),
        ("Bubblewrap", bwrap),
        ("Overlays", overlays),
        ("SSH", ssh.map(|path| path.display().to_string())),
        (
            "Provider",
            Prompts::load(&settings)
                .and_then(|_| Model::from_settings(&settings))
                .map(|model| model.describe()),
        ),
        ("Plan cache", cache),
    ];
    let mut report = format!("mdstep {}\n\n", env!("CARGO_PKG_VERSION"));
    for (name, result) in checks {
        let (mark, text) = result.map_or_else(|error| ("✗", error.message), |text| ("✓", text));
        report += &format!("{mark} {name:<13}{}\n", text.trim().replace('\n', &format!("\n{:15}", "")));
    }
    output::print(&visible(&(report + &describe_settings(&settings))))?;
    Ok(if is_usable { Exit::Done } else { Exit::Unavailable }.code())
}

async fn check_shell(settings: &Settings, folder: &Path) -> Result<String> {
    let options = ShellOptions {
        folder: folder.to_owned(),
        bash: settings.bash_path.clone(),
        ..ShellOptions::default()
    };
    Shell::start(&Target::Local, &options, Controls::default(), Arc::new(|_| {})).await?.close().await;
    let bash = which::which(options.bash.unwrap_or_else(|| "bash".into())).unwrap_or_else(|_| "bash".into());
    let version = target::bash_version(&bash).await.unwrap_or_else(|| "bash".to_owned());
    Ok(format!("{version}, at {}", bash.display()))
}

async fn check_overlays(folder: &Path) -> Result<String> {
    Replica::probe(folder.to_owned()).await?;
    Ok("rehearsal works".to_owned())
}

fn describe_settings(settings: &Settings) -> String {
    let trust = if settings.trusted { "trusted" } else { "not trusted, so its settings can only tighten" };
    let mut text = format!(
        "\nData:     {}\nSettings: {}\nFolder:   {} ({trust})\n\n",
        settings.data_dir.display(),
        settings.config_dir.display(),
        settings.folder.display()
    );
    let changed = settings.provenance();
    text.extend(
        changed.iter().map(|(variable, value, source)| format!("{variable}={value}  (from {source})\n")),
    );
    text += if changed.is_empty() {
        "Every setting is at its default.\n"
    } else {
        "Every other setting is at its default.\n"
    };
    text.extend(settings.warnings.iter().map(|warning| format!("✗ {warning}\n")));
    text
}
