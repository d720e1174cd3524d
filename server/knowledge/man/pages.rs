//! Finds man pages on disk, in the user's language where there is one, and has `man` format them.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::target::tools;

/// Wide enough that an option's first line is never wrapped, nor most paragraphs. mandoc, which macOS uses,
/// refuses more.
const WIDTH: &str = "1000";
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
const COMPRESSIONS: [&str; 6] = [".gz", ".bz2", ".xz", ".zst", ".lzma", ".Z"];

pub struct Page {
    pub name: String,
    pub section: String,
    pub translated: bool,
    /// What it is a translation of.
    pub original: Option<Box<Page>>,
    path: PathBuf,
    root: PathBuf,
}

/// In the order of `names`. An empty list of names or sections stands for all.
pub fn find(names: &[&str], sections: &[&str], locale: Option<&str>) -> Result<Vec<Page>> {
    let roots = roots()?;
    let languages = languages(&locale.map_or_else(users_locale, str::to_owned))?;
    let translated =
        languages.iter().flat_map(|language| roots.iter().map(move |root| (root.join(language), true)));
    let mut found = BTreeMap::<_, Page>::new();
    for (root, translated) in translated.chain(roots.iter().map(|root| (root.clone(), false))) {
        for page in pages_in(&root, translated) {
            let place =
                if names.is_empty() { Some(0) } else { names.iter().position(|&name| name == page.name) };
            // In 1ssl, `cmp` and `ts` are OpenSSL's subcommands, and not the tools that were named.
            let is_subcommand = page.section.ends_with("ssl") && !page.name.starts_with("openssl");
            let is_in = |wanted: &&str| {
                page.section == *wanted
                    || (page.section.starts_with(wanted) && (names.is_empty() || !is_subcommand))
            };
            let in_section = sections.is_empty() || sections.iter().any(is_in);
            if let Some(place) = place.filter(|_| in_section) {
                match found.entry((place, page.section.clone(), page.name.clone())) {
                    Entry::Vacant(entry) => _ = entry.insert(page),
                    Entry::Occupied(mut entry) if entry.get().translated && !translated => {
                        _ = entry.get_mut().original.get_or_insert(Box::new(page))
                    }
                    Entry::Occupied(_) => {}
                }
            }
        }
    }
    Ok(found.into_values().collect())
}

impl Page {
    pub fn render(&self) -> Option<String> {
        let mut man = tools::man();
        // A page that only includes another names it from the root.
        man.arg(&self.path).current_dir(&self.root);
        man.envs([("MANWIDTH", WIDTH), ("MANPAGER", "cat"), ("LC_ALL", UTF8_LOCALE), ("GROFF_NO_SGR", "1")]);
        man.env("MANOPT", "--no-hyphenation --no-justification").env_remove("MAN_KEEP_FORMATTING");
        let output = man.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn roots() -> Result<Vec<PathBuf>> {
    if which::which("man").is_err() {
        return Err(Error::unavailable("There is no `man` on the PATH. Install man-db or mandoc."));
    }
    let path = tools::manpath().filter(|path| !path.is_empty()).or_else(|| std::env::var("MANPATH").ok());
    let path = path.unwrap_or_else(|| "/usr/local/share/man:/usr/share/man".to_owned());
    Ok(std::env::split_paths(&path).filter_map(|root| root.canonicalize().ok()).collect())
}

fn users_locale() -> String {
    let variables = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    variables.into_iter().find(|value| !value.is_empty()).filter(|value| is_locale(value)).unwrap_or_default()
}

/// The folders that may hold a locale's pages, the most exact first: `ja_JP.UTF-8`, `ja_JP`, `ja.UTF-8`, `ja`.
fn languages(locale: &str) -> Result<Vec<String>> {
    if locale.is_empty() {
        return Ok(Vec::new());
    }
    if !is_locale(locale) {
        return Err(Error::bad_input(format!(
            "{locale:?} is not a locale. Give one such as ja, en or ja_JP.UTF-8."
        )));
    }
    let region = locale.split(['.', '@']).next().unwrap_or(locale).replace('-', "_");
    let language = region.split('_').next().unwrap_or(&region).to_lowercase();
    Ok(vec![locale.to_owned(), region, format!("{language}.UTF-8"), language])
}

fn is_locale(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c))
}

fn pages_in(root: &Path, translated: bool) -> impl Iterator<Item = Page> {
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let sections = entries(root).filter(|entry| entry.file_name().to_string_lossy().starts_with("man"));
    sections.flat_map(move |section| entries(&section.path())).filter_map(move |entry| {
        let file = entry.file_name().into_string().ok()?;
        let plain = COMPRESSIONS.iter().find_map(|suffix| file.strip_suffix(suffix)).unwrap_or(&file);
        let (name, section) = plain.rsplit_once('.')?;
        let (name, section, path) = (name.to_owned(), section.to_owned(), entry.path());
        path.is_file().then(|| Page {
            name,
            section,
            translated,
            original: None,
            path,
            root: root.to_owned(),
        })
    })
}
