//! Paths as text: resolving them, and knowing the folders that must never be wiped.

use super::rules::glob;
use super::unknown::UNKNOWN;

/// Stands for the home folder while `..` is resolved.
const HOME: &str = "/home/~";
const MAX_FOLDER_BYTES: usize = 1024;

const SYSTEM_FOLDERS: &str = "bin boot dev etc home lib lib32 lib64 opt proc root run sbin srv sys usr var Applications Library System Users";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vital {
    Root,
    Home,
    SystemFolder,
}

/// `path` as seen from `folder`, which is empty when unknown, without `.` and `..`.
pub fn resolve(folder: &str, path: &str) -> String {
    let is_anchored = folder.is_empty() || path.starts_with(['/', '~', '$']);
    let mut joined = if is_anchored { path.to_owned() } else { format!("{folder}/{path}") };
    if let Some(rest) = joined.strip_prefix('~') {
        joined = if rest.is_empty() || rest.starts_with('/') {
            format!("{HOME}{rest}")
        } else {
            format!("/home/{rest}")
        };
    }
    let root = if joined.starts_with('/') { "/" } else { "" };
    let mut kept: Vec<&str> = Vec::new();
    for component in joined.split('/').filter(|component| !matches!(*component, "" | ".")) {
        if component != ".." || (root.is_empty() && kept.last().is_none_or(|last| *last == "..")) {
            kept.push(component);
        } else {
            kept.pop();
        }
    }
    let resolved = format!("{root}{}", kept.join("/"));
    match resolved.strip_prefix(HOME) {
        Some(rest) => format!("~{rest}"),
        None if resolved.is_empty() => ".".to_owned(),
        None => resolved,
    }
}

pub fn folder_after(current: &str, target: &str) -> String {
    let folder = resolve(current, target);
    if folder.len() > MAX_FOLDER_BYTES { UNKNOWN.to_owned() } else { folder }
}

/// A resolved path with anyone's home folder written as `~`, and macOS's `/private` left out.
pub fn canonical(path: &str, own_home: Option<&str>) -> String {
    let below =
        |folder: &str| path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let in_home =
        own_home.filter(|home| home.len() > 1).and_then(below).or_else(|| below("/root")).or_else(|| {
            let rest = path.strip_prefix("/home/").or_else(|| path.strip_prefix("/Users/"))?;
            // What `find /home -name …` selects is not itself a home.
            (rest != UNKNOWN).then(|| rest.find('/').map_or("", |at| &rest[at..]))
        });
    match in_home {
        Some(rest) => format!("~{rest}"),
        None => below("/private").filter(|rest| !rest.is_empty()).unwrap_or(path).to_owned(),
    }
}

/// Whether a canonical path is such a folder, or everything in one.
pub fn vital(path: &str) -> Option<Vital> {
    let mut folder = path;
    while let Some((parent, "*" | "**" | "*.*" | "?*")) = folder.rsplit_once('/') {
        folder = parent;
    }
    match folder {
        "" | "/" => Some(Vital::Root),
        "~" => Some(Vital::Home),
        _ => {
            let top = folder.strip_prefix('/')?;
            let class =
                top.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?.1)));
            let top = &class.map_or_else(|| top.to_owned(), |(before, after)| format!("{before}?{after}"));
            SYSTEM_FOLDERS.split(' ').any(|name| glob(top, name)).then_some(Vital::SystemFolder)
        }
    }
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

pub fn is_mktemp_name(path: &str) -> bool {
    path.starts_with('/') && file_name(path).starts_with("tmp.")
}

/// A live value that is empty or a path says more than where it came from.
pub fn is_not_path(value: &str) -> bool {
    !value.is_empty() && !value.starts_with(['/', '~'])
}
