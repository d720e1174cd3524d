//! Bare `mdstep`: one task, file or URL, or a prompt that asks for one after another.

mod line;
mod request;

use std::io::{IsTerminal, Read};
use std::sync::Arc;

use self::line::Lines;
pub use self::request::mistyped_command;
use self::request::{Request, Work};
use super::flags::Globals;
use super::run::{Console, RunFlags};
use super::terminal::cancellable;
use super::{cache, input, output, refine};
use crate::error::{Error, Result};
use crate::model::Prompts;
use crate::store::cache::keep_clean;

const MAX_SCRIPT_BYTES: u64 = 1 << 20;

const HELP: &str = "\
Type a task, a URL or a Markdown file. Tasks and URLs share one shell. Also:
  edit, ed INDEX|TEXT       edit a cached plan
  refine, distill, distil   make a clean runbook from the last run
  cleanup, expired          remove the plans that have expired
  clear, cc                 remove every cached plan
  exit, quit                leave";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Run this, planning it first if need be. Quote a task. With none, ask for one after another
    #[arg(value_name = "TASK|FILE|URL")]
    words: Vec<String>,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let work = request::of_arguments(&args.words)?;
    let folder = match &work {
        Some(Work::File(path)) => input::folder_of(path),
        _ => input::current_folder()?,
    };
    let mut console = Console::new(args.flags, globals, &folder)?;
    if work.is_none() {
        console.share_shell();
    }
    let result = match &work {
        Some(work) => perform(&console, work).await,
        None if std::io::stdin().is_terminal() => converse(&console).await,
        None => follow_script(&console).await,
    };
    console.close().await;
    result
}

async fn perform(console: &Console, work: &Work) -> Result<u8> {
    match work {
        Work::File(path) => console.run_file(path).await,
        Work::Url(url) => console.run_url(url).await,
        Work::Task(task) => {
            Prompts::load(&console.assistant().settings)?;
            console.run_task(task).await
        }
    }
}

async fn converse(console: &Console) -> Result<u8> {
    let assistant = console.assistant();
    Prompts::load(&assistant.settings)?;
    let settings = Arc::clone(&assistant.settings);
    tokio::spawn(async move { keep_clean(&settings).await });
    let lines = Lines::new(&assistant.settings, assistant.masker.clone());
    output::note(HELP);
    while let Some(line) = lines.next().await? {
        match serve(console, &line).await {
            Ok(None) => break,
            Ok(Some(_)) => {}
            Err(error) => output::error(&error.message),
        }
    }
    Ok(0)
}

/// Piped lines stop at the first failure. They are read whole, or else a step would take them as its input.
async fn follow_script(console: &Console) -> Result<u8> {
    let mut script = Vec::new();
    let read = std::io::stdin().take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut script);
    if read.is_err() || script.trim_ascii().is_empty() || script.len() as u64 > MAX_SCRIPT_BYTES {
        return Err(Error::bad_input(
            "There is no terminal to ask on. Give a task, a file or a URL; see `mdstep --help`.",
        ));
    }
    for line in String::from_utf8_lossy(&script).lines() {
        match serve(console, line).await? {
            Some(0) => {}
            code => return Ok(code.unwrap_or(0)),
        }
    }
    Ok(0)
}

/// The exit code of what the line asks for; `None` if it asks to leave.
async fn serve(console: &Console, line: &str) -> Result<Option<u8>> {
    let assistant = console.assistant();
    match request::of_line(line)? {
        Request::Exit => return Ok(None),
        Request::Work(Work::File(path)) => return console.run_file_apart(&path).await.map(Some),
        Request::Work(work) => return perform(console, &work).await.map(Some),
        Request::Edit(plan) => return cache::edit(console, &plan).await.map(Some),
        Request::Refine(run) => {
            return cancellable(refine::refine_and_save(assistant, run.as_deref())).await.map(Some);
        }
        Request::Clear => cancellable(cache::clear(assistant, false)).await?,
        Request::Cleanup => cancellable(cache::cleanup(&assistant.settings)).await?,
        Request::Help => output::note(HELP),
        Request::Nothing => {}
    }
    Ok(Some(0))
}
