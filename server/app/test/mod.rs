//! `mdstep test`: runs many guides, each in a throwaway copy of its project, and goes on after a failure.

mod checkout;
mod outcome;
mod trial;
mod update;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::StreamExt;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;

pub use outcome::{Tested, Verdict, exit_code, tally};

use self::trial::Trial;
use super::{guides_under, report};
use crate::config::Sources;
use crate::document::Encoding;
use crate::error::{Error, Result};
use crate::files;
use crate::front::SharedFront;
use crate::run::report::Format;
use crate::run::{RunOptions, Selection};

pub struct Test {
    /// Files and folders.
    pub paths: Vec<PathBuf>,
    /// Patterns as in `.gitignore`, from the current folder.
    pub exclude: Vec<String>,
    /// Each guide is tested on each. With none, the settings decide.
    pub images: Vec<String>,
    /// `None` for one a core, with guides that may collide run alone.
    pub jobs: Option<usize>,
    pub encoding: Encoding,
    pub update: bool,
    pub report: Option<PathBuf>,
    pub selection: Selection,
    pub options: RunOptions,
    /// Each guide's own folder is filled in.
    pub sources: Sources,
}

/// What the guides of one test share.
struct Shared {
    test: Test,
    excluded: Gitignore,
    /// Held for writing by a guide that runs alone.
    machine: RwLock<()>,
    /// Is told only what was ignored in the settings.
    front: SharedFront,
    cancel: CancellationToken,
}

impl Test {
    /// Calls `each` as guides end, and returns them in the order in which they were found.
    pub async fn perform(
        self,
        front: SharedFront,
        cancel: CancellationToken,
        each: impl Fn(&Tested),
    ) -> Result<Vec<Tested>> {
        if self.update && self.images.len() > 1 {
            return Err(Error::bad_input(
                "--update cannot tell which image's output to keep. Give one --image.",
            ));
        }
        if let Some(path) = &self.report {
            report::check_destination(path)?;
            // An older report must not stand in for a test that is killed.
            let mut unfinished = Tested { path: "mdstep test".into(), ..Tested::default() };
            unfinished.fail(Verdict::NotRun, 1, "The test did not finish.".to_owned());
            path.metadata()
                .map_or(true, |found| found.is_file())
                .then(|| write_report(path, &[unfinished]))
                .transpose()?;
        }
        let jobs = self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let (excluded, cases) = (matcher(&self.exclude)?, self.cases());
        let shared = Arc::new(Shared { test: self, excluded, machine: RwLock::new(()), front, cancel });
        let start = |(number, case)| {
            let shared = Arc::clone(&shared);
            tokio::spawn(async move { (number, Trial::perform(&shared, case).await) })
        };
        let wanted = cases.into_iter().enumerate().take_while(|_| !shared.cancel.is_cancelled());
        let mut running = futures_util::stream::iter(wanted).map(start).buffer_unordered(jobs.max(1));
        let mut all = Vec::new();
        while let Some(ended) = running.next().await {
            let (number, tested) =
                ended.map_err(|error| Error::unavailable(format!("A guide's test broke off: {error}.")))?;
            each(&tested);
            all.push((number, tested));
        }
        if shared.cancel.is_cancelled() {
            return Err(Error::interrupted());
        }
        all.sort_by_key(|(number, _)| *number);
        let all: Vec<Tested> = all.into_iter().map(|(_, tested)| tested).collect();
        shared.test.report.iter().try_for_each(|path| write_report(path, &all))?;
        Ok(all)
    }

    /// Each page once, on each image.
    fn cases(&self) -> Vec<Case> {
        let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut seen: HashSet<PathBuf> = self.report.iter().map(|path| identity(path)).collect();
        let images: Vec<Option<&String>> =
            if self.images.is_empty() { vec![None] } else { self.images.iter().map(Some).collect() };
        let mut cases = Vec::new();
        for named in &self.paths {
            for page in guides_under(std::slice::from_ref(named)) {
                if page.as_ref().map_or(true, |path| seen.insert(identity(path))) {
                    cases.extend(images.iter().map(|image| Case {
                        page: page.clone(),
                        named: named.clone(),
                        image: image.cloned(),
                    }));
                }
            }
        }
        cases
    }
}

struct Case {
    page: Result<PathBuf>,
    /// The file or folder that it was found by.
    named: PathBuf,
    image: Option<String>,
}

fn matcher(patterns: &[String]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new("");
    let failed = |error: ignore::Error| {
        Error::bad_input(format!("--exclude takes a pattern as in .gitignore: {error}."))
    };
    for pattern in patterns {
        builder.add_line(None, from_here(Path::new(pattern)).to_str().unwrap_or(pattern)).map_err(failed)?;
    }
    builder.build().map_err(failed)
}

/// A path as patterns see it: from the current folder if it lies there, and else from the root.
fn from_here(path: &Path) -> &Path {
    let starts = [std::env::current_dir().unwrap_or_else(|_| ".".into()), ".".into(), "/".into()];
    starts.iter().find_map(|start| path.strip_prefix(start).ok()).unwrap_or(path)
}

fn write_report(path: &Path, all: &[Tested]) -> Result<()> {
    files::save(path, outcome::render(Format::of(path)?, all).as_bytes())
        .map_err(|error| Error::unavailable(format!("Cannot write {}: {error}.", path.display())))
}
