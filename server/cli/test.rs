//! `mdstep test`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::flags::{Globals, PolicyFlags, given, name_of};
use super::output::{self, DIM, GREEN, RED, YELLOW, annotation};
use super::run::StepFlags;
use super::terminal::Terminal;
use crate::app::test::{self, Test, Tested, Verdict};
use crate::audit::Risk;
use crate::config::Engine;
use crate::error::Result;
use crate::text::visible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Markdown files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave out the guides that match, as in .gitignore; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Rewrite the expectations that no longer hold, and show the diff
    #[arg(long)]
    update: bool,
    /// Write one report: JUnit (.xml), JSON (.json) or Markdown (.md)
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// With github, failures are annotations too [default: github in GitHub Actions, or else text]
    #[arg(long)]
    format: Option<Format>,
    /// Run this many guides at once [default: one for each core, and those that may collide alone]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The most that may run [default: medium, or high in a sandbox]
    #[arg(long, value_name = "LEVEL")]
    max_risk: Option<Risk>,
    /// Run in a sandbox
    #[arg(long, value_name = "ENGINE")]
    sandbox: Option<Engine>,
    /// The container image; may be repeated, to test on each [default: ubuntu:24.04]
    #[arg(long, value_name = "NAME")]
    image: Vec<String>,
    /// Let the sandbox use the network
    #[arg(long)]
    network: bool,
    /// Add the flags that keep package managers and pagers from waiting
    #[arg(long)]
    noninteractive: bool,
    #[command(flatten, next_help_heading = "Steps")]
    steps: StepFlags,
    #[command(flatten, next_help_heading = "Policy")]
    policy: PolicyFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Github,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let own = given([
        ("MAX_RISK", name_of(args.max_risk)),
        ("SANDBOX_TYPE", name_of(args.sandbox)),
        ("SANDBOX_NETWORK", args.network.then(|| "true".to_owned())),
    ]);
    let flags = [own, args.steps.overrides(), args.policy.overrides()].concat();
    let in_actions = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
    let annotates = args.format.map_or(in_actions, |format| format == Format::Github);
    let test = Test {
        selection: args.steps.selection(),
        options: crate::run::RunOptions { noninteractive: args.noninteractive, ..args.steps.options(false)? },
        sources: globals.sources(std::path::Path::new("."), flags),
        paths: args.paths,
        exclude: args.exclude,
        images: args.image,
        jobs: args.jobs.map(usize::from),
        encoding: globals.encoding,
        update: args.update,
        report: args.report,
    };
    let show = |tested: &Tested| {
        let annotations = if annotates { annotations(tested) } else { String::new() };
        // A write that fails is reported with the summary's.
        let _ = output::print(&(annotations + &describe(tested)));
    };
    let all = test.perform(Terminal::new(), cancelled_by_signals(), show).await?;
    output::print(&format!("{}.\n", test::tally(&all)))?;
    if !all.iter().any(|tested| tested.verdict.counts()) {
        output::error("No guide was found: no page there has a step to run. Check the paths and --exclude.");
    }
    Ok(test::exit_code(&all))
}

/// The running guides are then stopped, and their copies removed.
fn cancelled_by_signals() -> CancellationToken {
    let cancel = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (cancel, Ok(mut signals)) = (cancel.clone(), signal(kind)) else { continue };
        tokio::spawn(async move { signals.recv().await.inspect(|()| cancel.cancel()) });
    }
    cancel
}

fn describe(tested: &Tested) -> String {
    let paint = |style: anstyle::Style, text: &str| {
        if output::wants_colour(&std::io::stdout()) {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    };
    // The bar keeps a step's output from being read as a command to GitHub.
    let quoted = |text: &str| visible(text).lines().map(|line| format!("  │ {line}\n")).collect::<String>();
    let plain = |text: &str| visible(text).replace('\n', "\\n");
    let (name, seconds) = (plain(&tested.name()), tested.duration.as_secs_f64());
    let mut text = match (&tested.fault, tested.verdict) {
        (Some((line, reason)), verdict) => {
            let (mark, style) = if verdict == Verdict::NotRun { ("?", YELLOW) } else { ("✗", RED) };
            let path = tested.path.display().to_string();
            let place = name.replacen(&path, &format!("{path}:{line}"), 1);
            format!("{} {place}: {}\n{}", paint(style, mark), verdict.words(), quoted(reason))
        }
        (None, Verdict::Passed) => format!("{} {name} ({seconds:.1} s)\n", paint(GREEN, "✓")),
        (None, Verdict::Updated) => format!("{} {name} ({seconds:.1} s): updated\n", paint(GREEN, "✓")),
        (None, _) => String::new(),
    };
    text.extend(tested.diff.as_deref().map(quoted));
    text.extend(
        tested
            .notes
            .iter()
            .map(|(line, note)| paint(DIM, &format!("  note: line {line}: {}", plain(note))) + "\n"),
    );
    text
}

fn annotations(tested: &Tested) -> String {
    let title =
        tested.image.as_ref().map_or("mdstep test".to_owned(), |image| format!("mdstep test on {image}"));
    let path = tested.path.to_string_lossy();
    tested
        .fault
        .iter()
        .map(|(line, reason)| annotation("error", &path, &format!("line={line}"), &title, reason))
        .collect()
}
