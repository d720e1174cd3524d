//! `mdstep run`.

mod flags;
mod runner;

use std::path::Path;

pub use flags::{RunFlags, StepFlags};
pub use runner::Runner;

use super::flags::Globals;
use super::input;
use crate::error::Result;
use crate::search;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A Markdown file, or the address of a page
    #[arg(value_name = "FILE|URL")]
    source: std::path::PathBuf,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let url = args.source.to_str().filter(|source| search::is_url(source));
    let file: &Path = &args.source;
    let folder = if url.is_some() { input::current_folder()? } else { input::folder_of(file) };
    let runner = Runner::new(args.flags, globals, &folder)?;
    let result = match url {
        Some(url) => runner.run_url(url).await,
        None => runner.run_file(file).await,
    };
    runner.close().await;
    result
}
