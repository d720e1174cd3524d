//! Lays the sources of settings over each other, letting an untrusted one only tighten.

use super::entries::{self, Entry};
use super::files::{self, FileSet};
use super::table::Folder;
use super::tighten::Change;
use super::trust::{self, Standing};
use super::value::{Kind, Value};
use super::{PolicyFile, Settings, Sources};
use crate::error::{Error, Result};
use crate::text::shell_quote;

/// A setting's value and where it came from.
#[derive(Clone)]
pub struct Chosen {
    pub(super) value: Value,
    pub(super) place: String,
    pub(super) trusted: bool,
    /// The position of its entry, weakest first.
    rank: usize,
}

pub fn load(sources: &Sources) -> Result<Settings> {
    let mut settings = Settings {
        data_dir: files::data_dir(),
        config_dir: files::config_dir(),
        folder: sources.folder.clone(),
        ..Settings::default()
    };
    let user = FileSet::of_user(&settings.config_dir, &mut settings.warnings)?;
    let project = match settings.folder == settings.config_dir {
        true => FileSet::default(),
        false => FileSet::of_project(&settings.folder, &mut settings.warnings)?,
    };
    let standing = trust::standing(&settings.folder, &project);
    settings.trusted = standing == Standing::Trusted;
    let mut project = project.trusted(settings.trusted);
    if let Some(path) = &sources.env_file {
        project.env = Some(PolicyFile { text: files::read_text(path)?, path: path.clone(), trusted: true });
    }
    let entries = gather(sources, [&user, &project], &mut settings.warnings)?;
    settings.policy_files =
        [user.toml, user.patterns, project.toml, project.patterns].into_iter().flatten().collect();
    settings.secrets = secrets_in(&entries);

    let ranked = || entries.iter().enumerate();
    for (rank, entry) in ranked().filter(|(_, entry)| entry.trusted) {
        if let Some(value) = checked(entry, &mut settings.warnings)? {
            choose(&mut settings, entry, value, rank);
        }
    }
    let own = settings.clone();
    for (rank, entry) in ranked().filter(|(_, entry)| !entry.trusted) {
        tighten(&mut settings, &own, entry, rank, standing)?;
    }
    Ok(settings)
}

/// Weakest first. An empty value is the same as none.
fn gather(sources: &Sources, sets: [&FileSet; 2], warnings: &mut Vec<String>) -> Result<Vec<Entry>> {
    let mut all = Vec::new();
    for set in sets {
        if let Some(file) = &set.toml {
            all.extend(entries::of_toml_file(file, warnings)?);
        }
        if let Some(file) = &set.env {
            all.extend(entries::of_env_file(file, warnings));
        }
    }
    let workspace = entries::of_pairs(&sources.editor_workspace, "the editor's workspace settings", warnings);
    all.extend(workspace.into_iter().map(|entry| Entry { trusted: false, ..entry }));
    all.extend(entries::of_environment());
    all.extend(entries::of_pairs(&sources.editor, "the editor's settings", warnings));
    all.extend(entries::of_pairs(&sources.flags, "the command line", warnings));
    all.retain(|entry| entry.text.as_ref().is_none_or(|text| !text.trim().is_empty()));
    Ok(all)
}

fn secrets_in(entries: &[Entry]) -> Vec<String> {
    let secret = entries.iter().filter(|entry| entry.setting.kind == Kind::Secret);
    secret.filter_map(|entry| Some(entry.text.as_ref()?.trim().to_owned())).collect()
}

/// `None` for a value that is another program's. No message quotes a value: any could be a misplaced key.
fn checked(entry: &Entry, warnings: &mut Vec<String>) -> Result<Option<Value>> {
    if let Some(value) = entry.value() {
        return Ok(Some(value));
    }
    let Entry { place, name, .. } = entry;
    let problem = match entry.text {
        Some(_) => format!("{place}: {name} must be {}.", entry.setting.kind.expected()),
        None => format!("{place}: the value of {name} cannot be read. Write {name}=\"value\" on one line."),
    };
    if !entry.shared {
        return Err(Error::bad_input(problem));
    }
    if !is_plainly_foreign(entry) {
        warnings.push(format!("{problem} It is ignored."));
    }
    Ok(None)
}

/// `PROFILE=production` is another program's, and `PROFILE=strcit` is a slip.
fn is_plainly_foreign(entry: &Entry) -> bool {
    let (Kind::OneOf(names), Some(text)) = (entry.setting.kind, &entry.text) else { return false };
    names.iter().all(|name| strsim::osa_distance(name, &text.to_lowercase()) > 2)
}

fn choose(settings: &mut Settings, entry: &Entry, value: Value, rank: usize) {
    if settings.chosen.get(entry.setting.key).is_none_or(|chosen| chosen.rank < rank) {
        (entry.setting.assign)(settings, value.clone());
        let chosen = Chosen { value, place: entry.place.clone(), trusted: entry.trusted, rank };
        settings.chosen.insert(entry.setting.key, chosen);
    }
}

/// Takes an untrusted entry if it is no looser than `own`, the user's own settings.
fn tighten(
    settings: &mut Settings,
    own: &Settings,
    entry: &Entry,
    rank: usize,
    standing: Standing,
) -> Result<()> {
    let setting = entry.setting;
    let from =
        own.chosen.get(setting.key).map_or_else(|| setting.default_value(), |chosen| chosen.value.clone());
    if entry.value().as_ref() == Some(&from) && !matches!(setting.folder, Folder::Any) {
        return Ok(());
    }
    let limit = if let Folder::Never = setting.folder {
        "cannot set it".to_owned()
    } else {
        let Some(to) = checked(entry, &mut settings.warnings)? else { return Ok(()) };
        match setting.folder {
            Folder::Only(rule) if !(rule.allows)(&Change { key: setting.key, from: &from, to: &to, own }) => {
                format!("may only {}", rule.summary)
            }
            _ => {
                choose(settings, entry, to, rank);
                return Ok(());
            }
        }
    };
    settings.warnings.push(refusal(entry, &limit, own, standing));
    Ok(())
}

fn refusal(entry: &Entry, limit: &str, own: &Settings, standing: Standing) -> String {
    let command = format!("`mdstep trust {}`", shell_quote(&own.folder.to_string_lossy()));
    let remedy = match standing {
        _ if entry.base.is_none() => "Set it in your user settings instead.".to_owned(),
        Standing::Changed => {
            format!("Its settings changed since you trusted it: read them, then run {command}.")
        }
        _ => format!("To allow it, read the file and run {command}."),
    };
    format!("{}: {} is ignored, because an untrusted folder {limit}. {remedy}", entry.place, entry.name)
}
