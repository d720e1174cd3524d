//! `mdstep run`.

mod console;
mod flags;
mod values;

use std::path::Path;

pub use console::Console;
pub use flags::{RunFlags, StepFlags};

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
    let console = Console::new(args.flags, globals, &folder)?;
    let result = match url {
        Some(url) => console.run_url(url).await,
        None => console.run_file(file).await,
    };
    console.close().await;
    result
}
