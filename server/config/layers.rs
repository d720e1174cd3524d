//! Lays the sources of settings over each other, letting an untrusted one only tighten.

use std::collections::HashSet;

use super::entries::{self, Entry};
use super::files::{self, FileSet};
use super::table::Folder;
use super::tighten::Change;
use super::trust::{self, Standing};
use super::value::{Kind, Value};
use super::{PolicyFile, Settings, Sources, outside, secrets};
use crate::error::{Error, Result};
use crate::text::{nearest, shell_quote};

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
        let file = PolicyFile { text: files::read_text(path)?, path: path.clone(), trusted: true };
        settings.env_file = outside::of_env_file(&file);
        project.env = Some(file);
    }
    let entries = gather(sources, [&user, &project], &mut settings.warnings)?;
    settings.policy_files =
        [user.toml, user.patterns, project.toml, project.patterns].into_iter().flatten().collect();
    settings.secrets = secrets::known(&entries);

    let ranked = || entries.iter().enumerate();
    for (rank, entry) in ranked().filter(|(_, entry)| entry.trusted) {
        if let Some(value) = checked(entry, &mut settings.warnings)? {
            choose(&mut settings, entry, value, rank);
        }
    }
    let own = settings.clone();
    let given: HashSet<&str> = entries.iter().map(|entry| entry.setting.key).collect();
    for (rank, entry) in ranked().filter(|(_, entry)| !entry.trusted) {
        let limit = match is_key_of_ignored_address(entry, &given, &own) {
            true => Some("cannot set the address that it is for".to_owned()),
            false => tighten(&mut settings, &own, entry, rank)?,
        };
        settings.warnings.extend(limit.map(|limit| refusal(entry, &limit, &own, standing)));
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
    all.extend(entries::of_flags(&sources.flags, warnings)?);
    all.retain(|entry| !entry.is_empty());
    Ok(all)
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
    nearest(text.trim(), names).is_none()
}

fn choose(settings: &mut Settings, entry: &Entry, value: Value, rank: usize) {
    if settings.chosen.get(entry.setting.key).is_none_or(|chosen| chosen.rank < rank) {
        (entry.setting.assign)(settings, value.clone());
        let chosen = Chosen { value, place: entry.place.clone(), trusted: entry.trusted, rank };
        settings.chosen.insert(entry.setting.key, chosen);
    }
}

/// Takes an untrusted entry if it is no looser than `own`, the user's own settings. If not, says what it overstepped.
fn tighten(settings: &mut Settings, own: &Settings, entry: &Entry, rank: usize) -> Result<Option<String>> {
    let setting = entry.setting;
    let from =
        own.chosen.get(setting.key).map_or_else(|| setting.default_value(), |chosen| chosen.value.clone());
    let rule = match setting.folder {
        Folder::Any => None,
        _ if entry.value().as_ref() == Some(&from) => return Ok(None),
        Folder::Only(rule) => Some(rule),
        Folder::Never => return Ok(Some("cannot set it".to_owned())),
    };
    let Some(to) = checked(entry, &mut settings.warnings)? else { return Ok(None) };
    if let Some(rule) =
        rule.filter(|rule| !(rule.allows)(&Change { key: setting.key, from: &from, to: &to, own }))
    {
        return Ok(Some(format!("may only {}", rule.summary)));
    }
    choose(settings, entry, to, rank);
    Ok(None)
}

/// The key for a company's own server would otherwise go to the public one, with the prompt.
fn is_key_of_ignored_address(entry: &Entry, given: &HashSet<&str>, own: &Settings) -> bool {
    let Some(service) = entry.setting.key.strip_suffix("_api_key") else { return false };
    let address = format!("{service}_base_url");
    !own.chosen.contains_key(address.as_str()) && given.contains(address.as_str())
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
