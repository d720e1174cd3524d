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
    let network = given([("SANDBOX_NETWORK", args.network.then(|| "true".to_owned()))]);
    let setup =
        globals.setup(&folder, [network, args.steps.overrides(), args.policy.overrides()].concat())?;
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
        Format::Text => output::print(&visible(&rehearsal.describe()))?,
        Format::Json => output::print_json(&rehearsal.to_json())?,
    }
    Ok(rehearsal.summary.exit_code)
}
