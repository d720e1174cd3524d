//! A copy of the working folder in a container that has no mount, compared at the end with an untouched twin.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Change, Form, Kind, Stamps, Survey, stamp};
use crate::error::{Error, Result};
use crate::target::Sandbox;
use crate::target::container::{Container, Running};
use crate::target::scratch::Scratch;
use crate::text;

const INSPECT: &str = include_str!("../scripts/inspect.bash");
/// A file that was touched and is larger than this counts as modified.
const MAX_COMPARED_BYTES: u64 = 16 << 20;
/// New files are fetched only to be shown, the shallowest first.
const MAX_NEW_FILES: usize = 200;
const MAX_NEW_BYTES: u64 = 256 << 10;

pub struct Copy {
    container: Option<Container>,
    running: Running,
    /// Takes the files that are fetched.
    scratch: Scratch,
    first: Option<Stamps>,
    unrouted: u64,
}

#[derive(Hash)]
struct Entry {
    mode: u32,
    size: u64,
    owner: String,
    /// Its inode and the time of its last change.
    version: String,
}

type Entries = BTreeMap<PathBuf, Entry>;

impl Copy {
    pub async fn start(sandbox: &Sandbox, progress: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        let scratch = Scratch::create(&std::env::temp_dir(), "mdstep-rehearsal-").map_err(no_room)?;
        let container = Container::start_with_copy(sandbox, progress).await?;
        Ok(Self {
            running: container.running(),
            container: Some(container),
            scratch,
            first: None,
            unrouted: 0,
        })
    }

    pub fn running(&self) -> Running {
        self.running.clone()
    }

    pub async fn survey(&mut self) -> Result<Survey> {
        let listed = self.running.differences().await?;
        let (odd, paths): (Vec<&str>, Vec<&str>) =
            listed.lines().partition(|line| line.get(1..3) != Some(" /"));
        let paths: Vec<&Path> = paths.iter().map(|line| Path::new(&line[2..])).collect();
        let (unrouted, entries) = inspect(&self.running, "entries", &paths).await?;
        let stamp_of =
            |entry: &Entry| if entry.is_folder() { stamp((entry.mode, &entry.owner)) } else { stamp(entry) };
        let stamps: Stamps =
            paths.iter().map(|&path| (path.to_owned(), entries.get(path).map_or(0, stamp_of))).collect();
        self.first.get_or_insert_with(|| stamps.clone());
        let mut gaps = Vec::new();
        if std::mem::replace(&mut self.unrouted, unrouted) < unrouted && !self.running.sandbox.network {
            gaps.push("it tried to reach the network, which is off unless you pass --network".to_owned());
        }
        gaps.extend(
            odd.first().map(|_| "a file's name holds a line break, so the engine cannot list it".to_owned()),
        );
        Ok(Survey { stamps, gaps })
    }

    pub async fn changes(&mut self) -> Result<Vec<Change>> {
        let now = self.survey().await?.stamps;
        let first = self.first.take().unwrap_or_default();
        let touched: BTreeSet<&Path> = now
            .keys()
            .chain(first.keys())
            .filter(|path| now.get(*path) != first.get(*path))
            .map(PathBuf::as_path)
            .collect();
        let mut changes = Ok(Vec::new());
        if !touched.is_empty() {
            let twin = Container::start_with_copy(&self.running.sandbox, &|_| {}).await?;
            changes = self.compare(&twin.running(), &Vec::from_iter(touched)).await;
            twin.remove().await;
        }
        if let Some(container) = self.container.take() {
            container.remove().await;
        }
        changes
    }

    async fn compare(&self, twin: &Running, touched: &[&Path]) -> Result<Vec<Change>> {
        let ((_, mut old), (_, new)) =
            tokio::try_join!(inspect(twin, "entries", touched), inspect(&self.running, "entries", touched))?;
        let counterpart = |entry: &Entry, other: Option<&Entry>| {
            other.is_some_and(|other| other.is_folder() == entry.is_folder())
        };
        let gone: Vec<&Path> = old
            .iter()
            .filter(|(path, entry)| !counterpart(entry, new.get(*path)))
            .map(|(path, _)| path.as_path())
            .collect();
        let (_, deleted) = inspect(twin, "trees", &gone).await?;
        old.retain(|path, _| !deleted.contains_key(path));
        let (kept, created): (Entries, Entries) =
            new.into_iter().partition(|(path, _)| old.contains_key(path));

        let is_compared =
            |entry: &Entry| entry.is_link() || entry.is_file() && entry.size <= MAX_COMPARED_BYTES;
        let mut shown: Vec<&PathBuf> = created
            .iter()
            .filter(|(_, entry)| entry.is_file() && entry.size <= MAX_NEW_BYTES)
            .map(|(path, _)| path)
            .collect();
        shown.sort_by_key(|path| path.iter().count());
        let links = created.iter().filter(|(_, entry)| entry.is_link());
        let wanted = kept.iter().filter(|(_, entry)| is_compared(entry)).chain(links).map(|(path, _)| path);
        let after =
            fetch(&self.running, wanted.chain(shown.into_iter().take(MAX_NEW_FILES)).collect()).await?;
        let deleted_links = deleted.iter().filter(|(_, entry)| entry.is_link());
        let wanted =
            old.iter().filter(|(_, entry)| is_compared(entry)).chain(deleted_links).map(|(path, _)| path);
        let before = fetch(twin, wanted.collect()).await?;

        let mut changes = Vec::new();
        let mut wholes = BTreeSet::new();
        for (kind, entries, contents) in
            [(Kind::Deleted, &deleted, &before), (Kind::Created, &created, &after)]
        {
            let parents: BTreeSet<&Path> = entries.keys().filter_map(|path| path.parent()).collect();
            wholes.extend(
                parents
                    .iter()
                    .filter(|path| entries.contains_key(**path))
                    .map(|&path| (kind, path.to_owned())),
            );
            for (path, entry) in entries.iter().filter(|(path, _)| !parents.contains(path.as_path())) {
                let after = self.keep(entry, contents.get(path).filter(|_| kind == Kind::Created))?;
                changes.push(Change { after, ..entry.change(path, kind, contents.get(path)) });
            }
        }
        for (path, new, old) in kept.iter().filter_map(|(path, new)| Some((path, new, old.get(path)?))) {
            let is_same = (!new.is_file() && !new.is_link())
                || after.get(path).is_some_and(|bytes| before.get(path) == Some(bytes));
            if !is_same || (new.mode, &new.owner) != (old.mode, &old.owner) {
                changes.push(Change {
                    modes: Some((old.mode & 0o7777, new.mode & 0o7777)).filter(|(old, new)| old != new),
                    new_owner: new.owner != old.owner,
                    before: self.keep(old, before.get(path))?,
                    after: self.keep(new, after.get(path))?,
                    ..new.change(path, Kind::Modified, after.get(path))
                });
            }
        }
        Change::mark_wholes(&mut changes, &wholes);
        Ok(changes)
    }

    /// Saves a file's contents under a name of ours, as one from the container cannot be trusted.
    fn keep(&self, entry: &Entry, contents: Option<&Vec<u8>>) -> Result<Option<PathBuf>> {
        let Some(contents) = contents.filter(|_| entry.is_file()) else { return Ok(None) };
        let path = self.scratch.path().join(text::sha256(contents));
        std::fs::write(&path, contents).map_err(no_room)?;
        Ok(Some(path))
    }
}

impl Entry {
    /// From a line such as `81a4 12 0:0 77 2025-01-01 10:00:00.5 +0000 /path`.
    fn parse(line: &str) -> Option<(PathBuf, Self)> {
        let (facts, path) = line.split_at(line.find('/')?);
        let [mode, size, owner, version] = facts.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
        let (mode, size) = (u32::from_str_radix(mode, 16).ok()?, size.parse().ok()?);
        Some((path.into(), Self { mode, size, owner: owner.to_owned(), version: version.to_owned() }))
    }

    fn is_folder(&self) -> bool {
        self.mode >> 12 == 0o04
    }

    fn is_file(&self) -> bool {
        self.mode >> 12 == 0o10
    }

    fn is_link(&self) -> bool {
        self.mode >> 12 == 0o12
    }

    fn change(&self, path: &Path, kind: Kind, contents: Option<&Vec<u8>>) -> Change {
        let form = match contents {
            Some(target) if self.is_link() => Form::Link(OsStr::from_bytes(target).into()),
            _ if self.is_folder() => Form::Folder,
            _ => Form::File,
        };
        Change::new(path, kind, form, if self.is_file() { self.size } else { 0 })
    }
}

/// The number of connections that found no route, and those of `paths` that exist.
async fn inspect(container: &Running, job: &str, paths: &[&Path]) -> Result<(u64, Entries)> {
    let output = container.script(INSPECT, &[job], &listed(paths)).await?;
    let output = String::from_utf8_lossy(&output);
    let mut lines = output.lines();
    let unrouted = lines.next().and_then(|count| count.parse().ok()).unwrap_or_default();
    Ok((unrouted, lines.filter_map(Entry::parse).collect()))
}

/// Files' contents, and links' targets.
async fn fetch(container: &Running, paths: Vec<&PathBuf>) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let separator = format!("<{:016x}>", getrandom::u64().unwrap_or_default());
    let arguments = ["contents", &separator, &MAX_COMPARED_BYTES.to_string()];
    let output = container.script(INSPECT, &arguments, &listed(&paths)).await?;
    let mut start = 0;
    let parts = memchr::memmem::find_iter(&output, &separator)
        .map(|end| output[std::mem::replace(&mut start, end + separator.len())..end].to_vec());
    Ok(paths.into_iter().cloned().zip(parts).collect())
}

fn listed(paths: &[impl AsRef<Path>]) -> Vec<u8> {
    paths.iter().flat_map(|path| [path.as_ref().as_os_str().as_bytes(), b"\0"].concat()).collect()
}

fn no_room(error: std::io::Error) -> Error {
    Error::unavailable(format!("Cannot write to the temporary folder: {error}. Make room, or set TMPDIR."))
}
