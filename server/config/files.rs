//! Finding and reading settings files.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::files::{self, Limit};

const LIMIT: Limit = Limit { bytes: 1 << 20, remedy: "Check that it is a settings file." };

const ENV: &str = ".env";
const USER_TOML: &str = "config.toml";
const PROJECT_TOML: &str = ".mdstep.toml";
const PATTERNS: &str = "dangerous_patterns.txt";

/// A settings file as it was read, once, so that what was trusted is what is used.
#[derive(Clone)]
pub struct PolicyFile {
    pub path: PathBuf,
    pub text: String,
    pub trusted: bool,
}

/// The settings files of one folder.
#[derive(Default)]
pub struct FileSet {
    pub env: Option<PolicyFile>,
    pub toml: Option<PolicyFile>,
    pub patterns: Option<PolicyFile>,
}

/// Decodes UTF-8, or UTF-16 with its byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&files::read(path, LIMIT)?).0.replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn data_dir() -> PathBuf {
    base_dir("XDG_DATA_HOME", ".local/share")
}

pub fn config_dir() -> PathBuf {
    base_dir("XDG_CONFIG_HOME", ".config")
}

impl FileSet {
    pub fn of_user(config_dir: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        Ok(Self::read(config_dir, USER_TOML, warnings)?.trusted(true))
    }

    pub fn of_project(folder: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        Self::read(folder, PROJECT_TOML, warnings)
    }

    /// Where the user's files and a project's are looked for.
    pub fn paths(config_dir: &Path, folder: &Path) -> Vec<PathBuf> {
        let within = |folder: &Path, toml_name| [ENV, toml_name, PATTERNS].map(|name| folder.join(name));
        [within(config_dir, USER_TOML), within(folder, PROJECT_TOML)].concat()
    }

    pub fn trusted(mut self, trusted: bool) -> Self {
        for file in [&mut self.env, &mut self.toml, &mut self.patterns].into_iter().flatten() {
            file.trusted = trusted;
        }
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = &PolicyFile> {
        [&self.env, &self.toml, &self.patterns].into_iter().flatten()
    }

    fn read(folder: &Path, toml_name: &str, warnings: &mut Vec<String>) -> Result<Self> {
        // A project's .env is often another program's, and closed to this user.
        let env = if_present(folder.join(ENV)).unwrap_or_else(|error| {
            warnings.push(format!("{error} It is ignored."));
            None
        });
        let toml = if_present(folder.join(toml_name))?;
        Ok(Self { env, toml, patterns: if_present(folder.join(PATTERNS))? })
    }
}

/// Only a regular file counts: `.env` is often a virtualenv, and reading a pipe would wait for ever.
fn if_present(path: PathBuf) -> Result<Option<PolicyFile>> {
    if !path.is_file() {
        return Ok(None);
    }
    Ok(Some(PolicyFile { text: read_text(&path)?, path, trusted: false }))
}

/// With no home it is a folder that cannot be made, and not a shared one where others could plant files.
fn base_dir(variable: &str, in_home: &str) -> PathBuf {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || std::env::home_dir().filter(|home| home.is_absolute()).unwrap_or("/dev/null".into());
    named.unwrap_or_else(|| home().join(in_home)).join("mdstep")
}
