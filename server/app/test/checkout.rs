//! A throwaway copy of a guide's project, as a fresh clone would have it, and an empty home.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::target::Scratch;

pub(super) struct Checkout {
    scratch: Scratch,
    /// The copy of the project, and of the guide's folder in it.
    pub root: PathBuf,
    pub folder: PathBuf,
    pub home: PathBuf,
}

impl Checkout {
    /// `named` is the path that led to `guide`. A sandbox cannot see the original, so it must be `self_contained`.
    pub fn of(guide: &Path, named: &Path, self_contained: bool) -> io::Result<Self> {
        let folder =
            std::path::absolute(guide)?.parent().ok_or(io::ErrorKind::InvalidInput)?.canonicalize()?;
        let project = project_of(&folder, &named.canonicalize()?);
        let scratch = Scratch::create(&std::env::temp_dir().canonicalize()?, "mdstep-test-")?;
        let root = scratch.path().join("work").join(project.file_name().unwrap_or("project".as_ref()));
        let (home, way) =
            (scratch.path().join("home"), folder.strip_prefix(&project).unwrap_or(Path::new("")));
        let checkout = Self { folder: root.join(way).components().collect(), scratch, root, home };
        fs::create_dir_all(&checkout.folder)?;
        fs::create_dir(&checkout.home)?;
        checkout.copy_files(&project)?;
        // A guide that git ignores still needs the files beside it.
        if guide.file_name().is_none_or(|name| checkout.folder.join(name).symlink_metadata().is_err()) {
            checkout.copy(WalkBuilder::new(&folder).standard_filters(false), &project, &checkout.root)?;
        }
        if !is_too_wide(&project) {
            checkout.copy_repository(&project.join(".git"), self_contained)?;
        }
        Ok(checkout)
    }

    /// The folder that holds the copy and the home. Its name differs from run to run.
    pub fn base(&self) -> &Path {
        self.scratch.path()
    }

    fn copy_files(&self, project: &Path) -> io::Result<()> {
        let mut walk = WalkBuilder::new(project);
        walk.require_git(false).ignore(false).parents(false).hidden(is_too_wide(project));
        walk.max_depth(is_too_wide(project).then_some(1));
        self.copy(&mut walk, project, &self.root)
    }

    /// A worktree's `.git` only points at the real repository, which a step's `git commit` must not reach.
    fn copy_repository(&self, git: &Path, self_contained: bool) -> io::Result<()> {
        let pointed = |file: &Path, prefix: &str| {
            file.parent()?
                .join(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim_end())
                .canonicalize()
                .ok()
        };
        let Some(own) = pointed(git, "gitdir: ").or(git.is_dir().then(|| git.to_owned())) else {
            return Ok(());
        };
        let (common, copy) =
            (pointed(&own.join("commondir"), "").unwrap_or(own.clone()), self.root.join(".git"));
        fs::create_dir_all(copy.join("objects/info"))?;
        for entry in fs::read_dir(&common)? {
            let name = entry?.file_name();
            if name != "worktrees" && name != "lfs" && (self_contained || name != "objects") {
                self.copy(WalkBuilder::new(common.join(name)).standard_filters(false), &common, &copy)?;
            }
        }
        for name in ["HEAD", "index"].into_iter().filter(|name| own != common && own.join(name).exists()) {
            fs::copy(own.join(name), copy.join(name))?;
        }
        if let Ok(config) = fs::read_to_string(copy.join("config")) {
            let points_back =
                |line: &&str| matches!(line.split('=').next().map(str::trim), Some("worktree" | "bare"));
            fs::write(
                copy.join("config"),
                config.split_inclusive('\n').filter(|line| !points_back(line)).collect::<String>(),
            )?;
        }
        if !self_contained {
            // git reads the objects that it lacks from there, and never writes there.
            fs::write(
                copy.join("objects/info/alternates"),
                common.join("objects").as_os_str().as_encoded_bytes(),
            )?;
        }
        Ok(())
    }

    /// Copies what `walk` finds under `from` to the same place under `to`.
    fn copy(&self, walk: &mut WalkBuilder, from: &Path, to: &Path) -> io::Result<()> {
        let is_wanted = |entry: &ignore::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            name != ".git" && !(name.starts_with("mdstep-test-") && entry.path().join("locked").exists())
        };
        for entry in walk.filter_entry(is_wanted).build() {
            let copied = entry.map_err(|error| error.into_io_error()).and_then(|entry| {
                copy_entry(entry.path(), from, to).map_err(|error| {
                    Some(io::Error::new(error.kind(), format!("{}: {error}", entry.path().display())))
                })
            });
            // What has gone, or is closed to this user, is as much out of a step's reach in the original.
            if let Err(Some(error)) = copied
                && !matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied | io::ErrorKind::AlreadyExists
                )
            {
                return Err(error);
            }
        }
        Ok(())
    }
}

fn copy_entry(path: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let in_copy = |path: &Path| path.strip_prefix(from).ok().map(|way| to.join(way));
    let (copy, metadata) = (in_copy(path).ok_or(io::ErrorKind::InvalidInput)?, path.symlink_metadata()?);
    if metadata.is_dir() {
        fs::create_dir_all(copy)
    } else if metadata.is_symlink() {
        // An absolute link into the project would let a step write to the original.
        let target = fs::read_link(path)?;
        let inside =
            target.is_absolute().then(|| in_copy(&target).or_else(|| in_copy(&target.canonicalize().ok()?)));
        std::os::unix::fs::symlink(inside.flatten().unwrap_or(target), copy)
    } else if metadata.is_file() {
        fs::copy(path, &copy)?;
        // make and its like go by these.
        fs::File::open(copy)?.set_modified(metadata.modified()?)
    } else {
        Ok(())
    }
}

/// The guide's repository, or else the widest of the current folder, the named one and its own.
fn project_of(folder: &Path, named: &Path) -> PathBuf {
    let repository = folder.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    let candidates = [repository, std::env::current_dir().ok(), Some(named.to_owned())];
    let fits = |project: &PathBuf| folder.starts_with(project) && !is_too_wide(project);
    candidates.into_iter().flatten().find(fits).unwrap_or_else(|| folder.to_owned())
}

/// A home or the temporary folder is no project, so only the files directly in it are copied.
fn is_too_wide(folder: &Path) -> bool {
    let wide = [std::env::home_dir(), Some(std::env::temp_dir())].into_iter().flatten();
    wide.filter_map(|wide| wide.canonicalize().ok()).any(|wide| wide == folder) || folder.iter().count() <= 1
}
