//! Bare `mdstep`: one task, file or URL, or a prompt that asks for one after another.

mod line;
mod request;

use std::sync::Arc;

use self::line::Lines;
use self::request::{Request, Work};
use super::flags::Globals;
use super::run::{RunFlags, Runner};
use super::{cache, input, output, refine};
use crate::error::{Error, Result};
use crate::model::Prompts;
use crate::store::cache::keep_clean;

const HELP: &str = "\
Type a task, a URL or a Markdown file. One shell serves them all. Also:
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
    let runner = Runner::new(args.flags, globals, &folder)?;
    let result = match &work {
        Some(work) => perform(&runner, work).await,
        None => converse(&runner).await,
    };
    runner.close().await;
    result
}

async fn perform(runner: &Runner, work: &Work) -> Result<u8> {
    match work {
        Work::File(path) => runner.run_file(path).await,
        Work::Url(url) => runner.run_url(url).await,
        Work::Task(task) => {
            Prompts::load(&runner.assistant().settings)?;
            runner.run_task(task).await
        }
    }
}

/// At a terminal a failure is only reported. Piped lines are a script, which stops at the first.
async fn converse(runner: &Runner) -> Result<u8> {
    let assistant = runner.assistant();
    Prompts::load(&assistant.settings)?;
    let settings = Arc::clone(&assistant.settings);
    tokio::spawn(async move { keep_clean(&settings).await });
    let lines = Lines::new(&assistant.settings, assistant.masker.clone());
    if lines.is_terminal() {
        output::note(HELP);
    }
    let mut is_first = true;
    loop {
        let request = match lines.next().await? {
            Some(line) => request::of_line(&line),
            None if is_first && !lines.is_terminal() => {
                return Err(Error::bad_input(
                    "There is no terminal to ask on. Give a task, a file or a URL; see `mdstep --help`.",
                ));
            }
            None => Ok(Request::Exit),
        };
        is_first = false;
        let result = match request {
            Ok(Request::Exit) => return Ok(0),
            Ok(request) => serve(runner, request).await,
            Err(error) => Err(error),
        };
        match result {
            Ok(0) => {}
            stopped if !lines.is_terminal() => return stopped,
            Ok(_) => {}
            Err(error) => output::error(&error.message),
        }
    }
}

async fn serve(runner: &Runner, request: Request) -> Result<u8> {
    let assistant = runner.assistant();
    match request {
        Request::Work(work) => return perform(runner, &work).await,
        Request::Edit(plan) => return cache::edit(runner, &plan).await,
        Request::Refine(run) => return refine::refine_and_save(assistant, run.as_deref()).await,
        Request::Clear => cache::clear(assistant, false).await?,
        Request::Cleanup => cache::cleanup(&assistant.settings).await?,
        Request::Help => output::note(HELP),
        Request::Nothing | Request::Exit => {}
    }
    Ok(0)
}
