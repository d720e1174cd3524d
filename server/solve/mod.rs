//! One-liners that are run and checked before they are offered.
//!
//! The [`planner`] picks approaches, each [`worker`] tries one, the [`judge`] checks every run, and the [`selector`]
//! picks the answer.

mod approval;
mod attempt;
mod author;
pub mod disclosure;
mod judge;
mod ledger;
mod planner;
mod problem;
pub mod replay;
mod report;
mod runner;
mod selection;
pub mod selector;
mod step;
mod worker;

use std::path::Path;
use std::time::Duration;

pub use attempt::Attempt;
pub use problem::{MAX_SAMPLE_BYTES, Problem};
pub use report::Report;
pub use runner::RunnerKind;
pub use selection::{problem_at, problem_span};
pub use step::solve_as_step;

use self::author::Author;
use self::ledger::Ledger;
use self::replay::Replay;
use self::runner::Runner;
use self::worker::Worker;
use crate::config::Settings;
use crate::error::Result;
use crate::front::{SharedFront, narration};
use crate::knowledge::{self, Library};

#[derive(Debug, Clone)]
pub struct Options {
    pub parallelism: usize,
    /// For each worker.
    pub max_attempts: usize,
    pub time_budget: Option<Duration>,
    /// By default the first sandbox that works.
    pub runner: Option<RunnerKind>,
    /// Approves candidates for the `local` runner.
    pub yes: bool,
    pub knowledge: knowledge::Mode,
    pub knowledge_files: knowledge::Files,
    /// Takes the place of a model.
    pub replay: Option<Replay>,
}

/// What the planner and the workers share.
struct Bench<'a> {
    problem: &'a Problem,
    options: &'a Options,
    author: Author,
    runner: Runner,
    library: Option<Library>,
    ledger: &'a Ledger,
}

impl Options {
    pub fn of(settings: &Settings) -> Self {
        Self {
            parallelism: settings.solve_parallelism,
            max_attempts: settings.solve_max_attempts,
            time_budget: settings.solve_time_budget,
            runner: None,
            yes: false,
            knowledge: settings.knowledge,
            knowledge_files: knowledge::Files::default(),
            replay: None,
        }
    }
}

/// Dropping the future ends every candidate. The report may hold no answer.
pub async fn solve(
    problem: &Problem,
    options: &Options,
    folder: &Path,
    settings: &Settings,
    front: &SharedFront,
) -> Result<Report> {
    problem.validate()?;
    let masker = settings.masker();
    let author = Author::new(options.replay.clone(), settings, masker.clone())?;
    let ledger = Ledger::open(problem, settings, masker, front.clone());
    let search = async {
        let runner = Runner::start(options, folder, settings, front).await?;
        let library = open_library(options, settings, front).await?;
        work(&Bench { problem, options, author, runner, library, ledger: &ledger }).await
    };
    let bounded = tokio::time::timeout(options.time_budget.unwrap_or(Duration::MAX), search);
    let ending = front.working("Solving", bounded).await;
    let out_of_time = ending.is_err();
    ledger.close(ending.unwrap_or(Ok(())), problem, out_of_time)
}

async fn work(bench: &Bench<'_>) -> Result<()> {
    let approaches = planner::plan(bench).await?;
    let workers = (1..).zip(approaches).map(|(number, approach)| Worker::new(bench, number, approach).work());
    futures_util::future::try_join_all(workers).await.map(drop)
}

async fn open_library(
    options: &Options,
    settings: &Settings,
    front: &SharedFront,
) -> Result<Option<Library>> {
    if options.knowledge == knowledge::Mode::Off {
        return Ok(None);
    }
    Library::open(&options.knowledge_files, settings, narration(front)).await.map(Some)
}
