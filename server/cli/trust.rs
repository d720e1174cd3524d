//! `mdstep trust`.

use std::path::PathBuf;

use super::flags::Globals;
use super::{input, output};
use crate::config;
use crate::error::Result;
use crate::text::visible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The folder, or a file in it [default: the current folder]
    folder: Option<PathBuf>,
    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
}

pub async fn main(args: Args, _globals: &Globals) -> Result<u8> {
    let folder = match args.folder {
        Some(file) if file.is_file() => input::folder_of(&file),
        Some(folder) => folder,
        None => input::current_folder()?,
    };
    let shown = folder.display();
    if args.revoke {
        output::note(&match config::revoke_trust(&folder)? {
            true => format!("{shown} is no longer trusted."),
            false => format!("{shown} was not trusted."),
        });
        return Ok(0);
    }
    let files = config::trust(&folder)?;
    if files.is_empty() {
        output::note(&format!("{shown} has no .env, .mdstep.toml or dangerous_patterns.txt to trust."));
        return Ok(0);
    }
    output::note("These files now take full effect, until one of them changes:");
    let lines = files.iter().map(|file| format!("{}\n", visible(&file.to_string_lossy())));
    output::print(&lines.collect::<String>())?;
    Ok(0)
}
