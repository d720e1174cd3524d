//! `mdstep rehearse`.

use std::path::PathBuf;
use std::sync::Arc;

use super::flags::{Globals, PolicyFlags, given};
use super::input;
use super::output::{self, Format};
use super::run::StepFlags;
use super::terminal::Terminal;
use crate::app::{Guide, Order, Runner, Work};
use crate::error::Result;
use crate::text::visible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A Markdown file
    file: PathBuf,
    /// How to print the changes
    #[arg(long, default_value = "text")]
    format: Format,
    /// List every file, with whole diffs
    #[arg(long)]
    full: bool,
    /// Rehearse on a copy of the folder in a container, which shows the image and not this machine
    #[arg(long, value_name = "ENGINE", value_parser = ["docker", "podman"])]
    sandbox: Option<String>,
    /// The container image [default: ubuntu:24.04]
    #[arg(long, value_name = "NAME")]
    image: Option<String>,
    /// Let steps use the network; what they do to other machines is real
    #[arg(long)]
    network: bool,
    #[command(flatten, next_help_heading = "Steps")]
    steps: StepFlags,
    #[command(flatten, next_help_heading = "Policy")]
    policy: PolicyFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let (guide, folder) = (Guide::of_file(&args.file, globals.encoding)?, input::folder_of(&args.file));
    let own = given([
        ("SANDBOX_NETWORK", args.network.then(|| "true".to_owned())),
        ("SANDBOX_TYPE", args.sandbox),
        ("SANDBOX_IMAGE", args.image),
    ]);
    let setup = globals.setup(&folder, [own, args.steps.overrides(), args.policy.overrides()].concat())?;
    let selection = args.steps.selection();
    let order = Order {
        options: args.steps.options(false)?,
        ..Order::new(guide, Work::Rehearse(selection.clone()), setup)
    };
    let (runner, terminal) = (Arc::new(Runner::new(folder)), Terminal::new());
    if args.format == Format::Json {
        terminal.show_output_on_stderr();
    }
    let (turn, front) = (runner.enqueue(&order, None)?, Arc::clone(&terminal) as _);
    let rehearsal = terminal.drive(&runner, runner.rehearse(&turn, &order, selection, &front)).await?;
    match args.format {
        Format::Text if args.full => output::print(&visible(&rehearsal.describe_fully()))?,
        Format::Text => output::print(&visible(&rehearsal.describe()))?,
        Format::Json => output::print_json(&rehearsal.to_json())?,
    }
    Ok(rehearsal.summary.exit_code)
}
