//! Names the packages that a rehearsal installed or removed, from the records that their managers keep.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::target::replica::{Change, Kind};

/// Lists of every installed package: the path, the manager, and the fields that hold a name and a version.
const DATABASES: [(&str, &str, &str, &str); 3] = [
    ("/var/lib/dpkg/status", "apt", "Package: ", "Version: "),
    ("/lib/apk/db/installed", "apk", "P:", "V:"),
    ("/usr/lib/apk/db/installed", "apk", "P:", "V:"),
];
const MAX_RECORD_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(super) struct Package {
    pub removed: bool,
    pub manager: &'static str,
    pub name: String,
    pub version: String,
}

pub(super) fn find(changes: &[Change]) -> Vec<Package> {
    let mut found = BTreeSet::new();
    for change in changes {
        found.extend(in_database(change).or_else(|| in_dnf_log(change)).into_iter().flatten());
        found.extend(by_name(change));
    }
    // An upgrade removes one version and installs another.
    let installed: BTreeSet<_> =
        found.iter().filter(|new| !new.removed).map(|new| (new.manager, new.name.clone())).collect();
    found
        .into_iter()
        .filter(|old| !old.removed || !installed.contains(&(old.manager, old.name.clone())))
        .collect()
}

fn in_database(change: &Change) -> Option<Vec<Package>> {
    let &(_, manager, name, version) = DATABASES.iter().find(|(path, ..)| change.path == Path::new(path))?;
    let list = |text: &str| -> BTreeMap<String, String> {
        let present = text
            .split("\n\n")
            .filter(|record| field(record, "Status: ").is_none_or(|status| status.ends_with(" installed")));
        present
            .filter_map(|record| Some((field(record, name)?.to_owned(), field(record, version)?.to_owned())))
            .collect()
    };
    let (old, new) = (list(&read(&change.before).unwrap_or_default()), list(&read(&change.after)?));
    let only_in = |these: &BTreeMap<String, String>, those: &BTreeMap<String, String>, removed| {
        let differing = these.iter().filter(|(name, version)| those.get(*name) != Some(version));
        differing
            .map(|(name, version)| Package { removed, manager, name: name.clone(), version: version.clone() })
            .collect::<Vec<_>>()
    };
    Some([only_in(&new, &old, false), only_in(&old, &new, true)].concat())
}

/// RPM's own database is binary.
fn in_dnf_log(change: &Change) -> Option<Vec<Package>> {
    let log = read(&change.after.clone().filter(|_| change.path == Path::new("/var/log/dnf.rpm.log")))?;
    let added = log.strip_prefix(&read(&change.before).unwrap_or_default()).unwrap_or(&log);
    let package = |line: &str| {
        let (verb, label) = line.split_once(" SUBDEBUG ")?.1.split_once(": ")?;
        let (name, version) = split_last(label, 2)?;
        let is_known = matches!(verb, "Installed" | "Upgrade" | "Erase");
        is_known.then(|| Package {
            removed: verb == "Erase",
            manager: "dnf",
            name: name.to_owned(),
            version: version.to_owned(),
        })
    };
    Some(added.lines().filter_map(package).collect())
}

/// Most managers keep a file or a folder for each package, named after it.
fn by_name(change: &Change) -> Option<Package> {
    let parts: Vec<&str> =
        change.path.to_str().filter(|_| change.kind != Kind::Modified)?.rsplit('/').collect();
    let manifest = || serde_json::from_str::<serde_json::Value>(&read(&change.after)?).ok();
    let owned = |(name, version): (&str, &str)| (name.to_owned(), version.to_owned());
    let (manager, (name, version)) = match parts[..] {
        ["METADATA", folder, "site-packages" | "dist-packages", ..] => {
            ("pip", owned(split_last(folder.strip_suffix(".dist-info")?, 1)?))
        }
        ["package.json", _, "node_modules", ..] | ["package.json", _, _, "node_modules", ..] => {
            let name = change.path.parent()?.to_str()?.rsplit_once("node_modules/")?.1;
            let version = manifest().and_then(|manifest| Some(manifest["version"].as_str()?.to_owned()));
            (name.contains('/') == name.starts_with('@'))
                .then(|| ("npm", (name.to_owned(), version.unwrap_or_default())))?
        }
        [file, "specifications", ..] => ("gem", owned(split_last(file.strip_suffix(".gemspec")?, 1)?)),
        [file, "conda-meta", ..] => ("conda", owned(split_last(file.strip_suffix(".json")?, 2)?)),
        ["desc", folder, "local", "pacman", ..] => ("pacman", owned(split_last(folder, 2)?)),
        ["INSTALL_RECEIPT.json", version, name, "Cellar", ..] => ("brew", owned((name, version))),
        _ => return None,
    };
    Some(Package { removed: change.kind == Kind::Deleted, manager, name, version })
}

/// A name, and the last `count` of a label's hyphenated parts.
fn split_last(label: &str, count: usize) -> Option<(&str, &str)> {
    let (at, _) = label.rmatch_indices('-').nth(count - 1)?;
    Some((&label[..at], &label[at + 1..]))
}

fn field<'a>(record: &'a str, name: &str) -> Option<&'a str> {
    record.lines().find_map(|line| line.strip_prefix(name))
}

fn read(file: &Option<PathBuf>) -> Option<String> {
    let file =
        file.as_ref().filter(|file| file.metadata().is_ok_and(|found| found.len() <= MAX_RECORD_BYTES))?;
    std::fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}
