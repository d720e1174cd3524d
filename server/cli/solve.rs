//! `mdstep solve`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::value_parser;

use super::flags::{Globals, KnowledgeFlags, Overrides, SandboxFlags, given, name_of};
use super::terminal::{self, Terminal};
use super::{input, output};
use crate::audit::Risk;
use crate::config::Settings;
use crate::error::{Error, Exit, Result};
use crate::front::SharedFront;
use crate::solve::replay::Replay;
use crate::solve::{self, MAX_SAMPLE_BYTES, Options, Problem, RunnerKind};
use crate::store::files::{self, Limit};

const MOCK: &str = "mock";
/// Even under a tiny budget, an ordinary file is not blamed for being slow.
const MIN_READING_TIME: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// What the command should do
    #[arg(required = true)]
    problem: Vec<String>,
    /// Each candidate's standard input; - for mdstep's own
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The output that a candidate must print
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,

    /// How many workers try different approaches [default: 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=32))]
    parallelism: Option<u8>,
    /// How many candidates each worker may try [default: 3]
    #[arg(long, alias = "max-iter", value_name = "N", value_parser = value_parser!(u8).range(1..=32))]
    max_attempts: Option<u8>,
    /// Stop after this many milliseconds (or 30s, 2m) with the best so far
    #[arg(long, value_name = "MS", value_parser = parse_budget)]
    time_budget: Option<Duration>,
    /// The time limit for one candidate [default: 15]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<String>,

    /// openai, openrouter, gemini, ollama, or mock to replay --mock-file
    #[arg(long, visible_alias = "provider", value_name = "NAME")]
    engine: Option<String>,
    /// The provider's name for the model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Candidates for --engine mock: one command a line, or JSON
    #[arg(long, value_name = "FILE")]
    mock_file: Option<PathBuf>,

    /// Where candidates run [default: Docker, or else another sandbox]
    #[arg(long, alias = "sandbox", value_name = "NAME")]
    runner: Option<RunnerKind>,
    #[command(flatten)]
    sandbox: SandboxFlags,
    /// A JSON policy that replaces what the solve profile adds to the base rules
    #[arg(long, value_name = "FILE")]
    command_policy: Option<PathBuf>,
    /// With --runner local, run candidates without asking
    #[arg(long, short)]
    yes: bool,
    /// Refuse candidates above this risk [default: high in a sandbox, medium with --yes]
    #[arg(long, value_name = "LEVEL")]
    max_risk: Option<Risk>,

    #[command(flatten)]
    knowledge: KnowledgeFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let files = [&args.input, &args.expect, &args.mock_file];
    if files.iter().filter(|file| file.as_deref() == Some(Path::new("-"))).count() > 1 {
        return Err(Error::bad_input(
            "Standard input can be read only once. Give - to one flag, and files to the others.",
        ));
    }
    let (started, folder) = (Instant::now(), input::current_folder()?);
    let settings = globals.settings(&folder, args.overrides())?;
    let (problem, mut options) = read_in_time(args, settings.clone()).await?;
    options.time_budget = options.time_budget.map(|budget| budget.saturating_sub(started.elapsed()));
    let front: SharedFront = Terminal::new();
    let report = terminal::cancellable(solve::solve(&problem, &options, &folder, &settings, &front)).await?;
    output::note(&report.evidence());
    if let Some(answer) = report.answer() {
        output::print(&format!("{}\n", answer.command))?;
    }
    Ok(report.exit().code())
}

/// A pipe can keep any of the files waiting, and the budget covers that too.
async fn read_in_time(args: Args, settings: Settings) -> Result<(Problem, Options)> {
    let budget = settings.solve_time_budget.unwrap_or(Duration::MAX).max(MIN_READING_TIME);
    let reading = tokio::task::spawn_blocking(move || Ok((args.problem()?, args.options(&settings)?)));
    let late = "The time budget ran out before the input ended. Close the input, or raise --time-budget.";
    let read = tokio::time::timeout(budget, reading).await.map_err(|_| Error::new(Exit::Timeout, late))?;
    read.map_err(|error| Error::unavailable(format!("Cannot read the input: {error}.")))?
}

impl Args {
    fn problem(&self) -> Result<Problem> {
        let expected_file = self.expect.as_deref().filter(|path| path.is_file()).and_then(Path::file_name);
        Ok(Problem {
            text: self.problem.join(" "),
            input: self.input.as_deref().map(read).transpose()?,
            expected: self.expect.as_deref().map(read).transpose()?,
            expected_file: expected_file.map(|name| name.to_string_lossy().into_owned()),
        })
    }

    fn options(&self, settings: &Settings) -> Result<Options> {
        Ok(Options {
            runner: self.runner,
            yes: self.yes,
            knowledge_files: self.knowledge.files(settings),
            replay: self.replay()?,
            ..Options::of(settings)
        })
    }

    fn replay(&self) -> Result<Option<Replay>> {
        let advice = "Write one command on each line.";
        match (&self.mock_file, self.provider(), &self.engine) {
            (Some(path), None, _) => Replay::parse(&read(path)?)
                .map(Some)
                .map_err(|problem| Error::bad_input(format!("{} {problem}. {advice}", path.display()))),
            (Some(_), Some(_), _) => {
                Err(Error::bad_input("--mock-file is for --engine mock. Leave one of them out."))
            }
            (None, None, Some(_)) => {
                Err(Error::bad_input(format!("--engine mock needs --mock-file FILE to replay. {advice}")))
            }
            (None, ..) => Ok(None),
        }
    }

    fn provider(&self) -> Option<&String> {
        self.engine.as_ref().filter(|engine| !engine.trim().eq_ignore_ascii_case(MOCK))
    }

    fn overrides(&self) -> Overrides {
        let own = given([
            ("LLM_PROVIDER", self.provider().cloned()),
            ("LLM_MODEL", self.model.clone()),
            ("STEP_TIMEOUT", self.timeout.clone()),
            ("SOLVE_PARALLELISM", self.parallelism.map(|count| count.to_string())),
            ("SOLVE_MAX_ATTEMPTS", self.max_attempts.map(|count| count.to_string())),
            ("SOLVE_TIME_BUDGET", self.time_budget.map(|time| humantime::format_duration(time).to_string())),
            ("MAX_RISK", name_of(self.max_risk)),
            ("COMMAND_POLICY", self.command_policy.as_ref().map(|path| path.to_string_lossy().into_owned())),
        ]);
        [own, self.sandbox.overrides(), self.knowledge.overrides()].concat()
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = Limit { bytes: MAX_SAMPLE_BYTES, remedy: "Use a sample." };
    if path == Path::new("-") {
        files::read_from(Ok(std::io::stdin()), path, limit)
    } else {
        files::read(path, limit)
    }
}

fn parse_budget(text: &str) -> Result<Duration, &'static str> {
    let budget = text.trim().parse().map(Duration::from_millis).or_else(|_| humantime::parse_duration(text));
    budget.ok().filter(|budget| !budget.is_zero()).ok_or("give milliseconds above 0, or a time such as 30s")
}
