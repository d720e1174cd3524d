//! The command line: one file for each subcommand.

mod ask;
mod audit;
mod cache;
mod completions;
mod doctor;
mod explain;
mod flags;
mod input;
mod interactive;
mod knowledge;
mod list;
mod logs;
mod output;
mod plan;
mod refine;
mod rehearse;
mod run;
mod sessions;
mod solve;
mod table;
mod terminal;
mod test;
mod trust;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{FromArgMatches, Parser, Subcommand};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::{fmt, prelude::*};

use self::flags::Globals;
use crate::error::{Error, Result};

/// A session's runs are on the workers, which need the room that the main thread has: a rehearsal is a run within a run.
const WORKER_STACK_BYTES: usize = 16 << 20;

/// Makes any Markdown guide safe to run.
#[derive(Parser)]
#[command(name = "mdstep", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Read settings and inputs from this file, in place of the folder's .env; /dev/null for none
    #[arg(long, global = true, help_heading = "Settings", value_name = "PATH")]
    env_file: Option<PathBuf>,
    /// What a guide with no byte-order mark is saved as, such as shift_jis [default: utf-8]
    #[arg(long, global = true, help_heading = "Settings", value_name = "NAME")]
    encoding: Option<crate::document::Encoding>,
    #[command(flatten)]
    bare: interactive::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run a guide's steps in one shell, after approval
    Run(run::Args),
    /// Return to a run that is going on in a session
    Attach(sessions::AttachArgs),
    /// List the live sessions, or stop them
    Sessions(sessions::Args),
    /// List a guide's steps
    List(list::Args),
    /// Report dangerous commands in files and folders
    Audit(audit::Args),
    /// Show which files a guide would change, without changing them
    Rehearse(rehearse::Args),
    /// Run every guide in files and folders, each in a throwaway copy
    Test(test::Args),
    /// Write a runbook for a task, a file or a URL
    Plan(plan::Args),
    /// Get one command for a request, and run it after approval
    Ask(ask::Args),
    /// Make a clean runbook from a run's log
    #[command(visible_aliases = ["distill", "distil"])]
    Refine(refine::Args),
    /// Find a one-liner by running candidates in a sandbox
    Solve(solve::Args),
    /// Manage cached plans
    Cache(cache::Args),
    /// Read the logs of past runs
    Logs(logs::Args),
    /// Manage the local knowledge that solve, plan and ask can use
    Knowledge(knowledge::Args),
    /// Explain an audit rule
    Explain(explain::Args),
    /// Let a folder's settings files take full effect, until they change
    Trust(trust::Args),
    /// Check the shell, sandboxes, provider, cache and settings
    Doctor(doctor::Args),
    /// Print shell completions, or the manual page
    Completions(completions::Args),
    /// Start the language server
    Lsp {
        /// Use standard input and output, which is the only transport
        #[arg(long)]
        stdio: bool,
    },
}

/// Every command and flag, for the completions and the generated reference.
pub fn command() -> clap::Command {
    <Cli as clap::CommandFactory>::command()
}

pub fn main() -> ExitCode {
    let cli = parse_arguments();
    crate::syntax::silence_parser_panics();
    if std::env::var_os("MDSTEP_DEBUG").is_some_and(|value| value == "1") {
        // Only our own events: a dependency's may hold a provider's raw reply.
        let own = Targets::new().with_target("mdstep", tracing::Level::DEBUG);
        tracing_subscriber::registry().with(fmt::layer().with_writer(std::io::stderr)).with(own).init();
    }
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_stack_size(WORKER_STACK_BYTES)
        .enable_all()
        .build();
    let result = runtime.map_err(Error::no_threads).and_then(|runtime| {
        let result = runtime.block_on(dispatch(cli));
        // A thread may be blocked on standard input for ever.
        runtime.shutdown_background();
        result
    });
    ExitCode::from(result.unwrap_or_else(|error| {
        output::error(&error.message);
        error.exit.code()
    }))
}

/// Flags before a subcommand would be taken for those of bare `mdstep` and lost, `--dry-run` among them.
fn parse_arguments() -> Cli {
    let mut root = command();
    let matches = root.try_get_matches_from_mut(std::env::args_os()).unwrap_or_else(|error| {
        // A mistyped subcommand is taken for a task, so its flags would get the blame.
        let first = std::env::args_os().nth(1).filter(|_| error.use_stderr());
        match first.and_then(|word| interactive::mistyped_command(word.to_str()?)) {
            Some(suggestion) => command().error(ErrorKind::InvalidSubcommand, suggestion).exit(),
            None => error.exit(),
        }
    });
    let is_given = |argument: &&clap::Arg| {
        matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    let mut own = root
        .get_arguments()
        .filter(|argument| !argument.is_global_set() && matches.ids().any(|id| id == argument.get_id()));
    let misplaced = matches
        .subcommand_name()
        .and_then(|name| Some(format!("put {} after `{name}`", own.find(is_given)?)));
    drop(own);
    if let Some(remedy) = misplaced {
        root.error(ErrorKind::ArgumentConflict, remedy).exit();
    }
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

async fn dispatch(cli: Cli) -> Result<u8> {
    let globals = &Globals { env_file: cli.env_file, encoding: cli.encoding.unwrap_or_default() };
    let Some(command) = cli.command else { return interactive::main(cli.bare, globals).await };
    match command {
        Command::Run(args) => run::main(args, globals).await,
        Command::Attach(args) => sessions::attach(args).await,
        Command::Sessions(args) => sessions::main(args).await,
        Command::List(args) => list::main(args, globals).await,
        Command::Audit(args) => audit::main(args, globals).await,
        Command::Rehearse(args) => rehearse::main(args, globals).await,
        Command::Test(args) => test::main(args, globals).await,
        Command::Plan(args) => plan::main(args, globals).await,
        Command::Ask(args) => ask::main(args, globals).await,
        Command::Refine(args) => refine::main(args, globals).await,
        Command::Solve(args) => solve::main(args, globals).await,
        Command::Cache(args) => cache::main(args, globals).await,
        Command::Logs(args) => logs::main(args, globals).await,
        Command::Knowledge(args) => knowledge::main(args, globals).await,
        Command::Explain(args) => explain::main(args, globals).await,
        Command::Trust(args) => trust::main(args, globals).await,
        Command::Doctor(args) => doctor::main(args, globals).await,
        Command::Completions(args) => completions::main(&args),
        Command::Lsp { .. } => crate::lsp::serve(globals.env_file.clone()).await,
    }
}
